"""The paper's two analyses, each in one call, from a `Settings`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from recfolio import tuning
from recfolio.algorithms.base import Algorithm, Grid
from recfolio.algorithms.catalog import built_in, is_built_in
from recfolio.algorithms.neighbours import UKNN
from recfolio.comparison import Evaluation
from recfolio.data.dataset import Dataset
from recfolio.data.filters import all_likes
from recfolio.data.interactions import Interactions
from recfolio.data.splits import Fold, Split, Splitter, TimeSplit, folds
from recfolio.errors import RecfolioError
from recfolio.evaluation.results import Results
from recfolio.experiments import run_experiment
from recfolio.io.code import entrants, resolve
from recfolio.io.loading import load, load_available
from recfolio.paper.printed import ALGORITHMS
from recfolio.paper.protocols import USUAL_DATA, StudyData, prepare_by, splitter_by, with_presets
from recfolio.paper.tables import figure1, figure2
from recfolio.settings import Settings, _only, combine
from recfolio.tuning.choice import Choices, GridSearch, Tuning

PAPER = ALGORITHMS
BUILT_IN = {key: built_in()[key] for key in (*PAPER, "random", "ease", "rp3beta", "ensemble")}
_WMF_WEIGHTS = {"alpha": (2.0, 8.0, 32.0), "regularization": (10.0, 30.0, 100.0, 300.0)}
_WMF_SIZES = {"factors": (32, 64, 128), "iterations": (5, 10, 15)}
FAIR_GRIDS: dict[str, list[Grid]] = {
    "uknn": [{"k": (*range(10, 201, 10), 250, 300, 400, 500)}],
    "iknn": [{"k": (5, 10, 25, 50, 100, 200, 300, 500, 1000)}],
    "wmf": [{**_WMF_WEIGHTS, "factors": (128,), "iterations": (5,)}, _WMF_SIZES],
}
SERIES = ("precision", "popularity_pct", "diversity")
_ANALYSIS = ("filters", "fixing", "test_items", "seed", "n", "extra_algorithms", "tune", "folds")
_BIAS = ("algorithms", "splitting", "test_fraction")


def choose(
    use: str, settings: Settings, read: Callable[[str], Dataset]
) -> tuple[list[Dataset], dict[str, str]]:
    return load_available(settings.data or USUAL_DATA[use], read)


@dataclass(frozen=True, eq=False, repr=False)
class Prepared(StudyData):
    settings: Settings = field(default_factory=Settings)

    def splitter(self, repeat: int = 0) -> Splitter:
        return splitter_by(self, self.settings, repeat)

    def split(self) -> Split:
        try:
            return self.splitter()(self.interactions)
        except RecfolioError as error:
            raise RecfolioError(f"{self.name}: {error}") from None


def run_filters(dataset: Dataset, study: str, settings: Settings) -> Prepared:
    """Like `prepare`, but too little data is only noted, in ``problem``."""
    return Prepared(**vars(prepare_by(dataset, study, settings, strict=False)), settings=settings)


def prepare(
    dataset: Dataset, study: str = "bias", settings: Settings | None = None, **parameters: Any
) -> Prepared:
    """Apply a study's filters, one pass each. Leaving too little data is an error."""
    given = _only([*_ANALYSIS, *_BIAS, "k_values"], parameters)  # it keeps them for the analyses
    return run_filters(dataset, study, combine(settings, given)).through([])


def liked(dataset: Dataset, settings: Settings) -> Interactions:
    return all_likes(dataset, settings.min_rating)


def evaluate_on(
    data: Interactions,
    runs: Sequence[tuple[Splitter, dict[str, Algorithm], int]],
    n: int,
    label: str = "Recommending",
) -> Iterator[Evaluation]:
    for splitter, algorithms, seed in runs:
        yield Evaluation.of(
            run_experiment(data, [splitter], algorithms, [n], None, seed, True, label)
        )


def pick_members(validation: Evaluation) -> list[str]:
    return tuning.pick_members(
        validation.summary.set_index("algorithm")["f1"], validation.uniqueness
    )


def validate(
    data: Interactions, splitter: Splitter | None, pool: dict[str, Algorithm], settings: Settings
) -> Evaluation:
    fold = folds(splitter, settings.folds, settings.seed)[0]
    return next(evaluate_on(data, [(fold, pool, settings.seed)], settings.n, "Validating"))


def cross_validate(
    data: Interactions,
    splitter: Splitter | None,
    algorithm: Algorithm,
    grid: Grid,
    settings: Settings,
) -> Tuning:
    return tuning.cross_validate(
        data, folds(splitter, settings.folds, settings.seed), algorithm, grid, settings.n
    )


def choose_algorithms(
    prepared: Prepared, fair: bool = False, explore: bool = False, splitter: Splitter | None = None
) -> Choices:
    """``fair`` tunes everything over `FAIR_GRIDS`, and ``explore`` over the usual grids."""
    settings = prepared.settings
    entered = entrants((*settings.algorithms, *settings.extra_algorithms), settings.fixed)
    if settings.tune is False or not (fair or explore):
        entered = with_presets(entered, prepared, settings.tune)
    ours = (key for key, entrant in entered.items() if fair and is_built_in(entrant.algorithm))
    search = GridSearch({key: FAIR_GRIDS[key] for key in ours if key in FAIR_GRIDS})
    validation = folds(splitter or prepared.splitter(), settings.folds, settings.seed)
    if isinstance(splitter, TimeSplit):  # the windows of `over_time`, whose folds are random
        count = settings.folds
        validation = [Fold(splitter, at, count, settings.seed) for at in range(count)]
    wanted = None if settings.tune is False else search
    return tuning.choose(prepared.interactions, validation, entered, wanted, settings.n)


@dataclass(frozen=True, eq=False, repr=False)
class BiasAnalysis:
    """One dataset's results. Each table names its dataset, protocol and source."""

    prepared: Prepared
    choices: Choices
    evaluation: Evaluation

    @property
    def table2(self) -> pd.DataFrame:
        return self.prepared.labelled(self.evaluation.summary)

    @property
    def significance(self) -> pd.DataFrame:
        return self.prepared.labelled(self.evaluation.significance)

    @property
    def uniqueness(self) -> pd.DataFrame:
        return self.prepared.labelled(self.evaluation.uniqueness)

    @property
    def figure1(self) -> pd.DataFrame:
        table = frequencies(self.evaluation)
        names = self.prepared.dataset.item_names(table["item"])
        return self.prepared.labelled(table.assign(name=names))


def bias_analysis(
    data: Any, settings: Settings | None = None, *, fair: bool = False, **parameters: Any
) -> BiasAnalysis:
    """Prepare, split, settle the settings on the training set, recommend and evaluate.

    ``data`` is anything that `load` takes. ``fair`` also tunes what the paper left fixed.
    """
    settings = combine(settings, _only(["reading", *_ANALYSIS, *_BIAS], parameters))
    prepared = prepare(load(data, settings), "bias", settings)
    choices = choose_algorithms(prepared, fair)
    run = prepared.splitter(), choices.algorithms, settings.seed
    (evaluation,) = evaluate_on(prepared.interactions, [run], settings.n)
    return BiasAnalysis(prepared, choices, evaluation)


def fixed_algorithms(prepared: Prepared) -> Choices:
    """What UKNN is compared with: IKNN at the paper's k, then any extra algorithms."""
    settings = prepared.settings
    extra = [given for given in settings.extra_algorithms if resolve(given) != UKNN()]
    if any(resolve(given).key == "uknn" for given in extra):
        raise RecfolioError("Two algorithms are called 'uknn'. Give one a class of another name.")
    wanted = settings.but(algorithms=["iknn"], extra_algorithms=extra)
    return choose_algorithms(replace(prepared, settings=wanted))


def sweep(prepared: Prepared, choices: Choices, repeats: int = 1) -> Results:
    settings, splitters = prepared.settings, [prepared.splitter(at) for at in range(repeats)]
    swept: dict[Any, Algorithm] = {k: UKNN(k) for k in settings.k_values}
    return run_experiment(
        prepared.interactions, splitters, swept | choices.algorithms, [settings.n], SERIES
    )


@dataclass(frozen=True, eq=False, repr=False)
class ComparativeAnalysis:
    """``figure2`` has a row for each k. ``choices`` are the algorithms that UKNN is set against."""

    prepared: Prepared
    choices: Choices
    figure2: pd.DataFrame


def comparative_analysis(
    data: Any, settings: Settings | None = None, **parameters: Any
) -> ComparativeAnalysis:
    """UKNN at each of ``k_values`` against IKNN, with liked items held out for every user."""
    settings = combine(settings, _only(["reading", *_ANALYSIS, "k_values"], parameters))
    prepared = prepare(load(data, settings), "comparative", settings)
    choices = fixed_algorithms(prepared)
    return ComparativeAnalysis(
        prepared, choices, prepared.labelled(figure2(sweep(prepared, choices)))
    )


def frequencies(evaluation: Evaluation) -> pd.DataFrame:
    return figure1(*evaluation._results)


def sweep_curves(prepared: Prepared, choices: Choices, repeats: int = 1) -> list[pd.DataFrame]:
    results = sweep(prepared, choices, repeats)
    return [prepared.labelled(figure2(results, at)) for at in range(repeats)]

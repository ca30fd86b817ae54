"""The paper's two analyses, each in one call."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from recfolio.core.algorithm import Algorithm
from recfolio.core.filters import Dataset
from recfolio.core.knn import UKNN
from recfolio.core.splits import Split, Splitter
from recfolio.data.splits import folds
from recfolio.engine.own_code import is_ours
from recfolio.errors import RecfolioError
from recfolio.evaluation.experiment import run_experiment
from recfolio.evaluation.scored import Evaluation
from recfolio.hyperparameters import Grid
from recfolio.io.loading import load
from recfolio.paper import tables
from recfolio.paper.protocols import StudyData, prepare_by, splitter_by, with_presets
from recfolio.settings import Settings, combine, only_accepted
from recfolio.study.entrants import entrants, resolve
from recfolio.tuning.choice import Choices, GridSearch, choose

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


@dataclass(frozen=True, eq=False, repr=False)
class AnalysisData(StudyData):
    """Prepared data that knows how it is to be split."""

    settings: Settings = field(default_factory=Settings)

    @property
    def splitter(self) -> Splitter:
        return splitter_by(self, self.settings)

    def split(self) -> Split:
        try:
            return self.splitter(self.interactions)
        except RecfolioError as error:
            raise RecfolioError(f"{self.name}: {error}") from None


def prepare(
    dataset: Dataset, study: str = "bias", settings: Settings | None = None, **parameters: Any
) -> AnalysisData:
    """Apply a study's filters, one pass each. Leaving too little data is an error."""
    settings = combine(settings, only_accepted([*_ANALYSIS, *_BIAS, "k_values"], parameters))
    return AnalysisData(**vars(prepare_by(dataset, study, settings)), settings=settings)


def _choose(prepared: AnalysisData, algorithms: Iterable[object], fair: bool = False) -> Choices:
    settings = prepared.settings
    entered = entrants(algorithms, settings.fixed)
    if settings.tune is False or not fair:
        entered = with_presets(entered, prepared, settings.tune)
    ours = (key for key, entrant in entered.items() if fair and is_ours(entrant.algorithm))
    grids = {key: FAIR_GRIDS[key] for key in ours if key in FAIR_GRIDS}
    search = None if settings.tune is False else GridSearch(grids)
    validation = folds(prepared.splitter, settings.folds, settings.seed)
    return choose(prepared.interactions, validation, entered, search, settings.n)


@dataclass(frozen=True, eq=False, repr=False)
class BiasAnalysis:
    """One dataset's results. Each table names its dataset, protocol and source."""

    prepared: AnalysisData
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
        table = tables.figure1(self.evaluation.results)
        names = self.prepared.dataset.item_names(table["item"])
        return self.prepared.labelled(table.assign(name=names))


def bias_analysis(
    data: object, settings: Settings | None = None, *, fair: bool = False, **parameters: Any
) -> BiasAnalysis:
    """Prepare, split, settle the settings on the training set, recommend and evaluate.

    ``data`` is anything that `load` takes. ``fair`` also tunes what the paper left fixed.
    """
    settings = combine(settings, only_accepted(["reading", *_ANALYSIS, *_BIAS], parameters))
    prepared = prepare(load(data, settings), "bias", settings)
    choices = _choose(prepared, (*settings.algorithms, *settings.extra_algorithms), fair)
    results = run_experiment(
        prepared.interactions,
        [prepared.splitter],
        choices.algorithms,
        [settings.n],
        seed=settings.seed,
    )
    return BiasAnalysis(prepared, choices, Evaluation(results))


@dataclass(frozen=True, eq=False, repr=False)
class ComparativeAnalysis:
    """``figure2`` has a row for each k. ``choices`` are the algorithms that UKNN is set against."""

    prepared: AnalysisData
    choices: Choices
    figure2: pd.DataFrame


def comparative_analysis(
    data: object, settings: Settings | None = None, **parameters: Any
) -> ComparativeAnalysis:
    """UKNN at each of ``k_values`` against IKNN, with liked items held out for every user."""
    settings = combine(settings, only_accepted(["reading", *_ANALYSIS, "k_values"], parameters))
    prepared = prepare(load(data, settings), "comparative", settings)
    extra = [given for given in settings.extra_algorithms if resolve(given) != UKNN()]
    if any(resolve(given).key == "uknn" for given in extra):
        raise RecfolioError("Two algorithms are called 'uknn'. Give one a class of another name.")
    choices = _choose(prepared, ["iknn", *extra])
    by_k: dict[Any, Algorithm] = {k: UKNN(k) for k in settings.k_values}
    results = run_experiment(
        prepared.interactions, [prepared.splitter], by_k | choices.algorithms, [settings.n], SERIES
    )
    return ComparativeAnalysis(prepared, choices, prepared.labelled(tables.figure2(results)))

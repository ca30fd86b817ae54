"""Which algorithms a study runs, with which settings, and their lists."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from recfolio.algorithms.base import Algorithm, Grid
from recfolio.algorithms.ensemble import Ensemble
from recfolio.algorithms.registry import is_built_in, resolve_all
from recfolio.compute.executor import Job, run_jobs
from recfolio.data.interactions import Interactions
from recfolio.data.preparation import Prepared
from recfolio.data.splits import Fold, Splitter
from recfolio.data.topn import TopN
from recfolio.errors import RecfolioError
from recfolio.evaluation.summary import Evaluation
from recfolio.evaluation.tuning import Tuning, cross_validate
from recfolio.settings import Settings
from recfolio.studies.paper import paper_settings

# The same cross-validation as the paper's, over what it left fixed. WMF goes in two stages. The
# first has many factors: a regularisation chosen for few is too weak to let more of them pay.
FAIR_GRIDS: dict[str, list[Grid]] = {
    "uknn": [{"k": (*range(10, 201, 10), 250, 300, 400, 500)}],
    "iknn": [{"k": (5, 10, 25, 50, 100, 200, 300, 500, 1000)}],
    "wmf": [
        {
            "alpha": (2.0, 8.0, 32.0),
            "regularization": (10.0, 30.0, 100.0, 300.0),
            "factors": (128,),
            "iterations": (5,),
        },
        {"factors": (32, 64, 128), "iterations": (5, 10, 15)},
    ],
}
ENSEMBLE_SIZE = 3
ENSEMBLE_FLOOR = 0.8


@dataclass(frozen=True, eq=False, repr=False)
class Choices:
    """Algorithms by key, how each got its settings, and why any was left out."""

    algorithms: dict[str, Algorithm] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)
    tunings: dict[str, list[Tuning]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"algorithm": key, "settings": algorithm.describe(), "chosen_by": self.origins[key]}
            for key, algorithm in self.algorithms.items()
        )

    @property
    def curves(self) -> pd.DataFrame:
        stages = ((key, stage) for key, stages in self.tunings.items() for stage in stages)
        return pd.concat(stage.curve.assign(algorithm=key) for key, stage in stages)


def _make_lists(
    data: Interactions, splitter: Splitter, algorithm: Algorithm, n: int, seed: int
) -> tuple[TopN, dict[str, Any]]:
    split = splitter(data)
    lists = algorithm.fit(split.train, seed).recommend(n)
    return lists, Evaluation(split, {0: lists})._per_user[0]


def evaluate_on(
    data: Interactions,
    runs: Sequence[tuple[Splitter, dict[str, Algorithm], int]],
    n: int,
    label: str = "Recommending",
) -> Iterator[Evaluation]:
    """For each (splitter, named algorithms, seed): fit, recommend and evaluate."""
    jobs = [
        Job(_make_lists, data, (splitter, algorithm, n, seed), is_built_in(algorithm))
        for splitter, algorithms, seed in runs
        for algorithm in algorithms.values()
    ]
    made = iter(run_jobs(jobs, label))
    for splitter, algorithms, _ in runs:
        described = {name: algorithm.describe() for name, algorithm in algorithms.items()}
        found = {name: next(made) for name in algorithms}
        lists = {name: top for name, (top, _) in found.items()}
        measured = {name: values for name, (_, values) in found.items()}
        yield Evaluation(splitter(data), lists, described, measured=measured)


def pick_members(validation: Evaluation) -> list[str]:
    """The most accurate algorithm, then one by one those whose lists are most unique to them.

    Only those within 80% of the best F-1 may join: Random is the most unique of all.
    """
    f1 = validation.summary.set_index("algorithm")["f1"]
    members = [f1.idxmax()]
    eligible = [key for key in f1.index if f1[key] >= ENSEMBLE_FLOOR * f1.max()]
    while len(members) < min(ENSEMBLE_SIZE, len(eligible)):
        unique = validation.uniqueness.set_index(["algorithm_a", "algorithm_b"])["unique_items"]
        newcomers = [key for key in eligible if key not in members]
        members.append(max(newcomers, key=lambda key: min(unique[key, m] for m in members)))
    return members


def validate(
    data: Interactions, splitter: Splitter | None, pool: dict[str, Algorithm], settings: Settings
) -> Evaluation:
    """The algorithms on the first validation fold of the training set."""
    fold = Fold(splitter, 0, settings.folds, settings.seed)
    return next(evaluate_on(data, [(fold, pool, settings.seed)], settings.n, "Validating"))


def _pinned(key: str, settings: Settings) -> dict[str, Any]:
    pins = {
        "uknn": {"k": settings.uknn_k},
        "iknn": {"k": settings.iknn_k},
        "wmf": {"factors": settings.wmf_factors, "iterations": settings.wmf_iterations},
    }
    return {name: value for name, value in pins.get(key, {}).items() if value is not None}


def _tune(algorithm: Algorithm, prepared: Prepared, splitter: Splitter, fair: bool) -> list[Tuning]:
    """One stage for each grid, each starting from the last one's best. Pinned values stay."""
    wider = FAIR_GRIDS.get(algorithm.key) if fair and is_built_in(algorithm) else None
    pins, stages = _pinned(algorithm.key, prepared.settings), []
    for grid in wider or [algorithm.grid]:
        if set(grid) - set(pins):
            grid = {name: (pins[name],) if name in pins else grid[name] for name in grid}
            data, settings = prepared.interactions, prepared.settings
            stages.append(cross_validate(data, splitter, algorithm, grid, settings))
            algorithm = stages[-1].best
    return stages


def _untuned(algorithm: Algorithm, prepared: Prepared) -> tuple[Algorithm, str]:
    """The paper's settings for this data or for the most similar data, else the defaults."""
    similar = "hetrec-ml" if prepared.dataset.feedback == "stars" else "lastfm"
    printed = paper_settings(similar, algorithm.key) if is_built_in(algorithm) else {}
    if not printed:
        return algorithm, "default" if algorithm.describe() else ""
    same = prepared.is_paper_data or algorithm.key == "iknn"
    return replace(algorithm, **printed), "the paper" if same else f"the paper, for {similar}"


def choose_algorithms(
    prepared: Prepared, fair: bool = False, explore: bool = False, splitter: Splitter | None = None
) -> Choices:
    """Settle each algorithm's settings, from the training set that ``splitter`` makes alone.

    Settings that the user gave stay as they are. The paper's are used on its own data, and for
    IKNN, and the rest are tuned; ``settings.tune`` overrides that. ``fair`` tunes everything,
    over `FAIR_GRIDS`. ``explore`` tunes everything over the usual grids.
    """
    settings, data, choices = prepared.settings, prepared.interactions, Choices()
    splitter = splitter or prepared.splitter()
    requested = (*settings.algorithms, *settings.extra_algorithms)
    given = {one.key for one in requested if isinstance(one, Algorithm)}

    for algorithm in resolve_all(requested):
        key, origin = algorithm.key, "given"
        if reason := algorithm.obstacle(data):
            choices.skipped[key] = reason
            continue
        pins = _pinned(key, settings)
        in_table2 = prepared.is_paper_data and bool(paper_settings(prepared.name, key))
        keep_papers = key == "iknn" or (in_table2 and not settings.tune)
        if key not in given:
            tune = settings.tune is not False and (fair or explore or not keep_papers)
            if tune and (stages := _tune(algorithm, prepared, splitter, fair)):
                choices.tunings[key] = stages
                algorithm, origin = stages[-1].best, f"{settings.folds}-fold cross-validation"
            else:
                algorithm, origin = _untuned(algorithm, prepared)
        if pins:
            origin = "given" if set(pins) >= set(algorithm.grid) else f"in part given; {origin}"
        choices.algorithms[key], choices.origins[key] = replace(algorithm, **pins), origin

    ensemble = choices.algorithms.get("ensemble")
    if isinstance(ensemble, Ensemble) and not ensemble.members:
        pool = {key: one for key, one in choices.algorithms.items() if key != "ensemble"}
        if not pool:
            raise RecfolioError("The ensemble chooses among the other algorithms. Name some.")
        members = pick_members(validate(data, splitter, pool, settings))
        choices.algorithms["ensemble"] = replace(ensemble, members=tuple(pool[m] for m in members))
        choices.origins["ensemble"] = "uniqueness on a validation fold"
    if not choices.algorithms:
        raise RecfolioError(f"{prepared.name}: {' '.join(choices.skipped.values())}")
    return choices

"""Choosing hyperparameters, and running algorithms, from a `Settings`."""

from collections.abc import Iterator, Sequence

from recfolio import tuning
from recfolio.algorithms.base import Algorithm, Grid
from recfolio.algorithms.catalog import is_built_in
from recfolio.comparison import Evaluation
from recfolio.data.interactions import Interactions
from recfolio.data.splits import Fold, Splitter, TimeSplit, folds
from recfolio.experiments import run_experiment
from recfolio.io.code import entrants
from recfolio.paper.protocols import with_presets
from recfolio.released.preparation import Prepared
from recfolio.settings import Settings
from recfolio.tuning import Choices, GridSearch, Tuning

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
        validation = [
            Fold(splitter, at, settings.folds, settings.seed) for at in range(settings.folds)
        ]
    return tuning.choose(
        prepared.interactions,
        validation,
        entered,
        None if settings.tune is False else search,
        settings.n,
    )

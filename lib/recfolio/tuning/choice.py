"""Settling each algorithm's hyperparameters, and the search over a grid."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import product
from typing import Any, Protocol, Self

import pandas as pd

from recfolio.algorithms.catalog import BUILT_IN
from recfolio.algorithms.ensemble import Ensemble
from recfolio.algorithms.space import at_edge
from recfolio.core.algorithm import Algorithm
from recfolio.core.interactions import Interactions
from recfolio.core.metric import Metric
from recfolio.core.splits import Splitter
from recfolio.data.splits import Nested
from recfolio.errors import RecfolioError, RecfolioWarning, nearest, unknown
from recfolio.evaluation.catalog import as_metrics
from recfolio.evaluation.experiment import run_experiment, runnable
from recfolio.hyperparameters import Grid, Range, in_order

ENSEMBLE_SIZE = 3
ENSEMBLE_FLOOR = 0.8


def refuse_misspelt(keys: Iterable[str], entered: Iterable[str]) -> None:
    """Settings may name an algorithm that is not in this run, but not nearly name one that is."""
    entered = list(entered)
    for key in keys:
        if key not in (*entered, *BUILT_IN) and nearest(key, entered, cutoff=0.75):
            raise unknown("algorithm", key, entered)


def require_hyperparameters(algorithm: Algorithm, names: Iterable[str]) -> None:
    known = [one.name for one in fields(algorithm)]
    for name in names:
        if name not in known:
            raise unknown(f"hyperparameter of {algorithm.key}:", name, known)


@dataclass(frozen=True)
class Entrant:
    """An algorithm before tuning. What the user has ``fixed`` stays as it is.

    With an ``origin``, which says where they come from, so do all its other hyperparameters.
    """

    algorithm: Algorithm
    fixed: frozenset[str] = frozenset()
    origin: str | None = None

    @property
    def open_space(self) -> dict[str, Any]:
        """The part of its search space that is not fixed."""
        space = self.algorithm.search_space.items()
        return {k: v if isinstance(v, Range) else tuple(v) for k, v in space if k not in self.fixed}

    def preset(self, origin: str, **values: Any) -> Self:
        """With these values in place of tuning, unless the user has settled them."""
        if self.origin is not None:
            return self
        free = {name: value for name, value in values.items() if name not in self.fixed}
        return replace(self, algorithm=replace(self.algorithm, **free), origin=origin)


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    """The best algorithm, and the ``curve``: the validation result of each point that was tried."""

    best: Algorithm
    curve: pd.DataFrame
    grid: Mapping[str, Any]
    sampler: str = ""  # how `OptunaSearch` drew the points: "grid", "random" or "tpe"

    @property
    def edges(self) -> list[str]:
        """The hyperparameters whose best value lies at an end of what was searched."""
        return [
            name for name, tried in self.grid.items() if at_edge(tried, getattr(self.best, name))
        ]


class Search(Protocol):
    def describe(self, folds: int) -> str: ...

    def __call__(
        self, data: Interactions, folds: Sequence[Splitter], entrants: Mapping[str, Entrant], n: int
    ) -> dict[str, list[Tuning]]: ...


def best_trial(scores: pd.Series, goal: Metric, key: str) -> Any:
    if scores.isna().all():
        raise RecfolioError(
            f"{goal.name} is undefined in every trial of {key}, as diversity is for a list of one "
            "item. Choose another objective."
        )
    return (scores * goal.direction).idxmax()


def report_failures(key: str, points: Sequence[Any], failures: Mapping[Any, str]) -> None:
    """A warning that names the algorithm and a setting, or an error if nothing else is left."""
    if failures:
        at = min(failures)
        counts = f"{len(failures)} of the {len(points)} trials of {key}"
        said = f"{counts} failed, the first with the setting {points[at]}.\n{failures[at]}"
        if len(failures) == len(points):
            raise RecfolioError(said)
        warnings.warn(said, RecfolioWarning, stacklevel=3)


def cross_validate(
    data: Interactions,
    folds: Sequence[Splitter],
    algorithm: Algorithm,
    grid: Grid,
    n: int = 10,
    objective: Any = "f1",
) -> Tuning:
    """The grid point with the best mean ``objective`` over the folds. The first of equals wins."""
    # Grid points go by number: their values need not be hashable, nor survive a DataFrame.
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    tried = {at: replace(algorithm, **point) for at, point in enumerate(points)}
    (goal,) = as_metrics([objective])
    metrics = as_metrics(["precision", "recall", goal])
    label = f"Tuning {algorithm.key}"
    results = run_experiment(
        data, folds, tried, [n], metrics, details=False, label=label, as_trials=True
    )
    report_failures(algorithm.key, points, results.failed)
    scores = results.summary.groupby("algorithm")[[metric.name for metric in metrics]]
    means = scores.mean().assign(**{f"{goal.name}_std": scores.std()[goal.name]})
    best = best_trial(means[goal.name], goal, algorithm.key)
    return Tuning(tried[best], pd.DataFrame(points).join(means), grid)


@dataclass(frozen=True)
class GridSearch:
    """Try every point of each algorithm's own ``grid``, or of the one given here for its key.

    A list of grids is searched in stages, each starting from the last one's best.
    """

    grids: Mapping[str, Grid | list[Grid]] = field(default_factory=dict)
    objective: Any = "f1"

    def describe(self, folds: int) -> str:
        return f"{folds}-fold cross-validation" if folds > 1 else "a validation split"

    def __call__(
        self, data: Interactions, folds: Sequence[Splitter], entrants: Mapping[str, Entrant], n: int
    ) -> dict[str, list[Tuning]]:
        tunings: dict[str, list[Tuning]] = {}
        for key, entrant in entrants.items():
            best, fixed = entrant.algorithm, entrant.fixed
            stages = self.grids.get(key, best.grid)
            for grid in stages if isinstance(stages, list) else [stages]:
                require_hyperparameters(best, grid)
                if set(grid) - fixed:
                    grid = {
                        k: (getattr(best, k),) if k in fixed else tuple(in_order(grid[k]))
                        for k in grid
                    }
                    stage = cross_validate(data, folds, best, grid, n, self.objective)
                    tunings.setdefault(key, []).append(stage)
                    best = stage.best
        return tunings


@dataclass(frozen=True, eq=False, repr=False)
class Choices:
    """Algorithms by key, how each got its hyperparameters, and why any was left out."""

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
        curves = [stage.curve.assign(algorithm=key) for key, stage in stages]
        return pd.concat(curves) if curves else pd.DataFrame(columns=["algorithm"])


def pick_members(f1: pd.Series, uniqueness: pd.DataFrame) -> list[str]:
    """The most accurate algorithm, then one by one those whose lists are most unique to them.

    Only those within 80% of the best F-1 may join: Random is the most unique of all.
    """
    members = [f1.idxmax()]
    eligible = [key for key in f1.index if f1[key] >= ENSEMBLE_FLOOR * f1.max()]
    while len(members) < min(ENSEMBLE_SIZE, len(eligible)):
        unique = uniqueness.set_index(["algorithm_a", "algorithm_b"])["unique_items"]
        newcomers = [key for key in eligible if key not in members]
        members.append(max(newcomers, key=lambda key: min(unique[key, m] for m in members)))
    return members


def choose(
    data: Interactions,
    folds: Sequence[Splitter],
    entrants: Mapping[str, Entrant],
    search: Search | None = None,
    n: int = 10,
) -> Choices:
    """Settle each entrant's hyperparameters by ``search`` on the folds, or else keep them.

    An ensemble without members gets them from among the others, on the first fold.
    """
    if isinstance(search, GridSearch):
        refuse_misspelt(search.grids, entrants)
    skipped: dict[Any, str] = {}
    kept = runnable({key: one.algorithm for key, one in entrants.items()}, data, skipped)
    entrants = {key: entrants[key] for key in kept}
    unsettled = {key: one for key, one in entrants.items() if one.origin is None}
    choices = Choices(tunings=search(data, folds, unsettled, n) if search else {}, skipped=skipped)
    for key, entrant in entrants.items():
        algorithm = entrant.algorithm
        origin = entrant.origin or ("default" if algorithm.describe() else "")
        if search and key in choices.tunings:
            tuning = choices.tunings[key][-1]
            searched = GridSearch() if tuning.sampler == "grid" else search
            algorithm = tuning.best
            origin = searched.describe(len(folds))
            origin += " by time" if isinstance(folds[0], Nested) else ""
        if entrant.fixed and origin != "given":
            whole = key not in choices.tunings and entrant.fixed >= set(algorithm.grid)
            origin = "given" if whole else f"in part given; {origin}"
        choices.algorithms[key], choices.origins[key] = algorithm, origin

    for key, ensemble in choices.algorithms.items():
        if isinstance(ensemble, Ensemble) and not ensemble.members:
            pool = {k: a for k, a in choices.algorithms.items() if not isinstance(a, Ensemble)}
            if not pool:
                raise RecfolioError("The ensemble chooses among the other algorithms. Name some.")
            tried = run_experiment(data, folds[:1], pool, [n], ["f1"], label="Validating")
            members = pick_members(tried.summary.set_index("algorithm")["f1"], tried.uniqueness())
            choices.algorithms[key] = replace(ensemble, members=tuple(pool[m] for m in members))
            choices.origins[key] = "uniqueness on a validation fold"
    return choices

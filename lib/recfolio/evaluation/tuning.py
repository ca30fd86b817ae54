"""Choosing settings by cross-validation inside the training set."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import pandas as pd

from recfolio.algorithms.base import Algorithm, Grid
from recfolio.algorithms.registry import is_built_in
from recfolio.compute.executor import Job, run_jobs
from recfolio.data.interactions import Interactions
from recfolio.data.splits import Fold, Splitter
from recfolio.evaluation.summary import accuracy
from recfolio.settings import Settings


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    """The best algorithm, and the ``curve``: accuracy over the folds for each grid point."""

    best: Algorithm
    curve: pd.DataFrame
    grid: Grid


def _validate(
    data: Interactions, fold: Fold, algorithm: Algorithm, setting: str, values: Any, n: int
) -> list[dict[str, float]]:
    split = fold(data)
    sweep = algorithm.sweep(split.train, setting, values, n, fold.seed)
    return [accuracy(lists, split) for lists in sweep]


def cross_validate(
    data: Interactions,
    splitter: Splitter | None,
    algorithm: Algorithm,
    grid: Grid,
    settings: Settings,
) -> Tuning:
    """The grid point with the best mean F-1 over the folds. The first of equals wins.

    The folds divide the training set that ``splitter`` makes. The last setting of the grid is
    swept within one job, where an algorithm can share work between its values.
    """
    *outer, swept = grid
    points = [dict(zip(outer, p, strict=True)) for p in product(*(grid[name] for name in outer))]
    folds = [Fold(splitter, at, settings.folds, settings.seed) for at in range(settings.folds)]
    tasks = list(product(points, folds))
    jobs = [
        Job(
            _validate,
            data,
            (fold, replace(algorithm, **point), swept, tuple(grid[swept]), settings.n),
            is_built_in(algorithm),
        )
        for point, fold in tasks
    ]
    results = run_jobs(jobs, f"Tuning {algorithm.key}")
    # Grid points go by number: their values need not be hashable, nor survive a DataFrame.
    candidates = [{**point, swept: value} for point in points for value in grid[swept]]
    scores = pd.DataFrame(
        {"point": points.index(point) * len(result) + at, **score}
        for (point, _), result in zip(tasks, results, strict=True)
        for at, score in enumerate(result)
    ).groupby("point")
    means = scores.mean().assign(f1_std=scores["f1"].std()).reset_index(drop=True)
    curve = pd.concat([pd.DataFrame(candidates), means], axis=1)
    return Tuning(replace(algorithm, **candidates[means["f1"].idxmax()]), curve, grid)

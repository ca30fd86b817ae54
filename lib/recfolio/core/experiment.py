"""Split, fit, recommend and measure. Every study goes through this loop."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from recfolio.core.algorithm import Algorithm
from recfolio.core.equations import find_hits
from recfolio.core.interactions import Interactions
from recfolio.core.lists import TopN
from recfolio.core.metric import Metric
from recfolio.core.results import Measured, Results
from recfolio.core.splits import Split, Splitter
from recfolio.engine.executor import run_jobs
from recfolio.engine.job import Job, families
from recfolio.engine.reuse import clock, split_once


def measure(
    lists: TopN, split: Split, cutoffs: Sequence[int], metrics: Sequence[Metric], details: bool
) -> Measured:
    """Apply each metric to the top of the lists, at each cutoff."""
    split = split.widened(lists.items)  # another tool's lists may hold unknown items
    found = Measured({})
    for cutoff in cutoffs:
        top = lists.top(cutoff)
        lengths = top.lengths[split.tested]
        means = found.means[cutoff] = {}
        values = found.values[cutoff] = {"length": lengths}
        shares = found.shares[cutoff] = {}
        for metric in metrics:
            means[metric.name], by_user = metric.measure(top, split)
            if by_user is not None and details:
                values[metric.name] = by_user
                if metric.shares or not metric.overall:
                    own = metric.shares(top, split) if metric.shares else by_user
                    shares[metric.name] = np.asarray(own)
        means.update(users=len(lengths), short_lists=int((lengths < cutoff).sum()))
    if not details:
        return Measured(found.means)
    return replace(found, lists=lists, hits=find_hits(lists, split.test), tested=split.tested)


def run_on_split(
    data: Any,
    splitter: Splitter | None,
    family: Sequence[Algorithm],
    seed: int,
    cutoffs: Sequence[int],
    metrics: Sequence[Metric],
    details: bool,
) -> list[Measured]:
    """The work for one algorithm, or for a ``family`` of them that differ only in one value."""
    algorithm = family[0]
    n = cutoffs[-1]
    split: Split = split_once(splitter, data.lent_to(splitter)) if splitter else data
    train = split.train.lent_to(algorithm)
    # Ties go by a row's and a column's number, which future users and items must not shift.
    past_only = split.by_time and not any(part.fitted_elsewhere for part in algorithm.parts())
    if past_only:
        train = train.compact()

    seconds = None
    if len(family) == 1:
        start = clock()
        model = algorithm.fit(train, seed)
        fitted = clock()
        made = [model.recommend(n)]
        seconds = fitted - start, clock() - fitted
    else:
        values = [getattr(member, str(algorithm.swept)) for member in family]
        ascending = sorted(set(values))
        swept = algorithm.sweep(train, ascending, n, seed)
        made = [swept[ascending.index(value)] for value in values]

    if past_only:
        made = [lists.over(split.train.users, split.train.items) for lists in made]
    measured = (measure(lists, split, cutoffs, metrics, details) for lists in made)
    return [replace(one, seconds=seconds) for one in measured]


def run_on_splits(
    data: Interactions | None,
    splits: Sequence[Splitter],
    algorithms: Sequence[Mapping[Any, Algorithm]],
    seeds: tuple[int, ...],
    cutoffs: tuple[int, ...],
    metrics: tuple[Metric, ...],
    details: bool = True,
    label: str = "Recommending",
    as_trials: bool = False,
) -> Results:
    """Each split has its own algorithms and its own seed. ``label`` names the progress bar.

    If they run ``as_trials`` of a search, one that raises is left out and its error is kept.
    """
    jobs, places = [], []
    for number, (split, named, seed) in enumerate(zip(splits, algorithms, seeds, strict=True)):
        source: Any = split if isinstance(split, Split) else data
        splitter = None if source is split else split
        for family in families(named):  # such as UKNN with several k, which share one job
            members = tuple(family.values())
            arguments = splitter, members, seed, cutoffs, metrics, details
            job = Job(run_on_split, source, arguments, reuses_fits=not as_trials)
            jobs.append(job.fitting(members, getattr(source, "train", source)))
            places.append([(number, name) for name in family])

    measured: dict[tuple[int, Hashable], Measured] = {}
    failed: dict[Hashable, str] = {}
    # `run_jobs` calls `run_on_split` for each job, on all cores, unless the cache has its result.
    for own_places, result in zip(places, run_jobs(jobs, label, as_trials), strict=True):
        if isinstance(result, Exception):
            failed |= {name: str(result) for _, name in own_places}
        else:
            measured.update(zip(own_places, result, strict=True))
    order = ((number, name) for number, named in enumerate(algorithms) for name in named)
    measured = {place: measured[place] for place in order if place[1] not in failed}
    return Results(data, splits, algorithms, cutoffs, metrics, seeds, measured, failed=failed)

"""Split, fit, recommend and measure. Every study goes through here."""

import pickle
import time
import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import joblib

from recfolio.algorithms.base import NO_SCORES, Algorithm, require
from recfolio.algorithms.catalog import built_in, is_built_in
from recfolio.algorithms.given import GivenLists
from recfolio.compute.executor import run_jobs
from recfolio.compute.job import Job
from recfolio.data.interactions import Interactions
from recfolio.data.splits import Split, Splitter, is_built_in_split
from recfolio.errors import RecfolioError, RecfolioWarning
from recfolio.evaluation.accuracy import find_hits
from recfolio.evaluation.metric import Metric, as_metrics
from recfolio.evaluation.results import Measured, Results, _mean_over, measure

Named = Mapping[Any, Algorithm]


def _run(
    data: Any,
    splitter: Splitter | None,
    family: tuple[Algorithm, ...],
    seed: int,
    cutoffs: tuple[int, ...],
    metrics: tuple[Metric, ...],
    details: bool,
) -> list[Measured]:
    split = splitter(data if is_built_in_split(splitter) else data.copy()) if splitter else data
    first, n = family[0], cutoffs[-1]
    train = split.train if is_built_in(first) else split.train.copy()
    # Even the bare ids of later users and items would move ties and starting values.
    if past_only := split.by_time and not any(isinstance(p, GivenLists) for p in first.parts()):
        train = train.compact()
    start, seconds = time.perf_counter(), None
    if len(family) > 1 and first.swept:
        values = [getattr(algorithm, first.swept) for algorithm in family]
        made = first.sweep(train, first.swept, values, n, seed)
    else:
        model, fitted = first.fit(train, seed), time.perf_counter()
        made, seconds = [model.recommend(n)], (fitted - start, time.perf_counter() - fitted)
    if past_only:
        made = [lists._over(split.train.users, split.train.items) for lists in made]
    measured = [measure(lists, split, cutoffs, metrics, details) for lists in made]
    measured[0] = replace(measured[0], seconds=seconds)
    if any(part.offers_seen for part in first.parts()) and not split.test.among(split.train).any():
        seen = find_hits(made[0], split.widened(made[0].items).train).sum()
        measured[0] = replace(measured[0], doomed=seen / max(1, made[0].filled.sum()))
    return measured


def _attempt(*arguments: Any) -> list[Measured] | Exception:
    try:
        return _run(*arguments)
    except Exception as error:
        return RecfolioError(f"{type(error).__name__}: {error}")


def _own_code(members: Iterable[Algorithm]) -> str | None:
    """What a cache key needs for a user's classes, or None if one of them has not opted in."""
    own = [p for one in members for p in one.parts() if type(p) not in built_in().values()]
    if not all(part.cacheable and part._source for part in own):
        return None
    with suppress(pickle.PicklingError, TypeError):
        return "".join(part._source + joblib.hash(vars(part)) for part in own)
    return None


def _is_stochastic(algorithm: Algorithm) -> bool:
    """A user's class is taken to depend on its seed, unless it says itself that it does not."""
    ours, kinds = (*built_in().values(), GivenLists), map(type, algorithm.parts())
    return any(vars(kind).get("stochastic", kind not in ours) for kind in kinds)


def _warn_of_futile_lists(measured: Mapping[tuple[int, Hashable], Measured]) -> None:
    for (_, name), run in measured.items():
        if run.lists is not None and not run.lists.filled.any():
            said = f"Every list of {name} is empty: {NO_SCORES}"
            warnings.warn(said, RecfolioWarning, stacklevel=4)
    for name, share in {name: run.doomed for (_, name), run in measured.items()}.items():
        if share > 0.5:
            which = "every item is a seen one" if share == 1 else f"{share:.0%} are seen items"
            warnings.warn(
                f"In the lists of {name} {which}, from the user's training set, and "
                "the test set has none of those. To test on repeats too, split by time and set "
                "repeats to allow.",
                RecfolioWarning,
                stacklevel=4,
            )


def _families(algorithms: Named) -> list[dict[Hashable, Algorithm]]:
    """Algorithms that differ only in their ``swept`` hyperparameter, and so can share work."""
    families: list[dict[Hashable, Algorithm]] = []
    for name, algorithm in algorithms.items():
        for family in families if algorithm.swept else ():
            first = next(iter(family.values()))
            if type(first) is type(algorithm) and algorithm.differences(first) <= {first.swept}:
                family[name] = algorithm
                break
        else:
            families.append({name: algorithm})
    return families


def _runnable(algorithms: Named, data: Interactions, skipped: dict[Hashable, str]) -> Named:
    for name, one in algorithms.items():
        if name not in skipped and (reason := one.skip_reason(data) or one._too_large(data)):
            warnings.warn(f"{name} is left out: {reason}", RecfolioWarning, stacklevel=4)
            skipped[name] = reason
    if not (kept := {name: one for name, one in algorithms.items() if name not in skipped}):
        raise RecfolioError(" ".join(["There is no algorithm to run.", *skipped.values()]))
    return kept


def _refuse_lists_across_splits(entered: Sequence[Named], splits: Sequence[Any]) -> None:
    made_for: dict[int, Any] = {}
    for algorithms, split in zip(entered, splits, strict=True):
        for name, algorithm in algorithms.items():
            for part in algorithm.parts():
                if isinstance(part, GivenLists) and made_for.setdefault(id(part), split) != split:
                    raise RecfolioError(
                        f"The lists {name!r} were made from one training set, which holds the "
                        "test items of other splits. Give the one split that they belong to."
                    )


def run_experiment(
    data: Interactions | None,
    splits: Sequence[Splitter | Split],
    algorithms: Named | Sequence[Named],
    cutoffs: Iterable[int] = (10,),
    metrics: Iterable[Any] | None = None,
    seed: int | None = None,
    details: bool = True,
    label: str = "Recommending",
    failures: dict[Any, str] | None = None,
    seeds: int = 1,
) -> Results:
    """The work of `recfolio.experiment`, on inputs that have been read and resolved.

    With ``failures``, an algorithm that raises is left out, and its error is put there.
    """
    cutoffs, measures = tuple(sorted(set(cutoffs))), as_metrics(metrics)
    if not splits or not cutoffs:
        raise RecfolioError("An experiment needs at least one split and one cutoff.")
    for cutoff in cutoffs:
        require("A cutoff", cutoff, 1)
    entered = [algorithms] * len(splits) if isinstance(algorithms, Mapping) else list(algorithms)
    if len(entered) != len(splits):
        raise RecfolioError(
            f"There are {len(splits)} splits and {len(entered)} sets of algorithms."
        )
    _refuse_lists_across_splits(entered, splits)
    require("seeds", seeds, 1)
    first_seeds = tuple(
        getattr(split, "seed", at) if seed is None else seed + at for at, split in enumerate(splits)
    )

    jobs, places = [], []
    skipped: dict[Hashable, str] = {}
    for number, split in enumerate(splits):
        source: Any = split if isinstance(split, Split) else data
        if source is None:
            raise RecfolioError(f"{split} needs interactions to split.")
        train = getattr(source, "train", source)
        entered[number] = _runnable(entered[number], train, skipped)
        for family in _families(entered[number]):
            members, splitter = tuple(family.values()), None if source is split else split
            own, memory = _own_code(members), max(one.memory_needed(train) for one in members)
            is_known = own is not None and all(metric.is_built_in for metric in measures)
            is_known &= is_built_in_split(splitter)
            work = _run if failures is None else _attempt
            for fit in range(seeds if len(splits) == 1 and _is_stochastic(members[0]) else 1):
                arguments = splitter, members, first_seeds[number] + fit, cutoffs, measures, details
                jobs.append(Job(work, source, arguments, is_known, own or "", memory))
                places.append([(number, name) for name in family])
    found, failures = dict[Any, list[Measured]](), {} if failures is None else failures
    for own_places, result in zip(places, run_jobs(jobs, label), strict=True):
        if isinstance(result, Exception):
            failures |= {name: str(result) for _, name in own_places}
        else:
            for place, measured in zip(own_places, result, strict=True):
                found.setdefault(place, []).append(measured)
    order = ((at, name) for at, named in enumerate(entered) for name in named)
    in_order = {place: _mean_over(found[place]) for place in order if place[1] not in failures}
    _warn_of_futile_lists(in_order)
    return Results(data, splits, entered, cutoffs, measures, first_seeds, in_order, skipped)

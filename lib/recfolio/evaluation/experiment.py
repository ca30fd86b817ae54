"""The experiment with its checks: what cannot run is left out, and what looks futile is said."""

import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from recfolio.algorithms.given import GivenLists
from recfolio.algorithms.reranking import Reranker
from recfolio.core.algorithm import NO_SCORES, Algorithm
from recfolio.core.equations import find_hits
from recfolio.core.experiment import run_on_splits
from recfolio.core.interactions import Interactions
from recfolio.core.metric import Metric
from recfolio.core.results import Measured, Results
from recfolio.core.splits import Split, Splitter
from recfolio.engine.own_code import is_ours
from recfolio.engine.threads import lack_of_memory
from recfolio.errors import RecfolioError, RecfolioWarning
from recfolio.evaluation.catalog import as_metrics
from recfolio.evaluation.flaws import refuse_misfits
from recfolio.hyperparameters import LONGEST, require

Named = Mapping[Any, Algorithm]
FITS = 5  # with fewer splits or seeds, equal algorithms are told apart more often than 1 in 20
MOST_FITS = 1000


def runnable(algorithms: Named, data: Interactions, skipped: dict[Any, str]) -> Named:
    """Those that can run on the data. Why any other cannot is added to ``skipped``."""
    for name, one in algorithms.items():
        if name not in skipped and (
            reason := one.skip_reason(data) or lack_of_memory(one.key, one.memory_needed(data))
        ):
            warnings.warn(f"{name} is left out: {reason}", RecfolioWarning, stacklevel=4)
            skipped[name] = reason
    kept = {name: one for name, one in algorithms.items() if name not in skipped}
    if not kept:
        raise RecfolioError(" ".join(["There is no algorithm to run.", *skipped.values()]))
    return kept


def _check_given_lists(
    data: Any, splits: Sequence[Splitter], entered: Sequence[Named], n: int
) -> None:
    made_for: dict[int, Splitter] = {}
    for algorithms, split in zip(entered, splits, strict=True):
        parts = ((name, part) for name, one in algorithms.items() for part in one.parts())
        for name, part in parts:
            if not isinstance(part, GivenLists) or made_for.get(id(part)) == split:
                continue
            if made_for.setdefault(id(part), split) != split:
                raise RecfolioError(
                    f"The lists {name!r} were made from one training set, which holds the "
                    "test items of other splits. Give the one split that they belong to."
                )
            refuse_misfits(name, part, split(data), n)


def _warn_of_idle_rerankers(entered: Sequence[Named], n: int) -> None:
    parts = (part for named in entered for one in named.values() for part in one.parts())
    rerankers = {(id(one.base), one.depth): one for one in parts if isinstance(one, Reranker)}
    for said in {one.lack_of_choice(n) for one in rerankers.values()} - {None}:
        warnings.warn(str(said), RecfolioWarning, stacklevel=4)


def _is_stochastic(algorithm: Algorithm) -> bool:
    """A user's class is taken to depend on its seed, unless it says itself that it does not."""
    kinds = map(type, algorithm.parts())
    return any(vars(kind).get("stochastic", not is_ours(kind)) for kind in kinds)


def _mean(values: list[Any]) -> Any:
    """Counts that are the same in every fit stay whole numbers."""
    if all(np.array_equal(values[0], other) for other in values):
        return values[0]
    means = pd.DataFrame(np.array(values)).mean().to_numpy()  # which passes over NaN
    return means if np.ndim(values[0]) else means[0]


def _mean_of_fits(fits: Sequence[Measured]) -> Measured:
    """The mean values of several fits on one split, with the lists of the first."""

    def mean(tables: list[dict[int, dict[str, Any]]]) -> dict[int, dict[str, Any]]:
        return {
            cutoff: {name: _mean([one[cutoff][name] for one in tables]) for name in columns}
            for cutoff, columns in tables[0].items()
        }

    if len(fits) == 1:
        return fits[0]
    return replace(
        fits[0],
        means=mean([fit.means for fit in fits]),
        values=mean([fit.values for fit in fits]),
        shares=mean([fit.shares for fit in fits]),
        fits=tuple(fits),
    )


def _with_fits(results: Results, count: int, label: str) -> Results:
    """Results on one split, with whatever depends on its seed fitted that many times in all."""
    stochastic = {name: one for name, one in results.algorithms[0].items() if _is_stochastic(one)}
    seeds = tuple(results.seeds[0] + fit for fit in range(1, count))
    if not (stochastic and seeds):
        return results
    details = next(iter(results.measured.values())).lists is not None
    splits = [results.splitters[0]] * len(seeds)  # further fits run as if they were further splits
    measuring = results.cutoffs, results.metrics, details
    more = run_on_splits(results.data, splits, [stochastic] * len(seeds), seeds, *measuring, label)
    fits = {name: [first] for (_, name), first in results.measured.items()}
    for (_, name), measured in more.measured.items():
        fits[name].append(measured)
    return replace(results, measured={(0, name): _mean_of_fits(own) for name, own in fits.items()})


def _warn_of_futile_lists(results: Results) -> None:
    for (_, name), run in results.measured.items():
        if run.lists is not None and not run.lists.filled.any():
            said = f"Every list of {name} is empty: {NO_SCORES}"
            warnings.warn(said, RecfolioWarning, stacklevel=4)
    for name, number in {name: number for number, name in results.measured}.items():
        algorithm = results.algorithms[number][name]
        if not any(part.offers_seen and not part.fitted_elsewhere for part in algorithm.parts()):
            continue
        split = results.split(number)
        if split.test.among(split.train).any():
            continue
        lists = results.measured[number, name].lists
        lists = lists or algorithm.fit(split.train, results.seeds[number]).recommend(results.n)
        seen = find_hits(lists, split.widened(lists.items).train).sum() / max(1, lists.filled.sum())
        if seen > 0.5:
            which = "every item is a seen one" if seen == 1 else f"{seen:.0%} are seen items"
            warnings.warn(
                f"In the lists of {name} {which}, from the user's training set, and "
                "the test set has none of those. To test on repeats too, split by time and set "
                "repeats to allow.",
                RecfolioWarning,
                stacklevel=4,
            )


def run_experiment(
    data: Interactions | None,
    splits: Sequence[Splitter],
    algorithms: Named | Sequence[Named],
    cutoffs: Iterable[int] = (10,),
    metrics: Iterable[str | Metric] | None = None,
    *,
    seed: int | None = None,
    seeds: int | None = None,
    details: bool = True,
    label: str = "Recommending",
    as_trials: bool = False,
) -> Results:
    """The work of `recfolio.experiment`, on inputs that have been read and resolved.

    If they run ``as_trials`` of a search, each takes its form `for_trial`, and one that raises is
    left out and its error is kept.
    """
    cutoffs = tuple(sorted(set(cutoffs)))
    measures = as_metrics(metrics)
    if not splits or not cutoffs:
        raise RecfolioError("An experiment needs at least one split and one cutoff.")
    for cutoff in cutoffs:
        require("A cutoff", cutoff, 1, LONGEST)
    require("seeds", FITS if seeds is None else seeds, 1, MOST_FITS)
    entered = [algorithms] * len(splits) if isinstance(algorithms, Mapping) else list(algorithms)
    if len(entered) != len(splits):
        raise RecfolioError(
            f"There are {len(splits)} splits and {len(entered)} sets of algorithms."
        )

    skipped: dict[Hashable, str] = {}
    for number, split in enumerate(splits):
        train = split.train if isinstance(split, Split) else data
        if train is None:
            raise RecfolioError(f"{split} needs interactions to split.")
        entered[number] = runnable(entered[number], train, skipped)
        if as_trials:
            entered[number] = {name: one.for_trial() for name, one in entered[number].items()}
    _check_given_lists(data, splits, entered, cutoffs[-1])
    each_seed = tuple(
        getattr(split, "seed", at) if seed is None else seed + at for at, split in enumerate(splits)
    )
    results = run_on_splits(
        data, splits, entered, each_seed, cutoffs, measures, details, label, as_trials
    )
    results = replace(results, skipped=skipped)
    if as_trials:
        return results
    _warn_of_futile_lists(results)
    _warn_of_idle_rerankers(entered, cutoffs[-1])
    if len(splits) > 1:
        return results
    if seeds is None:
        return replace(results, refit=partial(_with_fits, results, FITS, label))
    return _with_fits(results, seeds, label)

"""The experiment for people: it also takes names, files and DataFrames."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

from recfolio.algorithms.given import GivenLists
from recfolio.algorithms.reranking import Reranker
from recfolio.core.algorithm import Algorithm
from recfolio.core.filters import Likes, Prepared, apply_filters
from recfolio.core.interactions import Interactions
from recfolio.core.results import Results
from recfolio.core.splits import Split
from recfolio.evaluation.experiment import run_experiment
from recfolio.io.lists import given_lists, is_lists, read_named_lists
from recfolio.io.loading import load
from recfolio.study.aims import resolve_metrics
from recfolio.study.entrants import resolve, resolve_all


def _named(given: Any, data: Interactions | None) -> dict[Any, Algorithm]:
    if not isinstance(given, Mapping):
        given = {algorithm.key: algorithm for algorithm in resolve_all(given)}
    named: dict[Any, Algorithm] = {}
    bases: dict[Any, GivenLists] = {}  # read once, so that several strengths share their work
    for name, source in given.items():
        if isinstance(source, Reranker) and is_lists(base := source.base):
            key = base if isinstance(base, str | Path) else id(base)
            bases[key] = bases.get(key) or given_lists(base, data)
            source = replace(source, base=bases[key])
        if not is_lists(source):
            named[name] = resolve(source)
            continue
        read = read_named_lists({name: source})
        if data is not None:
            read.match(data.users, data.items)
        for part, table in read.tables.items():
            named[f"{name}-{part}" if part != name and part in (*given, *named) else part] = (
                GivenLists(table)
            )
    return named


def experiment(
    interactions: Any,
    splits: Any,
    algorithms: Mapping[Any, Any] | Sequence[Any],
    cutoffs: Iterable[int] = (10,),
    metrics: Iterable[Any] | None = None,
    seed: int | None = None,
    details: bool = True,
    label: str = "Recommending",
    seeds: int | None = None,
) -> Results:
    """On each split, fit each algorithm, make a list for every user, and measure it.

    ``interactions`` are used as they are. Of a dataset, or of anything that `load` takes, the
    likes are used.

    ``splits`` are splitters, or ready `Split`s, which need no ``interactions``. ``algorithms``
    maps names to algorithms or to another tool's lists; a list of such mappings gives each split
    its own. Lists are made once, for the largest of the ``cutoffs``. ``metrics`` are names or
    functions. ``seed`` settles ties and starting values. Split r uses ``seed + r``, or by default
    its splitter's own. On a single split, an algorithm that depends on its seed is fitted with
    that many ``seeds``, and its values are their means. By default the tables are those of one
    fit, and a comparison or an interval has four more made when it is asked for.
    Without ``details``, only the summary is kept. ``label`` names the progress bar.
    """
    if not isinstance(interactions, Interactions | None):
        is_prepared = isinstance(interactions, Prepared)
        prepared = interactions if is_prepared else apply_filters(load(interactions), [Likes()])
        interactions = prepared.interactions
    splits = [splits] if isinstance(splits, Split) or callable(splits) else list(splits)
    for_each = isinstance(algorithms, Sequence) and all(isinstance(a, Mapping) for a in algorithms)
    known = [split.train if isinstance(split, Split) else interactions for split in splits]
    named: Any = (
        [_named(one, data) for one, data in zip(algorithms, cycle(known))]
        if for_each and algorithms
        else _named(algorithms, next(iter(known), None))
    )
    measures = None if metrics is None else resolve_metrics(metrics)
    cutoffs = cutoffs if isinstance(cutoffs, Iterable) else [cutoffs]
    return run_experiment(
        interactions,
        splits,
        named,
        cutoffs,
        measures,
        seed=seed,
        seeds=seeds,
        details=details,
        label=label,
    )

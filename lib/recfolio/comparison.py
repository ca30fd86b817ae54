"""Evaluating the lists of any tool."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import pandas as pd

from recfolio.algorithms.base import Algorithm
from recfolio.algorithms.given import GivenLists
from recfolio.data.splits import Split
from recfolio.data.topn import TopN
from recfolio.errors import RecfolioError
from recfolio.evaluation import USUAL_METRICS
from recfolio.evaluation.flaws import PROBLEMS, count_flaws, flaws_as_text  # noqa: F401
from recfolio.evaluation.metric import as_metrics
from recfolio.evaluation.results import Results, measure
from recfolio.evaluation.significance import significance
from recfolio.evaluation.summaries import MARGIN, comparisons
from recfolio.experiments import run_experiment
from recfolio.io.code import resolve_metrics
from recfolio.io.lists import read_named_lists
from recfolio.io.pairs import read_split
from recfolio.report.tables import in_usual_order
from recfolio.settings import Settings, _only, combine

_MEASURING = ("n", "cutoffs", "metrics", "extra_metrics", "margin")
_ACCEPTED = ("reading", "listing", "repeats", "seed", *_MEASURING)


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Named lists on one split, with their tables. ``settings`` describes each algorithm."""

    split: Split
    lists: Mapping[Any, TopN]
    settings: Mapping[Any, str] = field(default_factory=dict)
    found: tuple[Results, int] | None = field(default=None, kw_only=True)
    _margin: float = field(default=MARGIN, kw_only=True)

    @classmethod
    def of(cls, results: Results, number: int = 0, **more: Any) -> Self:
        algorithms = results.algorithms[number]
        lists = {name: results.lists(name, number) for name in algorithms}
        described = {name: algorithm.describe() for name, algorithm in algorithms.items()}
        return cls(results.split(number), lists, described, found=(results, number), **more)

    @cached_property
    def _results(self) -> tuple[Results, int]:
        if self.found:
            return self.found
        metrics, n = as_metrics(None), (max(lists.n for lists in self.lists.values()),)
        made = {(0, k): measure(top, self.split, n, metrics, True) for k, top in self.lists.items()}
        return Results(
            None, [self.split], [dict.fromkeys(self.lists, Algorithm())], n, metrics, (0,), made
        ), 0

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each algorithm: the columns of Table 2, then the later metrics.

        With several cutoffs, there is a row for each of them too.
        """
        results, number = self._results
        table = results.table(number)
        if len(results.cutoffs) > 1:
            table = results.summary.query("split == @number").drop(columns="split")
        described = [self.settings.get(name, "") for name in table["algorithm"]]
        return in_usual_order(table).assign(settings=described)

    @cached_property
    def per_user(self) -> pd.DataFrame:
        """A row for each algorithm and each user with a test item."""
        return Results.users(*self._results)

    @cached_property
    def uniqueness(self) -> pd.DataFrame:
        """A row for each ordered pair: what ``algorithm_a`` has that ``algorithm_b`` has not."""
        return Results.uniqueness(*self._results)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """For each metric and pair of algorithms, whether one is clearly better."""
        return comparisons(self._results[0], self._margin)

    @cached_property
    def significance(self) -> pd.DataFrame:
        """The paper's tests, a row for each metric and pair of algorithms."""
        return significance(self.per_user)


@dataclass(frozen=True, eq=False, repr=False)
class CheckedEvaluation(Evaluation):
    """An `Evaluation` with ``checks``: a count of each kind of flaw in each set of lists."""

    checks: pd.DataFrame = field(default_factory=pd.DataFrame)
    reading: tuple[str, ...] = ()

    @property
    def notes(self) -> list[str]:
        """How the files were read, and then the flaws."""
        return [*self.reading, *flaws_as_text(self.checks, self.split)]


def evaluate(
    train: Any,
    test: Any,
    lists: Mapping[str, Any],
    settings: Settings | None = None,
    **parameters: Any,
) -> CheckedEvaluation:
    """Score each named set of lists, cut to the top ``n``. No filter on activity is applied.

    ``train`` and ``test`` are files, DataFrames, sparse matrices or `Interactions`. Lists are
    files, DataFrames, mappings from users, `TopN`, or implicit's arrays of items and scores.
    """
    settings, usual = combine(settings, _only(_ACCEPTED, parameters)), Settings()
    asked = {
        name for name, value in settings if name in parameters or value != getattr(usual, name)
    }
    cutoffs = settings.cutoffs if "cutoffs" in asked else ()
    cutoffs += (settings.n,) if "n" in asked or not cutoffs else ()
    named = settings.metrics if "metrics" in asked else USUAL_METRICS
    metrics = resolve_metrics([*named, *settings.extra_metrics])
    if not lists:
        raise RecfolioError("There are no lists to evaluate.")
    read = read_named_lists(lists, settings)
    split = read_split(train, test, settings, read.tables.values())
    users, items, tables = split.train.users, split.train.items, read.tables
    read.match(users, items)
    notes = tuple(filter(None, [split.note, *read.notes]))
    # Unknown items get columns of their own: dropping them would flatter the precision.
    for table in tables.values():
        items = items.union(pd.Index(table["item"].unique()))
    split = Split(split.train.over(users, items), split.test.over(users, items))
    given = {name: GivenLists(table) for name, table in tables.items()}
    results = run_experiment(None, [split], given, cutoffs, metrics, settings.seed)
    checks = pd.DataFrame(
        {"algorithm": name, **count_flaws(table, results.lists(name), split)}
        for name, table in tables.items()
    )
    return CheckedEvaluation.of(results, checks=checks, reading=notes, _margin=settings.margin)

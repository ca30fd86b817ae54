"""What to advise, as plain records. `advice_text` puts them into words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd

from recfolio.core.metric import Metric
from recfolio.core.results import Results
from recfolio.evaluation.catalog import as_metrics
from recfolio.evaluation.groups import in_groups, user_groups
from recfolio.evaluation.requirement import Requirement
from recfolio.evaluation.summaries import decide, mean_intervals, tested_values
from recfolio.report.style import label_of
from recfolio.study.tasks import Task

PLAIN_METRICS = ("hit_rate", "precision", "catalog_coverage_pct")  # the advice quotes these


def weigh(
    results: Results,
    pick: str,
    rival: str,
    metrics: Sequence[Metric],
    n: int,
    margin: float,
    ours: str | None = None,
) -> pd.DataFrame:
    """A row for each metric, with both means and the verdict that the main table also has."""
    results = results.for_verdicts
    others = [pair for pair in combinations(results.names, 2) if set(pair) != {pick, rival}]
    if ours in (pick, rival):
        others = [pair for pair in others if ours in pair]
    by_algorithm = results.summary.query("cutoff == @n").groupby("algorithm")
    rows = {}
    for metric in as_metrics([*metrics[:1], *PLAIN_METRICS, *metrics]):
        values = tested_values(results, metric, n, by_split=True)
        if (values[pick] - values[rival]).notna().any():
            test = decide(values, [(pick, rival), *others], metric.direction, margin).iloc[0]
            means = by_algorithm[metric.name].mean()
            over = values.index.names[-1]
            rows[metric.name] = {**test, "over": over, "ours": means[pick], "theirs": means[rival]}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("metric")


def weigh_groups(
    task: Task, results: Results, pick: str, rival: str, metric: Metric, n: int, margin: float
) -> pd.DataFrame:
    """The same comparison inside each group of users, with Holm's correction over the groups."""
    values = tested_values(results, metric, n, by_split=True)
    groups = user_groups(task.splits[0].train, task.dataset.users)
    columns: dict[tuple[str, str], pd.Series] = {}
    for grouping, group, users in in_groups(values, groups):
        name = f"{label_of(grouping).lower()} “{group}”"
        columns |= {(name, key): users[key] for key in (pick, rival)}
    wide = pd.DataFrame(columns)
    pairs = zip(wide.columns[::2], wide.columns[1::2], strict=True)
    table = decide(wide, pairs, metric.direction, margin)
    means = mean_intervals(wide)["mean"]
    return table.assign(
        group=[name for name, _ in table["algorithm_a"]],
        rival_mean=[means[column] for column in table["algorithm_b"]],
        may_lose=np.maximum(*(table[end] * metric.direction for end in ("low", "high"))) < 0,
    )


@dataclass(frozen=True)
class Outcome:
    """What a switch does to one metric. ``verdict`` and ``matters`` are as `decide` gives them."""

    metric: Metric
    ours: float
    theirs: float
    verdict: str
    matters: bool = False
    is_tested: bool = True

    @property
    def is_clear(self) -> bool:
        return self.verdict in ("better", "worse")

    @property
    def is_gain(self) -> bool:
        """Only such a gain is a reason to switch."""
        return self.verdict == "better" and self.matters


@dataclass(frozen=True)
class GroupOutcome:
    """What a switch does to one group of users. ``share`` is the change over what they had."""

    name: str
    verdict: str
    share: float | None = None
    may_lose: bool = False  # its interval is below zero, though the verdict is stricter


@dataclass(frozen=True)
class Changes:
    """What moves in one direction with a switch, of the things that the advice mentions."""

    goal: Outcome | None
    hits: Outcome | None
    reach: Outcome | None
    others: list[Metric]


@dataclass(frozen=True)
class Switch:
    """What follows if ``ours`` replaces ``theirs``. Groups are compared in ``by_group``."""

    ours: str
    theirs: str
    goal: Outcome
    outcomes: dict[str, Outcome]
    by_group: Metric
    groups: list[GroupOutcome]
    person: str = "user"

    @classmethod
    def of(
        cls,
        ours: str,
        theirs: str,
        weighed: dict[str, Outcome],
        by: Metric,
        groups: pd.DataFrame,
        person: str = "user",
    ) -> Self:
        """From `outcomes`, of which the first is the goal's, and from `weigh_groups`."""

        def group(row: Any) -> GroupOutcome:
            share = abs(row.difference / row.rival_mean) if row.rival_mean > 0 else None
            return GroupOutcome(row.group, row.verdict, share, row.may_lose and not row.significant)

        goal = next(iter(weighed.values()))
        return cls(ours, theirs, goal, weighed, by, list(map(group, groups.itertuples())), person)

    @property
    def losses(self) -> list[Metric]:
        """The metrics in which it is clearly worse, by enough to matter."""
        outcomes = self.outcomes.values()
        return [one.metric for one in outcomes if one.verdict == "worse" and one.matters]

    def changes(self, sign: int) -> Changes:
        """What gets better, if the ``sign`` is 1, or worse, if it is -1."""
        goal = self.goal
        hits = self.outcomes["hit_rate"]
        reach = self.outcomes[PLAIN_METRICS[-1]]
        goal_moves = (goal.ours - goal.theirs) * goal.metric.direction * sign > 0
        hits_move = (round(100 * hits.ours) - round(100 * hits.theirs)) * sign > 0
        mentioned = goal.metric, hits.metric, reach.metric
        others = [
            metric
            for metric in (self.losses if sign < 0 else ())
            if metric not in mentioned and not (metric.is_accuracy and goal.metric.is_accuracy)
        ]
        return Changes(
            goal=goal if goal_moves and goal.metric != reach.metric else None,
            hits=hits if hits_move else None,
            reach=reach if (reach.ours - reach.theirs) * sign > 0 else None,
            others=others,
        )

    def groups_with(self, verdict: str) -> list[GroupOutcome]:
        """The most affected first."""
        found = (group for group in self.groups if group.verdict == verdict)
        return sorted(found, key=lambda group: -(np.inf if group.share is None else group.share))


def outcomes(weighed: pd.DataFrame, metrics: Sequence[Metric]) -> dict[str, Outcome]:
    """The rows of `weigh`."""
    known = {metric.name: metric for metric in as_metrics([*metrics, *PLAIN_METRICS])}
    return {
        name: Outcome(known[name], row.ours, row.theirs, row.verdict, row.matters, row.users > 1)
        for name, row in zip(weighed.index, weighed.itertuples(), strict=True)
    }


@dataclass(frozen=True)
class Present:
    """The row that advice is measured against. It is ``given`` if the user really runs it."""

    key: str
    given: bool


def present_system(
    lists: Sequence[str], algorithms: Sequence[str], baseline: str | None
) -> Present:
    if baseline is not None or lists:
        return Present(lists[0] if baseline is None else baseline, given=True)
    return Present("popular" if "popular" in algorithms else algorithms[0], given=False)


def challenger(standing: pd.DataFrame, goal: Metric, present: str) -> tuple[str, list[str]] | None:
    """The best of the other rows of a standing, and those that cannot be told from the best."""
    rows = standing.sort_values(["best", "mean"], ascending=[False, not goal.higher_is_better])
    # Random wins at everything but accuracy, and nobody would choose it.
    others = [key for key in rows["algorithm"] if key not in (present, "random")]
    if not others:
        return None
    near = rows.query("tested and not differs")["algorithm"]
    return others[0], [key for key in near if key != others[0]]


@dataclass(frozen=True)
class TradeOff:
    """The advice on a setting that was chosen to meet some requirements."""

    switch: Switch  # from the present system to that choice
    price: Switch | None  # from the most accurate setting to it, if that is another
    best_gains: bool  # whether the most accurate setting would be a gain over the present system
    requirements: Sequence[Requirement]
    reached: dict[str, float]  # the choice's metrics in the final test
    present_meets: bool
    is_reachable: bool  # whether any setting met the requirements on validation data

    @property
    def keeps_present(self) -> bool:
        return self.present_meets and not self.switch.goal.is_gain

    @property
    def falls_short(self) -> bool:
        return not all(one.is_met(self.reached) for one in self.requirements)

    @property
    def otherwise(self) -> str:
        """What to take without the requirements: the best, only if the choice clearly trails it."""
        choice_gains = self.switch.goal.is_gain
        trails = self.price is not None and self.price.goal.verdict == "worse"
        if self.best_gains and (trails or not choice_gains):
            return self.price.theirs if self.price else self.switch.ours
        return self.switch.ours if choice_gains else self.switch.theirs

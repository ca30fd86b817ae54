"""What to pick: the sentences and tables that open the report of a study or of a trade-off."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from recfolio.errors import RecfolioError
from recfolio.evaluation.metric import METRICS, Metric
from recfolio.evaluation.results import Results
from recfolio.evaluation.trade_offs import Requirement
from recfolio.report import decision
from recfolio.report._sentences import worded
from recfolio.report.record import Record
from recfolio.report.style import dataset_name, name_of
from recfolio.report.words import counted, listed, metric_name


class Switch(NamedTuple):
    """What follows if ``ours`` replaces ``theirs``: by metric, and by group in one ``measure``."""

    ours: str
    theirs: str
    metrics: pd.DataFrame
    groups: pd.DataFrame
    measure: str


def require_row(role: str, name: Any, rows: Sequence[str]) -> None:
    if name is not None and str(name) not in rows:
        raise RecfolioError(f"{role} is {name!r}, but the study has only {listed(rows)}.")


def present_system(task: Any, names: Sequence[str], baseline: Any = None) -> tuple[str, str]:
    """The row that advice is measured against, and what to call its role."""
    require_row("baseline", baseline, names := [*task.lists, *names])
    if baseline is not None or task.lists:
        return str(names[0] if baseline is None else baseline), "the present system"
    if "popular" in names:
        return "popular", "the simplest baseline"
    return names[0], "the first algorithm of the study"


@dataclass
class Advice:
    """Gathers the advice on each dataset. The first of the ``metrics`` is the objective."""

    page: Record
    metrics: Sequence[Metric]
    n: int
    margin: float
    _advice: list[str] = field(default_factory=list, init=False)
    _said: list[str] = field(default_factory=list, init=False)
    _data: list[str] = field(default_factory=list, init=False)

    def _weigh(self, task: Any, results: Results, keys: Any, table: str, *names: str) -> Switch:
        """Compare two rows, overall and in each group of users, under the reader's ``names``."""
        by = self.metrics[0] if self.metrics[0].name in results.per_user else METRICS["precision"]
        measure = "accuracy" if by.is_accuracy else metric_name(by.name)
        weighed = decision.weigh(results, keys[0], keys[1], self.metrics, self.n, self.margin)
        groups = decision.weigh_groups(task, results, keys[0], keys[1], by, self.n, self.margin)
        switch = Switch(name_of(names[0]), name_of(names[1]), weighed, groups, measure)
        self._said.append(worded("switch", switch, decision.gains_and_costs(weighed)))
        table += f"_{task.name}" * bool(self._advice)
        decision.show(self.page, table, weighed, groups, keys[0], names[1], measure=measure)
        return switch

    def _introduce(self, task: Any, compared: str, keys: Sequence[str], role: str) -> None:
        self._data.append(dataset_name(task.name) + decision._period(task))
        self._said += [decision.NO_PRESENT] * (role != "the present system")
        self._said += [decision.situation(task, compared, self.n), worded("terms", keys)]

    def _advise(self, pick: str, *facts: Any) -> None:
        lines = (worded(line, self.metrics[0], *facts) for line in ("gain", "cost", "losers"))
        self._advice += [pick, *lines]

    def on_study(self, task: Any, results: Results, standing: Any, baseline: Any = None) -> None:
        """Set the best algorithm against the present system. ``standing`` is from `standings`."""
        goal, names = self.metrics[0], results.names
        present, role = present_system(task, [k for k in names if k not in task.lists], baseline)
        self._introduce(task, counted(len(names), "recommender"), names, role)
        rows = standing.query(
            "dataset == @task.name and metric == @goal.name and cutoff == @self.n"
        )
        rows = rows.sort_values(["best", "mean"], ascending=[False, not goal.higher_is_better])
        # Random wins at everything but accuracy, and nobody would choose it.
        if not (others := [key for key in rows["algorithm"] if key not in (present, "random")]):
            return
        switch = self._weigh(task, results, (others[0], present), "study", others[0], present)
        near = rows.query("tested and not differs and algorithm != @others[0]")["algorithm"]
        is_kept = not is_gain(switch.metrics.loc[goal.name])
        pick = worded("pick_in_study", task.name, goal, switch, is_kept, list(near))
        self._advise(pick, switch, is_kept, None)

    def on_trade_off(
        self,
        task: Any,
        results: Results,
        settings: Mapping[str, str],
        requirements: Sequence[Requirement],
        is_reachable: bool,
    ) -> None:
        """``results`` has "The choice", "Most accurate" and "Present". ``settings`` names them."""
        ours, best, goal = settings["The choice"], settings["Most accurate"], self.metrics[0]
        tested = results.table().set_index("algorithm")
        present, role = present_system(task, ["popular"])
        meets = {k: all(r.is_met(row) for r in requirements) for k, row in tested.iterrows()}
        named = [[*results.algorithms[0][key].parts()][-1].key for key in settings]
        self._introduce(task, "many settings", [present, *named], role)
        self._said.append(worded("trade_off", ours, best, requirements, tested.loc["The choice"]))
        keys, table = ("The choice", "Present"), "trade_off_baseline"
        switch, price = self._weigh(task, results, keys, table, ours, present), None
        if best != ours:
            keys, table = ("The choice", "Most accurate"), "trade_off_most_accurate"
            price = self._weigh(task, results, keys, table, ours, best)
        free = decision.weigh(results, "Most accurate", "Present", [goal], self.n, self.margin)
        # What to take without the requirement: the best only if the choice clearly trails it.
        otherwise = ours if is_gain(switch.metrics.loc[goal.name]) else switch.theirs
        if is_gain(free.loc[goal.name]) and (otherwise != ours or is_loss(price, goal)):
            otherwise = best
        is_kept = meets["Present"] and not is_gain(switch.metrics.loc[goal.name])
        facts = requirements, tested.loc["The choice"], is_reachable, otherwise
        pick = worded("pick_in_trade_off", task.name, switch, is_kept, *facts)
        self._advise(pick, switch, is_kept, None if is_kept else price)

    def show(self, title: str | None = None) -> None:
        """Show the sentences here, and open the report with them."""
        said = [*dict.fromkeys(self._said), decision.threshold(self.margin)]
        data = "; ".join(self._data)
        self.page.say(self._advice, said)
        self.page._record["subtitle"] = title and data
        self.page.summary(said, title=title or f"Recommenders for {data}", advice=self._advice)


def is_loss(switch: Switch | None, goal: Metric) -> bool:
    return switch is not None and switch.metrics.at[goal.name, "verdict"] == "worse"


def is_gain(test: pd.Series) -> bool:
    return bool(test["verdict"] == "better" and test["matters"])

"""What to pick: the sentences and tables that open the report of a study or of a trade-off."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from recfolio.errors import RecfolioError
from recfolio.evaluation.metric import METRICS, Metric
from recfolio.evaluation.results import Results
from recfolio.evaluation.trade_offs import Requirement
from recfolio.report import decision
from recfolio.report._sentences import worded
from recfolio.report.record import Record
from recfolio.report.style import name_of
from recfolio.report.tables import number
from recfolio.report.words import counted, listed, metric_name

RELATIONS = {">=": "at least", "<=": "at most", ">": "over", "<": "under"}


def present_system(task: Any, names: Sequence[str], baseline: Any = None) -> tuple[str, str]:
    """The row that advice is measured against, and what to call its role."""
    names = [*task.lists, *names]
    if baseline is not None and str(baseline) not in names:
        raise RecfolioError(f"baseline is {baseline!r}, but the study has only {listed(names)}.")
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

    def _weigh(self, task: Any, results: Results, pair: Any, table: str, rival: Any) -> Any:
        """Compare a pair, overall and in each group of users. ``rival`` is a name and a role."""
        goal = self.metrics[0]
        by = goal if goal.name in results.per_user else METRICS["precision"]
        measure = "accuracy" if by.is_accuracy else metric_name(by.name)
        weighed = decision.weigh(results, pair[0], pair[1], self.metrics, self.n, self.margin)
        groups = decision.weigh_groups(task, results, pair[0], pair[1], by, self.n, self.margin)
        self._said += [
            f"Suppose that “{name_of(pair[0])}” replaces “{name_of(rival[0])}”, {rival[1]}. "
            f"{decision.gains_and_costs(weighed)}",
            decision.winners_and_losers(groups, measure),
        ]
        table += f"_{task.name}" * bool(self._advice)
        decision.show(self.page, table, weighed, groups, pair[0], rival[0], measure=measure)
        return weighed

    def _advise(self, sentence: str, role: str, weighed: pd.DataFrame) -> None:
        aside = worded("other_objective", self.metrics[0], weighed.loc["precision"])
        doubt = decision.NO_PRESENT * (role != "the present system")
        self._advice.append(" ".join(filter(None, [sentence, aside, doubt])))

    def on_study(self, task: Any, results: Results, standing: Any, baseline: Any = None) -> None:
        """Set the best algorithm against the present system. ``standing`` is from `standings`."""
        goal, names = self.metrics[0], results.names
        compared = f"{counted(len(names), 'recommender')} ({listed(map(name_of, names))})"
        self._said.append(decision.situation(task, compared, self.n))
        present, role = present_system(task, [k for k in names if k not in task.lists], baseline)
        rows = standing.query(
            "dataset == @task.name and metric == @goal.name and cutoff == @self.n"
        )
        rows = rows.sort_values(["best", "mean"], ascending=[False, not goal.higher_is_better])
        # Random wins at everything but accuracy, and nobody would choose it.
        if not (others := [key for key in rows["algorithm"] if key not in (present, "random")]):
            return
        weighed = self._weigh(task, results, (others[0], present), "study", (present, role))
        near = rows.query("tested and not differs and algorithm != @others[0]")["algorithm"]
        gain = weighed.loc[goal.name]
        said = worded("advice_on_study", task.name, goal, gain, others[0], present, list(near))
        self._advise(said, role, weighed)

    def on_trade_off(
        self,
        task: Any,
        results: Results,
        settings: Mapping[str, str],
        requirements: Sequence[Requirement],
        is_reachable: bool,
    ) -> None:
        """``results`` has "The choice", "Most accurate" and "Present". ``settings`` names them."""
        ours, tested = settings["The choice"], results.table().set_index("algorithm")
        asked = [f"“{r.metric.label}” of {RELATIONS[r.relation]} {r.bound:g}" for r in requirements]
        reached = listed(number(tested.at["The choice", r.metric.name]) for r in requirements)
        meets = {k: all(r.is_met(row) for r in requirements) for k, row in tested.iterrows()}
        situation = decision.situation(task, "many settings of several recommenders", self.n)
        self._said.append(worded("trade_off", situation, ours))
        if requirements:
            is_met = meets["The choice"]
            self._said.append(worded("requirement", requirements, asked, reached, is_met))
        present = present_system(task, ["popular"])
        weighed = self._weigh(
            task, results, ("The choice", "Present"), "trade_off_baseline", present
        )
        if settings["Most accurate"] != ours:
            rival = settings["Most accurate"], "the best of these settings without a requirement"
            self._weigh(
                task, results, ("The choice", "Most accurate"), "trade_off_most_accurate", rival
            )
        facts = weighed.loc[self.metrics[0].name], ours, present[0], meets, is_reachable
        said = worded("advice_on_trade_off", task.name, *facts, asked, reached)
        self._advise(said, present[1], weighed)

    def show(self, title: str) -> None:
        """Show the sentences here, and open the report with them."""
        said = [*self._said, decision.threshold(self.margin)]
        self.page.say(self._advice, said)
        self.page.summary(said, title=title, advice=self._advice)

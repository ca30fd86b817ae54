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
        if not self.metrics[0].is_accuracy:
            ours, theirs = 100 * weighed.loc["precision", ["ours", "theirs"]]
            sentence += (
                f" The objective was {metric_name(self.metrics[0].name)}, and not accuracy. A "
                f"switch would give {ours:.1f} hits in 100 listed items rather than {theirs:.1f}."
            )
        self._advice.append(sentence + f" {decision.NO_PRESENT}" * (role != "the present system"))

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
        gain, ours, theirs = weighed.loc[goal.name], name_of(others[0]), name_of(present)
        better, worse = (
            f"{more} accurate" if goal.is_accuracy else f"{word} in {metric_name(goal.name)}"
            for more, word in (("more", "better"), ("less", "worse"))
        )
        if gain["verdict"] == "better" and gain["matters"]:
            near = rows.query("tested and not differs and algorithm != @others[0]")["algorithm"]
            said = f"Pick {ours} for “{task.name}”. It is clearly {better} than {theirs}."
            said += f" We cannot tell it from {listed(map(name_of, near))}." * bool(len(near))
        else:
            why = {"worse": f"is clearly {worse}", "better": "gains too little to matter"}
            said = (
                f"Keep “{theirs}” for “{task.name}”. Even the best of the others, {ours}, "
                f"{why.get(gain['verdict'], f'is not clearly {better}')}."
            )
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
        asked = listed(
            f"“{r.metric.label}” of {RELATIONS[r.relation]} {r.bound:g}" for r in requirements
        )
        reached = listed(number(tested.at["The choice", r.metric.name]) for r in requirements)
        meets = {k: all(r.is_met(row) for r in requirements) for k, row in tested.iterrows()}
        self._said.append(
            f"{decision.situation(task, 'many settings of several recommenders', self.n)} Some "
            "settings add a re-ranker, which reorders a list for a second aim, with a strength "
            f"from 0 to 1. Below, “The choice” is {ours}. It was chosen on validation data, a "
            "second hidden part that does not overlap the test data."
        )
        if requirements:
            is_default = list(map(str, requirements)) == ["catalog_coverage_pct >= 50"]
            meanings = (f"“{r.metric.label}” means: {r.metric.meaning}" for r in requirements)
            self._said.append(
                f"The requirement is a {asked}.{' That is our default.' * is_default} "
                f"{' '.join(meanings)} On the test data the choice reaches {reached}, and so "
                f"{'meets' if meets['The choice'] else 'does not meet'} the requirement."
            )
        present = present_system(task, ["popular"])
        weighed = self._weigh(
            task, results, ("The choice", "Present"), "trade_off_baseline", present
        )
        if settings["Most accurate"] != ours:
            rival = settings["Most accurate"], "the best of these settings without a requirement"
            self._weigh(
                task, results, ("The choice", "Most accurate"), "trade_off_most_accurate", rival
            )
        gain, said = weighed.loc[self.metrics[0].name], f"Pick {ours} for “{task.name}”."
        if meets["Present"] and not (gain["verdict"] == "better" and gain["matters"]):
            said = f"Keep {name_of(present[0])} for “{task.name}”."
            said += " It meets the requirement, and nothing gains enough."
        elif not is_reachable:
            said = f"On “{task.name}”, no setting reaches a {asked}. The nearest is {ours}."
        elif not meets["The choice"]:
            said += (
                f" But the aim was a {asked}, and in the final test it fell short, at {reached}. "
                "If that is not enough, have the study run again with a stricter requirement."
            )
        elif requirements:
            said += f" It meets the requirement, which is a {asked}."
        self._advise(said, present[1], weighed)

    def show(self, title: str) -> None:
        """Show the sentences here, and open the report with them."""
        said = [*self._said, decision.threshold(self.margin)]
        self.page.say(self._advice, said)
        self.page.summary(said, title=title, advice=self._advice)

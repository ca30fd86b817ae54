"""The advice that opens the report of a study or of a trade-off, with its tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from recfolio.algorithms.baselines import BuyAgain
from recfolio.core.algorithm import Algorithm
from recfolio.core.metric import Metric
from recfolio.core.results import Results
from recfolio.errors import RecfolioError
from recfolio.evaluation.catalog import METRICS
from recfolio.evaluation.requirement import Requirement
from recfolio.report import advice_text as text
from recfolio.report import decision, new_items
from recfolio.report.decision import Present, Switch, TradeOff
from recfolio.report.recorder import Recorder
from recfolio.report.style import dataset_name, name_of
from recfolio.report.tables import interval
from recfolio.report.words import counted, listed
from recfolio.study.tasks import Task

CHOICE, MOST_ACCURATE, PRESENT = "The choice", "Most accurate", "Present"


def require_row(role: str, name: str | None, rows: Sequence[str]) -> None:
    if name is not None and name not in rows:
        raise RecfolioError(f"{role} is {name!r}, but the study has only {listed(rows)}.")


def _plain(algorithm: Algorithm) -> str:
    """What a base does, and then its re-ranker."""
    parts = [part for part in algorithm.parts() if getattr(part, "strength", 1)]
    return ", ".join(filter(None, (text.in_plain_words(part.key) for part in parts[::-1])))


@dataclass
class Advice:
    """Gathers the advice on each dataset. The first of the ``metrics`` is the objective."""

    page: Recorder
    metrics: Sequence[Metric]
    n: int
    margin: float
    ours: str | None = None  # the row whose comparisons are corrected only for one another
    _advice: list[str] = field(default_factory=list, init=False)
    _said: list[str] = field(default_factory=list, init=False)
    _data: list[str] = field(default_factory=list, init=False)
    _person: str = field(default="user", init=False)

    def on_study(
        self, task: Task, results: Results, standing: pd.DataFrame, baseline: str | None = None
    ) -> None:
        """Set the best algorithm against the present system. ``standing`` is from `standings`."""
        goal = self.metrics[0]
        names = results.names
        baseline = None if baseline is None else str(baseline)
        require_row("baseline", baseline, list(dict.fromkeys([*task.lists, *names])))
        present = decision.present_system(list(task.lists), names, baseline)
        self._introduce(task, counted(len(names), "recommender"), names, present)
        rows = standing.query(
            "dataset == @task.name and metric == @goal.name and cutoff == @self.n"
        )
        picked = present.key
        if found := decision.challenger(rows, goal, present.key):
            best, near = found
            switch = self._weigh(task, results, (best, present.key), (best, present.key), "study")
            picked = best if switch.goal.is_gain else picked
            plain = {name_of(key): text.in_plain_words(key) for key in (best, present.key, *near)}
            pick = text.pick_in_study(task.name, switch, near, present.given, plain)
            self._advice += filter(None, [pick, text.test_line(task)])
            only_seen = isinstance(results.algorithms[0][best], BuyAgain)
            self._advice += text.consequences(switch, not switch.goal.is_gain, only_seen=only_seen)
            self._said.insert(0, self._on_new_items(task, results, picked, "study", {}))
            self._said += [text.rivals_near(best, near), text.supposing(switch)]
        self.page.keep_pick(task, picked, results.algorithms[0], self.n)

    def on_trade_off(
        self,
        task: Task,
        results: Results,
        settings: Mapping[str, str],
        requirements: Sequence[Requirement],
        is_reachable: bool,
        others: Mapping[str, Algorithm] | None = None,
    ) -> None:
        """``results`` has "The choice", "Most accurate" and "Present". ``settings`` names them.

        `recfolio recommend` can make the lists of those, and of the ``others``.
        """
        ours, best = settings[CHOICE], settings[MOST_ACCURATE]
        present = decision.present_system(list(task.lists), ["popular"], None)
        bases = [[*results.algorithms[0][key].parts()][-1].key for key in settings]
        self._introduce(task, "many settings", [present.key, *bases], present)

        rows = (CHOICE, PRESENT)
        table = "trade_off_baseline"
        switch = self._weigh(task, results, rows, (ours, present.key), table)
        price = None
        if best != ours:
            rows = (CHOICE, MOST_ACCURATE)
            table = "trade_off_most_accurate"
            price = self._weigh(task, results, rows, (ours, best), table)
        goal = self.metrics[0]
        free = decision.weigh(results, MOST_ACCURATE, PRESENT, [goal], self.n, self.margin)
        tested = results.table().set_index("algorithm")
        advice = TradeOff(
            switch,
            price,
            best_gains=decision.outcomes(free, [goal])[goal.name].is_gain,
            requirements=requirements,
            reached=tested.loc[CHOICE].to_dict(),
            present_meets=all(one.is_met(tested.loc[PRESENT]) for one in requirements),
            is_reachable=is_reachable,
        )
        self._said += [text.trade_off(advice), *map(text.supposing, filter(None, [switch, price]))]
        plain = {settings[role]: _plain(results.algorithms[0][role]) for role in settings}
        plain[name_of(present.key)] = text.in_plain_words(present.key)
        pick = text.pick_in_trade_off(task.name, advice, present.given, plain)
        self._advice += filter(None, [pick, text.test_line(task)])
        is_kept = advice.keeps_present
        only_seen = any(isinstance(one, BuyAgain) for one in results.algorithms[0][CHOICE].parts())
        self._advice += text.consequences(switch, is_kept, None if is_kept else price, only_seen)
        picked, names = PRESENT if is_kept else CHOICE, {**settings, PRESENT: present.key}
        self._said.insert(0, self._on_new_items(task, results, picked, "trade_off", names))
        final = results.algorithms[0]
        offered = {present.key: final[PRESENT], **(others or {})}
        offered |= {"choice": final[CHOICE], "most_accurate": final[MOST_ACCURATE]}
        self.page.keep_pick(task, present.key if is_kept else "choice", offered, self.n)

    def show(self, title: str | None = None) -> None:
        """Show the sentences here, and open the report with them."""
        said = [*filter(None, dict.fromkeys(self._said)), text.threshold(self.margin, self._person)]
        data = "; ".join(self._data)
        self.page.say(self._advice, said)
        heading, subtitle = (title, data) if title else (f"Recommenders for {data}", None)
        self.page.summary(said, title=heading, subtitle=subtitle, advice=self._advice)

    def _introduce(self, task: Task, compared: str, keys: Sequence[str], present: Present) -> None:
        self._data.append(dataset_name(task.name) + text.period(task))
        self._person = task.dataset.person
        self._said.append(text.left_out(task))
        if not present.given:
            self._said.append(text.NO_PRESENT)
        self._said += [text.situation(task, compared, self.n), text.terms(keys)]

    def _on_new_items(
        self, task: Task, results: Results, picked: str, table: str, names: Mapping[str, str]
    ) -> str:
        """Show accuracy without the repeats, where those count, and return a sentence on it."""
        both = new_items.compared(task, results, self.metrics[0], self.n)
        if both.empty:
            return ""
        name = f"{table}_new_items" + f"_{task.name}" * (len(self._data) > 1)
        shown = new_items.shown(both, task.dataset.person)
        self.page.table(name, both, new_items.caption(task.dataset.person), shown, lead=3)
        return new_items.sentence(both, picked, task.dataset.person, names)

    def _weigh(
        self,
        task: Task,
        results: Results,
        rows: tuple[str, str],
        names: tuple[str, str],
        table: str,
    ) -> Switch:
        """Compare two ``rows``, overall and in each group of users, and show both tables."""
        goal = self.metrics[0]
        by = goal if goal.name in results.per_user else METRICS["precision"]
        weighed = decision.weigh(results, *rows, self.metrics, self.n, self.margin, self.ours)
        groups = decision.weigh_groups(task, results, *rows, by, self.n, self.margin)
        if self._advice:  # a further dataset
            table += f"_{task.name}"
        pair = {"algorithm_a": rows[0], "algorithm_b": names[1]}
        ours, theirs = (f"“{name_of(key)}”" for key in pair.values())
        self._show_metrics(f"{table}_decision", weighed.assign(**pair), ours, theirs)
        compared = f"{text.measure(by)} of {ours} less that of {theirs}"
        self._show_groups(f"{table}_decision_groups", groups.assign(**pair), compared)
        outcomes = decision.outcomes(weighed, self.metrics)
        return Switch.of(
            name_of(names[0]), name_of(names[1]), outcomes, by, groups, task.dataset.person
        )

    def _show_metrics(self, name: str, weighed: pd.DataFrame, ours: str, theirs: str) -> None:
        weighed["reason"] = [text.reason(test) for _, test in weighed.iterrows()]
        shown = weighed[["ours", "theirs", "reason"]].set_axis([ours, theirs, "Verdict"], axis=1)
        caption = (
            f"{ours} against {theirs}, with our verdict on the first. A p under 0.05 means that "
            "chance is an unlikely cause. It allows for all the pairs that we compared, which "
            "makes it strict."
        )
        self.page.table(name, weighed.reset_index(), caption, shown, lead=2)

    def _show_groups(self, name: str, groups: pd.DataFrame, compared: str) -> None:
        verdicts = [text.verdict(test) for _, test in groups.iterrows()]
        groups.insert(groups.columns.get_loc("may_lose"), "reason", verdicts)
        change = groups["difference"] / groups["rival_mean"].replace(0, np.nan)
        shown = groups[["group", "users"]].assign(
            gap=interval(groups, form="{:+z.3f}"),
            change=change.map("{:+z.0%}".format, "ignore"),
            Verdict=verdicts,
        )
        caption = (
            f"The {compared} in each group of users, with the range in which the true difference "
            "probably lies. Among so many groups one range may miss zero by chance, so the verdict "
            "is stricter than the range. The change is that difference as a share of the second."
        )
        self.page.table(name, groups, caption, shown, lead=2)

"""The advice in words, for a reader who has to decide and has never seen a notebook."""

from collections.abc import Iterable, Sequence

import pandas as pd

from recfolio.core.metric import Metric
from recfolio.evaluation.requirement import Requirement
from recfolio.report.decision import PLAIN_METRICS, Outcome, Switch, TradeOff
from recfolio.report.glossary import meaning_of
from recfolio.report.style import dataset_name, name_of
from recfolio.report.tables import number, p_value
from recfolio.report.words import counted, listed, metric_name, names_of, paragraph, series
from recfolio.study.tasks import Task

NO_PRESENT = "It was not compared with the system that you use now, if you have one."
DEFAULT_REQUIREMENT = "catalog_coverage_pct >= 50"
RELATIONS = {">=": "at least", "<=": "at most", ">": "over", "<": "under"}
GROUPS = {
    "activity “light”": "the least active users",
    "activity “medium”": "users of medium activity",
    "activity “heavy”": "the most active users",
    "taste “niche”": "users with niche taste",
    "taste “middle”": "users between niche and mainstream taste",
    "taste “mainstream”": "users with mainstream taste",
}


def measure(metric: Metric) -> str:
    return "accuracy" if metric.is_accuracy else metric_name(metric.name)


def _metric_names(metrics: Iterable[Metric]) -> str:
    return listed(metric_name(metric.name) for metric in metrics)


def _unit(requirement: Requirement) -> str:
    return "%" if requirement.metric.name.endswith("_pct") else ""


def _asked(requirements: Sequence[Requirement]) -> str:
    asked = " and ".join(
        f"a {metric_name(one.metric.name)} of {RELATIONS[one.relation]} {one.bound:g}{_unit(one)}"
        for one in requirements
    )
    is_default = list(map(str, requirements)) == [DEFAULT_REQUIREMENT]
    return f"{asked} (our default requirement)" if is_default else asked


def _reached(advice: TradeOff) -> str:
    values = (number(advice.reached[one.metric.name]) + _unit(one) for one in advice.requirements)
    return " and ".join(values)


# The four lines that open a report: what to pick, the gain, the cost, and who loses.


def pick_in_study(dataset: str, switch: Switch, near: Sequence[str]) -> str:
    data = f"“{dataset_name(dataset)}”"
    goal = switch.goal.metric
    better = "more accurate" if goal.is_accuracy else f"better in {measure(goal)}"
    worse = "less accurate" if goal.is_accuracy else f"worse in {measure(goal)}"
    if switch.goal.is_gain:
        return paragraph(
            f"Pick {switch.ours} for {data}. It is clearly {better} than {switch.theirs}.",
            f"We cannot tell it from {names_of(near)}." if near else "",
        )
    effects = {
        "better": "gains too little to matter",
        "worse": f"makes the lists clearly {worse}",
        "no clear difference": f"does not make the lists clearly {better}",
    }
    return paragraph(
        f"Keep {switch.theirs} for {data}. Even a switch to the best of the others,",
        f"{switch.ours}, {effects[switch.goal.verdict]}.",
    )


def pick_in_trade_off(dataset: str, advice: TradeOff) -> str:
    data = f"“{dataset_name(dataset)}”"
    asked = _asked(advice.requirements)
    ours, theirs = advice.switch.ours, advice.switch.theirs
    if advice.keeps_present:
        return paragraph(
            f"Keep {theirs} for {data}.",
            f"It has {asked}." if asked else "",
            f"A switch to our choice among the others, {ours}, does not pay.",
        )
    depends = bool(asked) and advice.otherwise != ours
    if not advice.is_reachable:
        said = [f"On {data}, no setting reached {asked} in a trial run. The nearest is {ours}."]
    elif depends:
        said = [f"If you need {asked} on {data}, pick {ours}."]
    else:
        said = [f"Pick {ours} for {data}.", f"It was chosen to have {asked}." if asked else ""]
    if advice.is_reachable and advice.falls_short:
        said.append(f"In the final test it fell short, at {_reached(advice)}.")
    if depends:
        verb = "keep" if advice.otherwise == theirs else "pick"
        said.append(f"If you do not need that, {verb} {advice.otherwise}.")
    return paragraph(*said)


def _chance(outcome: Outcome) -> str:
    return " (this could be chance)" if outcome.is_tested and not outcome.is_clear else ""


def _by_share(outcome: Outcome) -> str:
    ours, theirs = outcome.ours, outcome.theirs
    if theirs > 0:
        change = f"{abs(ours / theirs - 1):.0%} {'higher' if ours > theirs else 'lower'}"
    else:
        change = f"{number(ours)} rather than {number(theirs)}"
    return f"{measure(outcome.metric)} is {change}{_chance(outcome)}"


def _changes(switch: Switch, sign: int, nothing: str) -> str:
    changes = switch.changes(sign)
    said = []
    if changes.goal:
        said.append(_by_share(changes.goal))
    if hits := changes.hits:
        said.append(
            f"of 100 users, {100 * hits.ours:.0f} rather than {100 * hits.theirs:.0f} are offered "
            f"something that they go on to choose{_chance(hits)}"
        )
    if reach := changes.reach:
        shares = f"{reach.ours:.0f}% of the catalog rather than {reach.theirs:.0f}%"
        said.append(f"the lists show {shares}")
    if changes.others:
        said.append(f"it is clearly worse in {_metric_names(changes.others)}")
    first, *more = said or [nothing]
    sentences = (f"{text[0].upper()}{text[1:]}." for text in more)
    return paragraph(f"Compared with {switch.theirs}, {first}.", *sentences) if first else ""


def _users_of(group: str) -> str:
    return GROUPS.get(group, f"users with {group}")


def _who(switch: Switch, verdict: str, most: int | None) -> str:
    """The groups with this verdict, of which at ``most`` so many are named."""
    if not switch.groups:
        return "there are too few users to say which of them gain or lose."
    verb = "lose" if verdict == "worse" else "gain"
    found = switch.groups_with(verdict)
    if not found:
        return f"no group of users clearly {verb}s in {measure(switch.by_group)}."
    is_all = len(found) == len(switch.groups)
    subject = "every group" if is_all else counted(len(found), "group")
    verb += "s" if is_all or len(found) == 1 else ""
    named: list[str] = []
    for group in found[:most]:
        of_what = "" if named else " of what they had"
        share = "" if group.share is None else f" (by {group.share:.0%}{of_what})"
        named.append(_users_of(group.name) + share)
    lead_in = ", most of all" if len(named) < len(found) else ":"
    groups = series(named) if len(named) > 2 else listed(named)
    return f"{subject} of users clearly {verb} in {measure(switch.by_group)}{lead_in} {groups}."


def consequences(switch: Switch, is_kept: bool, price: Switch | None = None) -> list[str]:
    """The gain, the cost and who loses. ``price`` sets the pick against the most accurate."""
    gain = f"Gain of {switch.ours}" if price else "Gain"
    cost = "Cost of that pick" if price else "Cost"
    if is_kept:
        gain, cost = "Gain of that switch", "Cost of that switch"
    costs = [_changes(switch, -1, "" if price else "we measured no clear loss")]
    compared = [switch]
    if price:
        opening = f"Compared with {price.theirs}, which did best in a trial run"
        costs.insert(0, f"{opening}, {_by_share(price.goal)}.")
        compared = [price, switch] if switch.groups_with("worse") else [price]
    losers = (f"Compared with {one.theirs}, {_who(one, 'worse', 2)}" for one in compared)
    return [
        paragraph(f"{gain}:", _changes(switch, 1, "we measured no gain")),
        paragraph(f"{cost}:", *costs),
        paragraph("Who would lose:" if is_kept else "Who loses:", *losers),
    ]


# What follows the four lines.


def period(task: Task) -> str:
    train, test = task.splits[0].train, task.splits[0].test
    if train.times is None or (events := train.events.times) is None or test.times is None:
        return ""
    span = events.min(), max(train.times.max(), test.times.max())
    return ", from {:%Y-%m-%d} to {:%Y-%m-%d}".format(*pd.to_datetime(span, unit="s"))


def situation(task: Task, compared: str, n: int) -> str:
    """What was ``compared``, on what data, and what counts as a success."""
    train, test = task.splits[0].train, task.splits[0].test
    success = "rated it highly" if task.dataset.feedback == "stars" else "chose it"
    counting = "Only items that are new to a user count."
    if train.repeatable:
        share = test.among(train).mean()
        counting = f"Items that a user has had before count too, and are {share:.0%} of that part."
    trust = (
        f"We were given the lists of {names_of(task.lists)}, and take it on trust that they were "
        "made without the test data."
    )
    return paragraph(
        f"A recommender offers each user a list of {n} items. We compared {compared}, on the data",
        f"“{dataset_name(task.name)}”: {len(train.users):,} users and {len(train.items):,}",
        f"items{period(task)}. One part was hidden from them, as the test data: {task.hidden}.",
        f"A listed item is a hit if the user {success} in that part, and a user with nothing",
        "there is left out.",
        counting,
        trust if task.lists else "",
    )


def terms(keys: Iterable[str]) -> str:
    def term(key: str) -> str:
        if not (meaning := meaning_of(key)):
            return name_of(key)
        first = meaning[0] if meaning.startswith("Bayes") else meaning[0].lower()
        return f"{name_of(key)} ({first}{meaning[1:-1]})"

    return paragraph(f"The recommenders named here are {series(map(term, dict.fromkeys(keys)))}.")


def trade_off(advice: TradeOff) -> str:
    ours = advice.switch.ours
    said = [
        "Some settings add a re-ranker, which reorders a recommender's list for a second aim, with",
        "a strength from 0 to 1. MMR (maximal marginal relevance) avoids items that are like those",
        "already in the list. Calibration makes a list follow the user's own mix of categories.",
        "The popularity penalty avoids bestsellers. Other settings change one value of a",
        "recommender, such as k, the number of neighbours that it consults, or beta, how much it",
        "damps popular items. We tried every setting in a trial run on validation data, a second",
        "hidden part that does not overlap the test data.",
        f"{advice.price.theirs if advice.price else ours} did best there, and need not be the best",
        "in the final test, or in a study that tunes every value, as notebook 07 does.",
        f"Below, “The choice” is {ours}.",
    ]
    if advice.requirements:
        short = ", which falls short" if advice.falls_short else ""
        said.append(f"It was chosen to have {_asked(advice.requirements)}, and in the final test")
        said.append(f"it reaches {_reached(advice)}{short}.")
        said += [f"“{one.metric.label}” means: {one.metric.meaning}" for one in advice.requirements]
    return paragraph(*said)


def _winners_and_losers(switch: Switch) -> str:
    if not switch.groups:
        return "There are too few users to say which of them gain or lose."
    doubtful = "; ".join(_users_of(group.name) for group in switch.groups if group.may_lose)
    return paragraph(
        f"With {switch.ours} in place of {switch.theirs}, {_who(switch, 'worse', None)}",
        f"These may lose by that switch, though it could be chance: {doubtful}." * bool(doubtful),
        f"By the same switch, {_who(switch, 'better', 3)}",
    )


def supposing(switch: Switch) -> str:
    hits, precision, reach = (switch.outcomes[name] for name in PLAIN_METRICS)
    chance = ", which could be chance"
    return paragraph(
        f"Suppose that {switch.ours} replaces {switch.theirs}.",
        f"Of 100 users, {100 * hits.ours:.0f} rather than {100 * hits.theirs:.0f} get a list with",
        f"a hit{'' if hits.is_clear else chance}.",
        f"Of 100 listed items, {100 * precision.ours:.1f} rather than {100 * precision.theirs:.1f}",
        f"are hits{'' if precision.is_clear else chance}.",
        f"All the lists together show {reach.ours:.1f}% of the catalog rather than",
        f"{reach.theirs:.1f}%.",
        f"It clearly loses in {_metric_names(switch.losses)}."
        if switch.losses
        else "It has no clear loss that is large enough to matter.",
        _winners_and_losers(switch),
    )


def threshold(margin: float) -> str:
    return (
        "Users are grouped by activity, which is how many items they have, and by taste, which is "
        "how popular those are. Accuracy is about how many hits the lists have. Unless the study "
        "names another measure, it is nDCG, which counts a hit for more the higher it stands in "
        "the list. We call a difference clear if chance is unlikely to explain it. We say that it "
        f"matters, and advise a switch, only if it is also at least {margin:.0%} of the smaller "
        "value. A test on past data cannot show how much a list would change what people do."
    )


def verdict(test: pd.Series) -> str:
    """A row of `decide`, for a table's cell."""
    if test["users"] < 2:
        return "not tested, since it is one number for all users together"
    if test["significant"]:
        said = f"clearly {test['verdict']}"
    else:
        said = "too few splits to tell" if test.get("over") == "split" else "could be chance"
    return f"{said} ({p_value(test['holm_p'], 'p')})"


def reason(test: pd.Series) -> str:
    if not test["significant"]:
        return verdict(test)
    return f"{verdict(test)}, {'by enough' if test['matters'] else 'but by too little'} to matter"

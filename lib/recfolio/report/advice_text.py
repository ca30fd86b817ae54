"""The advice in words, for a reader who has to decide and has never seen a notebook."""

from collections.abc import Iterable, Mapping, Sequence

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
VERBS = {"user": "choose", "customer": "buy"}
PLAIN_WORDS = {
    "popular": "the same bestsellers for all",
    "purchases": "bestsellers by number of purchases",
    "recent": "the latest bestsellers",
    "buy_again": "each person's own usual items",
    "random": "items drawn at random",
    "uknn": "what similar people chose",
    "iknn": "items like a person's own",
    "rp3beta": "items linked to a person's own, with bestsellers held back",
    "ease": "items that go with a person's own",
    "slim": "the items that a person's own predict best",
    "wmf": "items that fit a learnt profile of taste",
    "bpr": "items ranked by a learnt profile of taste",
    "ensemble": "several recommenders' lists merged",
    "mmr": "made more varied",
    "popularity": "with fewer bestsellers",
    "calibration": "in a person's own mix of categories",
}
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


def in_plain_words(key: str) -> str:
    """What an algorithm offers, or for a user's own what it says of itself."""
    return PLAIN_WORDS.get(key) or (meaning_of(key) or "").removesuffix(".")


def _with_words(name: str, plain: Mapping[str, str]) -> str:
    return f"{name} ({plain[name]})" if plain.get(name) else name


def pick_in_study(
    dataset: str, switch: Switch, near: Sequence[str], is_in_use: bool, plain: Mapping[str, str]
) -> str:
    """Only a system that ``is_in_use`` can be kept. ``plain`` says what each name does."""
    data = f"“{dataset_name(dataset)}”"
    goal = switch.goal.metric
    ours, theirs = (_with_words(name, plain) for name in (switch.ours, switch.theirs))
    better = "more accurate" if goal.is_accuracy else f"better in {measure(goal)}"
    worse = "less accurate" if goal.is_accuracy else f"worse in {measure(goal)}"
    if switch.goal.is_gain:
        others = (
            _with_words(name_of(near[0]), plain)
            if len(near) == 1
            else f"{len(near)} others, named below"
        )
        return paragraph(
            f"Pick {ours} for {data}. It is clearly {better} than {theirs}.",
            f"We cannot tell it from {others}." if near else "",
        )
    effects = {
        "better": "gains too little to matter",
        "worse": f"makes the lists clearly {worse}",
        "no clear difference": f"does not make the lists clearly {better}",
    }
    return paragraph(
        f"{'Keep' if is_in_use else 'Pick'} {theirs} for {data}. Even a switch to the best of the",
        f"others, {ours}, {effects[switch.goal.verdict]}.",
    )


def test_line(task: Task) -> str:
    return task.why and f"Test: {task.why}"


def pick_in_trade_off(
    dataset: str, advice: TradeOff, is_in_use: bool, plain: Mapping[str, str]
) -> str:
    data = f"“{dataset_name(dataset)}”"
    asked = _asked(advice.requirements)
    ours, theirs = advice.switch.ours, advice.switch.theirs
    is_same = advice.otherwise == ours
    keep = "keep" if is_in_use else "pick"
    verb = keep if advice.otherwise == theirs else "pick"
    ours, theirs, otherwise = (
        _with_words(name, plain) for name in (ours, theirs, advice.otherwise)
    )
    if advice.keeps_present:
        return paragraph(
            f"{keep.capitalize()} {theirs} for {data}.",
            f"It has {asked}." if asked else "",
            f"A switch to our choice among the others, {ours}, does not pay.",
        )
    depends = bool(asked) and not is_same
    if not advice.is_reachable:
        said = [f"On {data}, no setting reached {asked} in a trial run. The nearest is {ours}."]
    elif depends:
        said = [f"If you need {asked} on {data}, pick {ours}."]
    else:
        said = [f"Pick {ours} for {data}.", f"It was chosen to have {asked}." if asked else ""]
    if advice.is_reachable and advice.falls_short:
        said.append(f"In the final test it fell short, at {_reached(advice)}.")
    if depends:
        said.append(f"If you do not need that, {verb} {otherwise}.")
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
            f"of 100 {switch.person}s, {100 * hits.ours:.0f} rather than {100 * hits.theirs:.0f} "
            f"are offered something that they go on to {VERBS[switch.person]}{_chance(hits)}"
        )
    if reach := changes.reach:
        shares = f"{reach.ours:.0f}% of the catalog rather than {reach.theirs:.0f}%"
        said.append(f"the lists show {shares}")
    if changes.others:
        said.append(f"it is clearly worse in {_metric_names(changes.others)}")
    first, *more = said or [nothing]
    sentences = (f"{text[0].upper()}{text[1:]}." for text in more)
    return paragraph(f"Compared with {switch.theirs}, {first}.", *sentences) if first else ""


def _users_of(group: str, person: str) -> str:
    return GROUPS[group].replace("user", person) if group in GROUPS else f"{person}s with {group}"


def _who(switch: Switch, verdict: str, most: int | None) -> str:
    """The groups with this verdict, of which at ``most`` so many are named."""
    if not switch.groups:
        return f"there are too few {switch.person}s to say which of them gain or lose."
    verb = "lose" if verdict == "worse" else "gain"
    found = switch.groups_with(verdict)
    if not found:
        return f"no group of {switch.person}s clearly {verb}s in {measure(switch.by_group)}."
    is_all = len(found) == len(switch.groups)
    subject = "every group" if is_all else counted(len(found), "group")
    verb += "s" if is_all or len(found) == 1 else ""
    named: list[str] = []
    for group in found[:most]:
        of_what = "" if named else " of what they had"
        share = "" if group.share is None else f" (by {group.share:.0%}{of_what})"
        named.append(_users_of(group.name, switch.person) + share)
    lead_in = ", most of all" if len(named) < len(found) else ":"
    groups = series(named) if len(named) > 2 else listed(named)
    subject += f" of {switch.person}s"
    return f"{subject} clearly {verb} in {measure(switch.by_group)}{lead_in} {groups}."


def consequences(
    switch: Switch, is_kept: bool, price: Switch | None = None, only_seen: bool = False
) -> list[str]:
    """The gain, the cost and who loses. ``price`` sets the pick against the most accurate."""
    gain = f"Gain of {switch.ours}" if price else "Gain"
    cost = "Cost of that pick" if price else "Cost"
    if is_kept:
        gain, cost = "Gain of that switch", "Cost of that switch"
    costs = [_changes(switch, -1, "" if price or only_seen else "we measured no clear loss")]
    if only_seen:
        costs.insert(0, f"By itself it never offers anything that is new to a {switch.person}.")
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
    person = task.dataset.person
    success = "bought it" if task.dataset.is_shop else "chose it"
    success = "rated it highly" if task.dataset.feedback == "stars" else success
    counting = f"Only items that are new to a {person} count."
    if train.repeatable:
        share = test.among(train).mean()
        counting = (
            f"Items that a {person} has had before count too, and are {share:.0%} of that part."
        )
    trust = (
        f"We were given the lists of {names_of(task.lists)}, and take it on trust that they were "
        "made without the test data."
    )
    return paragraph(
        f"A recommender offers each {person} a list of {n} items. We compared {compared},",
        f"on the data “{dataset_name(task.name)}”: {len(train.users):,} {person}s and",
        f"{len(train.items):,} items{period(task)}.",
        f"One part was hidden from them, as the test data: {task.hidden}.",
        f"A listed item is a hit if the {person} {success} in that part, and a {person} with",
        f"nothing there is left out. That leaves {task.splits[0].tested.sum():,} to test.",
        counting,
        trust if task.lists else "",
    )


def left_out(task: Task) -> str:
    """Whom the study does not speak for."""
    if not (out := task.left_out):
        return ""
    people = f"{task.dataset.person}s"
    rows = "purchases" if task.dataset.is_shop else "likes"
    said = f"The study leaves out none of the {out.users:,} {people} and none of their {rows}."
    if out.dropped_share:
        said = (
            f"The study leaves out {out.dropped_users:,} of the {out.users:,} {people}, for having "
            f"too little history, and any items that too few people have. Together that is "
            f"{_percent(out.dropped_share)} of all {rows}."
        )
    if out.new_users:
        new = counted(out.new_users, f"new {task.dataset.person}")
        return (
            f"{said} The test period has {new}, with {_percent(out.new_share)} of its {rows}. "
            "They have no history, so they cannot be tested."
        )
    return said + " Nobody is new in the test period." * (out.new_users == 0)


def _percent(share: float) -> str:
    return "under 1%" if share < 0.01 else f"{share:.0%}"


def rivals_near(best: str, near: Sequence[str]) -> str:
    """The line with the pick names a single one itself."""
    if len(near) < 2:
        return ""
    plain = {name_of(key): in_plain_words(key) for key in near}
    return (
        f"We cannot tell {name_of(best)} from {series(_with_words(one, plain) for one in plain)}."
    )


def terms(keys: Iterable[str]) -> str:
    def term(key: str) -> str:
        return _with_words(name_of(key), {name_of(key): in_plain_words(key)})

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
        return f"There are too few {switch.person}s to say which of them gain or lose."
    doubtful = "; ".join(
        _users_of(group.name, switch.person) for group in switch.groups if group.may_lose
    )
    return paragraph(
        f"With {switch.ours} in place of {switch.theirs}, {_who(switch, 'worse', None)}",
        f"These may lose by that switch, though it could be chance: {doubtful}." * bool(doubtful),
        f"By the same switch, {_who(switch, 'better', 3)}",
    )


def supposing(switch: Switch) -> str:
    hits, precision, reach = (switch.outcomes[name] for name in PLAIN_METRICS)
    chance = ", which could be chance"
    found = switch.outcomes.get("hit_coverage_pct")
    return paragraph(
        f"Suppose that {switch.ours} replaces {switch.theirs}.",
        f"Of 100 {switch.person}s, {100 * hits.ours:.0f} rather than {100 * hits.theirs:.0f}",
        f"get a list with a hit{'' if hits.is_clear else chance}.",
        f"Of 100 listed items, {100 * precision.ours:.1f} rather than {100 * precision.theirs:.1f}",
        f"are hits{'' if precision.is_clear else chance}.",
        f"All the lists together show {reach.ours:.1f}% of the catalog rather than",
        f"{reach.theirs:.1f}%.",
        f"Counting only the items that are a hit for somebody, it is {found.ours:.1f}% rather "
        f"than {found.theirs:.1f}%."
        if found
        else "",
        f"It clearly loses in {_metric_names(switch.losses)}."
        if switch.losses
        else "It has no clear loss that is large enough to matter.",
        _winners_and_losers(switch),
    )


def threshold(margin: float, person: str) -> str:
    return (
        f"{person.capitalize()}s are grouped by activity, which is how many items they have, and "
        "by taste, which is how popular those are. "
        "Accuracy is about how many hits the lists have. Unless the study "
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

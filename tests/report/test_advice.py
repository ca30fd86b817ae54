"""What is advised, from made-up outcomes, and that the words follow the numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import recfolio as rf
from recfolio.report import advice_text as text
from recfolio.report import decision, new_items, study
from recfolio.report.decision import GroupOutcome, Outcome, Present, Switch, TradeOff
from recfolio.report.recorder import Recorder
from recfolio.study.aims import resolve_requirements
from recfolio.study.tasks import divided_task

NDCG = rf.METRICS["ndcg"]
GAIN = (0.3, 0.2, "better", True)
SMALL_GAIN = (0.201, 0.2, "better", False)
UNCLEAR = (0.25, 0.2, "no clear difference", False)
LOSS = (0.1, 0.2, "worse", True)


def switch(goal, theirs="Present", groups=(), **others):
    level = dict.fromkeys(decision.PLAIN_METRICS, (0.5, 0.5, "no clear difference", False))
    given = {"ndcg": goal, **level, **others}
    outcomes = {name: Outcome(rf.METRICS[name], *values) for name, values in given.items()}
    return Switch("Choice", theirs, outcomes["ndcg"], outcomes, NDCG, list(groups))


@pytest.mark.parametrize(
    ("goal", "pays", "words"),
    [
        (GAIN, True, "Pick Choice for “d”. It is clearly more accurate than Present."),
        (SMALL_GAIN, False, "gains too little to matter."),
        (UNCLEAR, False, "does not make the lists clearly more accurate."),
        (LOSS, False, "makes the lists clearly less accurate."),
    ],
)
def test_only_a_clear_gain_that_matters_is_a_reason_to_switch(goal, pays, words):
    said = text.pick_in_study("d", switch(goal), [], True, {})
    assert switch(goal).goal.is_gain == pays
    assert said.endswith(words) and said.startswith("Pick Choice" if pays else "Keep Present")


@pytest.mark.parametrize(
    ("lists", "algorithms", "baseline", "present"),
    [
        (["a", "b"], ["popular"], None, Present("a", True)),
        (["a"], ["iknn"], "iknn", Present("iknn", True)),
        ([], ["iknn", "popular"], None, Present("popular", False)),
        ([], ["iknn", "wmf"], None, Present("iknn", False)),
    ],
)
def test_the_present_system(lists, algorithms, baseline, present):
    assert decision.present_system(lists, algorithms, baseline) == present


def test_the_challenger_is_the_best_other_row_and_never_random():
    rows = pd.DataFrame({"algorithm": ["a", "random", "b", "c"], "mean": [0.2, 0.9, 0.3, 0.1]})
    rows = rows.assign(best=False, tested=[True, False, True, True], differs=rows["mean"] < 0.15)
    assert decision.challenger(rows, NDCG, "c") == ("b", ["a"])
    assert decision.challenger(rows, rf.METRICS["gini"], "c")[0] == "a"
    assert decision.challenger(rows[:2], NDCG, "a") is None


def test_a_change_is_listed_once_and_on_its_own_side():
    one = switch(
        GAIN,
        hit_rate=(0.502, 0.498, "better", False),  # both are 50 users in 100
        catalog_coverage_pct=(10, 20, "worse", True),
        recall=LOSS,
        diversity=LOSS,
        novelty=(0.199, 0.2, "worse", False),
    )
    gains, costs = one.changes(1), one.changes(-1)
    assert (gains.goal, gains.hits, gains.reach, gains.others) == (one.goal, None, None, [])
    assert (costs.goal, costs.hits, costs.reach.ours) == (None, None, 10)
    assert costs.others == [rf.METRICS["diversity"]]


def test_the_groups_that_lose_most_are_named_first_and_a_doubtful_loss_as_such():
    shares = {"club “a”": 0.1, "club “b”": 0.3, "club “c”": 0.2}
    groups = [GroupOutcome(name, "worse", share) for name, share in shares.items()]
    groups.append(GroupOutcome("activity “light”", "no clear difference", 0.9, may_lose=True))
    one = switch(GAIN, groups=groups)
    assert [group.share for group in one.groups_with("worse")] == [0.3, 0.2, 0.1]
    assert text.consequences(one, is_kept=False)[2] == (
        "Who loses: Compared with Present, 3 groups of users clearly lose in accuracy, most of all "
        "users with club “b” (by 30% of what they had) and users with club “c” (by 20%)."
    )
    assert "could be chance: the least active users." in text.supposing(one)


def trade_off(goal, price, best_gains, present_meets=False):
    return TradeOff(
        switch(goal),
        price and switch(price, "Best"),
        best_gains,
        resolve_requirements(["catalog_coverage_pct>=40"]),
        {"catalog_coverage_pct": 45.0},
        present_meets,
        is_reachable=True,
    )


@pytest.mark.parametrize(
    ("goal", "price", "best_gains", "otherwise", "ending"),
    [
        (GAIN, None, True, "Choice", "chosen to have a catalog coverage of at least 40%."),
        (GAIN, UNCLEAR, True, "Choice", "chosen to have a catalog coverage of at least 40%."),
        (GAIN, LOSS, True, "Best", "If you do not need that, pick Best."),
        (UNCLEAR, UNCLEAR, True, "Best", "If you do not need that, pick Best."),
        (LOSS, LOSS, False, "Present", "If you do not need that, keep Present."),
    ],
)
def test_what_to_take_without_the_requirement(goal, price, best_gains, otherwise, ending):
    advice = trade_off(goal, price, best_gains)
    assert advice.otherwise == otherwise and not advice.keeps_present
    assert text.pick_in_trade_off("d", advice, True, {}).endswith(ending)


def test_a_present_system_that_meets_the_requirement_stays_unless_the_choice_gains():
    assert trade_off(SMALL_GAIN, None, False, present_meets=True).keeps_present
    assert not trade_off(GAIN, None, True, present_meets=True).keeps_present


def test_only_a_system_that_is_in_use_can_be_kept():
    plain = {"Present": "the usual", "Choice": "the new"}
    said = text.pick_in_study("d", switch(UNCLEAR), [], False, plain)
    assert said.startswith("Pick Present (the usual) for") and "Choice (the new)" in said
    said = text.pick_in_trade_off("d", trade_off(LOSS, LOSS, False), False, plain)
    assert said.endswith("If you do not need that, pick Present (the usual).")


def test_a_requirement_that_is_missed_is_said_to_be():
    short = replace(trade_off(GAIN, None, True), reached={"catalog_coverage_pct": 39.0})
    assert short.falls_short
    assert "fell short, at 39.00%" in text.pick_in_trade_off("d", short, True, {})
    said = text.pick_in_trade_off("d", replace(short, is_reachable=False), True, {})
    assert "no setting reached" in said and "fell short" not in said


def test_the_first_screen_gives_the_numbers_of_the_lists(dataset):
    task = divided_task(rf.apply_filters(dataset, [rf.Likes()]), [rf.RandomSplit()], rf.Settings())
    named = {"iknn": rf.IKNN(30), "twin": rf.IKNN(31), "popular": rf.Popular()}
    results = rf.experiment(None, task.splits, named)

    def supposing(*pair):
        outcomes = decision.outcomes(decision.weigh(results, *pair, [NDCG], 10, 0.05), [NDCG])
        groups = decision.weigh_groups(task, results, *pair, NDCG, 10, 0.05)
        return text.supposing(Switch.of(*pair, outcomes, NDCG, groups))

    hits = (100 * results.table().set_index("algorithm")["hit_rate"]).round().astype(int)
    assert f"{hits['iknn']} rather than {hits['popular']} get" in supposing("iknn", "popular")
    assert "popular in place of iknn, every group of users clearly loses" in supposing(
        "popular", "iknn"
    )
    assert "iknn in place of twin, no group of users clearly loses" in supposing("iknn", "twin")
    for margin, words in ((0.05, "by enough"), (9, "but by too little")):
        test = decision.weigh(results, "iknn", "popular", [NDCG], 10, margin).loc["ndcg"]
        assert text.reason(test) == f"clearly better (p < 0.001), {words} to matter"


def test_advice_where_lower_is_better_names_the_objective_and_each_rival(dataset):
    task = divided_task(rf.apply_filters(dataset, [rf.Likes()]), [rf.RandomSplit()], rf.Settings())
    goal, page = rf.METRICS["popularity_pct"], Recorder({})
    results = rf.experiment(None, task.splits, {"popular": rf.Popular(), "iknn": rf.IKNN(5)})
    tables = (table(results).assign(dataset=task.name) for table in (rf.intervals, rf.comparisons))
    advice = rf.Advice(page, [goal, NDCG], 10, 0.05)
    advice.on_study(task, results, study.standings(*tables, [goal]))
    advice.show()
    pick, gain, cost, losers = page.record.advice
    means = results.table().set_index("algorithm")["popularity_pct"]
    assert pick.startswith("Pick IKNN") and "better in popularity than Most Popular" in pick
    assert f"popularity is {1 - means['iknn'] / means['popular']:.0%} lower" in gain
    assert "popularity is" not in cost and losers.endswith("clearly loses in popularity.")
    assert all("Compared with Most Popular" in line for line in (gain, cost, losers))
    assert page.record.report_title == "Recommenders for stars, from 2001-09-09 to 2002-01-02"


def test_the_page_says_when_repeats_count():
    data = rf.Interactions.from_pairs(
        list("aabbaabc"), list("xyxzxzxx"), None, np.arange(8) * 86400
    )
    prepared = rf.apply_filters(rf.load(data), [])
    task = divided_task(prepared, [rf.TimeSplit("1970-01-05", repeats="allow")], rf.Settings())
    said = text.situation(task, "two", 10)
    assert "from 1970-01-01 to 1970-01-07" in said and "count too, and are 67%" in said


def test_the_sentence_on_new_items_names_recommenders_and_not_their_roles():
    both = pd.DataFrame(
        {"algorithm": ["The choice", "Present"], "metric": "hit_rate", "new_mean": [None, 0.54]}
    )
    names = {"The choice": "Buy Again", "Present": "popular"}
    assert new_items.sentence(both, "The choice", "customer", names) == (
        "If a list may hold only new items, Most Popular has a hit for 54 of 100 customers. "
        "Buy Again cannot be tested in this way."
    )

"""Logs, and splits by time."""

import numpy as np
import pandas as pd
import pytest

import recfolio as rf
from helpers import items_for, random_interactions
from recfolio.core.filters import Dataset
from recfolio.errors import RecfolioWarning

DAY, CUT = 86_400, "1970-01-21"


def random_log(seed, column):
    random = np.random.default_rng(seed)
    log = pd.DataFrame(random.integers(0, [12, 25], (260, 2)), columns=["user", "item"]).astype(str)
    log[column] = random.integers(*{"quantity": (-1, 4), "rating": (1, 6)}[column], len(log))
    return log.assign(timestamp=random.choice(30 * DAY, len(log), replace=False))


def liked(log, **parameters):
    least = parameters.get("min_rating")
    return rf.apply_filters(rf.load(log, **parameters), [rf.Likes(least)]).interactions


def pairs(data):
    return set(map(tuple, data.to_frame()[["user", "item"]].to_numpy()))


def test_a_pair_keeps_its_first_and_last_time_and_its_count():
    data = rf.Interactions.from_pairs(
        list("uuuv"), list("aaab"), [2, -1, 3, 1], [5, 9, 1, 4], add=True
    )
    assert (data.first_times.tolist(), data.times.tolist()) == ([1, 4], [5, 4])
    assert (data.counts.tolist(), data.matrix.data.tolist()) == ([2, 1], [5, 1])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("column", "least"), [("quantity", None), ("quantity", 3), ("rating", 4)])
def test_training_is_what_the_rows_before_the_cut_give_alone(seed, column, least):
    log = random_log(seed, column)
    past = liked(log[log["timestamp"] < 20 * DAY], min_rating=least)
    train = rf.TimeSplit(CUT)(liked(log, min_rating=least)).train
    pd.testing.assert_frame_equal(train.to_frame(), past.to_frame())
    assert train.counts.tolist() == past.counts.tolist()
    assert train.first_times.tolist() == past.first_times.tolist()


@pytest.mark.parametrize("seed", range(5))
def test_the_test_set_equals_plain_pandas(seed):
    log = random_log(seed, "quantity")
    bought = log[log["quantity"] > 0]
    before, after = (
        set(zip(rows["user"], rows["item"], strict=True))
        for _, rows in bought.groupby(bought["timestamp"] >= 20 * DAY)
    )
    assert pairs(rf.TimeSplit(CUT)(liked(log)).test) == after - before
    assert pairs(rf.TimeSplit(CUT, repeats="allow")(liked(log)).test) == after

    newest = (
        bought.sort_values("timestamp").drop_duplicates(["user", "item"]).groupby("user").tail(1)
    )
    split = rf.LastSplit()(liked(log))
    assert pairs(split.test) == set(zip(newest["user"], newest["item"], strict=True))
    earlier = bought[
        bought["timestamp"] < bought["user"].map(newest.set_index("user")["timestamp"])
    ]
    assert split.train.counts.sum() == len(earlier)
    latest = bought.sort_values("timestamp").groupby("user").tail(1)
    split = rf.LastSplit(repeats="allow")(liked(log))
    assert pairs(split.test) == set(zip(latest["user"], latest["item"], strict=True))


def test_a_shop_by_hand():
    rows = "a milk 1,a milk 2,a tea 3,b jam 4,b tea 5,a milk 25,a jam 26,b tea 27,b egg 28,c tea 29"
    users, items, days = zip(*(row.split() for row in rows.split(",")), strict=True)
    data = rf.Interactions.from_pairs(users, items, times=np.array(days, int) * DAY)
    new, every = (rf.TimeSplit(CUT, repeats=repeats) for repeats in ("exclude", "allow"))
    assert pairs(new(data).test) == {("a", "jam"), ("b", "egg")}
    assert "left out of the test: 1. " in new(data).note and "misses: 1. " in new(data).note
    results = rf.experiment(data, [every], ["buy_again", "popular"], [1])
    assert items_for(results.lists("buy_again"), "a") == ["milk"]
    assert items_for(results.lists("popular"), "a") == ["tea"]
    with pytest.warns(RecfolioWarning, match="every item is a seen one.*repeats"):
        assert rf.experiment(data, [new], ["buy_again"]).summary["precision"][0] == 0
    with pytest.raises(rf.RecfolioError, match="runs from 1970-01-02"):
        rf.TimeSplit("2017-11-01")(data)


def test_tuning_under_a_split_by_time_validates_by_time():
    data, outer = liked(random_log(0, "quantity")), rf.TimeSplit(CUT)
    (inner,) = (fold(data) for fold in rf.folds(outer))
    assert inner.train.times.max() < inner.test.times.min() <= inner.test.times.max() < 20 * DAY
    chosen = rf.choose(data, rf.folds(outer), rf.entrants(["uknn"]), rf.GridSearch())
    assert chosen.origins["uknn"] == "a validation split by time"


@pytest.mark.parametrize("k", [2, 3, 4])
def test_the_core_equals_repeated_filtering(k):
    data = random_interactions(k, 60, 60, 0.09)
    frame = data.to_frame()
    for column in ["user", "item"] * 60:
        frame = frame[frame.groupby(column)[column].transform("size") >= k]
    core = rf.apply_filters(Dataset("d", data, "likes"), [rf.Core(k)], strict=False).interactions
    assert pairs(core) == set(zip(frame["user"], frame["item"], strict=True)) != pairs(data)


def test_parameters_that_contradict_each_other_are_refused():
    assert rf.Settings(test_from=20171101).test_from == "2017-11-01"
    with pytest.raises(rf.RecfolioError, match="year-month-day"):
        rf.Settings(test_from="01/11/2017")
    with pytest.raises(rf.RecfolioError, match="needs a split by time"):
        rf.splitter("random", repeats="allow")
    with pytest.raises(rf.RecfolioError, match="Give one"):
        rf.splitter("last", test_from="2017-11-01")


def test_recent_popularity_counts_only_the_last_days():
    days = [0, 0, 0, 8, 9, 10, 10]
    data = rf.Interactions.from_pairs(
        list("abcdefg"), list("xxxyyzy"), times=[d * 86_400 for d in days]
    )

    def offered(window):
        top = rf.RecentPopular(window).fit(data).recommend(3, ["f"]).to_frame()
        return list(zip(top["item"], top["score"], strict=True))

    assert offered(2) == [("y", 2)] and offered(3) == [("y", 3)]
    assert dict(offered(11)) == {"x": 3, "y": 3}
    with pytest.raises(rf.RecfolioError, match="needs timestamps"):
        rf.RecentPopular().fit(rf.Interactions.from_pairs(["a"], ["x"]))


def test_the_ways_of_testing_differ_only_in_the_split(course_run, dataset):
    table = pd.read_csv(course_run / "tables/ways_of_testing.csv")
    assert " ".join(table).startswith("dataset tested_by algorithm settings users ndcg low high")
    ndcg = table.pivot(index="algorithm", columns="tested_by", values="ndcg")
    ease = table.query("algorithm == 'ease'").set_index("tested_by").loc[["random", "last", "time"]]
    tuned = [{"ease": rf.EASE(float(text.partition("=")[2]))} for text in ease["settings"]]
    data = rf.apply_filters(dataset, [rf.Likes()]).interactions
    direct = rf.experiment(data, [rf.RandomSplit(), rf.LastSplit(), rf.TimeSplit(0.8)], tuned)
    assert ease["ndcg"].tolist() == pytest.approx(direct.summary["ndcg"].tolist())
    assert ease["lead"].tolist() == pytest.approx(
        list(ease["ndcg"] / ndcg.loc["popular", ease.index])
    )
    # A user here lacks under a hundred items, so the sample is the whole catalog.
    assert ndcg.at["ease", "sampled"] == pytest.approx(ndcg.at["ease", "last"])
    assert not (course_run / "tables/relevance.csv").exists()
    assert "cm100k" in (course_run / "index.html").read_text()

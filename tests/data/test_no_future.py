"""A result depends neither on the future, nor on what else was asked for."""

import numpy as np
import pandas as pd
import pytest

import recfolio as rf
from helpers import ROOT, planted, random_interactions
from recfolio.algorithms.catalog import BUILT_IN
from recfolio.errors import RecfolioWarning
from recfolio.study.tasks import divided_task

ALGORITHMS = {key: kind() for key, kind in BUILT_IN.items()} | {
    "ensemble": rf.Ensemble((rf.UKNN(), rf.Popular()), depth=4),
    "wmf": rf.WMF(4, 3),
    "bpr": rf.BPR(4, 3),
    **{kind().key: kind(strength=0.7, depth=6) for kind in (rf.MMR, rf.Calibration)},
    "popularity": rf.PopularityPenalty(strength=0.7, depth=6),
}
pytestmark = pytest.mark.filterwarnings("ignore:In the lists of buy_again")


def test_a_result_does_not_depend_on_the_other_cutoffs(dataset):
    data = rf.apply_filters(dataset, [rf.Likes()]).interactions
    alone, beside = (
        rf.experiment(data, [rf.RandomSplit()], ALGORITHMS, cutoffs, list(rf.METRICS)).summary
        for cutoffs in ([4], [4, 30])
    )
    pd.testing.assert_frame_equal(alone, beside.query("cutoff == 4").reset_index(drop=True))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("filters", [[rf.UsersWith(14), rf.ItemsWith(8)], [rf.Core(9)]])
def test_rows_after_the_cut_change_no_fitted_model(seed, filters):
    random, rows = np.random.default_rng(seed), planted(seed=seed)
    later = pd.DataFrame(
        {
            "user": [f"u{at}" for at in random.integers(130, size=2000)],
            "item": [f"i{at}" for at in random.integers(160, size=2000)],
            "rating": random.choice([1, 5], 2000),  # some take an earlier like back
            "timestamp": 2 * 10**9,
        }
    )

    def lists(table):
        cut = rf.TimeSplit("2001-12-01")
        prepared = rf.apply_filters(rf.load(table), [rf.Likes(), *filters], split_by=cut)
        results = rf.experiment(prepared.interactions, [prepared.split_by], ALGORITHMS, [5], ["f1"])
        return pd.concat({key: results.lists(key).to_frame() for key in ALGORITHMS})

    pd.testing.assert_frame_equal(lists(rows), lists(pd.concat([rows, later])))


def test_a_cut_at_a_share_stays_where_the_filters_counted(dataset):
    filters = [rf.Likes(), rf.UsersWith(15)]
    task = divided_task(rf.apply_filters(dataset, filters), [rf.TimeSplit(0.5)], rf.Settings())
    counts = task.splits[0].train.user_counts
    assert counts[counts > 0].min() == 15 and "each user from 2001-" in task.method


def test_users_without_a_row_do_not_change_slim():
    data = random_interactions(0)
    padded = data.over(data.users.union([f"z{at}" for at in range(400)]), data.items)
    ours, theirs = (rf.SLIM().scorer(train, 0).right.toarray() for train in (data, padded))
    assert ours.any() and np.array_equal(ours, theirs)


@pytest.mark.parametrize("unit", [None, "ms", "us", "ns"])
def test_the_last_item_within_a_second_is_the_last(unit):
    table = pd.read_csv(ROOT / "tests/cases/times-within-a-second.csv")
    if unit:
        table.iloc[:, -1] = table.iloc[:, -1].astype(str)
        times = pd.to_datetime(table.pop(table.columns[-1]), format="ISO8601")
        table["timestamp"] = times.dt.as_unit(unit).astype("int64")
    held = rf.LastSplit()(rf.load(table).interactions).test.to_frame()
    assert held["item"].tolist() == ["z"] * 12


def test_an_item_that_our_filter_removed_is_not_held_against_a_list(tmp_path):
    rows = planted()
    rare = rows.drop_duplicates("user").assign(item=lambda t: "rare" + t["user"], rating=5)
    prepared = rf.apply_filters(rf.load(pd.concat([rows, rare])), [rf.Likes(), rf.ItemsWith(2)])
    split = rf.RandomSplit()(prepared.interactions)
    ours = rf.IKNN().fit(split.train).recommend().to_frame()[["user", "item", "rank"]]
    pd.concat([rare[["user", "item"]].assign(rank=0), ours]).to_csv(tmp_path / "a.csv", index=False)
    with pytest.warns(RecfolioWarning, match="Our own filters removed 90 item") as said:
        task = divided_task(prepared, [rf.RandomSplit()], rf.Settings(lists=tmp_path / "a.csv"))
    ndcg = rf.experiment(None, task.splits, task.lists | {"iknn": "iknn"}).summary["ndcg"]
    assert len(said) == 1 and ndcg[0] == ndcg[1]


FILTERS = [rf.Likes(), rf.UsersWith(14), rf.ItemsWith(8), rf.Core(7)]


def trained_on(table, splitter, split_by=None):
    data = rf.apply_filters(rf.load(table), FILTERS, split_by=split_by).interactions
    return rf.experiment(data, [splitter], ["popular"]).split().train.to_frame()


@pytest.mark.parametrize("split_by", [None, rf.TimeSplit("2001-12-20"), rf.LastSplit()])
def test_filters_count_only_the_past_however_they_are_called(split_by):
    rows, cut = planted(), rf.TimeSplit("2001-12-01")
    later = planted(seed=1).assign(timestamp=2 * 10**9)
    expected = trained_on(rows, cut, cut)
    pd.testing.assert_frame_equal(trained_on(pd.concat([rows, later]), cut, split_by), expected)


@pytest.mark.parametrize("split_by", [None, rf.LastSplit()])
def test_which_item_is_held_out_last_changes_no_training_set(split_by):
    rows = planted()
    users = rows["user"].unique()
    lasts = [f"new{at % 3}" for at in range(90)], [f"i{119 - at % 2}x" for at in range(90)]
    first, second = (
        trained_on(
            pd.concat(
                [
                    rows,
                    pd.DataFrame(
                        {"user": users, "item": items, "rating": 5, "timestamp": 2 * 10**9}
                    ),
                ]
            ),
            rf.LastSplit(),
            split_by,
        )
        for items in lasts
    )
    pd.testing.assert_frame_equal(first, second)
    everything = rf.apply_filters(rf.load(rows), FILTERS).interactions.to_frame()
    pd.testing.assert_frame_equal(first, everything)


def test_an_item_does_not_pass_a_filter_by_being_a_test_item(cli, tmp_path):
    flags = "-p split last -p min_user_items 1 --data"
    cli("split", *flags.split(), ROOT / "tests/cases/numbers/last-items.csv", "--out", tmp_path)
    for part in ("train", "test"):
        (file,) = tmp_path.glob(f"splits/*/0/{part}.csv")
        assert "rare" not in file.read_text() and len(pd.read_csv(file))


def test_filtered_data_that_was_changed_is_not_split_by_time(dataset):
    data = rf.apply_filters(dataset, FILTERS).interactions.binary()
    with pytest.raises(rf.RecfolioError, match="split_by"):
        rf.TimeSplit(0.8)(data)
    prepared = rf.apply_filters(dataset, FILTERS, split_by=rf.TimeSplit(0.8))
    assert len(prepared.split_by(prepared.interactions.binary()).test)

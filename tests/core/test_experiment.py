"""The one experiment, users' own metrics, and fixed hyperparameters."""

import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import recfolio as rf
from helpers import likes
from recfolio.errors import RecfolioWarning


@pytest.fixture(scope="module")
def data(dataset):
    return rf.apply_filters(dataset, [rf.Likes()]).interactions


def test_an_experiment_equals_a_plain_loop(data):
    splitters = [rf.RandomSplit(0.2, seed) for seed in (4, 5)]
    named = {"few": rf.UKNN(k=3), "other": rf.IKNN(k=9), "many": rf.UKNN(k=40)}
    results = rf.experiment(data, splitters, named, cutoffs=[7, 2])
    assert list(results.summary)[:4] == ["split", "algorithm", "settings", "cutoff"]
    assert results.summary["algorithm"].tolist()[:6:2] == list(named) and len(results.summary) == 12
    assert (results.n, results.seeds, results.data_hash) == (7, (4, 5), data.fingerprint)
    for row in results.summary.itertuples():
        split = splitters[row.split](data)
        lists = named[row.algorithm].fit(split.train, 4 + row.split).recommend(row.cutoff)
        hits = lists.to_frame().merge(split.test.to_frame(), on=["user", "item"])
        assert row.precision == pytest.approx(len(hits) / row.cutoff / row.users)
    keys = ["split", "algorithm", "cutoff"]
    means = results.per_user.groupby(keys, sort=False)["recall"].mean()
    np.testing.assert_allclose(means, results.summary["recall"])


def test_ready_splits_and_other_tools_lists(data, tmp_path):
    split = rf.RandomSplit()(data)
    theirs = rf.IKNN(5).fit(split.train).recommend()
    theirs.to_frame().to_csv(tmp_path / "theirs.csv", index=False)
    named = {"ours": rf.IKNN(5), "top": theirs, "file": tmp_path / "theirs.csv"}
    summary = rf.experiment(None, [split], named, metrics=["ndcg", "diversity"]).summary
    assert summary["ndcg"].nunique() == summary["diversity"].nunique() == 1
    with pytest.raises(rf.RecfolioError, match="one training set"):
        rf.experiment(data, [rf.RandomSplit(0.2, 0), rf.RandomSplit(0.2, 1)], named)


def test_unknown_items_are_misses_and_change_no_other_result():
    split = rf.Split.of(likes(u="a", v="a b"), likes(u="b"))
    x, y = (pd.DataFrame({"user": "u", "item": [new, "b"], "rank": [1, 2]}) for new in "xy")
    results = rf.experiment(None, [split], {"x": x, "y": y, "popular": rf.Popular()}, [2])
    assert results.summary["precision"].tolist() == [0.5, 0.5, 0.5]
    assert results.overlap("x", "y")["unique_items"] == 1


def test_an_own_metric_is_one_function(data):
    def length(lists, split):
        return lists.lengths

    def longest(lists, split):
        """The longest list."""
        return lists.lengths.max()

    @rf.metric("Top item's users", higher_is_better=False)
    def top_users(lists, split):
        return split.train.item_counts[lists.ranked[:, 0]]

    results = rf.experiment(data, [rf.RandomSplit()], ["popular"], [3], [longest, top_users])
    assert results.summary.at[0, "longest"] == 3 and "longest" not in results.per_user
    assert results.summary.at[0, "top_users"] == results.per_user["top_users"].mean() > 10
    assert results.metrics[0].meaning == "The longest list."
    for bad, message in ((length, "is taken"), (lambda lists, split: [1, 2], "one number")):
        with pytest.raises(rf.RecfolioError, match=message):
            rf.experiment(data, [rf.RandomSplit()], ["popular"], metrics=[bad])


def test_own_splitters_and_metrics_are_never_served_from_the_cache(data, tmp_path, monkeypatch):
    monkeypatch.setenv("RECFOLIO_CACHE", str(tmp_path))
    rf.experiment(data, [lambda given: rf.RandomSplit()(given)], ["popular"])
    rf.experiment(data, [rf.RandomSplit()], ["popular"], metrics=[lambda lists, split: 1])
    assert not list(tmp_path.iterdir())
    rf.experiment(data, [rf.RandomSplit()], ["popular"])
    assert len(list(tmp_path.iterdir())) == 1


def test_an_algorithm_that_cannot_run_is_left_out_with_a_warning(data):
    with pytest.warns(RecfolioWarning, match="limit of 5"):
        results = rf.experiment(data, [rf.RandomSplit()], [rf.Popular(), rf.EASE(max_items=5)])
    assert results.names == ["popular"] and list(results.skipped) == ["ease"]


def test_any_hyperparameter_can_be_fixed_and_the_rest_are_tuned(data):
    @dataclass(frozen=True)
    class Mine(rf.IKNN):
        grid = {"side": ("source", "candidate"), "k": (1, 20)}

    fixed = {"mine.side": "candidate", "rp3beta.k": "7", "rp3beta.alpha": "0.5", "uknn.k": 2}
    entrants = rf.entrants([Mine, "rp3beta", "uknn"], fixed)
    choices = rf.choose(data, rf.folds(rf.RandomSplit(), 2), entrants, rf.GridSearch())
    assert choices.algorithms["mine"] == Mine(k=20, side="candidate")
    assert choices.tunings["rp3beta"][0].curve[["k", "alpha"]].values.tolist() == [[7, 0.5]] * 4
    assert choices.origins["uknn"] == "given" and "in part given" in choices.origins["mine"]


def test_an_experiment_loads_neither_matplotlib_nor_the_paper():
    code = """
import sys, recfolio as rf
data = rf.Interactions.from_pairs(list("aabbccd"), list("xyyzxzx"))
rf.experiment(data, [rf.RandomSplit(0.3)], ["uknn", "popular"]).summary
print([name for name in sys.modules if name.startswith(("matplotlib", "recfolio.paper"))])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


@pytest.mark.parametrize("metric", rf.METRICS.values(), ids=rf.METRICS)
def test_every_metric_has_a_label_a_meaning_and_an_example(metric):
    assert metric.label and metric.meaning.endswith(".") and ">>> " in metric.function.__doc__

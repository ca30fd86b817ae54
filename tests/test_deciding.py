"""The one rule for "A is better than B"."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import recfolio as rf
from helpers import ROOT
from recfolio.evaluation.summaries import comparisons, decide, intervals
from recfolio.report import leaders, study

CASES = ROOT / "tests" / "cases"


def test_f1_is_tested_on_the_quantity_that_the_table_shows():
    split = rf.Split.of(*(rf.load(CASES / f"f1-{p}.csv").interactions for p in ("train", "test")))
    named = {"a": CASES / "f1-a.csv", "b": CASES / "f1-b.csv", "popular": "popular"}
    results, f1 = rf.experiment(None, [split], named, metrics=["f1"]), rf.METRICS["f1"]
    means, tests = (table(results).assign(dataset="d") for table in (intervals, comparisons))
    assert means["mean"].round(3).tolist() == [0.167, 0.285, 0.151]
    assert tests["difference"][0] == pytest.approx(means["mean"][0] - means["mean"][1])
    assert tests["verdict"][[0, 2]].tolist() == ["worse", "better"]
    standing = study.standings(means, tests, [f1])
    assert standing["differs"].tolist() == [True, False, True]
    assert "clearly better than a and Most Popular" in next(study.headline(standing, f1, 10))
    assert leaders.best_at(results, f1) == ["b"]


def test_the_direction_is_that_of_the_mean_where_ranks_point_the_other_way():
    gaps = np.repeat([0.01, -0.5], [900, 100])
    assert stats.wilcoxon(gaps, alternative="greater").pvalue < 0.001
    values = pd.DataFrame({"a": 0.5 + gaps, "b": 0.5})
    assert decide(values)["verdict"][0] == "worse"
    assert decide(values, direction=-1)["verdict"][0] == "better"


@pytest.mark.parametrize(
    ("gap", "noise", "expected"),
    [
        (0, 0.01, ("no clear difference", True, False)),
        (0, 0.5, ("no clear difference", False, False)),
        (0.001, 0.001, ("better", False, False)),
        (0.05, 0.01, ("better", False, True)),
    ],
)
def test_a_tie_needs_a_narrow_interval_and_advice_a_large_gain(gap, noise, expected):
    values = pd.DataFrame({"a": 0.794 + gap + noise * np.tile([-1, 1], 50), "b": 0.794})
    assert tuple(decide(values).loc[0, ["verdict", "tie", "matters"]]) == expected


@pytest.mark.parametrize(("splits", "algorithms"), [(1, 2), (5, 2), (3, 3)])
def test_about_one_equal_pair_in_twenty_is_called_different(splits, algorithms):
    random, wrong = np.random.default_rng(0), []
    for _ in range(300):
        # Each user has lasting preferences among the algorithms, and misses some splits.
        chance = random.beta(1, 6, (150, algorithms))
        users = np.tile(np.arange(150), splits)[random.random(150 * splits) < 0.8]
        values = pd.DataFrame(random.binomial(10, chance[users]) / 10, users)
        wrong.append(decide(values)["significant"].any())
    assert 0.01 < np.mean(wrong) < 0.05 + 2 * np.sqrt(0.05 * 0.95 / 300)


def test_a_metric_of_whole_lists_is_compared_over_splits_and_never_on_one(dataset):
    data, reach = rf.apply_filters(dataset, [rf.Likes()]).interactions, "catalog_coverage_pct"
    splits = [rf.RandomSplit(0.2, seed) for seed in range(3)]
    results = rf.experiment(data, splits, ["iknn", "popular"], metrics=[reach])
    by_split = results.summary.pivot(index="split", columns="algorithm", values=reach)
    (test,) = comparisons(results).itertuples()
    assert test.over == "splits"
    assert test.p == pytest.approx(stats.ttest_rel(by_split["iknn"], by_split["popular"]).pvalue)
    assert comparisons(rf.experiment(data, splits[:1], ["iknn", "popular"], metrics=[reach])).empty

"""The one rule for "A is better than B"."""

import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import recfolio as rf
from helpers import ROOT, random_interactions
from recfolio.evaluation.bounds import PERCENT, POSITIVE, SHARE, within
from recfolio.evaluation.significance import holm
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
    assert list(leaders.best_at(results, f1).index) == ["b"]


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


def uneven_values(random, splits, users=30):
    """Users recur unevenly, and some have no value for one of the algorithms."""
    index = pd.MultiIndex.from_product([range(splits), range(users)], names=["split", "user"])
    values = pd.DataFrame(random.random((len(index), 2)), index, ["a", "b"])
    present = random.random(len(index)) < np.tile(random.uniform(0.3, 1, users), splits)
    return values.mask(random.random(values.shape) < 0.2)[present]


def by_the_definition(values):
    splits, totals, gaps = values.index.unique("split"), {}, []
    for split in splits:
        rows = values.loc[split]
        gaps.append(rows["a"].mean() - rows["b"].mean())
        for name, sign in (("a", 1), ("b", -1)):
            own = rows[name].dropna()
            for user, value in own.items():
                share = (value - own.mean()) / (len(own) * len(splits))
                totals[user] = totals.get(user, 0) + sign * share
    count = min(values[name].dropna().index.unique("user").size for name in "ab")
    parts = [(sum(total**2 for total in totals.values()) * count / (count - 1), count - 1)]
    if len(splits) > 1:
        parts.append((np.var(gaps, ddof=1) / len(splits), len(splits) - 1))
    variance = sum(part for part, _ in parts)
    freedom = variance**2 / sum(part**2 / own for part, own in parts)
    return np.mean(gaps), 2 * stats.t.sf(abs(np.mean(gaps)) / variance**0.5, freedom)


@pytest.mark.parametrize("seed", range(12))
def test_the_rule_agrees_with_plain_loops(seed):
    values = uneven_values(np.random.default_rng(seed), splits=1 + seed % 4)
    found = decide(values).loc[0, ["difference", "p"]].tolist()
    assert found == pytest.approx(by_the_definition(values))


@pytest.mark.parametrize("seed", range(6))
def test_the_tested_difference_is_that_of_the_table(seed):
    data = random_interactions(seed, users=60, density=0.08)  # so sparse that users come and go
    splitters = [rf.RandomSplit(0.3, seed + at) for at in range(1 + seed % 3)]
    named = {"a": rf.UKNN(1), "b": rf.IKNN(2), "c": rf.WMF(2, 2)}
    metrics = ["ndcg", "f1", "diversity", "popularity_pct"]
    results = rf.experiment(data, splitters, named, metrics=metrics, seeds=2)
    assert results.per_user["diversity"].isna().any()
    means = results.summary.groupby("algorithm")[metrics].mean()
    shown = intervals(results).pivot(index="algorithm", columns="metric", values="mean")
    np.testing.assert_allclose(shown[metrics], means)
    for test in comparisons(results).itertuples():
        gap = means.at[test.algorithm_a, test.metric] - means.at[test.algorithm_b, test.metric]
        assert test.difference == pytest.approx(gap, abs=0.002 if test.metric == "f1" else 1e-12)


@pytest.mark.parametrize("splits", [3, 5])
def test_luck_that_moves_all_users_at_once_is_no_difference(splits):
    random, wrong, by_users_alone = np.random.default_rng(0), [], []
    index = pd.MultiIndex.from_product([range(splits), range(200)], names=["split", "user"])
    for _ in range(200):
        luck = np.repeat(random.normal(0, 0.02, (splits, 2)), 200, axis=0)
        values = pd.DataFrame(random.normal(0.3, 0.1, (len(index), 2)) + luck, index)
        wrong.append(decide(values)["significant"][0])
        by_users_alone.append(decide(values.groupby("user").mean())["significant"][0])
    assert np.mean(wrong) < 0.1 and np.mean(by_users_alone) > 0.35


@dataclass(frozen=True)
class Lucky(rf.Algorithm):
    def scorer(self, train, seed):
        scores = np.random.default_rng(seed).random(len(train.items))
        return lambda users: np.tile(scores, (len(users), 1))


def test_each_split_has_a_seed_and_a_single_split_has_several(dataset):
    data = rf.apply_filters(dataset, [rf.Likes()]).interactions
    split, named = rf.RandomSplit()(data), {"lucky": Lucky(), "popular": rf.Popular()}
    thrice = rf.experiment(None, [split] * 3, named, metrics=["ndcg"])
    assert thrice.seeds == (0, 1, 2)
    once = rf.experiment(None, [split], named, metrics=["ndcg"], seeds=3)
    assert [len(run.fits) for run in once.measured.values()] == [3, 0]
    pd.testing.assert_frame_equal(intervals(once).iloc[:1, :7], intervals(thrice).iloc[:1, :7])
    alone = intervals(rf.experiment(None, [split], named, metrics=["ndcg"], seeds=1))
    standing = alone.assign(dataset="d", tested=True, differs=False)
    assert "about these fitted models" in study.caption(standing, 10, [rf.METRICS["ndcg"]])


def test_an_interval_never_has_zero_width(dataset):
    data = rf.apply_filters(dataset, [rf.Likes()]).interactions
    for count in (1, 3):
        splits = [rf.RandomSplit(0.2, seed) for seed in range(count)]
        table = intervals(rf.experiment(data, splits, ["popular", "iknn"]))
        assert not (table["low"] == table["high"]).any()
        assert (table.query("metric == 'catalog_coverage_pct'").eval("low < mean < high")).all()


@pytest.mark.parametrize(("splits", "seeds"), [(3, 1), (1, 3), (1, 1)])
def test_a_verdict_depends_on_the_rows_alone(dataset, splits, seeds):
    data = rf.apply_filters(dataset, [rf.Likes()]).interactions
    splitters = [rf.RandomSplit(0.2, seed) for seed in range(splits)]
    results = rf.experiment(data, splitters, [Lucky, "iknn"], metrics=["ndcg"], seeds=seeds)
    values = rf.tested_values(results, "ndcg", 10)
    assert values.index.names[0] == "user" and not values.attrs
    expected = comparisons(results).loc[0, ["difference", "low", "p"]].tolist()
    stored = pd.read_csv(io.StringIO(values.to_csv()), index_col=values.index.names)
    for table in (values, values.sort_index(), values.sample(frac=1, random_state=0), stored):
        assert decide(table).loc[0, ["difference", "low", "p"]].tolist() == pytest.approx(expected)


def test_by_default_a_verdict_on_one_split_rests_on_five_fits(dataset):
    data = rf.apply_filters(dataset, [rf.Likes()]).interactions
    usual, one, five = (
        rf.experiment(data, [rf.RandomSplit()], [Lucky(), "popular"], metrics=["ndcg"], seeds=seeds)
        for seeds in (None, 1, 5)
    )
    pd.testing.assert_frame_equal(usual.summary, one.summary)
    for table in (comparisons, intervals, lambda results: rf.tested_values(results, "ndcg", 10)):
        pd.testing.assert_frame_equal(table(usual), table(five))
    assert intervals(usual)["fits"].tolist() == [5, 5]


def test_tables_of_several_fits_can_be_stacked_as_splits():
    random = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([range(30), range(5)], names=["user", "split"])
    windows = {at: pd.DataFrame(random.random((150, 2)), index) for at in range(3)}
    means = {at: table.groupby("user").mean() for at, table in windows.items()}
    stacked, expected = (decide(pd.concat(one, names=["split"])) for one in (windows, means))
    pd.testing.assert_frame_equal(stacked, expected)


def test_an_interval_stays_within_what_its_metric_can_be():
    assert within(46.8, 57.4, PERCENT) == pytest.approx((8.07, 89.81), abs=0.01)
    assert within(2, 2 * np.log(4), POSITIVE) == pytest.approx((0.5, 8))
    assert within(100, 3, PERCENT) == (97, 100)
    assert within(100 - 1e-14, 1e-7, PERCENT) == pytest.approx((100, 100))
    assert within(0.3, 0.001, SHARE) == pytest.approx((0.299, 0.301), abs=1e-5)
    data = random_interactions(0, 12, 25, 0.3)
    splits = [rf.RandomSplit(0.2, seed) for seed in range(2)]
    results = rf.experiment(data, splits, ["popular", "iknn", "random"], [3], list(rf.METRICS))
    for row in intervals(results).dropna().itertuples():
        least, most = rf.METRICS[row.metric].bounds
        assert least <= row.low <= row.mean <= row.high <= most
    for name in ("catalog_coverage_pct", "recall"):
        table = rf.mean_intervals(rf.tested_values(results, name, 3)).dropna()
        assert table["low"].ge(0).all() and table["high"].le(rf.METRICS[name].bounds[1]).all()
    assert comparisons(results)[["low", "high"]].abs().max().max() <= 100


def test_the_comparisons_with_ours_are_corrected_only_for_one_another(dataset):
    data = rf.apply_filters(dataset, [rf.Likes()]).interactions
    results = rf.experiment(data, [rf.RandomSplit()], {k: rf.UKNN(k) for k in (1, 3, 9, 27, 81)})
    every, with_ours = (comparisons(results, ours=o).query("metric == 'ndcg'") for o in (None, 9))
    is_ours = every[["algorithm_a", "algorithm_b"]].eq(9).any(axis=1)
    assert with_ours["holm_p"][is_ours].tolist() == holm(every["p"][is_ours]).tolist()
    assert (with_ours["holm_p"] < every["holm_p"]).any()
    pd.testing.assert_frame_equal(with_ours[~is_ours], every[~is_ours])

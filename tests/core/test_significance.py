import numpy as np
import pandas as pd
import pytest
from scipy import stats

from recfolio.core.significance import tukey_kramer
from recfolio.evaluation.significance import (
    TESTED_METRICS,
    paired_difference,
    paired_tests,
    significance,
)


def per_user(**values):
    tables = (
        pd.DataFrame({"algorithm": name, **dict.fromkeys(TESTED_METRICS, column)})
        for name, column in values.items()
    )
    return pd.concat(tables)


def test_tukey_kramer_corrects_for_ties():
    overall, pairs = tukey_kramer([[0] * 10, [0] * 8 + [1] * 2, [0] * 5 + [1] * 5])
    assert overall == pytest.approx(0.032635, abs=1e-6)
    assert pairs[np.triu_indices(3, 1)] == pytest.approx([0.551836, 0.025337, 0.263428], abs=1e-6)


def test_tukey_kramer_equals_its_formula_on_unequal_groups():
    random = np.random.default_rng(0)
    groups = [random.integers(0, 4 + at // 6, size) for at, size in enumerate(range(20, 32))]
    values, sizes = np.concatenate(groups), np.array([len(group) for group in groups])
    total, ties = len(values), np.bincount(values)
    ranks = np.array(
        [part.mean() for part in np.split(stats.rankdata(values), sizes.cumsum()[:-1])]
    )
    variance = total * (total + 1) / 12 - (ties**3 - ties).sum() / (12 * (total - 1))
    q = np.sqrt(2) * abs(ranks[2] - ranks) / np.sqrt(variance * (1 / sizes[2] + 1 / sizes))
    expected = stats.studentized_range.sf(q, len(groups), np.inf)
    assert tukey_kramer(groups)[1][2] == pytest.approx(expected)


def test_equal_values_are_no_difference():
    table = paired_tests(per_user(a=np.ones(9), b=np.ones(9)))
    assert len(table) == 4 and (table[["p", "holm_p"]] == 1).all(axis=None)
    assert not table[["significant", "paired_significant"]].any(axis=None)


def test_an_undefined_metric_is_not_tested():
    table = per_user(a=np.arange(9.0), b=np.ones(9)).assign(diversity=np.nan)
    assert set(significance(table)["metric"]) == set(TESTED_METRICS) - {"diversity"}


def test_pairing_finds_a_small_steady_gain():
    base = np.random.default_rng(0).random(60)
    row = paired_tests(per_user(a=base + 0.01, b=base)).iloc[0]
    assert not row["significant"] and row["paired_significant"] and row["conclusion_changes"]
    assert row[["difference", "low", "high", "rank_biserial"]].tolist() == pytest.approx(
        [0.01] * 3 + [1]
    )


def test_holm_by_hand():
    random = np.random.default_rng(1)
    values = {
        name: random.normal(mean, 1, 40) for name, mean in zip("abc", (0, 0.5, 1), strict=True)
    }
    table = paired_tests(per_user(**values)).query("metric == 'f1'").sort_values("paired_p")
    expected = np.maximum.accumulate(table["paired_p"].to_numpy() * [3, 2, 1]).clip(max=1)
    assert table["holm_p"].tolist() == pytest.approx(expected)


def test_effect_sizes_and_the_interval():
    result = paired_difference(np.array([1.0, 2, -3, 0, np.nan]), np.zeros(5), 0)
    assert (result["rank_biserial"], result["cohen_dz"]) == (0, 0)  # ranks 1 + 2 against 3
    gains = np.random.default_rng(2).normal(1, 2, 900)
    result = paired_difference(gains, np.zeros(900), 0)
    assert result["high"] - result["low"] == pytest.approx(2 * 1.96 * stats.sem(gains), rel=0.1)
    assert result["cohen_dz"] == pytest.approx(gains.mean() / gains.std(ddof=1))


def test_millions_of_ties_do_not_overflow():
    size, ones = 600_000, [6000, 6000, 6000, 6500]
    _, pairs = tukey_kramer([np.arange(size) < count for count in ones])
    total, ties = 4 * size, [sum(ones), 4 * size - sum(ones)]  # Python's integers cannot overflow
    variance = total * (total + 1) / 12 - sum(t**3 - t for t in ties) / (12 * (total - 1))
    q = 2**0.5 * (500 / size * total / 2) / (variance * 2 / size) ** 0.5
    assert (
        pairs[0, 3] == pytest.approx(stats.studentized_range.sf(q, 4, np.inf))
        and pairs[0, 3] < 1e-4
    )

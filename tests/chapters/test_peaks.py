"""Lining items up at their peaks, on a log that can be followed by hand."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import recfolio as rf
from recfolio.chapters import peaks


@pytest.fixture(scope="module")
def lined_up():
    """Everybody likes an item of their own each day. On day 6, half of them also like "hit"."""
    rows = [(f"u{user}", f"own{user}-{day}", day) for day in range(14) for user in range(4)]
    rows += [("u0", "hit", 6), ("u1", "hit", 6)]
    users, items, days = zip(*rows, strict=True)
    likes = rf.Interactions.from_pairs(users, items, times=np.multiply(days, 86_400))
    starts = peaks.period_starts(likes, 1, most=40)
    counts = peaks.likes_by_period(likes, starts)
    assert counts.sum(axis=1).tolist() == [4] * 5 + [6] + [4] * 7  # day 0 is only the past
    splits = [rf.TimeSplit(*map(str, ends))(likes) for ends in pairwise(starts)]
    both = {"popular": rf.Popular(), "recent": rf.RecentPopular(days=0.5)}
    results = rf.experiment(None, splits, both, [1], ["ndcg"])
    return peaks.line_up(counts, pd.Series({"hit": 5}), results, list(range(13)), 1)


def test_the_shares_around_a_peak(lined_up):
    shares = {key: table.loc["hit"].tolist() for key, table in lined_up.shares.items()}
    assert shares["likes"] == pytest.approx([0, 0, 0, 100 / 3, 0, 0, 0, 0, 0, 0])
    assert shares["recent"] == [0, 0, 0, 0, 50, 0, 0, 0, 0, 0]  # the other two have it
    assert shares["popular"] == [0, 0, 0, 0, 50, 50, 50, 50, 50, 50]
    assert lined_up.is_known.loc["hit"].tolist() == [False] * 4 + [True] * 6


def test_the_delay_and_the_share_after_fading(lined_up):
    table = peaks.lateness_table({"toy": lined_up}, 0)
    found = table.pivot(index="algorithm", columns="measure", values="value")
    assert found["periods_late"].to_dict() == {"likes": 0, "popular": 3.5, "recent": 1}
    assert found["after_fading_pct"].to_dict() == {"likes": 0, "popular": 100, "recent": 100}


def test_an_item_that_has_faded_stays_so():
    demand = pd.DataFrame([[0, 0, 1, 8, 4, 2, 5, 0, 0, 0]], columns=peaks.OFFSETS)
    assert peaks.has_faded(demand).iloc[0].tolist() == [False] * 5 + [True] * 5

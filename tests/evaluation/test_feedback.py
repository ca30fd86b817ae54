"""The simulated feedback loop, and the two measures of what is shown and found."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import recfolio as rf
from helpers import random_interactions
from recfolio.evaluation.beyond_accuracy import hit_ceiling_pct
from recfolio.evaluation.feedback import CHOICES, hide_half, play


def likes_of(**owned):
    """A value counts up along each user's items."""
    rows = [(user, item, at) for user, own in owned.items() for at, item in enumerate(own, 1)]
    return rf.Interactions.from_pairs(*zip(*rows, strict=True))


def added_by(start, algorithm, choice, rounds, n, seed=0):
    *_, last = play(start, algorithm, choice, rounds, n, seed)
    return last.added.to_frame().groupby("user")["item"].sum().to_dict()


def sets_of(likes):
    return likes.to_frame().groupby("user")["item"].agg(set).to_dict()


@dataclass(frozen=True)
class Silent(rf.Algorithm):
    def scorer(self, train, seed):
        return lambda users: np.full((len(users), len(train.items)), np.nan)


@dataclass(frozen=True)
class Alphabet(rf.Algorithm):
    def scorer(self, train, seed):
        return lambda users: np.tile(-np.arange(len(train.items)), (len(users), 1))


def test_the_two_measures_by_hand():
    split = rf.Split.of(likes_of(u="e", v="e", w="c"), likes_of(u="a", v="db", w="a"))
    lists = pd.DataFrame({"user": list("uuvvww"), "item": list("abacab"), "rank": [1, 2] * 3})
    (row,) = rf.experiment(None, [split], {"given": lists}, [2]).summary.itertuples()
    assert row.effective_catalog == pytest.approx(36 / 14)
    assert (row.catalog_coverage_pct, row.hit_coverage_pct) == (60, 20)  # b is liked by another
    assert hit_ceiling_pct(split) == 60


@pytest.mark.parametrize("seed", range(3))
def test_the_two_measures_against_plain_loops(seed):
    split = rf.RandomSplit(0.3, seed)(random_interactions(seed, 40, 60, 0.1))
    results = rf.experiment(None, [split], [rf.UKNN(5)], [4])
    rows, liked = results.lists("uknn").to_frame(), sets_of(split.test)
    hits = {row.item for row in rows.itertuples() if row.item in liked.get(row.user, ())}
    (found,) = results.summary.itertuples()
    assert found.hit_coverage_pct == pytest.approx(100 * len(hits) / split.catalog.sum())
    shares = rows["item"].value_counts(normalize=True)
    assert found.effective_catalog == pytest.approx(1 / (shares**2).sum())


def test_two_rounds_by_hand():
    # The counts start as a 4, b 2, c 1. So the first lists are b, b, c and nothing for Di.
    known = likes_of(Ann="a", Ben="a", Cy="ab", Di="abc").binary()
    start = rf.Split.of(known, likes_of(Ann="dcb", Ben="ef", Cy="f", Di="ed"))
    added = {choice: added_by(start, rf.Popular(), choice, 2, 1) for choice in CHOICES}
    assert added["control"] == {"Ann": "dc", "Ben": "ef", "Cy": "f", "Di": "ed"}
    # By taste Ann takes b. Ben and Di both find e, which is then her list, and no like of hers.
    assert added["taste"] == {"Ann": "bd", "Ben": "ef", "Cy": "f", "Di": "ed"}
    # Blindly c has 2 after the first round, and e has 1. Cy had one hidden like, so he stops.
    assert added["blind"] == {"Ann": "bc", "Ben": "bc", "Cy": "c", "Di": "ed"}


def test_a_higher_place_is_likelier_by_the_weights_of_ndcg():
    users = [f"u{at}" for at in range(4000)]
    start = rf.Split.of(*(likes_of(**dict.fromkeys(users, own)) for own in ("z", "yca")))
    start = rf.Split(*(part.over(part.users, pd.Index(list("abcyz"))) for part in start))
    for choice, weights in {"taste": [1, 0, 0.5], "blind": [1, 0.631, 0.5]}.items():
        taken = pd.Series(added_by(start, Alphabet(), choice, 1, 3)).value_counts(normalize=True)
        expected = np.divide(weights, sum(weights))
        assert taken.reindex(list("abc"), fill_value=0).tolist() == pytest.approx(
            expected, abs=0.02
        )


def test_lists_that_can_have_no_effect_give_exactly_the_control():
    loop = rf.feedback_loop(random_interactions(0, 40, 60, 0.2), {"silent": Silent()}, 4, seeds=3)
    effects = rf.loop_effects(loop).query("round > 0 and metric.str.contains('new_likes')")
    assert effects["ratio"].notna().sum() >= 16
    assert (effects[["ratio", "low", "high"]].dropna() == 1).all(axis=None)


def test_by_taste_a_list_changes_only_the_order():
    start = hide_half(random_interactions(1, 30, 40, 0.2).binary(), 0)
    everything = start.test.user_counts.max()
    taste, control = (added_by(start, rf.UKNN(5), one, everything, 5) for one in CHOICES[::2])
    assert taste != control
    *_, last = play(start, rf.UKNN(5), "taste", everything, 5, 0)
    assert not len(last.split.test)
    assert last.added.to_frame().groupby("user")["item"].agg(set).to_dict() == sets_of(start.test)


@pytest.mark.parametrize("algorithm", [rf.IKNN(5), rf.WMF(4, 3), rf.BuyAgain()], ids=repr)
@pytest.mark.parametrize("choice", CHOICES)
def test_every_model_adds_as_many_new_likes_by_the_same_users(algorithm, choice):
    likes = random_interactions(2, 30, 40, 0.15).binary()
    start = hide_half(likes, 3)
    assert start.test.user_counts.tolist() == (likes.user_counts // 2).tolist()
    for done, (added, _, now) in enumerate(play(start, algorithm, choice, 4, 5, 0)):
        expected = np.minimum(start.test.user_counts, done)
        assert added.lengths.tolist() == expected.tolist()
        assert now.train.user_counts.tolist() == (start.train.user_counts + expected).tolist()
        assert (now.train.matrix.data == 1).all() and not now.test.among(now.train).any()


def test_the_table_is_the_same_for_shuffled_rows_and_starts_alike_for_every_model():
    rows = random_interactions(3, 30, 40, 0.2).to_frame()
    one, other = (
        rf.feedback_loop(table, {"near": rf.UKNN(5)}, rounds=2, seeds=2)
        for table in (rows, rows.sample(frac=1, random_state=0))
    )
    pd.testing.assert_frame_equal(one, other)
    assert len(one) == 3 * 2 * 3
    assert (one.query("round == 0").groupby("seed")["ndcg"].nunique() == 1).all()


def test_what_cannot_be_simulated_is_said():
    with pytest.raises(rf.RecfolioError, match="nobody has two"):
        rf.feedback_loop(likes_of(u="a", v="b"), {"popular": rf.Popular()})
    with pytest.raises(rf.RecfolioError, match="rounds"):
        rf.feedback_loop(likes_of(u="ab"), {"popular": rf.Popular()}, rounds=0)

"""IKNN and EASE with a decay in time, against their formulas on dense matrices."""

from dataclasses import replace

import numpy as np
import pytest

import recfolio as rf
from helpers import random_interactions


def timed(users, items):
    likes = random_interactions(0, users, items, 0.3).binary().compact()
    days = np.random.default_rng(0).integers(60, size=len(likes))
    likes = replace(likes, times=86_400 * days)
    weights = np.zeros(likes.matrix.shape)
    weights[likes.matrix.nonzero()] = 0.5 ** ((days.max() - days) / 10)
    return likes, weights / np.sqrt(np.mean(weights[weights > 0] ** 2))


def assert_scores(algorithm, likes, expected):
    lists = algorithm.fit(likes).recommend(3)
    unseen = np.where(likes.matrix.toarray(), -np.inf, expected)
    assert lists.scores == pytest.approx(-np.sort(-unseen)[:, :3], rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("shape", [(40, 25), (25, 40)])
def test_ease_with_decay(shape):
    likes, weighted = timed(*shape)
    inverse = np.linalg.inv(weighted.T @ weighted + 5 * np.eye(len(likes.items)))
    expected = weighted @ (np.eye(len(inverse)) - inverse / inverse.diagonal())
    assert_scores(rf.DecayedEASE(5.0, half_life=10), likes, expected)


def test_iknn_with_decay():
    likes, weighted = timed(40, 25)
    unit = weighted / np.linalg.norm(weighted, axis=0)
    expected = weighted @ (unit.T @ unit - np.eye(len(likes.items)))
    assert_scores(rf.DecayedIKNN(100, half_life=10), likes, expected)


@pytest.mark.parametrize("kind", [rf.DecayedIKNN, rf.DecayedEASE])
def test_old_likes_still_count_and_times_are_needed(kind):
    likes, _ = timed(40, 25)
    assert kind(half_life=1e-3).fit(likes).recommend(3).filled.all()
    assert "timestamps" in kind().skip_reason(replace(likes, times=None))
    with pytest.raises(rf.RecfolioError, match="timestamps"):
        kind().fit(replace(likes, times=None))

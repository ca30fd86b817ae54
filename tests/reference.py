"""Slow, dense, obvious versions of the algorithms. NaN marks an item that is no candidate."""

import numpy as np


def cosines(vectors, shrink=0):
    norms = np.linalg.norm(vectors, axis=1)
    similarity = vectors @ vectors.T / np.maximum(np.outer(norms, norms) + shrink, 1e-300)
    np.fill_diagonal(similarity, 0)
    return similarity


def top_k(weights, k):
    kept = np.zeros_like(weights)
    for row, values in enumerate(weights):
        best = np.argsort(-values)[:k]
        kept[row, best] = values[best]
    return kept


def only_positive(scores):
    return np.where(scores > 0, scores, np.nan)


def only_rated(scores, ratings):
    return np.where(ratings.any(axis=0), scores, np.nan)


def popular(ratings):
    return only_positive(np.tile((ratings > 0).sum(axis=0), (len(ratings), 1)))


def uknn(ratings, k, side="forward", shrink=0):
    neighbours = top_k(cosines(ratings, shrink), k)
    return only_positive((neighbours if side == "forward" else neighbours.T) @ (ratings > 0))


def iknn(ratings, k, side="source", shrink=0):
    neighbours = top_k(cosines(ratings.T, shrink), k)
    return only_positive(ratings @ (neighbours if side == "source" else neighbours.T))


def ease(ratings, ridge):
    """One ridge regression for each item, on all the others."""
    likes, size = (ratings > 0) * 1.0, ratings.shape[1]
    scores = np.zeros_like(likes)
    for item in range(size):
        others = np.delete(likes, item, axis=1)
        gram = others.T @ others + ridge * np.eye(size - 1)
        scores[:, item] = others @ np.linalg.solve(gram, others.T @ likes[:, item])
    return only_rated(scores, ratings)


def rp3beta(ratings, alpha, beta, k=10**6, normalize=False, side="source"):
    likes = (ratings > 0) * 1.0
    users, items = np.maximum(likes.sum(axis=1), 1), np.maximum(likes.sum(axis=0), 1)
    walks = (likes / items).T ** alpha @ (likes / users[:, None]) ** alpha / items**beta
    np.fill_diagonal(walks, 0)
    walks = top_k(walks, k)
    if normalize:
        walks /= np.maximum(walks.sum(axis=1, keepdims=True), 1e-300)
    return only_positive(likes @ (top_k(walks.T, k).T if side == "both" else walks))


def slim(ratings, k, alpha, l1_ratio, zero_diagonal):
    from sklearn.linear_model import ElasticNet

    likes, weights = (ratings > 0) * 1.0, []
    net = ElasticNet(alpha, l1_ratio=l1_ratio, positive=True, fit_intercept=False, tol=1e-9)
    for item, target in enumerate(likes.T):
        others = np.arange(likes.shape[1]) != item
        weights.append(net.fit(likes * others if zero_diagonal else likes, target).coef_ * others)
    return likes @ top_k(np.array(weights), k).T


def conjugate_gradient(system, target, x, steps=3):
    direction = residual = target - system @ x
    for _ in range(steps):
        if (size := residual @ residual) < 1e-20:
            break
        step = size / (direction @ system @ direction)
        x, residual = x + step * direction, residual - step * system @ direction
        direction = residual + residual @ residual / size * direction
    return x


def exactly(system, target, _start):
    return np.linalg.solve(system, target)


def wmf(ratings, factors, iterations, alpha, ridge, seed, solve=conjugate_gradient):
    """Alternating least squares, from the start that `implicit` draws."""
    likes, random = (ratings > 0) * 1.0, np.random.default_rng(seed)
    users, items = (
        (random.random((size, factors), np.float32) * 0.01).astype(float) for size in likes.shape
    )

    def improve(moving, fixed, targets):
        for at, row in enumerate(targets):
            weighted = fixed.T * (1 + alpha * row)
            system = weighted @ fixed + ridge * np.eye(factors)
            moving[at] = solve(system, weighted @ row, moving[at]) if row.any() else 0

    for _ in range(iterations):
        improve(users, items, likes)
        improve(items, users, likes.T)
    return only_rated(users @ items.T, ratings)


def assert_ranks(lists, scores, ratings, tolerance=1e-5):
    """The lists are a true top N of the scores, whichever way ties went."""
    assert lists.candidates.tolist() == (~np.isnan(scores)).sum(axis=1).tolist()
    for user, row in enumerate(np.where(ratings > 0, np.nan, scores)):
        best = -np.sort(-row[~np.isnan(row)])[: lists.n]
        listed = lists.ranked[user, : len(best)]
        assert len(set(listed)) == len(best) and (listed >= 0).all()
        assert (lists.ranked[user, len(best) :] == -1).all()
        for found in (row[listed], lists.scores[user, : len(best)]):
            np.testing.assert_allclose(found, best, rtol=tolerance, atol=tolerance / 10)

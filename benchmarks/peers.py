"""The same tasks in other libraries: fit, then the top 10 unseen items for every user.

Each peer counts a row as its own neighbour, so it gets k + 1. Seen items are dropped by a
penalty inside the product where that is quicker than the peer's own filter, or it has none.
"""

from collections.abc import Callable
from functools import partial

import irspack
import numpy as np
import similaripy
from implicit.cpu.als import AlternatingLeastSquares
from implicit.nearest_neighbours import CosineRecommender
from irspack.utils.id_mapping import retrieve_recommend_from_score
from scipy import sparse
from sklearn.preprocessing import normalize
from sparse_dot_topn import sp_matmul_topn
from threadpoolctl import threadpool_limits

N = 10
WMF_SIZES = {
    "wmf": {"factors": 20, "iterations": 50},
    "wmf-128": {"factors": 128, "iterations": 15},
}
Matrix = sparse.csr_matrix
# A task returns a function that unpacks its lists, so that unpacking is not timed.
Lists = Callable[[], np.ndarray]


def _from_sparse(scores: Matrix) -> np.ndarray:
    scores = scores.tocsr()
    scores.data[scores.data < 0] = 0
    scores.eliminate_zeros()
    lengths = np.diff(scores.indptr)
    ranked = np.full((scores.shape[0], N), -1)
    ranked[np.arange(N) < lengths[:, None]] = scores.indices
    return ranked


def _from_pairs(lists: list[list[tuple[int, float]]]) -> np.ndarray:
    return np.array([[item for item, _ in row] + [-1] * (N - len(row)) for row in lists])


def _factors(likes: Matrix, cosines: Matrix, by_user: bool) -> tuple[Matrix, Matrix]:
    """Scores are their product. A penalty on the diagonal drops the seen items within it."""
    cosines = cosines + sparse.diags(np.full(cosines.shape[0], -1e6, np.float32), format="csr")
    return (cosines, likes) if by_user else (likes, cosines)


def similaripy_knn(likes: Matrix, threads: int, k: int, by_user: bool) -> Lists:
    options = {"verbose": False, "format_output": "csr", "num_threads": threads}
    cosines = similaripy.cosine(likes if by_user else likes.T.tocsr(), k=k + 1, **options)
    scores = similaripy.dot_product(*_factors(likes, cosines, by_user), k=N, **options)
    return partial(_from_sparse, scores)


def sparse_dot_topn_knn(likes: Matrix, threads: int, k: int, by_user: bool) -> Lists:
    unit = normalize(likes if by_user else likes.T.tocsr())
    cosines = sp_matmul_topn(unit, unit.T.tocsr(), k + 1, n_threads=threads)
    scores = sp_matmul_topn(*_factors(likes, cosines, by_user), N, threshold=0.0, n_threads=threads)
    return partial(_from_sparse, scores)


def implicit_iknn(likes: Matrix, threads: int, k: int) -> Lists:
    model = CosineRecommender(K=k + 1, num_threads=threads)
    model.fit(likes, show_progress=False)
    ranked, _ = model.recommend(np.arange(likes.shape[0]), likes, N)
    return lambda: ranked


def implicit_wmf(likes: Matrix, threads: int, factors: int, iterations: int) -> Lists:
    model = AlternatingLeastSquares(
        factors, 0.015, iterations=iterations, num_threads=threads, random_state=0
    )
    model.fit(2 * likes, show_progress=False)
    ranked, _ = model.recommend(np.arange(likes.shape[0]), likes, N)
    return lambda: ranked


def _irspack_lists(model: irspack.BaseRecommender, users: int, threads: int) -> Lists:
    lists = []
    for start in range(0, users, 1024):
        scores = model.get_score_remove_seen_block(start, min(start + 1024, users))
        lists += retrieve_recommend_from_score(scores, [], N, threads)
    return partial(_from_pairs, lists)


def irspack_knn(likes: Matrix, threads: int, k: int, by_user: bool) -> Lists:
    kind = irspack.CosineUserKNNRecommender if by_user else irspack.CosineKNNRecommender
    model = kind(likes, normalize=True, top_k=k + 1, n_threads=threads).learn()
    return _irspack_lists(model, likes.shape[0], threads)


def irspack_wmf(likes: Matrix, threads: int, factors: int, iterations: int) -> Lists:
    options = {"alpha0": 1.0, "reg": 0.015, "nu": 0.0, "loss_type": "ORIGINAL"}
    model = irspack.IALSRecommender(
        likes, n_components=factors, train_epochs=iterations, n_threads=threads, **options
    ).learn()
    return _irspack_lists(model, likes.shape[0], threads)


def irspack_ease(likes: Matrix, threads: int) -> Lists:
    with threadpool_limits(threads):  # its inverse gets its threads from the linear algebra
        model = irspack.DenseSLIMRecommender(likes, reg=500).learn()
        return _irspack_lists(model, likes.shape[0], threads)


def irspack_slim(likes: Matrix, threads: int) -> Lists:
    model = irspack.SLIMRecommender(likes, alpha=0.1, l1_ratio=0.001, top_k=300, n_threads=threads)
    return _irspack_lists(model.learn(), likes.shape[0], threads)


def _walks(likes: Matrix) -> tuple[Matrix, Matrix]:
    """RP3beta's two steps at alpha = 1 and beta = 0.4, from items to users and back."""
    counts = np.maximum(likes.getnnz(axis=0), 1).astype(np.float32)
    return normalize(likes.T.tocsr(), "l1"), normalize(likes, "l1") @ sparse.diags(counts**-0.4)


def _without_itself(weights: Matrix) -> Matrix:
    return weights - sparse.diags(weights.diagonal())


def similaripy_rp3beta(likes: Matrix, threads: int) -> Lists:
    options = {"verbose": False, "format_output": "csr", "num_threads": threads}
    weights = _without_itself(similaripy.dot_product(*_walks(likes), k=301, **options))
    scores = similaripy.dot_product(*_factors(likes, weights, False), k=N, **options)
    return partial(_from_sparse, scores)


def sparse_dot_topn_rp3beta(likes: Matrix, threads: int) -> Lists:
    weights = _without_itself(sp_matmul_topn(*_walks(likes), 301, n_threads=threads))
    scores = sp_matmul_topn(*_factors(likes, weights, False), N, threshold=0.0, n_threads=threads)
    return partial(_from_sparse, scores)


KNN = {"similaripy": similaripy_knn, "sparse-dot-topn": sparse_dot_topn_knn, "irspack": irspack_knn}


def _sweep(knn: Callable[..., Lists], likes: Matrix, threads: int) -> Lists:
    return [knn(likes, threads, k, by_user=True) for k in range(10, 201, 10)][-1]


TASKS: dict[str, dict[str, Callable[[Matrix, int], Lists]]] = {
    "uknn": {name: partial(knn, k=50, by_user=True) for name, knn in KNN.items()},
    "iknn": {name: partial(knn, k=300, by_user=False) for name, knn in KNN.items()}
    | {"implicit": partial(implicit_iknn, k=300)},
    "sweep": {name: partial(_sweep, knn) for name, knn in KNN.items()},
    "ease": {"irspack": irspack_ease},
    "slim": {"irspack": irspack_slim},
    "rp3beta": {"similaripy": similaripy_rp3beta, "sparse-dot-topn": sparse_dot_topn_rp3beta},
} | {
    task: {"implicit": partial(implicit_wmf, **size), "irspack": partial(irspack_wmf, **size)}
    for task, size in WMF_SIZES.items()
}

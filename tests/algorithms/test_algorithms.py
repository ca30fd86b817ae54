"""The fast code against the dense reference, and against cases worked by hand."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import sparse

import recfolio as rf
import reference
from helpers import ROOT, items_for, likes, peak_megabytes, planted, random_interactions
from recfolio.algorithms import bpr
from recfolio.algorithms.catalog import BUILT_IN
from recfolio.engine import als, pairwise
from recfolio.engine.compiling import unpack
from recfolio.engine.neighbours import Cosines, keep_largest

SMALL = {"k": 5, "factors": 4, "iterations": 5, "members": (rf.UKNN(k=5), rf.Popular())}
# The contract: every built-in algorithm is found, and tried at a size that suits small data.
EVERY = [
    kind(**{name: SMALL[name] for name in SMALL if name in vars(kind())})
    for kind in BUILT_IN.values()
]
every_algorithm = pytest.mark.parametrize("algorithm", EVERY, ids=lambda one: one.key)
# Dense rows take the kernel's wide path, and very sparse ones its narrow path.
SHAPES = [(40, 30, 0.3), (25, 60, 0.2), (300, 400, 0.006)]
shapes = pytest.mark.parametrize("shape", SHAPES, ids=str)


def timed(data):
    """All at one moment, for the algorithms that need times."""
    return replace(data, times=np.zeros(len(data), int))


def untied(seed, shape):
    """Real-valued ratings, so that no two cosines tie at the k-th place."""
    frame = random_interactions(seed, *shape).to_frame()
    values = np.random.default_rng(seed).uniform(1, 5, len(frame))
    data = rf.Interactions.from_pairs(frame["user"], frame["item"], values)
    # Vectors with one entry would tie, whatever their values.
    while (
        thin := (data.user_counts[data.rows] < 2) | (data.item_counts[data.matrix.indices] < 2)
    ).any():
        data = data.select(~thin)
    return data, data.matrix.toarray().astype(float)


@shapes
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("k", [1, 4, 1000])
def test_knn_equals_the_dense_reference(shape, seed, k):
    data, dense = untied(seed, shape)
    reference.assert_ranks(rf.UKNN(k).fit(data).recommend(7), reference.uknn(dense, k), dense)
    for side in ("source", "candidate"):
        lists = rf.IKNN(k, side=side).fit(data).recommend(7)
        reference.assert_ranks(lists, reference.iknn(dense, k, side), dense)


@shapes
@pytest.mark.parametrize("shrink", [0, 7])
def test_shrinkage_and_reverse_neighbours_equal_the_reference(shape, shrink):
    data, dense = untied(0, shape)
    for side in ("forward", "reverse"):
        lists = rf.UKNN(4, side=side, shrink=shrink).fit(data).recommend(7)
        reference.assert_ranks(lists, reference.uknn(dense, 4, side, shrink), dense)
    lists = rf.IKNN(4, shrink=shrink).fit(data).recommend(7)
    reference.assert_ranks(lists, reference.iknn(dense, 4, shrink=shrink), dense)


@pytest.mark.parametrize("side", ["source", "both"])
@pytest.mark.parametrize("normalize", [False, True])
def test_the_variants_of_rp3beta_equal_the_reference(normalize, side):
    data = random_interactions(2, 200, 25, 0.4)  # dense enough for no two weights to tie
    dense = data.matrix.toarray()
    lists = rf.RP3beta(5, 0.7, 0.5, normalize=normalize, side=side).fit(data).recommend(6)
    reference.assert_ranks(lists, reference.rp3beta(dense, 0.7, 0.5, 5, normalize, side), dense)


@pytest.mark.parametrize(("k", "l1_ratio"), [(100, 0.01), (100, 0.1), (3, 0.1)])
@pytest.mark.parametrize("zero_diagonal", [True, False])
def test_slim_equals_a_plain_elastic_net(k, l1_ratio, zero_diagonal):
    data = random_interactions(3, 150, 25)
    left, right = rf.SLIM(k, 0.05, l1_ratio, zero_diagonal).fit(data).scorer
    expected = reference.slim(data.matrix.toarray(), k, 0.05, l1_ratio, zero_diagonal)
    assert expected.max() > 0.03
    np.testing.assert_allclose((left @ right).toarray(), expected, atol=2e-3)


def test_bpr_takes_the_steps_of_its_paper():
    data, random = random_interactions(4), np.random.default_rng(0)
    has = data.matrix.toarray() > 0
    users, items = (random.normal(0, 0.3, (count, 5)).astype(np.float32) for count in has.shape)
    triples = np.column_stack([*has.nonzero(), random.integers(has.shape[1], size=has.sum())])
    X, Y = users.astype(float), items.astype(float)
    for u, i, j in (row for row in triples if not has[row[0], row[2]]):
        x, y, z = X[u].copy(), Y[i].copy(), Y[j].copy()
        slope = 1 - 1 / (1 + np.exp(-x @ (y - z)))
        X[u] += 0.1 * (slope * (y - z) - 0.02 * x)
        Y[i] += 0.1 * (slope * x - 0.02 * y)
        Y[j] += 0.1 * (-slope * x - 0.02 * z)
    pairwise.descend(unpack(data.matrix), triples.astype(np.uint32), users, items, 0.1, 0.02)
    assert np.allclose(users, X, atol=1e-5) and np.allclose(items, Y, atol=1e-5)


def test_bpr_draws_the_other_item_uniformly(monkeypatch):
    drawn = []
    monkeypatch.setattr(bpr, "descend", lambda _, triples, *rest: drawn.extend(triples[:, 2]))
    data = likes(**{f"u{at}": "hit" for at in range(97)}, v="a b c")
    rf.BPR(2, 40).fit(data)
    assert np.bincount(drawn) / len(drawn) == pytest.approx([0.25] * 4, abs=0.03)


@pytest.mark.parametrize(
    ("kind", "name"),
    [(rf.WMF, "factors"), (rf.BPR, "factors"), (rf.WMF, "iterations"), (rf.MMR, "depth")],
)
def test_a_size_beyond_its_limit_is_refused_before_any_work(kind, name):
    with pytest.raises(rf.RecfolioError, match=f"{name} is 1000000, and the limit is"):
        kind(**{name: 1_000_000})


def test_lists_that_the_memory_cannot_hold_are_refused():
    with pytest.raises(rf.RecfolioError, match="GB of memory"):
        rf.Popular().fit(likes(**{f"u{at}": "a" for at in range(10**5)})).recommend(10**6)


@shapes
@pytest.mark.parametrize("k", [3, 12])
def test_binary_neighbours_are_a_true_top_k_despite_ties(shape, k):
    matrix = random_interactions(1, *shape).matrix
    cosines = reference.cosines(matrix.toarray().astype(float))
    found = keep_largest(Cosines(matrix), k, seed=0, ordered=True).toarray()
    np.testing.assert_allclose(np.sort(found), np.sort(reference.top_k(cosines, k)), rtol=1e-6)
    np.testing.assert_allclose(found[found > 0], cosines[found > 0], rtol=1e-6)


@shapes
def test_the_other_algorithms_equal_their_references(shape):
    data = random_interactions(2, *shape, stars=True)
    data = data.select(np.random.default_rng(0).random(len(data)) < 0.8)  # some items go unrated
    dense = data.matrix.toarray().astype(float)
    cases = [
        (rf.Popular(), reference.popular(dense)),
        (rf.RP3beta(1000, alpha=0.7, beta=0.5), reference.rp3beta(dense, 0.7, 0.5)),
        (rf.UKNN(1000, binary_cosine=True), reference.uknn((dense > 0) * 1.0, 1000)),
    ]
    if shape[1] < 100:  # more users than items, and fewer: EASE solves these differently
        cases.append((rf.EASE(regularization=3), reference.ease(dense, 3)))
    for algorithm, scores in cases:
        reference.assert_ranks(algorithm.fit(data).recommend(6), scores, dense)


both_solvers = pytest.mark.parametrize("solver", ["numba", "implicit"])


@both_solvers
def test_wmf_converges_to_exact_alternating_least_squares(solver):
    data = random_interactions(3)
    dense = data.matrix.toarray()
    lists = rf.WMF(2, 200, 4, 2, solver).fit(data, seed=5).recommend(5)
    exact = reference.wmf(dense, 2, 200, 4, 2, 5, reference.exactly)
    reference.assert_ranks(lists, exact, dense, tolerance=2e-2)


@both_solvers
@pytest.mark.parametrize(("factors", "alpha"), [(1, 1), (5, 0), (16, 8), (20, 1), (70, 2)])
def test_wmf_takes_three_conjugate_gradient_steps(solver, factors, alpha):
    data = random_interactions(4, 90, 80)
    data = data.select((data.rows != 3) & (data.matrix.indices != 7))  # an empty row and column
    scores = rf.WMF(factors, 3, alpha, 5, solver).fit(data, 2).scorer(np.arange(len(data.users)))
    expected = reference.wmf(data.matrix.toarray(), factors, 3, alpha, 5, 2)
    assert np.nanmax(expected) > 0.1
    # The steps amplify 32-bit rounding, but by far less than one step more would change.
    np.testing.assert_allclose(scores, expected, atol=0.01)
    if alpha > 5:
        four = partial(reference.conjugate_gradient, steps=4)
        other = reference.wmf(data.matrix.toarray(), factors, 3, alpha, 5, 2, four)
        assert np.nanmax(abs(scores - other)) > 0.01


def test_factors_that_fade_away_leave_no_subnormal_products_and_the_same_ranking(monkeypatch):
    matrix, random = random_interactions(4, 150, 120).binary().matrix, np.random.default_rng(0)
    start = [random.random((count, 32), np.float32) * 0.01 for count in matrix.shape]

    def solve():
        users, items = next(als.factorise(matrix, start, 1, 1000, [30]))
        least = abs(users[users != 0]).min().item() * abs(items[items != 0]).min().item()
        return least < np.finfo(np.float32).tiny, np.argsort(-users @ items.T)[:, :10]

    is_slow, lists = solve()
    monkeypatch.setattr(als, "FADED", 0)
    was_slow, unflushed = solve()
    assert was_slow and not is_slow
    assert (lists == unflushed).mean() > 0.99


def test_wmf_starts_where_implicit_does():
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    data = random_interactions(4, 150, 120)
    with threadpool_limits(1, "blas"):
        plain = AlternatingLeastSquares(20, 1.0, iterations=5, random_state=3)
        plain.fit(sparse.csr_matrix(2 * data.matrix), show_progress=False)
    ours = rf.WMF(20, 5, regularization=1).fit(data, seed=3).scorer(np.arange(len(data.users)))
    np.testing.assert_allclose(ours, plain.user_factors @ plain.item_factors.T, atol=0.02)


def test_wmf_in_many_parts_is_the_same_on_any_number_of_threads(monkeypatch):
    data, scores = random_interactions(8, 700, 600, 0.5), []
    for threads in "137":
        monkeypatch.setenv("RECFOLIO_THREADS", threads)
        scores.append(rf.WMF(70, 2).fit(data).scorer(np.arange(50)).tobytes())
    assert scores[0] == scores[1] == scores[2]


@pytest.mark.parametrize("shape", [(700, 600), (520, 600), (300, 260)])
def test_ease_over_several_tiles_is_the_plain_formula_on_any_number_of_threads(monkeypatch, shape):
    data, scores = random_interactions(8, *shape, 0.1), []
    for threads in "137":
        monkeypatch.setenv("RECFOLIO_THREADS", threads)
        scores.append(rf.EASE(3).fit(data).scorer(np.arange(50)))
    likes = data.binary().matrix.toarray().astype(float)
    inverse = np.linalg.inv(likes.T @ likes + 3 * (identity := np.eye(likes.shape[1])))
    plain = likes[:50] @ (identity - inverse / inverse.diagonal())
    np.testing.assert_allclose(scores[0], plain, atol=1e-9)
    assert scores[0].tobytes() == scores[1].tobytes() == scores[2].tobytes()


@pytest.mark.parametrize("zero_diagonal", [True, False])
def test_slim_over_several_blocks_is_a_plain_elastic_net_on_any_threads(monkeypatch, zero_diagonal):
    data, weights = random_interactions(9, 200, 75), []
    for threads in "13":
        monkeypatch.setenv("RECFOLIO_THREADS", threads)
        left, right = rf.SLIM(100, 0.05, 0.2, zero_diagonal).fit(data).scorer
        weights.append(right.toarray())
    expected = reference.slim(data.matrix.toarray(), 100, 0.05, 0.2, zero_diagonal)
    assert np.array_equal(*weights) and expected.max() > 0.03
    np.testing.assert_allclose(left @ weights[0], expected, atol=2e-3)


def test_slim_with_a_penalty_that_leaves_no_weight_offers_nothing():
    assert rf.SLIM(alpha=1e3, l1_ratio=1).fit(random_interactions(1)).scorer.right.nnz == 0


def test_ease_and_rp3beta_agree_with_irspack():
    irspack = pytest.importorskip("irspack", reason="it comes with the bench extra")
    data = random_interactions(5)
    matrix, dense = sparse.csr_matrix(data.matrix.copy()), data.matrix.toarray()
    theirs = irspack.DenseSLIMRecommender(matrix, reg=4).learn().get_score_block(0, len(dense))
    reference.assert_ranks(rf.EASE(4).fit(data).recommend(5), theirs, dense, tolerance=1e-4)
    walks = irspack.RP3betaRecommender(matrix, alpha=1, beta=0.5).learn()
    unseen = np.where(dense > 0, 0, walks.get_score_block(0, len(dense)))
    ours = rf.RP3beta(1000, 1, 0.5).fit(data).recommend(5)
    np.testing.assert_allclose(np.nan_to_num(ours.scores), -np.sort(-unseen)[:, :5], rtol=1e-4)


@shapes
@pytest.mark.parametrize(
    ("algorithm", "setting"),
    [
        (rf.UKNN(), "k"),
        (rf.UKNN(side="reverse"), "k"),
        (rf.IKNN(shrink=2), "k"),
        (rf.IKNN(side="candidate"), "k"),
        (rf.WMF(factors=3), "iterations"),
    ],
)
def test_a_sweep_equals_separate_fits(shape, algorithm, setting):
    data = random_interactions(6, *shape)
    named = {value: replace(algorithm, **{setting: value}) for value in (7, 1, 3, 45)}
    results = rf.experiment(None, [rf.Split(data, data)], named, [5], ["precision"], seed=9)
    for value, one in named.items():
        swept, alone = results.lists(value), one.fit(data, 9).recommend(5)
        assert swept.to_frame().equals(alone.to_frame())
        assert (swept.candidates == alone.candidates).all()


@every_algorithm
def test_lists_depend_on_the_seed_and_nothing_else(algorithm, monkeypatch):
    frame = planted()

    def lists(rows, threads):
        monkeypatch.setenv("RECFOLIO_THREADS", threads)
        data = timed(rf.Interactions.from_pairs(rows["user"], rows["item"]))
        return algorithm.fit(data, seed=3).recommend(8).to_frame()

    assert lists(frame, "1").equals(lists(frame.sample(frac=1, random_state=0), "2"))
    assert lists(frame, "1").equals(lists(frame, "5"))


@every_algorithm
def test_lists_hold_no_seen_item_and_shorter_ones_are_prefixes(algorithm):
    data = timed(random_interactions(7))
    model = algorithm.fit(data)
    five = model.recommend(5)
    assert rf.find_hits(five, data).any() == algorithm.offers_seen
    assert five.filled.any() and (model.recommend(2).ranked == five.ranked[:, :2]).all()
    assert (model.recommend(5, data.users[[9, 2]]).ranked == five.ranked[[9, 2]]).all()


@every_algorithm
def test_lists_are_short_rather_than_padded(algorithm):
    lists = algorithm.fit(timed(likes(ann="a b c", bo="a b c d", cy="a d"))).recommend(3)
    if algorithm.offers_seen:
        assert sorted(items_for(lists, "cy")) == ["a", "d"]
    else:
        assert items_for(lists, "ann") == ["d"] and items_for(lists, "bo") == []


@every_algorithm
def test_lists_may_hold_seen_items_where_repeats_are_allowed(algorithm):
    data = replace(timed(random_interactions(7)), repeatable=True)
    assert rf.find_hits(algorithm.fit(data).recommend(5), data).any()


@every_algorithm
def test_an_algorithm_declares_itself(algorithm):
    assert algorithm.label and algorithm.full_name and set(algorithm.grid) <= set(vars(algorithm))
    assert f"`{algorithm.key}`" in (ROOT / "docs" / "method.md").read_text()


def test_uknn_by_hand():
    assert items_for(rf.UKNN(1).fit(likes(ann="a", bo="a b")).recommend(), "ann") == ["b"]
    assert rf.UKNN(1).fit(likes(ann="a b", bo="a c")).recommend(1).scores.tolist() == [[0.5], [0.5]]
    lists = rf.UKNN(1).fit(likes(ann="a b", near="a b c", far="a x y z")).recommend()
    assert items_for(lists, "ann") == ["c"]
    assert lists.candidates[0] == 3


def test_ensemble_by_hand():
    data = likes(ann="a", bo="a b", cy="c d", di="c")
    lists = rf.Ensemble((rf.UKNN(1), rf.Popular()), depth=1).fit(data).recommend(3, ["ann"])
    assert sorted(items_for(lists, "ann")) == ["b", "c"]
    np.testing.assert_allclose(lists.scores[0, :2], 1 / 61)


@pytest.mark.parametrize("algorithm", [rf.Popular(), rf.Random(), rf.IKNN(), rf.UKNN(1)], ids=str)
def test_ties_favour_no_id(algorithm):
    data = likes(ann="x", **{f"fan{item}": f"x {item}" for item in "abcd"})
    firsts = [items_for(algorithm.fit(data, seed).recommend(1), "ann")[0] for seed in range(200)]
    assert all(28 <= firsts.count(item) <= 72 for item in "abcd")  # 50 ± 3.6 deviations


def test_equal_cosines_tie_exactly():
    # 1/√(3·1) and 3/√(3·9) are equal, though their usual floating-point values need not be.
    data = likes(ann="a b c", one="a", nine="a b c d e f g h i")
    assert {rf.UKNN(1).fit(data, seed).recommend().candidates[0] for seed in range(30)} == {1, 9}


def test_ids_come_back_as_typed():
    ids = ["10", "500", "007", "7", "NA"]
    model = rf.Popular().fit(rf.Interactions.from_pairs(ids, ids))
    assert sorted(items_for(model.recommend(5, ["007"]), "007")) == ["10", "500", "7", "NA"]
    with pytest.raises(rf.RecfolioError, match="Unknown user '07'"):
        model.recommend(users=["07"])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_own_scores_may_be_negative_or_huge_and_are_left_intact(form):
    scores = form([[9, -2, -1, 0], [1.7e9 + 1, 9, 1.7e9 + 2, 1.7e9], [1, 1, 1, 1]])

    class Fixed(rf.Algorithm):
        def scorer(self, train, seed):
            return lambda users: scores

    lists = Fixed().fit(likes(u="a", v="b", w="c d")).recommend(3)
    assert items_for(lists, "u") == (["d", "c", "b"] if form is np.array else ["c", "b"])
    assert items_for(lists, "v") == ["c", "a", "d"]
    assert scores[0, 0] == 9


@pytest.mark.parametrize("base", [rf.Popular, rf.UKNN, rf.IKNN, rf.WMF])
def test_a_subclass_of_a_built_in_algorithm_keeps_its_own_scores(base):
    class LastFirst(base):
        def scorer(self, train, seed):
            return lambda users: np.tile(np.arange(4), (len(users), 1))

    data, settings = likes(u="a", v="a b c", w="b d"), list(base.grid)[-1:]
    named = {(name, value): LastFirst(**{name: value}) for name in settings for value in (1, 2)}
    results = rf.experiment(None, [rf.Split(data, data)], named | {0: LastFirst()}, [3])
    swept = map(results.lists, results.names)
    for lists in (LastFirst().fit(data).recommend(3), *swept):
        assert items_for(lists, "u") == ["d", "c", "b"]


def test_scores_of_the_wrong_shape_are_refused():
    class Flat(rf.Algorithm):
        def scorer(self, train, seed):
            return lambda users: train.item_counts

    with pytest.raises(rf.RecfolioError, match="users × items"):
        Flat().fit(likes(u="a", v="b")).recommend()


@pytest.mark.parametrize(
    "make", [lambda: rf.UKNN(0), lambda: rf.IKNN(k=2.5), lambda: rf.WMF(alpha=float("nan"))]
)
def test_bad_settings_are_refused(make):
    with pytest.raises(rf.RecfolioError, match="must be"):
        make()


def test_memory_is_bounded_with_150_000_users():
    code = """
users = np.repeat(np.arange(150_000), 2)
data = rf.Interactions.from_pairs(users, np.random.default_rng(0).integers(5000, size=300_000))
for algorithm in rf.UKNN(), rf.IKNN(), rf.Popular():
    assert algorithm.fit(data).recommend().filled.mean() > 0.99
"""
    assert peak_megabytes(code) < 1000  # users × items alone would take 3 GB

"""The dense algebra of EASE and WMF, against NumPy's."""

import numpy as np
import pytest
from scipy import sparse

import recfolio as rf
from recfolio.engine import gram
from recfolio.engine.blas import eigh_in_singles, subtract_product
from recfolio.tuning.choice import Entrant

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(3, 4, 5), (1, 1, 1), (1, 3, 2), (4, 2, 1), (2, 3, 0)])
def test_a_product_is_subtracted_from_a_block_and_from_nothing_else(kind, shape):
    rows, inner, columns = shape
    whole, left, right = RANDOM.integers(-9, 9, (3, 8, 8)).astype(kind)
    left, right = left[1 : 1 + rows, :inner], right[:inner, 2 : 2 + columns]
    block = np.s_[2 : 2 + rows, 1 : 1 + columns]
    expected = whole.copy()
    expected[block] -= left @ right
    subtract_product(whole[block], left, right)
    assert (whole == expected).all()


@pytest.mark.parametrize("odd", [np.ones((2, 3)), np.ones((2, 2), np.float32), np.eye(2).T])
def test_what_blas_would_misread_is_refused(odd):
    with pytest.raises(ValueError, match=r"shapes|BLAS"):
        subtract_product(np.ones((2, 2)), np.ones((2, 2)), odd)


@pytest.mark.parametrize("scale", [1, 1e-60, 1e60, 0])
@pytest.mark.parametrize("size", [1, 2, 70])
def test_eigenvectors_give_the_matrix_back_at_any_scale(size, scale):
    factors = RANDOM.normal(size=(50, size))
    matrix = factors.T @ factors * scale
    values, vectors = eigh_in_singles(matrix)
    assert np.abs(vectors * values @ vectors.T - matrix).max() <= 1e-5 * matrix.max()
    assert np.allclose(vectors.T @ vectors, np.eye(size), atol=1e-5)


@pytest.mark.parametrize("shape", [(300, 530), (530, 300)])
def test_ease_in_a_trial_is_close_to_ease_in_a_result(shape, monkeypatch):
    monkeypatch.setattr(gram, "LEAST_ROUGH", 1)
    data = rf.Interactions.of(sparse.csr_array(RANDOM.random(shape) < 0.05))
    users = np.arange(shape[0])
    exact, rough = (one.fit(data).scorer(users) for one in (rf.EASE(5), rf.EASE(5).for_trial()))
    assert (exact.dtype, rough.dtype) == (np.float64, np.float32)
    assert np.allclose(rough, exact, atol=1e-4)
    assert rf.EASE(1e-4).for_trial().fit(data).scorer(users).dtype == np.float64  # too delicate


@pytest.mark.parametrize("search", [rf.GridSearch(), rf.OptunaSearch(3)])
def test_a_search_chooses_the_exact_form(search, dataset):
    entrants = {"ease": Entrant(rf.EASE())}
    chosen = rf.choose(dataset.interactions, [rf.RandomSplit()], entrants, search)
    assert not chosen.algorithms["ease"].rough

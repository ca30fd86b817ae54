"""The kinds that items come in: genres or categories, or else tiers of popularity."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from recfolio.core.interactions import Interactions

TIERS = ("head", "middle", "tail")
TIER_SHARE = 0.2  # of all interactions, for the head and for the tail
UNKNOWN = "(unknown)"


class Mix(NamedTuple):
    """``shares`` is items × ``names``. An item is divided equally among its kinds."""

    shares: sparse.csr_array
    names: pd.Index

    def of(self, chosen: sparse.csr_array) -> sparse.csr_array:
        """Each row's mean share of each kind, over the items that it has an entry for."""
        sizes = np.diff(chosen.indptr)
        weights = 1 / np.repeat(sizes, sizes)
        return (
            sparse.csr_array((weights, chosen.indices, chosen.indptr), chosen.shape) @ self.shares
        )


def _tiers(counts: np.ndarray) -> np.ndarray:
    """Items of equal count share a tier: the head if any of them starts in its share."""
    levels, level, items = np.unique(counts, return_inverse=True, return_counts=True)
    up_to = (levels * items).cumsum()
    is_head = up_to[-1] - up_to < TIER_SHARE * up_to[-1]
    return np.where(is_head, 0, np.where(up_to <= TIER_SHARE * up_to[-1], 2, 1))[level]


def categories_of(data: Interactions) -> pd.Series:
    """By item id: its own categories, or else head, middle or tail."""
    if data.categories is not None:
        return data.categories
    return pd.Series(np.array(TIERS)[_tiers(data.item_counts)], data.items)


@lru_cache(4)
def item_mix(data: Interactions) -> Mix:
    """Its ``categories`` have text such as "Drama|War" by item id."""
    items, categories = data.items, data.categories
    if categories is None:
        rows = np.arange(len(items))
        columns = _tiers(data.item_counts)
        names = pd.Index(TIERS)
    else:
        texts = categories.reindex(items).fillna("").reset_index(drop=True)
        kinds = texts.str.strip("| ").str.split("|").explode().str.strip().replace("", UNKNOWN)
        rows = kinds.index.to_numpy()
        columns, names = pd.factorize(kinds, sort=True)
    shares = 1 / np.bincount(rows)[rows]
    return Mix(sparse.csr_array((shares, (rows, columns)), (len(items), len(names))), names)

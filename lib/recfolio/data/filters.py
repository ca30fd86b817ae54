"""Filters that the paper does not have."""

from dataclasses import dataclass

import numpy as np

from recfolio.core.filters import (
    Dataset,
    Filter,
    ItemsWith,
    Likes,
    Prepared,
    UsersWith,
    apply_filters,
)
from recfolio.core.interactions import Interactions
from recfolio.errors import RecfolioError


@dataclass(frozen=True)
class Core:
    """Drop users and items with fewer than ``k`` interactions, again and again until none is."""

    k: int

    def __call__(self, prepared: Prepared) -> Prepared:
        data = prepared.counted
        rows, columns = data.rows, data.matrix.indices
        keep = np.ones(len(data), bool)
        before = None
        while keep.sum() != before:
            before = keep.sum()
            keep &= np.bincount(rows, keep)[rows] >= self.k
            keep &= np.bincount(columns, keep)[columns] >= self.k
        users = data.users[np.setdiff1d(rows, rows[keep])]
        items = data.items[np.setdiff1d(columns, columns[keep])]
        return prepared.without(users, items, f"the {self.k}-core", "Lower core.")


def own_filters(
    min_rating: float | None = None,
    min_user_items: int | None = None,
    min_item_users: int | None = None,
    core: int | None = None,
) -> list[Filter]:
    """The likes, and then only the filters on activity that are asked for."""
    asked = (UsersWith, min_user_items), (ItemsWith, min_item_users), (Core, core)
    return [Likes(min_rating), *(kind(least) for kind, least in asked if least)]


def all_likes(dataset: Dataset, at_least: float | None = None, item_users: int = 1) -> Interactions:
    """Every like of an item with that many users. Users who like nothing stay known."""
    filters: list[Filter] = [Likes(at_least), ItemsWith(item_users)]
    likes = apply_filters(dataset, filters, strict=False).interactions
    if not len(likes):
        raise RecfolioError(f"{dataset.name} has no liked interactions. Lower min_rating.")
    return likes.over(dataset.interactions.users, likes.items)

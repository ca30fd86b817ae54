"""From a dataset to the interactions that a study runs on. Each filter runs once, in order."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from recfolio.data.dataset import Dataset
from recfolio.data.interactions import Interactions
from recfolio.data.splits import TimeSplit, _last_moment, _timed
from recfolio.errors import RecfolioError

FEWEST_USERS_OR_ITEMS = 3
LIKED_STARS = Dataset.liked_from
Filter = Callable[[Any], Any]


@dataclass(frozen=True, eq=False, repr=False)
class Prepared:
    """A dataset after some filters. ``problem`` says so if they left too little.

    Where the values are still ratings, those from ``liked_from`` up are the likes.
    ``split_by`` is the splitter that it is prepared for. If that cuts in time, the filters on
    activity count only what lies before the cut, so that the future does not choose the users.
    """

    dataset: Dataset
    interactions: Interactions
    liked_from: float = 0
    notes: list[str] = field(default_factory=list)
    problem: str | None = None
    sizes: tuple[dict[str, Any], ...] = ()
    split_by: Any = field(default=None, kw_only=True)
    filters: tuple[Filter, ...] = field(default=(), kw_only=True)

    def __repr__(self) -> str:
        return f"Prepared({self.name!r}, {self.interactions})"

    @property
    def name(self) -> str:
        return self.dataset.name

    @property
    def purpose(self) -> str:
        return "a study"

    @property
    def steps(self) -> pd.DataFrame:
        """What each filter left."""
        steps = pd.DataFrame(self.sizes)
        return steps.assign(dropped=-steps["interactions"].diff().fillna(0).astype(int))

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table with a first column that says which data it is about."""
        return table.assign(dataset=self.name)[
            ["dataset", *table.columns.drop("dataset", "ignore")]
        ]

    def noted(self, note: str) -> Self:
        return replace(self, notes=[*self.notes, note])

    def keep(self, keep: np.ndarray, step: str, remedy: str) -> Self:
        """With only the entries where ``keep`` is true. A filter ends by calling this."""
        before = self.interactions
        return self.step(before if keep.all() else before.select(keep).compact(), step, remedy)

    @property
    def _is_cut(self) -> bool:
        times = self.interactions.times
        return isinstance(self.split_by, TimeSplit) and times is not None and len(times) > 0

    @property
    def _counted(self) -> Interactions:
        data = self.interactions
        if not self._is_cut:
            return data
        log, times = _timed(data, self.split_by.repeats)
        return Interactions.from_log(log.select(times <= _last_moment(times, self.split_by.start)))

    def _without(self, users: Any, items: Any, step: str, remedy: str) -> Self:
        """Less these ids. One that is new after a cut in time has not been counted, and stays."""
        data = self.interactions
        log = data.events if self._is_cut else replace(data, log=None).events
        stay = ~log.users.isin(users)[log.rows] & ~log.items.isin(items)[log.columns]
        if log is not data.log:
            return self.keep(stay, step, remedy)
        left = Interactions.from_log(log.select(stay))  # with likes that were taken back later
        return self.step(replace(left, categories=data.categories).compact(), step, remedy)

    def passing(self, rule: Callable[[np.ndarray], np.ndarray], step: str, remedy: str) -> Self:
        """Like `keep`, for a rule on the values."""
        left = self.interactions.passing(rule)
        return self.step(
            left if len(left) == len(self.interactions) else left.compact(), step, remedy
        )

    def step(self, left: Interactions, step: str, remedy: str) -> Self:
        problem, size = self.problem, left.size()
        if not problem and min(left.matrix.shape) < FEWEST_USERS_OR_ITEMS:
            problem = (
                f"{self.name}: too little data for {self.purpose}. The step '{step}' leaves "
                f"{size['users']:,} users, {size['items']:,} items and {len(left):,} of "
                f"{len(self.interactions):,} interactions. {remedy}"
            )
        sizes = (*self.sizes, {"step": step, **size})
        return replace(self, interactions=left, problem=problem, sizes=sizes)

    def through(self, filters: Iterable[Filter], strict: bool = True) -> Self:
        prepared = self if self.sizes else self.step(self.interactions, "as read", "It needs more.")
        for apply in filters:
            cut, data = prepared.split_by, prepared.interactions
            if isinstance(apply, UsersWith | ItemsWith | Core) and prepared._is_cut:
                prepared = replace(prepared, split_by=cut.dated(data))
            prepared = replace(apply(prepared), filters=(*prepared.filters, apply))
        if strict and prepared.problem:
            raise RecfolioError(prepared.problem)
        return prepared


def apply_filters(
    dataset: Dataset, filters: Iterable[Filter], strict: bool = True, split_by: Any = None
) -> Prepared:
    """Run the filters in order. Leaving too little data is an error, if ``strict``.

    For a split by time, give the splitter as ``split_by``, and then use the result's own.
    """
    return Prepared(dataset, dataset.interactions, split_by=split_by).through(filters, strict)


@dataclass(frozen=True)
class Likes:
    """Keep the likes, each as a 1: by default 4 of 5 stars or more, or any count above zero."""

    at_least: float | None = None

    def __call__(self, prepared: Prepared) -> Prepared:
        feedback = prepared.dataset.feedback
        usual = prepared.dataset.liked_from if feedback == "stars" else None
        least = usual if self.at_least is None else self.at_least
        if feedback == "likes":
            if least is not None:
                prepared = prepared.noted("min_rating does not apply: the data has no ratings.")
        elif least is None:
            prepared = prepared.passing(lambda v: v > 0, "counts above 0", "Check rating_column.")
        else:
            prepared = prepared.passing(
                lambda v: v >= least, f"ratings ≥ {least:g}", "Lower min_rating."
            )
        return replace(prepared, interactions=prepared.interactions.binary())


@dataclass(frozen=True)
class Ratings:
    """Keep all ratings above zero with their values. Those from ``liked_from`` count as likes."""

    liked_from: float

    def __call__(self, prepared: Prepared) -> Prepared:
        if (prepared.interactions.events.values <= 0).any():
            prepared = prepared.passing(lambda v: v > 0, "ratings above 0", "Check rating_column.")
        return replace(prepared, liked_from=self.liked_from)


@dataclass(frozen=True)
class UsersWith:
    """Keep the users who like at least this many items."""

    items: int
    remedy: str = field(default="Lower min_user_items or min_item_users.", repr=False)

    def __call__(self, prepared: Prepared) -> Prepared:
        data, least = prepared._counted, prepared.liked_from
        liked = np.bincount(data.rows[data.matrix.data >= least], None, len(data.users))
        step = f"users with ≥ {self.items} {f'ratings ≥ {least:g}' if least else 'items'}"
        few = data.users[(data.user_counts > 0) & (liked < self.items)]
        return prepared._without(few, (), step, self.remedy)


@dataclass(frozen=True)
class ItemsWith:
    """Keep the items that have at least this many users."""

    users: int

    def __call__(self, prepared: Prepared) -> Prepared:
        if self.users <= 1:
            return prepared
        data = prepared._counted
        few = data.items[(data.item_counts > 0) & (data.item_counts < self.users)]
        return prepared._without(
            (), few, f"items with ≥ {self.users} users", "Lower min_item_users."
        )


@dataclass(frozen=True)
class Core:
    """Drop users and items with fewer than ``k`` interactions, again and again until none is."""

    k: int

    def __call__(self, prepared: Prepared) -> Prepared:
        data = prepared._counted
        rows, columns = data.rows, data.matrix.indices
        keep, before = np.ones(len(data), bool), None
        while before != (before := keep.sum()):
            keep &= np.bincount(rows, keep)[rows] >= self.k
            keep &= np.bincount(columns, keep)[columns] >= self.k
        users = data.users[np.setdiff1d(rows, rows[keep])]
        items = data.items[np.setdiff1d(columns, columns[keep])]
        return prepared._without(users, items, f"the {self.k}-core", "Lower core.")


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
    likes = apply_filters(
        dataset, [Likes(at_least), ItemsWith(item_users)], strict=False
    ).interactions
    if not len(likes):
        raise RecfolioError(f"{dataset.name} has no liked interactions. Lower min_rating.")
    return likes.over(dataset.interactions.users, likes.items)

"""From a dataset as it was read to the interactions that a study runs on.

The paper keeps the likes, and then drops the users and items that have too few. Each filter runs
once, in order. ``recfolio.paper.protocols`` lists those of each of the paper's analyses.
The filters themselves are at the end: `Likes`, `Ratings`, `UsersWith` and `ItemsWith`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, Self, cast

import numpy as np
import pandas as pd

from recfolio.core.interactions import Interactions
from recfolio.core.splits import CutInTime, Split, Splitter
from recfolio.errors import RecfolioError

FEWEST_USERS_OR_ITEMS = 3
LIKED_FROM = 4  # of five stars
Feedback = Literal["stars", "counts", "likes"]
Filter = Callable[["Prepared"], "Prepared"]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Interactions as they were read, with what is known about them."""

    name: str
    interactions: Interactions
    feedback: Feedback
    items: pd.DataFrame = field(default_factory=pd.DataFrame)  # by id: name, genres and tags
    notes: tuple[str, ...] = ()  # how it was read
    named: bool = False  # whether it is one of the datasets that are known by name
    preview: pd.DataFrame = field(default_factory=pd.DataFrame)  # its first rows, as understood
    users: pd.DataFrame = field(default_factory=pd.DataFrame)
    source: str = ""  # its name or its file
    table: pd.DataFrame | None = None  # the rows as read, if they say more than the matrix can
    liked_from: float = LIKED_FROM  # the fewest stars that are a like, unless min_rating is set
    top_rating: float = 5
    is_shop: bool = False  # whether its rows are purchases, by the names of its columns

    def __post_init__(self) -> None:
        genres = self.items.get("genres")
        if genres is not None and genres.reindex(self.interactions.items).fillna("").ne("").any():
            object.__setattr__(self, "interactions", replace(self.interactions, categories=genres))

    def __repr__(self) -> str:
        return f"Dataset({self.name!r}, {self.feedback}, {self.interactions})"

    @property
    def person(self) -> str:
        """What a report calls a user."""
        return "customer" if self.is_shop else "user"

    def item_names(self, ids: Iterable[str]) -> list[str]:
        """Each item's name, or its id if it has none."""
        ids = list(ids)
        names = self.items.get("name", pd.Series(dtype=str)).reindex(ids).fillna("")
        return [name or item for name, item in zip(names, ids, strict=True)]


@dataclass(frozen=True, eq=False, repr=False)
class Prepared:
    """A dataset after some filters. A filter takes one of these, and returns the next."""

    dataset: Dataset
    interactions: Interactions
    liked_from: float = 0  # where the values are still ratings, the least that is a like
    notes: list[str] = field(default_factory=list)
    problem: str | None = None  # says so if a filter left too little
    sizes: tuple[dict[str, object], ...] = ()
    split_by: Splitter | None = None  # the split that it is prepared for
    filters: tuple[Filter, ...] = ()
    by_activity: bool = False  # whether a filter has counted the users' or the items' rows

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
        columns = ["dataset", *table.columns.drop("dataset", "ignore")]
        return table.assign(dataset=self.name)[columns]

    def noted(self, note: str) -> Self:
        return replace(self, notes=[*self.notes, note])

    @property
    def _cut(self) -> CutInTime | None:
        has_times = self.interactions.times is not None and len(self.interactions)
        return self.split_by if has_times and isinstance(self.split_by, CutInTime) else None

    @property
    def counted(self) -> Interactions:
        """What a filter may count. Before a cut in time, the future must not choose the users."""
        return self._cut.past(self.interactions) if self._cut else self.interactions

    def without(self, users: Iterable[str], items: Iterable[str], step: str, remedy: str) -> Self:
        """``step`` names this filter, and ``remedy`` says what to do if it leaves too little."""
        data = self.interactions
        split_by = self._cut.dated(data) if self._cut else self.split_by
        dated = replace(self, split_by=split_by, by_activity=True)
        if self._cut and data.log is not None:  # the log has likes that were later taken back
            left = Interactions.from_log(data.log.select(data.log.of_others(users, items)))
            return dated.step(replace(left, categories=data.categories).compact(), step, remedy)
        keep = ~data.users.isin(users)[data.rows] & ~data.items.isin(items)[data.matrix.indices]
        return dated.step(data if keep.all() else data.select(keep).compact(), step, remedy)

    def passing(self, rule: Callable[[np.ndarray], np.ndarray], step: str, remedy: str) -> Self:
        left = self.interactions.passing(rule)
        is_whole = len(left) == len(self.interactions)
        return self.step(left if is_whole else left.compact(), step, remedy)

    def step(self, left: Interactions, step: str, remedy: str) -> Self:
        problem = self.problem
        if not problem and min(left.matrix.shape) < FEWEST_USERS_OR_ITEMS:
            problem = (
                f"{self.name}: too little data for {self.purpose}. The step '{step}' leaves "
                f"{len(left.users):,} users, {len(left.items):,} items and {len(left):,} of "
                f"{len(self.interactions):,} interactions. {remedy}"
            )
        sizes = (*self.sizes, {"step": step, **left.size()})
        return replace(self, interactions=left, problem=problem, sizes=sizes)

    def through(self, filters: Iterable[Filter], strict: bool = True) -> Self:
        prepared = self if self.sizes else self.step(self.interactions, "as read", "It needs more.")
        for apply in filters:
            prepared = replace(cast(Self, apply(prepared)), filters=(*prepared.filters, apply))
        if prepared._cut and (earlier := prepared._cut.instead(prepared.interactions)):
            return replace(self, split_by=earlier).through(prepared.filters, strict)
        if strict and prepared.problem:
            raise RecfolioError(prepared.problem)
        if not prepared.by_activity or prepared.interactions.times is None:
            return prepared
        data = replace(prepared.interactions, counted_future=prepared._cut is None)
        object.__setattr__(data, "refilter", Refilter(prepared))
        return replace(prepared, interactions=data)


@dataclass(frozen=True, eq=False, repr=False)
class Refilter:
    """Filtered data keeps this, so that a split by time can run the filters on its own past."""

    done: Prepared

    def __call__(self, cut: CutInTime) -> Split:
        done = self.done
        if done.split_by != cut:
            done = apply_filters(done.dataset, done.filters, split_by=cut)
        return cast(CutInTime, done.split_by).divide(done.interactions)

    @property
    def cache_key(self) -> str:
        return f"{self.done.dataset.interactions.fingerprint} {self.done.filters}"


def apply_filters(
    dataset: Dataset,
    filters: Iterable[Filter],
    strict: bool = True,
    split_by: Splitter | None = None,
) -> Prepared:
    """Run the filters in order. Leaving too little data is an error, if ``strict``.

    A split by time runs them again, on what lies before its cut. Give it as ``split_by`` to have
    the result and its ``steps`` count only that from the start.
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
            step = f"ratings ≥ {least:g}"
            prepared = prepared.passing(lambda v: v >= least, step, "Lower min_rating.")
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
        data = prepared.counted
        least = prepared.liked_from
        liked = np.bincount(data.rows[data.matrix.data >= least], None, len(data.users))
        step = f"users with ≥ {self.items} {f'ratings ≥ {least:g}' if least else 'items'}"
        few = data.users[(data.user_counts > 0) & (liked < self.items)]
        return prepared.without(few, (), step, self.remedy)


@dataclass(frozen=True)
class ItemsWith:
    """Keep the items that have at least this many users."""

    users: int

    def __call__(self, prepared: Prepared) -> Prepared:
        if self.users <= 1:
            return prepared
        data = prepared.counted
        few = data.items[(data.item_counts > 0) & (data.item_counts < self.users)]
        step = f"items with ≥ {self.users} users"
        return prepared.without((), few, step, "Lower min_item_users.")

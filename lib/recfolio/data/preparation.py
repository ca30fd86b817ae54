"""From a dataset to the interactions that a study runs on, under either protocol."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from recfolio.data.dataset import Dataset
from recfolio.data.interactions import Interactions
from recfolio.data.splits import PerUserSplit, RandomSplit, Split, Splitter, TimeSplit
from recfolio.errors import RecfolioError, unknown
from recfolio.settings import Settings, combine

PAPER_DATA = {"bias": ("lastfm", "hetrec-ml"), "comparative": ("ml-1m",)}
PROTOCOLS = ("as_run", "as_written")
MIN_TAGS = 5
FEWEST_USERS_OR_ITEMS = 3


def in_paper(dataset: Dataset) -> bool:
    return dataset.named and any(dataset.name in names for names in PAPER_DATA.values())


def source_label(dataset: Dataset, study: str) -> str:
    if not in_paper(dataset):
        return "not the paper's data"
    if dataset.name in PAPER_DATA[study]:
        return "the paper's data"
    return "not the paper's data for this analysis"


@dataclass(eq=False, repr=False)
class Prepared:
    """A dataset after a study's filters. `steps` shows what each of them left."""

    dataset: Dataset
    study: str
    protocol: str
    settings: Settings
    interactions: Interactions
    liked_from: float = 0
    notes: list[str] = field(default_factory=list)
    problem: str | None = None
    _steps: list[dict[str, Any]] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"Prepared({self.name!r}, {self.study}, {self.protocol}, {self.interactions})"

    @property
    def name(self) -> str:
        return self.dataset.name

    @property
    def is_paper_data(self) -> bool:
        return self.dataset.named and self.name in PAPER_DATA[self.study]

    @property
    def steps(self) -> pd.DataFrame:
        steps = pd.DataFrame(self._steps)
        return steps.assign(dropped=-steps["interactions"].diff().fillna(0).astype(int))

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table with columns that say which data it is about."""
        source = source_label(self.dataset, self.study)
        table = table.assign(dataset=self.name, protocol=self.protocol, source=source)
        return table[["dataset", *table.columns.drop("dataset")]]

    def splitter(self, repeat: int = 0) -> Splitter:
        """The study's split. Repeat r uses the seed ``seed + r``."""
        settings, seed = self.settings, self.settings.seed + repeat
        if self.study == "comparative" or settings.split == "per_user":
            return PerUserSplit(settings.test_items, seed, self.liked_from)
        if settings.split == "time":
            return TimeSplit(1 - settings.test_fraction)
        return RandomSplit(settings.test_fraction, seed)

    def split(self) -> Split:
        try:
            return self.splitter()(self.interactions)
        except RecfolioError as error:
            raise RecfolioError(f"{self.name}: {error}") from None

    def _keep(self, keep: np.ndarray, step: str, remedy: str) -> None:
        before = self.interactions
        self.interactions = before if keep.all() else before.select(keep).compact()
        self._steps.append({"step": step, **self.interactions.size()})
        if not self.problem and min(self.interactions.matrix.shape) < FEWEST_USERS_OR_ITEMS:
            self.problem = (
                "{name}: too little data for the {study} analysis. The step '{step}' leaves "
                "{users:,} users, {items:,} items and {interactions:,} of {had:,} interactions. "
            ).format(name=self.name, study=self.study, had=len(before), **self._steps[-1]) + remedy

    def _keep_liked(self) -> None:
        values, least = self.interactions.matrix.data, self.settings.min_rating
        if least is None and self.dataset.feedback == "stars":
            least = 4
        if self.dataset.feedback == "likes":
            if least is not None:
                self.notes.append("min_rating does not apply: the data has no ratings.")
        elif least is None:
            self._keep(values > 0, "counts above 0", "Check rating_column.")
        else:
            self._keep(values >= least, f"ratings ≥ {least:g}", "Lower min_rating.")
        self.interactions = self.interactions.binary()

    def _keep_users(self, least: int, remedy: str = "Lower min_user_items.") -> None:
        data = self.interactions
        liked = np.bincount(data.rows[data.matrix.data >= self.liked_from], None, len(data.users))
        what = f"ratings ≥ {self.liked_from:g}" if self.liked_from else "items"
        self._keep((liked >= least)[data.rows], f"users with ≥ {least} {what}", remedy)

    def _keep_items(self, default: int) -> None:
        data, least = self.interactions, self.settings.min_item_users or default
        if least > 1:
            keep = (data.item_counts >= least)[data.matrix.indices]
            self._keep(keep, f"items with ≥ {least} users", "Lower min_item_users.")


def _for_bias(prepared: Prepared) -> None:
    least = prepared.settings.min_user_items or 12
    prepared._keep_liked()
    if prepared.protocol == "as_run":
        prepared._keep_users(least)
        prepared._keep_items(2)
        prepared._keep_users(min(least, 10), "Lower min_user_items or min_item_users.")
        return
    if "tags" in prepared.dataset.items:
        data = prepared.interactions
        tagged = prepared.dataset.items["tags"].reindex(data.items).to_numpy() >= MIN_TAGS
        step = f"items with ≥ {MIN_TAGS} tag assignments"
        prepared._keep(tagged[data.matrix.indices], step, "Use the protocol as_run.")
    else:
        prepared.notes.append("The tag filter is skipped: the data has no tags.")
    prepared._keep_items(1)
    prepared._keep_users(least)


def _for_comparative(prepared: Prepared) -> None:
    settings = prepared.settings
    on_ratings = prepared.protocol == "as_run" and prepared.dataset.feedback == "stars"
    least = settings.min_user_items or settings.test_items + (3 if on_ratings else 2)
    remedy = "Lower test_items and min_user_items."
    if on_ratings:
        values = prepared.interactions.matrix.data
        if (values <= 0).any():
            prepared._keep(values > 0, "ratings above 0", "Use the protocol as_written.")
        prepared.liked_from = 5 if settings.min_rating is None else settings.min_rating
        remedy = "Lower min_rating, test_items or min_user_items."
    else:
        if prepared.protocol == "as_run":
            prepared.notes.append("Without star ratings, as_run is the same as as_written.")
        prepared._keep_liked()
    prepared._keep_users(max(least, settings.test_items + 1), remedy)
    prepared._keep_items(2 if on_ratings else 1)


def _begin(dataset: Dataset, study: str, settings: Settings) -> Prepared:
    usual = "as_run" if study == "bias" or in_paper(dataset) else "as_written"
    prepared = Prepared(dataset, study, settings.protocol or usual, settings, dataset.interactions)
    prepared._keep(np.ones(len(dataset.interactions), bool), "as read", "A study needs more.")
    return prepared


def run_filters(dataset: Dataset, study: str, settings: Settings) -> Prepared:
    """Like `prepare`, but too little data is only noted, in ``problem``."""
    if study not in PAPER_DATA:
        raise unknown("study", study, PAPER_DATA)
    prepared = _begin(dataset, study, settings)
    (_for_bias if study == "bias" else _for_comparative)(prepared)
    return prepared


def prepare(
    dataset: Dataset, study: str = "bias", settings: Settings | None = None, **parameters: Any
) -> Prepared:
    """Apply a study's filters, one pass each. Leaving too little data is an error."""
    prepared = run_filters(dataset, study, combine(settings, parameters))
    if prepared.problem:
        raise RecfolioError(prepared.problem)
    return prepared


def liked(dataset: Dataset, settings: Settings) -> Interactions:
    """All liked interactions, with no activity filter. Users who like nothing stay known."""
    prepared = _begin(dataset, "bias", settings)
    prepared._keep_liked()
    if not len(prepared.interactions):
        raise RecfolioError(f"{dataset.name} has no liked interactions. Lower min_rating.")
    return prepared.interactions.over(dataset.interactions.users, prepared.interactions.items)

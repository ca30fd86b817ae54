"""The paper's two analyses, each in two readings: as it was run, and as it is written."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import pandas as pd

from recfolio.core.filters import Dataset, Filter, ItemsWith, Likes, Prepared, Ratings, UsersWith
from recfolio.core.splits import CutInTime, PerUserSplit, Splitter
from recfolio.data.filters import Core, own_filters
from recfolio.data.splits import splitter
from recfolio.engine.own_code import is_ours
from recfolio.errors import unknown
from recfolio.paper.printed import printed_hyperparameters
from recfolio.settings import Settings
from recfolio.study.suiting import suited_task
from recfolio.study.tasks import Task, divided_task
from recfolio.tuning.choice import Entrant, refuse_misspelt, require_hyperparameters

PAPER_DATA = {"bias": ("lastfm", "hetrec-ml"), "comparative": ("ml-1m",)}
PROTOCOLS = ("as_run", "as_written")


class Source(StrEnum):
    """The values of the tables' column ``source``."""

    PAPER = "the paper's data"
    OTHER_ANALYSIS = "not the paper's data for this analysis"
    OTHER = "not the paper's data"


def in_paper(dataset: Dataset) -> bool:
    return dataset.named and any(dataset.name in names for names in PAPER_DATA.values())


def source_label(dataset: Dataset, study: str) -> str:
    if not in_paper(dataset):
        return Source.OTHER.value
    return (Source.PAPER if dataset.name in PAPER_DATA[study] else Source.OTHER_ANALYSIS).value


def usual_protocol(dataset: Dataset, study: str) -> str:
    return "as_run" if study == "bias" or in_paper(dataset) else "as_written"


@dataclass(frozen=True)
class ItemsWithTags:
    """Keep the items with at least this many tag assignments, if the data has tags."""

    tags: int

    def __call__(self, prepared: Prepared) -> Prepared:
        if "tags" not in prepared.dataset.items:
            return prepared.noted("The tag filter is skipped: the data has no tags.")
        data = prepared.interactions
        step = f"items with ≥ {self.tags} tag assignments"
        tagged = prepared.dataset.items["tags"].reindex(data.items).to_numpy() >= self.tags
        keep = tagged[data.matrix.indices]
        left = data if keep.all() else data.select(keep).compact()
        return prepared.step(left, step, "Use the protocol as_run.")


def recipe(
    dataset: Dataset,
    study: str,
    protocol: str | None = None,
    min_rating: float | None = None,
    min_user_items: int | None = None,
    min_item_users: int | None = None,
    test_items: int = 10,
    core: int | None = None,
) -> list[Filter]:
    """The filters of an analysis."""
    as_run = (protocol or usual_protocol(dataset, study)) == "as_run"
    if study == "bias" and core:  # in place of the paper's limits
        return own_filters(min_rating, min_user_items, min_item_users, core)
    if study == "bias":
        users = UsersWith(min_user_items or 12, "Lower min_user_items.")
        if as_run:
            again = UsersWith(min(users.items, 10))
            return [Likes(min_rating), users, ItemsWith(min_item_users or 2), again]
        items = ItemsWith(min_item_users or 1)
        return [Likes(min_rating), ItemsWithTags(5), items, users]
    on_ratings = as_run and dataset.feedback == "stars"
    least = max(min_user_items or test_items + (3 if on_ratings else 2), test_items + 1)
    liked = dataset.top_rating if min_rating is None else min_rating
    return [
        Ratings(liked) if on_ratings else Likes(min_rating),
        *([Core(core)] if core else []),
        UsersWith(least, "Lower min_rating, test_items or min_user_items."),
        ItemsWith(min_item_users or (2 if on_ratings else 1)),
    ]


@dataclass(frozen=True, eq=False, repr=False)
class StudyData(Prepared):
    """A dataset prepared for one of the paper's analyses, ``bias`` or ``comparative``."""

    study: str = "bias"
    protocol: str = "as_run"

    def __repr__(self) -> str:
        return f"Prepared({self.name!r}, {self.study}, {self.protocol}, {self.interactions})"

    @property
    def purpose(self) -> str:
        return f"the {self.study} analysis ({self.protocol})"

    @property
    def source(self) -> str:
        return source_label(self.dataset, self.study)

    @property
    def is_paper_data(self) -> bool:
        return self.source == Source.PAPER

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        return super().labelled(table).assign(protocol=self.protocol, source=self.source)


def prepare(
    dataset: Dataset,
    study: str,
    protocol: str | None,
    filters: Iterable[Filter],
    strict: bool = True,
    split_by: Splitter | None = None,
) -> StudyData:
    """Apply the filters, and remember which analysis and protocol they stand for."""
    if study not in PAPER_DATA:
        raise unknown("study", study, PAPER_DATA)
    protocol = protocol or usual_protocol(dataset, study)
    start = StudyData(
        dataset, dataset.interactions, study=study, protocol=protocol, split_by=split_by
    )
    if study == "comparative" and protocol == "as_run" and dataset.feedback != "stars":
        start = start.noted("Without star ratings, as_run is the same as as_written.")
    return start.through(filters, strict)


def prepare_by(dataset: Dataset, study: str, settings: Settings, strict: bool = True) -> StudyData:
    """`prepare` with the `recipe` that the parameters ask for."""
    limits = settings.min_rating, settings.min_user_items, settings.min_item_users
    filters = recipe(dataset, study, settings.protocol, *limits, settings.test_items, settings.core)
    cut = _splitter(settings) if study == "bias" else None
    return prepare(dataset, study, settings.protocol, filters, strict, cut)


def _splitter(settings: Settings, repeat: int = 0) -> Splitter:
    sizes = settings.test_fraction, settings.test_items
    seed = settings.seed + repeat
    return splitter(settings.split, *sizes, seed, settings.test_from, settings.repeats)


def splitter_by(prepared: StudyData, settings: Settings, repeat: int = 0) -> Splitter:
    """The analysis' split. Repeat r uses the seed ``seed + r``."""
    if prepared.study == "comparative":
        return PerUserSplit(settings.test_items, settings.seed + repeat, prepared.liked_from)
    if isinstance(prepared.split_by, CutInTime):  # the filters have fixed its place
        return prepared.split_by
    return _splitter(settings, repeat)


def study_task(dataset: Dataset, settings: Settings, count: int, suited: bool = True) -> Task:
    """A study of one's own, under the filters of the bias analysis, with ``count`` splits."""

    def build(settled: Settings) -> Task:
        prepared = prepare_by(dataset, "bias", settled)
        splitters = [splitter_by(prepared, settled, at) for at in range(count)]
        return divided_task(prepared, splitters, settled)

    return suited_task(dataset, settings, build) if suited else build(settings)


def with_presets(
    entrants: Mapping[str, Entrant],
    prepared: StudyData,
    tune: bool | None,
    printed: Mapping[str, Mapping[str, Mapping[str, Any]]] | None = None,
) -> dict[str, Entrant]:
    """The entrants, with the paper's hyperparameters wherever those take the place of tuning.

    IKNN always keeps its k. The others keep theirs on the data they were printed for, unless
    ``tune`` is true. If it is false, other data borrows those of the most similar dataset.
    ``printed`` takes the place of the paper's values, by dataset and then by algorithm.
    """
    similar = "hetrec-ml" if prepared.dataset.feedback == "stars" else "lastfm"
    in_table2 = prepared.is_paper_data and prepared.name == similar
    for by_algorithm in (printed or {}).values():
        refuse_misspelt(by_algorithm, entrants)
        for key in by_algorithm.keys() & entrants.keys():
            if is_ours(entrants[key].algorithm):
                require_hyperparameters(entrants[key].algorithm, by_algorithm[key])
    settled = dict(entrants)
    source = prepared.name if prepared.name in (printed or {}) else similar
    for key, entrant in entrants.items():
        papers = printed_hyperparameters(similar, key)
        values = printed.get(source, {}).get(key) if printed else papers
        is_own = key == "iknn" or in_table2 or source != similar
        if (
            values
            and is_ours(entrant.algorithm)
            and (key == "iknn" or tune is False or (is_own and not tune))
        ):
            origin = "the paper" if key == "iknn" or in_table2 else f"the paper, for {similar}"
            is_edited = {k: v for k, v in values.items() if k != "solver"} != papers
            settled[key] = entrant.preset("the notebook" if is_edited else origin, **values)
    return settled

"""Prepared data that carries its `Settings`."""

from dataclasses import dataclass, field
from typing import Any

from recfolio.data.dataset import Dataset
from recfolio.data.filters import all_likes
from recfolio.data.interactions import Interactions
from recfolio.data.splits import Split, Splitter
from recfolio.errors import RecfolioError
from recfolio.paper.protocols import (  # noqa: F401
    PAPER_DATA,
    PROTOCOLS,
    StudyData,
    in_paper,
    prepare_by,
    source_label,
    splitter_by,
)
from recfolio.settings import Settings, combine


@dataclass(frozen=True, eq=False, repr=False)
class Prepared(StudyData):
    settings: Settings = field(default_factory=Settings)

    def splitter(self, repeat: int = 0) -> Splitter:
        return splitter_by(self, self.settings, repeat)

    def split(self) -> Split:
        try:
            return self.splitter()(self.interactions)
        except RecfolioError as error:
            raise RecfolioError(f"{self.name}: {error}") from None


def run_filters(dataset: Dataset, study: str, settings: Settings) -> Prepared:
    """Like `prepare`, but too little data is only noted, in ``problem``."""
    return Prepared(**vars(prepare_by(dataset, study, settings, strict=False)), settings=settings)


def prepare(
    dataset: Dataset, study: str = "bias", settings: Settings | None = None, **parameters: Any
) -> Prepared:
    """Apply a study's filters, one pass each. Leaving too little data is an error."""
    return run_filters(dataset, study, combine(settings, parameters)).through([])


def liked(dataset: Dataset, settings: Settings) -> Interactions:
    return all_likes(dataset, settings.min_rating)

"""Interactions as they were read, with what is known about them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

import pandas as pd

from recfolio.data.interactions import Interactions

Feedback = Literal["stars", "counts", "likes"]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """``items`` is indexed by item id, and may have ``name``, ``genres`` and ``tags`` (a count).

    ``users`` is indexed by user id. ``notes`` say how the data was read, ``warnings`` what may
    have been misread, and ``preview`` has the first rows as they were understood. ``named`` is
    true for the datasets known by name, and ``source`` is that name or the file.
    """

    name: str
    interactions: Interactions
    feedback: Feedback
    items: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: tuple[str, ...] = ()
    named: bool = False
    warnings: tuple[str, ...] = ()
    preview: pd.DataFrame = field(default_factory=pd.DataFrame)
    users: pd.DataFrame = field(default_factory=pd.DataFrame)
    source: str = ""
    table: pd.DataFrame | None = None  # the rows as read, if they say more than the matrix can
    liked_from: float = 4  # for stars: the least rating that is a like, unless min_rating is set
    top_rating: float = 5

    def __post_init__(self) -> None:
        genres = self.items.get("genres")
        if genres is not None and genres.reindex(self.interactions.items).fillna("").ne("").any():
            object.__setattr__(self, "interactions", replace(self.interactions, categories=genres))

    def __repr__(self) -> str:
        return f"Dataset({self.name!r}, {self.feedback}, {self.interactions})"

    def item_names(self, ids: Iterable[str]) -> list[str]:
        """Each item's name, or its id if it has none."""
        ids = list(ids)
        names = self.items.get("name", pd.Series(dtype=str)).reindex(ids).fillna("")
        return [name or item for name, item in zip(names, ids, strict=True)]

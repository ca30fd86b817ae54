"""The rows behind a matrix whose pairs repeat, so that it can be rebuilt as it was at any time."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

COLUMNS = ("rows", "columns", "entries", "values", "liked", "times")


@dataclass(frozen=True, eq=False, repr=False)
class Log:
    """One element an event, in order of pair and then of time. It keeps its own ids.

    ``values`` is what the pair was worth after the event, and ``liked`` whether the filters
    would have kept it then. ``entries`` is the pair's place in the matrix, or -1 for one that
    has left it since, such as a rating that was lowered.
    """

    users: pd.Index
    items: pd.Index
    rows: np.ndarray
    columns: np.ndarray
    entries: np.ndarray
    values: np.ndarray
    liked: np.ndarray
    times: np.ndarray | None
    is_unary: bool = False
    has_amounts: bool = False

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def pairs(self) -> np.ndarray:
        """Each event's pair, numbered from 0."""
        changes = (np.diff(self.rows, prepend=-1) != 0) | (np.diff(self.columns, prepend=-1) != 0)
        return changes.cumsum() - 1

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {name: array for name in COLUMNS if (array := getattr(self, name)) is not None}

    def select(self, keep: np.ndarray) -> Self:
        changes: dict = {name: array[keep] for name, array in self.arrays.items()}
        return replace(self, **changes)

    def renumbered(self, kept_entries: np.ndarray) -> Self:
        places = np.append(np.where(kept_entries, kept_entries.cumsum() - 1, -1), -1)
        return replace(self, entries=places[self.entries])

    def settled(self) -> tuple[Self, np.ndarray]:
        """With an entry for each pair that ends up liked, and the last event of each of those."""
        pairs = self.pairs
        last = np.flatnonzero(np.diff(pairs, append=-1))
        return replace(self, entries=pairs).renumbered(self.liked[last]), last[self.liked[last]]

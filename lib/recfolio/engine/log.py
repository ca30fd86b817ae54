"""The rows behind a matrix whose pairs repeat, so that it can be rebuilt as it was at any time."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from recfolio.engine.pairs import in_whole_groups, is_again, numbered, taken, to_matrix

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

    @classmethod
    def of(
        cls,
        ids: tuple[pd.Index, pd.Index],
        rows: np.ndarray,
        columns: np.ndarray,
        values: np.ndarray,
        times: np.ndarray | None,
        add: bool,
    ) -> Self:
        """From events in order of pair. With ``add``, each pair's values above zero add up."""
        again = is_again(rows, columns)
        pairs = numbered(again)
        repeated = again | np.roll(again, -1)
        arrays = [values] if times is None else [values, times]

        def put_in_order(part: slice) -> None:
            own = part.start + np.flatnonzero(repeated[part])
            for key in arrays:  # complex numbers sort by both parts, and quickly if nearly in order
                order = own[np.argsort(pairs[own] + 1j * key[own], kind="stable")]
                for array in arrays:
                    array[own] = array[order]

        in_whole_groups(put_in_order, pairs)
        log = cls(*ids, rows, columns, pairs, values, np.ones(len(rows), bool), times, False, add)
        if not add:
            return log
        if values.min(initial=1) <= 0:
            log = log.select((values > 0) | (np.bincount(pairs, values > 0) == 0)[pairs])
        totals = log.values.astype(float, copy=False)

        def add_up(part: slice) -> None:
            amounts = pd.Series(np.maximum(totals[part], 0))
            totals[part] = amounts.groupby(log.entries[part], sort=False).cumsum()

        in_whole_groups(add_up, log.entries)
        return replace(log, values=totals)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def pairs(self) -> np.ndarray:
        """Each event's pair, numbered from 0."""
        return numbered(is_again(self.rows, self.columns))

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {name: array for name in COLUMNS if (array := getattr(self, name)) is not None}

    @property
    def first_times(self) -> np.ndarray | None:
        """The time of the first event of each entry."""
        is_first = (np.diff(self.entries, prepend=-1) != 0) & (self.entries >= 0)
        return None if self.times is None else self.times[is_first]

    def of_others(self, users: Iterable[str], items: Iterable[str]) -> np.ndarray:
        """Whether each event is about none of these ids."""
        return ~self.users.isin(users)[self.rows] & ~self.items.isin(items)[self.columns]

    def keeping(self, entries: np.ndarray, lost_users: pd.Index, lost_items: pd.Index) -> Self:
        """For a matrix with only these entries.

        The events of a pair that had left the matrix before go when its user or its item does.
        """
        stay = np.append(entries, True)[self.entries] & self.of_others(lost_users, lost_items)
        return self.select(stay).renumbered(np.asarray(entries))

    def passing(self, rule: Callable[[np.ndarray], np.ndarray], entries: np.ndarray) -> Self:
        """For a matrix whose ``entries`` pass the rule, with the pairs that passed at any time."""
        liked = self.liked & rule(np.ones(1) if self.is_unary else self.values.astype(np.float32))
        was_liked = np.bincount(self.pairs, liked)[self.pairs] > 0
        return replace(self, liked=liked).select(was_liked).renumbered(entries)

    def select(self, keep: np.ndarray) -> Self:
        changes: dict = {name: array[keep] for name, array in self.arrays.items()}
        return replace(self, **changes)

    def renumbered(self, kept_entries: np.ndarray) -> Self:
        places = np.append(np.where(kept_entries, kept_entries.cumsum() - 1, -1), -1)
        return replace(self, entries=places[self.entries])

    def settled(self) -> tuple[sparse.csr_array, np.ndarray | None, Self]:
        """The matrix that the events leave, its entries' times, and the log that goes with it."""
        again = is_again(self.rows, self.columns)
        last = np.flatnonzero(~np.roll(again, -1))
        log = replace(self, entries=numbered(again))
        if not self.liked.all():
            log = log.renumbered(self.liked[last])
            last = last[self.liked[last]]
        values = np.ones(len(last)) if self.is_unary else taken(self.values, last)
        cells = taken(self.rows, last), taken(self.columns, last), values
        times = None if self.times is None else taken(self.times, last)
        return to_matrix(*cells, self.users, self.items), times, log

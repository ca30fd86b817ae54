"""What every source becomes: Arrow columns that know which line each row came from.

A rule about cells is applied to a column's distinct values, its *labels*, and reaches the rows
through their *codes*. So it costs little however long the file is.
"""

import re
import weakref
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from recfolio import column_names as names
from recfolio.engine.pairs import distinct, taken, tally
from recfolio.errors import RecfolioError
from recfolio.io.arrays import as_text

SAMPLE = 1000


def _encoded(array: pa.ChunkedArray) -> pd.Categorical:
    if pa.types.is_nested(array.type) or isinstance(array.type, pa.BaseExtensionType):
        return pd.Categorical(as_text(array))
    if pa.types.is_string(array.type):
        with suppress(pa.ArrowInvalid):  # numbers are quicker to tell apart, but 007 is not 7
            array[:SAMPLE].cast(pa.uint32())
            if not pc.any(pc.not_equal(array.filter(pc.starts_with(array, "0")), "0")).as_py():
                array = array.cast(pa.uint32())
    if pa.types.is_integer(array.type) and not array.null_count:
        codes, numbers = distinct(array.to_numpy())
        return pd.Categorical.from_codes(codes, as_text(pa.array(numbers)), validate=False)
    coded = pc.dictionary_encode(array).combine_chunks()
    codes, used = distinct(coded.indices.cast("int32").fill_null(len(coded.dictionary)).to_numpy())
    places, labels = pd.factorize(as_text(coded.dictionary).reindex(used, fill_value=""))
    if len(labels) < len(used):  # some differed only by the spaces around them
        codes = places[codes]
    return pd.Categorical.from_codes(codes, labels, validate=False)


class Column:
    def __init__(self, table: "Table", name: str, array: pa.ChunkedArray) -> None:
        self.table = table
        self.name = name
        self.hold(array)

    def hold(self, array: pa.ChunkedArray) -> None:
        self.array = array
        self.sample = as_text(array[:SAMPLE])
        self._coded: pd.Categorical | None = None

    @property
    def title(self) -> str | int:
        """What a parameter would call it."""
        return self.name or self.table.columns.index(self) + 1

    def __str__(self) -> str:
        return f"column {self.title!r}"

    @property
    def spellings(self) -> list[str]:
        """A nested field such as "input.userId" also answers to "userId"."""
        return [self.name, *(self.name[dot.end() :] for dot in re.finditer(r"\.\b", self.name))]

    @property
    def plain_name(self) -> str:
        return names.plain(self.name)

    def fit(self, role: str) -> tuple[int, bool] | None:
        """How well its name fits a role, lower being better."""
        return min(filter(None, (names.match(name, role) for name in self.spellings)), default=None)

    def is_called(self, name: str) -> bool:
        return bool(self.name) and names.plain(name) in map(names.plain, self.spellings)

    @property
    def cells(self) -> pd.Categorical:
        """Every cell as text without the spaces around it. An empty cell is ""."""
        if self._coded is None:
            self._coded = _encoded(self.array)
        return self._coded

    @property
    def labels(self) -> pd.Series:
        return pd.Series(self.cells.categories)

    @property
    def rows_by_label(self) -> pd.Series:
        return pd.Series(tally(self.cells.codes, len(self.labels)))

    def by_row(self, by_label: pd.Series) -> np.ndarray:
        return taken(by_label.to_numpy(), self.cells.codes)

    def refuse(self, bad_labels: pd.Series, problem: str) -> None:
        """Raise for the first row with a bad label. ``problem`` follows the cell's value."""
        if bad_labels.any():
            self.refuse_rows(self.by_row(bad_labels), problem)

    def refuse_rows(self, bad_rows: np.ndarray, problem: str) -> None:
        if bad_rows.any():
            row = int(bad_rows.argmax())
            found = repr(self.cells[row][:60]) if self.cells[row] else "an empty cell"
            raise self.table.error(f"{self} has {found}, {problem}", row)


class Table:
    """Columns that Arrow calls 0, 1 and so on have no header. ``notes`` say how it was read."""

    def __init__(
        self, arrow: pa.Table, source: str, note: str, lines: ArrayLike | None = None
    ) -> None:
        while any(map(pa.types.is_struct, arrow.schema.types)):
            arrow = arrow.flatten()
        self.source = source
        self.notes = [note]
        self.unit = "row" if lines is None else "line"
        self.lines = pd.RangeIndex(1, len(arrow) + 1) if lines is None else pd.Index(lines)
        self.has_header = not all(map(str.isdecimal, arrow.column_names))
        self.in_order = False  # from one list for each user, and in its order
        self.is_mapping = False  # from a value for each item of each user, in no order
        owner = weakref.proxy(self)  # so that a large table is freed at once
        named = zip(arrow.column_names, arrow.columns, strict=True)
        self.columns = [Column(owner, name.strip() * self.has_header, one) for name, one in named]

    def __len__(self) -> int:
        return len(self.lines)

    def error(self, problem: str, row: int | None = None) -> RecfolioError:
        where = self.source if row is None else f"{self.source}, {self.unit} {self.lines[row]}"
        return RecfolioError(f"{where}: {problem}")

    def name_columns(self, header: Sequence[str]) -> None:
        self.has_header = True
        for column, name in zip(self.columns, header, strict=True):
            column.name = name

    def others(self, *taken: Column | None) -> list[Column]:
        return [column for column in self.columns if column not in taken]

    def top(self, count: int = 300) -> pd.DataFrame:
        """The first rows as text, in the columns 0, 1, and so on."""
        return pd.DataFrame({at: one.sample[:count] for at, one in enumerate(self.columns)})

    def skip(self, count: int) -> None:
        """Leave out the first rows."""
        self.lines = self.lines[count:]
        for column in self.columns:
            column.hold(column.array[count:])

    def drop(self, unwanted: np.ndarray) -> None:
        if unwanted.any():
            self.lines = self.lines[~unwanted]
            for column in self.columns:
                column.hold(column.array.filter(~unwanted))

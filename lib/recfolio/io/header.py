"""Finding the table among a file's rows: below any title, and without empty rows and columns."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recfolio import column_names as names
from recfolio.io.arrays import as_text, is_text
from recfolio.io.table import Column, Table
from recfolio.settings import Reading

TOP_ROWS = 30


def _drop_rows(table: Table, texts: list[str]) -> None:
    """Those whose cells are these texts. A quick look at one column rules out nearly all."""
    first = table.columns[0].array
    suspects = first.is_null(nan_is_null=True)
    if is_text(first):
        suspects = pc.equal(first, texts[0]).fill_null(True)
    if first.type == pa.string() and not texts[0]:
        suspects = pc.or_kleene(suspects, pc.starts_with(first, " "))
    if pc.any(suspects).as_py():
        rows = np.array(suspects)
        for column, text in zip(table.columns, texts, strict=True):
            rows[rows.copy()] = as_text(column.array.filter(rows)) == text
        table.drop(rows)


def drop_blank_rows(table: Table) -> None:
    if len(table):
        _drop_rows(table, [""] * len(table.columns))


def _drop_numbering(table: Table, is_data: bool) -> None:
    """pandas writes 0,1,2 above a table whose columns have no names."""
    top = table.top()
    numbers = top.iloc[0][top.iloc[0] != ""]
    if len(top) < 2 or len(numbers) < 2 or list(numbers) != list(map(str, range(len(numbers)))):
        return
    if numbers.index[0] or any(
        not top[at][1:].str.fullmatch(r"\d{1,8}").any() for at in numbers.index
    ):
        table.skip(1)
        del table.columns[: numbers.index[0]]
        table.notes.append("The first row only numbers the columns.")
    elif len(numbers) > 2 and not is_data and top[0][1] != "0":
        raise table.error(
            "0, 1, 2 may number the columns, or be data. Remove the row if it is a header, or "
            "else set layout to rows.",
            0,
        )


def _start(table: Table, given: set[str], role: str | None) -> tuple[int, bool]:
    """The first row of the table, and whether that is a header."""
    top = table.top()
    named = top[:TOP_ROWS].map(lambda cell: names.plain(cell) in given or names.known([cell]) > 0)
    # A row of data may hold such words too, as titles, but it starts with an id.
    is_data = top[0].str.isdecimal() | (top[0].str.contains(r"\d") & (top.index > 0))
    counts = named.sum(axis=1).mask(is_data[:TOP_ROWS] & ~named[0], 0)
    if counts.max() > 1:
        return counts.idxmax(), True
    is_title = ((top != "").sum(axis=1) < 2) | top[0].str.match(r"#( |$)")
    if len(table.columns) == 1 and role:  # a list of ids
        return 0, bool(named[0][0])
    if is_title.all():
        raise table.error("only one column was found. Name the separator.", 0)
    rest: pd.DataFrame = top[is_title.idxmin() :]
    # Unusual names are words above a column that always has digits.
    digits = rest.map(lambda cell: any(map(str.isdigit, cell)))
    is_unusual = len(rest) > 2 and not digits.iloc[0].any() and digits[1:].all().any()
    return rest.index[0], is_unusual or any(names.plain(cell) in given for cell in rest.iloc[0])


def _drop_spare_columns(table: Table, has_header: bool) -> None:
    """Those at the right that have no name, or else are mostly empty, must be wholly empty."""

    def is_real(column: Column) -> bool:
        return bool(column.sample[0] if has_header else (column.sample != "").mean() >= 0.5)

    width = max(2, *(at * is_real(column) for at, column in enumerate(table.columns, 1)))
    for column in table.columns[width:]:
        column.refuse(
            column.labels != "",
            f"so the row has more fields than the table's {width} columns. Put text or numbers "
            "that hold the separator in quotation marks. If each line is a user and their items, "
            "set layout to user_per_line. If the header leaves out the first column, as R does, "
            "give that a name.",
        )
    table.columns = [one for one in table.columns if any(one.sample) or any(one.labels)]


def find_header(table: Table, reading: Reading, role: str | None = None) -> None:
    """A name that the user has given marks a header, and so does one that fits the ``role``."""
    drop_blank_rows(table)
    if table.has_header or not len(table):
        return
    _drop_numbering(table, reading.layout == "rows")
    given = [value for name, value in reading if name.endswith("_column")]
    first = table.top(1).iloc[0]
    if role and not any(map(str.isdigit, first[0])):
        given += [cell for cell in first if names.match(cell, role)]
    wanted = {names.plain(name) for name in given if name and not name.isdecimal()} - {"", "none"}
    start, has_header = _start(table, wanted, role)
    if start:
        table.notes.append(f"Skipped {start} {table.unit}(s) of title above the table.")
        table.skip(start)
    _drop_spare_columns(table, has_header)
    if has_header:
        table.name_columns([column.sample[0] for column in table.columns])
        table.skip(1)
        if len(table) and all(re.fullmatch("-{2,}", one.sample[0]) for one in table.columns):
            table.skip(1)  # a database's console underlines the names
        _drop_rows(table, [column.name for column in table.columns])  # joined files repeat it

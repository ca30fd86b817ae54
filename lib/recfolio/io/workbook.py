"""The one table of an xlsx file. Only the cells in use are kept, however far apart they are."""

import io
from typing import Any

import numpy as np
import pyarrow as pa

from recfolio import column_names as names
from recfolio.errors import RecfolioError
from recfolio.io.arrays import cell_text
from recfolio.io.limits import check_size
from recfolio.io.table import Table

CELL_BYTES = 100  # as Python objects


def _text(cell: Any) -> str:
    """A column mixes its header with its numbers, of which a spreadsheet keeps 15 digits."""
    is_rounded = isinstance(cell, int | float) and abs(cell) >= 1e15
    return np.format_float_scientific(cell, trim="0") if is_rounded else cell_text(cell)


def _cells_in_use(worksheet: Any, source: str) -> Table:
    worksheet.reset_dimensions()  # the stated ones may be wrong
    rows = {}
    size = 0
    for number, row in enumerate(worksheet.iter_rows(values_only=True), 1):
        if row:
            rows[number] = {at: _text(cell) for at, cell in enumerate(row) if cell is not None}
            size += CELL_BYTES * len(row) + sum(map(len, rows[number].values()))
            check_size(source, size)
    used = sorted({at for row in rows.values() for at in row})
    check_size(source, CELL_BYTES * len(used) * len(rows))
    arrow = pa.table({str(at): [row.get(at, "") for row in rows.values()] for at in used})
    note = f"Read from the worksheet {worksheet.title!r}."
    return Table(arrow, source, note, list(rows))


def read_workbook(raw: bytes, source: str) -> Table:
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True, keep_links=False)
    tables = [_cells_in_use(worksheet, source) for worksheet in book.worksheets]
    tables = [table for table in tables if len(table.columns) > 1] or list(filter(len, tables))
    headed = [one for one in tables if any(names.known(row) > 1 for row in one.top(30).to_numpy())]
    if len(candidates := headed or tables) != 1:
        raise RecfolioError(
            f"{source}: exactly one of its worksheets ({', '.join(book.sheetnames)}) must hold a "
            "table. Save the one you mean as a file of its own."
        )
    return candidates[0]

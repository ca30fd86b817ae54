"""The one table of an xlsx file. Only the cells in use are kept, however far apart they are."""

import io
from typing import Any

import pandas as pd

from recfolio import column_names as names
from recfolio.errors import RecfolioError
from recfolio.io.frames import text_cells
from recfolio.io.limits import check_size
from recfolio.io.sheet import Sheet

CELL_BYTES = 100  # as Python objects


def _cells_in_use(worksheet: Any, source: str) -> pd.DataFrame:
    worksheet.reset_dimensions()  # the stated ones may be wrong
    rows = {}
    size = 0
    for number, row in enumerate(worksheet.iter_rows(values_only=True), 1):
        if row:
            rows[number] = {at: cell for at, cell in enumerate(row) if cell is not None}
            size += CELL_BYTES * len(row) + sum(len(cell) for cell in row if isinstance(cell, str))
            check_size(source, size)
    used = sorted({at for row in rows.values() for at in row})
    check_size(source, CELL_BYTES * len(used) * len(rows))
    return pd.DataFrame(
        [list(map(row.get, used)) for row in rows.values()], list(rows), dtype=object
    )


def read_workbook(raw: bytes, source: str) -> Sheet:
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True, keep_links=False)
    sheets = [
        Sheet(source, text_cells(frame), [f"Read from the worksheet {worksheet.title!r}."], "row")
        for worksheet in book.worksheets
        if (frame := _cells_in_use(worksheet, source)).shape[1] > 1
    ]
    tops = ((sheet, sheet.cells.head(30).to_numpy()) for sheet in sheets)
    headed = [sheet for sheet, top in tops if any(names.known(row) > 1 for row in top)]
    if len(candidates := headed or sheets) != 1:
        raise RecfolioError(
            f"{source}: exactly one of its worksheets ({', '.join(book.sheetnames)}) must hold a "
            "table. Save the one you mean as a file of its own."
        )
    return candidates[0]

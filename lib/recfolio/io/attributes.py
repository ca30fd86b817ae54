"""Files that describe the items or the users."""

import pandas as pd

from recfolio.data import names
from recfolio.io.columns import column_for, find_header, spelt_like
from recfolio.io.files import open_sheet
from recfolio.io.sheet import Sheet
from recfolio.settings import Reading


def _open(source: str, role: str, settings: Reading) -> tuple[Sheet, int, list[int]]:
    """The sheet, its column of ids, and the others."""
    sheet, given = open_sheet(source, Reading(encoding=settings.encoding, layout="rows")), None
    own = getattr(settings, f"{role}_column")
    if sheet.header is None and len(sheet.cells):
        given = next((cell for cell in sheet.cells.iloc[0] if names.match(cell, role)), None)
    find_header(
        sheet, [own, given if not sheet.cells[0].iloc[:1].str.contains(r"\d").any() else None]
    )
    header = [names.plain(name) for name in sheet.header or ()]
    named = [name for name in (names.plain(own or "id"), "id") if name in header]
    ids = header.index(named[0]) if named else column_for(sheet, role) or 0
    if not (others := [at for at in sheet.cells.columns if at != ids]):
        raise sheet.error(f"{role}s_file needs a column of ids, and at least one more.")
    return sheet, ids, others


def _table(sheet: Sheet, ids: int, columns: dict[str, int], known: pd.Index | None) -> pd.DataFrame:
    table = pd.DataFrame({name: sheet.cells[at] for name, at in columns.items()})
    index = pd.Index(sheet.cells[ids].array)
    table = table.set_index(index if known is None else spelt_like(index, known))
    return table[~table.index.duplicated()]


def read_items(
    source: str, settings: Reading | None = None, known: pd.Index | None = None
) -> pd.DataFrame:
    """Names, and genres or categories if there are any. Without a header, in that order."""
    sheet, ids, others = _open(source, "item", settings or Reading())
    header, genres = sheet.header, column_for(sheet, "genres")
    fits = {at: fit for at in others if header and (fit := names.match(header[at], "name"))}
    unnamed = next((at for at in others if at != genres), ids)
    columns = {"name": min(fits, key=fits.__getitem__, default=unnamed)}
    if header is None and len(others) == 2 and sheet.cells[2].str.contains("|", regex=False).any():
        genres = 2
    return _table(sheet, ids, columns | ({} if genres is None else {"genres": genres}), known)


def read_users(source: str, settings: Reading, known: pd.Index) -> pd.DataFrame:
    """Every column, as text."""
    sheet, ids, others = _open(source, "user", settings)
    columns = {(sheet.header and sheet.header[at]) or f"column {at + 1}": at for at in others}
    table = _table(sheet, ids, columns, known)
    if not table.index.isin(known).any():
        raise sheet.error(
            f"none of the users of this users_file (such as {table.index[0]!r}) is in the data "
            f"(such as {known[0]!r}). Ids are compared as text."
        )
    return table

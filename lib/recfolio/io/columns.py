"""Finding the header, and the column that plays each role."""

from collections.abc import Iterable

import pandas as pd

from recfolio import column_names as names
from recfolio.io import layouts, values
from recfolio.io.sheet import Sheet
from recfolio.spreadsheet import without_quotes

TOP_ROWS = 30
NO_VALUE = ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "\\N"]


def _header_line(top: pd.DataFrame, given: set[str]) -> int | None:
    """The line of the header among the first rows, if there is one."""
    named = top.head(TOP_ROWS).map(lambda cell: names.plain(cell) in given or names.known([cell]))
    # A row of data may hold such words too, as titles, but it starts with an id.
    is_data = top[0].head(TOP_ROWS).str.contains(r"\d") & ~named[0].astype(bool)
    counts = (
        named.astype(bool).sum(axis=1).mask(is_data & (top.index[0] != top.index)[:TOP_ROWS], 0)
    )
    counts = counts.mask(top[0].head(TOP_ROWS).str.isdecimal(), 0)
    return counts.idxmax() if counts.max() > 1 else None


def _looks_like_header(top: pd.DataFrame, given: set[str]) -> bool:
    """For names that are not the usual ones: words above a column that always has digits."""
    digits = top.map(lambda cell: any(character.isdigit() for character in cell))
    if any(names.plain(cell) in given for cell in top.iloc[0]):
        return True
    return len(top) > 2 and not digits.iloc[0].any() and digits.iloc[1:].all().any()


def _drop_numbering(sheet: Sheet) -> None:
    """pandas writes 0,1,2 above a table whose columns have no names."""
    first = sheet.cells.iloc[0]
    rest = sheet.cells.iloc[1:1000]
    numbers = first[first != ""]
    if (
        len(rest) == 0
        or len(numbers) < 2
        or numbers.tolist() != list(map(str, range(len(numbers))))
    ):
        return
    unlike = any(not rest[at].str.fullmatch(r"\d{1,8}").any() for at in numbers.index)
    if unlike or first.iloc[0] == "":
        sheet.cells = sheet.cells.iloc[1:, numbers.index[0] :]
        sheet.cells = sheet.cells.set_axis(range(sheet.cells.shape[1]), axis=1)
        sheet.notes.append("The first row only numbers the columns.")
    elif len(numbers) > 2:
        sheet.warn("the first row is 0, 1, 2, and is read as data. If it is a header, remove it.")


def find_header(sheet: Sheet, given: Iterable[str | None] = ()) -> None:
    """Take the header and any title above it out of the cells, and check the rows' width."""
    if sheet.header is None and len(sheet.cells):
        _drop_numbering(sheet)
        wanted = {names.plain(name) for name in given if name and not name.isdecimal()} - {""}
        top = sheet.cells.head(300)
        line = _header_line(top, wanted)
        if line is None:
            is_title = ((top != "").sum(axis=1) < 2) | top[0].str.match(r"#( |$)")
            if is_title.all():
                raise sheet.error(
                    "only one column was found. Separate the user from the item by a comma, "
                    "tab, semicolon, space or '::'.",
                    top.index[0],
                )
            start = is_title.idxmin()
            line = start if _looks_like_header(top.loc[start:], wanted) else None
        start = line or start
        if titles := (top.index < start).sum():
            sheet.notes.append(f"Skipped {titles} {sheet.unit}(s) of title above the table.")
        _cut_table(sheet, start, line is not None)
    if sheet.cells.empty:
        raise sheet.error("it has no rows of data.")


def _cut_table(sheet: Sheet, start: int, headed: bool) -> None:
    cells = sheet.cells.loc[start:]
    filled = cells != ""
    # A column that is mostly empty and has no name is the overflow of a broken row.
    real = filled.mean() >= 0.5
    if headed:
        real = filled.iloc[0] | (real & (cells.columns < filled.iloc[0][::-1].idxmax()))
    last = max(1, real[::-1].idxmax())
    if filled.loc[:, last + 1 :].any().any():
        raise sheet.error(
            f"it has more fields than the table's {last + 1} columns. Put text or numbers that "
            "hold the separator in quotation marks. If each line is a user and their items, set "
            "layout to user_per_line.",
            filled.loc[:, last + 1 :].any(axis=1).idxmax(),
        )
    cells = cells.loc[:, filled.any()]
    cells = cells.set_axis(range(cells.shape[1]), axis=1)
    if headed:
        sheet.header = cells.iloc[0].tolist()
        cells = cells.iloc[1:]
        suspects = cells[cells[0] == sheet.header[0]]  # joined files repeat their header
        if len(repeats := suspects.index[(suspects == sheet.header).all(axis=1)]):
            cells = cells.drop(repeats)
    sheet.cells = cells


def column_for(sheet: Sheet, role: str, given: str | None = None) -> int | None:
    """The column named or numbered by the user, or else the one with a usual name."""
    header = sheet.header or []
    fits: list[tuple[int, bool] | None]
    if given is None:
        fits = [names.match(name, role) for name in header]
    else:
        plain = names.plain(given)
        fits = [(0, name != given) if names.plain(name) == plain else None for name in header]
    if any(fits):
        best = [at for at, fit in enumerate(fits) if fit == min(filter(None, fits))]
        if len(best) > 1:
            rivals = " and ".join(repr(header[at]) for at in best)
            raise sheet.error(
                f"the columns {rivals} could each be the {role}. Choose one with {role}_column, "
                "by name or by number."
            )
        return best[0]
    if given is None:
        return None
    if given.isdecimal() and 1 <= int(given) <= sheet.cells.shape[1]:
        return int(given) - 1
    have = ", ".join(header) or f"numbered 1 to {sheet.cells.shape[1]}, with no header"
    raise sheet.error(f"{role}_column is {given!r}, but the columns are {have}.")


def _refuse_grid(sheet: Sheet, item: int | None) -> None:
    """A table of users × items, with the ratings in its cells."""
    top = sheet.cells.head(300)
    numbers = [values.as_numbers(top[at]) for at in top.columns[1:]]
    rated = [at for at, column in enumerate(numbers, 1) if column.abs().max() <= 100]
    if len(rated) < max(3, len(numbers)):
        return
    if item is not None:
        ids = values.as_numbers(top[item])
        is_crowded = len(rated) > 4 and max(column.max() for column in numbers) <= 10
        if not (((ids % 1 > 0) | (ids < 0)).any() or (is_crowded and not sheet.header)):
            return
    raise sheet.error(f"{layouts.NOT_ROWS}: it has a column for each item. {layouts.REWRITE}")


def id_columns(sheet: Sheet, user: str | None, item: str | None) -> tuple[int, int]:
    """The user and item columns: the first two, if nothing else says which."""
    found = [column_for(sheet, "user", user), column_for(sheet, "item", item)]
    free = (at for at in range(sheet.cells.shape[1]) if at not in found)
    columns = [next(free, None) if at is None and sheet.header is None else at for at in found]
    _refuse_grid(sheet, columns[1])
    if columns[0] is None or columns[1] is None or columns[0] == columns[1]:
        have = ", ".join(map(repr, sheet.header or sheet.cells.iloc[0]))
        raise sheet.error(
            f"cannot tell which column holds the {'user' if columns[0] is None else 'item'}: the "
            f"first {sheet.unit} of the table has {have}. Name the columns with user_column and "
            "item_column, or give the file a header with user and item."
        )
    return columns[0], columns[1]


def check_ids(sheet: Sheet, user: int, item: int) -> None:
    """Refuse what is no id, and restore any that we have quoted for spreadsheets."""
    for role, column in (("user", user), ("item", item)):
        ids = sheet.cells[column]
        remedy = "Fill it in, or set skip_incomplete to true to leave such rows out."
        sheet.refuse(ids == "", column, f"but each row needs its {role}. {remedy}")
        broken = (ids.head(0) if sheet.is_bare else ids).str.contains("\n", regex=False)
        sheet.refuse(broken, column, "an id with a line break. Look for a stray quotation mark.")
        if (plain := without_quotes(ids)) is not ids:
            sheet.cells = sheet.cells.copy()
            sheet.cells[column] = plain


def skip_incomplete(sheet: Sheet, columns: Iterable[int | None]) -> None:
    incomplete = sheet.cells[[at for at in columns if at is not None]].isin(NO_VALUE).any(axis=1)
    if incomplete.all():
        raise sheet.error("every row has an empty cell that is needed.")
    if incomplete.any():
        sheet.cells = sheet.cells[~incomplete]
        sheet.notes.append(f"Incomplete rows that were left out: {incomplete.sum():,}.")


def list_column(sheet: Sheet, item: str | None) -> int | None:
    """The column that has all of a user's items in one cell, if the header names one."""
    has_items = item is not None or any(names.match(name, "item") for name in sheet.header or ())
    return None if has_items else column_for(sheet, "list")


def as_rows(sheet: Sheet, user: str | None, lists: int) -> Sheet:
    column = column_for(sheet, "user", user) or int(lists == 0)
    return layouts.from_lists(sheet, sheet.cells[column], sheet.cells[lists])


def spelt_like(ids: pd.Index, known: pd.Index) -> pd.Index:
    """The ids with or without a final ".0", where one side went through floating point."""
    if len(ids) and len(known):
        ours, theirs = (each.unique().str.fullmatch(r"-?\d+\.0").all() for each in (ids, known))
        if ours and not known.isin(ids).any():
            return ids.str.removesuffix(".0")
        if theirs and not known.isin(ids).any() and known.isin(ids + ".0").any():
            return ids + ".0"
    return ids

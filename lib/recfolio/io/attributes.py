"""Files that describe the items or the users."""

import warnings
from dataclasses import replace

import pandas as pd

from recfolio import column_names as names
from recfolio.errors import RecfolioError, RecfolioWarning
from recfolio.io import times, values
from recfolio.io.columns import NO_VALUE, column_for, find_header, spelt_like
from recfolio.io.files import open_sheet
from recfolio.io.sheet import Sheet
from recfolio.settings import Reading
from recfolio.spreadsheet import without_quotes


def _open(source: str, role: str, settings: Reading) -> tuple[Sheet, int, list[int]]:
    """The sheet, its column of ids, and the others."""
    sheet = open_sheet(source, Reading(encoding=settings.encoding, layout="rows"))
    given = None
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


def _table(sheet: Sheet, ids: int, columns: dict[str, int], known: pd.Index) -> pd.DataFrame:
    table = pd.DataFrame({name: sheet.cells[at] for name, at in columns.items()})
    index = pd.Index(without_quotes(sheet.cells[ids]).array)
    table = table.set_index(spelt_like(index, known))
    return table[~table.index.duplicated()]


def _name_column(sheet: Sheet, candidates: list[int]) -> int | None:
    """One that is called a name or a title, or else one of text. Of equals, the most varied."""

    def rank(at: int) -> tuple[bool, bool, bool, int]:
        title = values.name_of(sheet, at)
        cells = sheet.cells[at]
        is_named = title.endswith(("name", "title"))
        is_code = values.is_numeric(cells) or title.endswith(("id", "code", "no", "url"))
        return title not in ("name", "title"), is_code, not is_named, -cells.nunique() * is_named

    best = min(candidates, key=rank, default=None)
    return None if best is None or rank(best)[:2] == (True, True) else best


def read_items(source: str, settings: Reading, known: pd.Index) -> tuple[pd.DataFrame, str]:
    """Names and any genres or categories, in that order if there is no header, and a note."""
    sheet, ids, others = _open(source, "item", settings)
    given = settings.category_column
    genres = column_for(sheet, "category", given)
    if (
        not (sheet.header or given)
        and len(others) == 2
        and sheet.cells[2].str.contains("[|]").any()
    ):
        genres = 2
    name = _name_column(sheet, [at for at in others if at != genres])
    name = column_for(sheet, "name", settings.name_column) if settings.name_column else name
    columns = {"name": ids if name is None else name}
    table = _table(sheet, ids, columns | ({} if genres is None else {"genres": genres}), known)
    if genres is not None:
        table["genres"] = _one_spelling(table["genres"])
    if genres is not None and sheet.title(genres).endswith(":token_seq'"):  # RecBole's lists
        mark = " *, *" if table["genres"].str.contains(",").any() else " +"
        table["genres"] = table["genres"].str.replace(mark, "|", regex=True)
    titles = ("no column" if at is None else sheet.title(at) for at in (name, genres))
    note = (
        "Names come from {} and categories from {}. name_column and category_column choose others."
    ).format(*titles)
    return table, note


def _one_spelling(labels: pd.Series) -> pd.Series:
    """Labels that differ only by case, Unicode form or a final point get the commonest form."""
    common = labels.value_counts().index.to_series()
    plain = common.str.normalize("NFKC").str.lower().str.rstrip(".")
    return labels.map(common.groupby(plain).transform("first"))


def _plain(sheet: Sheet, column: int) -> pd.Series:
    """Dates as year-month-day and numbers with a point, and neither's gaps as text."""
    cells = sheet.cells[column].str.normalize("NFKC").replace(NO_VALUE, "")
    filled = replace(sheet, cells=sheet.cells[cells != ""])
    if values.is_numeric(cells):
        odd = cells.str.contains("[, ']") & (numbers := values.as_numbers(cells)).notna()
        if odd.any() and (numbers[~cells.str.fullmatch(values.EITHER)].dropna() % 1 == 0).all():
            numbers = values.as_numbers(cells, thousands=True)
        return numbers.map("{:.15g}".format).where(numbers.notna(), "") if odd.any() else cells
    try:
        if len(filled.cells) and times.looks_like_time(filled.cells[column]):
            days = times.seconds(filled, column, None).astype(int).astype("M8[s]").astype("M8[D]")
            return pd.Series(days.astype(str), filled.cells.index).reindex(cells.index).fillna("")
    except RecfolioError as error:
        said = f"The users' {sheet.title(column)} is not read as dates. Write them as 2024-01-31."
        warnings.warn(f"{said}\n{error}", RecfolioWarning, stacklevel=2)
    return _one_spelling(sheet.cells[column])


def read_users(source: str, settings: Reading, known: pd.Index) -> pd.DataFrame:
    """Every column, as text."""
    sheet, ids, others = _open(source, "user", settings)
    for at in others:
        sheet.cells[at] = _plain(sheet, at)
    columns = {(sheet.header and sheet.header[at]) or f"column {at + 1}": at for at in others}
    table = _table(sheet, ids, columns, known)
    if not table.index.isin(known).any():
        raise sheet.error(
            f"none of the users of this users_file (such as {table.index[0]!r}) is in the data "
            f"(such as {known[0]!r}). Ids are compared as text."
        )
    return table

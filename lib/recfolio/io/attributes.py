"""Files that describe the items or the users."""

import numpy as np
import pandas as pd
import pyarrow as pa

from recfolio.errors import RecfolioError
from recfolio.io import times, values
from recfolio.io.ids import NO_VALUE, refuse_rounded, spelt_like
from recfolio.io.roles import column_for
from recfolio.io.sources import open_table
from recfolio.io.table import Column, Table
from recfolio.settings import Reading
from recfolio.spreadsheet import without_quotes

SHARED = "encoding", "separator", "name_column", "category_column"


def _open(source: str, role: str, reading: Reading) -> Table:
    shared = {name: getattr(reading, name) for name in (*SHARED, f"{role}_column")}
    return open_table(source, Reading(layout="rows", **shared), role)


def _ids(
    table: Table, role: str, reading: Reading, known: pd.Index, parameter: str
) -> tuple[Column, pd.Index]:
    """The table's column of ids, and those ids as the data spells them."""
    own = getattr(reading, f"{role}_column")
    named = (one for name in (own or "id", "id") for one in table.columns if one.is_called(name))
    column = next(named, None) or column_for(table, role) or table.columns[0]
    if column.fit("name") and not column.labels.isin(known).any():  # a title, beside unusual ids
        column = table.columns[0]
    if not reading.trust_ids:
        refuse_rounded(column)
    ids = spelt_like(pd.Index(without_quotes(column.labels)).take(column.cells.codes), known)
    if not ids.isin(known).any():
        raise table.error(
            f"none of the {role}s of this {parameter} (such as {ids[0]!r}, in {column}) is in the "
            f"data (such as {known[0]!r}). Ids are compared as text. Give a file with the data's "
            f"ids, in a column called id, or leave {parameter} out."
        )
    return column, ids


def _described(
    source: str, role: str, reading: Reading, known: pd.Index
) -> tuple[Table, Column, pd.Index]:
    table = _open(source, role, reading)
    if len(table.columns) < 2 or not len(table):
        raise table.error(f"{role}s_file needs rows with an id, and at least one more column.")
    return table, *_ids(table, role, reading, known, f"{role}s_file")


def read_excluded(source: str, reading: Reading, known: pd.Index) -> pd.Index:
    """The ids in a file that may be empty, as on a day when nothing is out of stock."""
    table = _open(source, "item", reading.but(separator=reading.separator or ","))
    if not len(table):
        return known[:0]
    if len(table) == 1 and not table.has_header:  # all on one line
        table = Table(pa.table({"id": table.top().iloc[0]}), table.source, "")
    return _ids(table, "item", reading, known, "exclude_items")[1].unique()


def _by_id(columns: dict[str, pd.Series], ids: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(columns).set_index(ids)[~ids.duplicated()]


def _name_column(candidates: list[Column]) -> Column | None:
    """One that is called a name or a title, or else one of text. Of equals, the most varied."""

    def rank(column: Column) -> tuple[bool, bool, bool, int]:
        title = column.plain_name
        is_named = title.endswith(("name", "title"))
        is_code = values.is_numeric(column) or title.endswith(("id", "code", "no", "url"))
        return title not in ("name", "title"), is_code, not is_named, -len(column.labels) * is_named

    best = min(candidates, key=rank, default=None)
    return None if best is None or rank(best)[:2] == (True, True) else best


def _one_spelling(labels: pd.Series) -> pd.Series:
    """Labels that differ only by case, Unicode form or a final point get the commonest form."""
    common = labels.value_counts().index.to_series()
    plain = common.str.normalize("NFKC").str.lower().str.rstrip(".")
    return labels.map(common.groupby(plain).transform("first"))


def _categories(column: Column) -> pd.Series:
    """Each item's categories with bars between them, whatever the file has there."""
    labels = column.labels
    marks = [r"\|", ";", ",", *[" "] * column.name.endswith(":token_seq")]  # RecBole's lists
    if labels.str.fullmatch(r"(\[.*\])?").all():
        labels = labels.str.replace(r"""['"], *['"]""", "|", regex=True).str.strip("[]'\"")
    mark = next((mark for mark in marks if labels.str.contains(mark).any()), marks[0])
    pieces = labels.str.split(rf" *{mark} *", regex=True).explode()
    # "Home, Garden & Tools" is one category, unless its pieces also come in other company.
    if mark == "," and pieces.is_unique and labels.str.contains(",.* (?:&|and) ").any():
        pieces = labels
    return pd.Series(column.by_row(_one_spelling(pieces).groupby(level=0).agg("|".join)), dtype=str)


def read_items(source: str, reading: Reading, known: pd.Index) -> tuple[pd.DataFrame, str]:
    """Names and any genres or categories, in that order if there is no header, and a note."""
    table, id_column, ids = _described(source, "item", reading, known)
    genres = column_for(table, "category", reading.category_column)
    is_plain = not (table.has_header or reading.category_column) and len(table.columns) == 3
    if is_plain and table.columns[2].labels.str.contains("[|,]").any():
        genres = table.columns[2]
    name = _name_column(table.others(id_column, genres))
    name = column_for(table, "name", reading.name_column) if reading.name_column else name
    columns = {"name": pd.Series((name or id_column).cells, dtype=str)} | (
        {"genres": _categories(genres)} if genres else {}
    )
    note = (
        f"Names come from {name or 'no column'} and categories from {genres or 'no column'}. "
        "name_column and category_column choose others."
    )
    return _by_id(columns, ids), note


def _trait(column: Column, date_format: str | None) -> pd.Series:
    """Dates as year-month-day and numbers with a point, and neither's gaps as text."""
    texts = pd.Series(column.cells, dtype=str)
    cells = texts.str.normalize("NFKC").replace(NO_VALUE, "")
    rows = np.flatnonzero(cells != "")
    table = Table(
        pa.table({str(column.title): cells[rows]}),
        column.table.source,
        "",
        column.table.lines[rows],
    )
    (filled,) = table.columns
    if values.is_numeric(filled):
        odd = cells.str.contains("[, ']") & (numbers := values.as_numbers(cells)).notna()
        if odd.any() and (numbers[~cells.str.fullmatch(values.EITHER)].dropna() % 1 == 0).all():
            numbers = values.as_numbers(cells, thousands=True)
        return numbers.map("{:.15g}".format).where(numbers.notna(), "") if odd.any() else cells
    if not times.looks_like_time(filled):
        return _one_spelling(texts)
    try:
        seconds = times.seconds(filled, None)
    except RecfolioError as error:
        if not date_format:
            cause = str(error).removesuffix(times.REMEDY)
            raise RecfolioError(
                f"{cause} In a users_file, it is best written as 2024-01-31."
            ) from None
        seconds = times.seconds(filled, date_format)
    days = seconds.astype(int).astype("M8[s]").astype("M8[D]").astype(str)
    return pd.Series(days, rows).reindex(cells.index, fill_value="")


def read_users(source: str, reading: Reading, known: pd.Index) -> pd.DataFrame:
    """Every column, as text."""
    table, id_column, ids = _described(source, "user", reading, known)
    traits = {
        one.name or str(one): _trait(one, reading.date_format) for one in table.others(id_column)
    }
    return _by_id(traits, ids)

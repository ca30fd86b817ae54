"""Files that are not one interaction a row: reading those we can, and refusing the others."""

import re
from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from recfolio import column_names as names
from recfolio.errors import RecfolioError
from recfolio.io.nested import unfolded
from recfolio.io.table import Table
from recfolio.settings import Reading

Rows = Sequence[Sequence[str]]
NOT_ROWS = "this is not one interaction a row"
REWRITE = "Write it with a row for each user and item."


def _has_a_user_per_line(rows: Rows) -> bool:
    """No user comes twice, and some third field is more like an id than a rating or a time."""

    def is_item(cell: str, item: str) -> bool:
        if cell.isdecimal() and item.isdecimal():
            return 10 < int(cell[:20]) < 10**8 or len(cell) == len(item) > 8
        return re.sub(r"\d+", "9", cell) == re.sub(r"\d+", "9", item)  # such as B07 and B12

    once_each = 1 < len(rows) == len({row[0] for row in rows})
    return once_each and any(is_item(row[2], row[1]) for row in rows if len(row) > 2)


def _other_layout(lines: Sequence[str], rows: Rows, spaced: bool) -> str | None:
    if re.fullmatch(r"\w+:,*", lines[0].strip()) and lines[0][0].isdigit():
        return "a line such as '1:' opens a block of rows for one item"
    if all(re.match(r'"?\(\w+, ?\w+\)', line) for line in lines):
        return "each line has a (user, item) pair and then sampled negatives"
    if any(line.startswith(("INSERT INTO ", "CREATE TABLE ")) for line in lines):
        return "it holds statements for a database"
    if spaced and len(rows) > 2 and all(row[0] == str(len(row) - 1) for row in rows):
        return "each line starts with a count of the items that follow, and names no user"
    return None


def is_user_per_line(
    lines: Sequence[str], rows: Rows, mark: str, source: str, reading: Reading
) -> bool:
    """From a file's first lines and their fields. Refuses what is neither that nor rows."""
    layout = reading.layout
    if len(rows[0]) == 2 < max(map(len, rows)) and names.match(rows[0][1], "list"):
        return layout == "user_per_line"
    has_header = any(names.known(row[:50]) > 1 for row in rows[:30])
    rows = [[cell for cell in row if cell] for row in rows if any(row)]
    # A line that is a user and their items has no third column of its own to name.
    in_a_cell = reading.item_column not in (None, "1", "2") and mark != " "
    if layout == "rows" or has_header or in_a_cell or not rows:
        return False
    if cause := _other_layout(lines, rows, mark in " \t"):
        raise RecfolioError(f"{source}: {NOT_ROWS}: {cause}. {REWRITE}")
    if layout is None and _has_a_user_per_line(rows) and not is_trec(rows):
        raise RecfolioError(
            f"{source}: its fields do not look like a user, an item and a rating. Set layout to "
            "user_per_line if each line is a user and then their items, or else to rows."
        )
    # One setting serves all of a command's files, and some may be in rows.
    is_rows = len(set(map(len, rows))) == 1 and len({row[0] for row in rows}) < len(rows)
    return layout == "user_per_line" and not is_rows and not is_trec(rows, sure=True)


def is_trec(rows: Rows, sure: bool = False) -> bool:
    """A run (query, Q0, document, rank, score, tag) or qrels (query, round, document, grade)."""
    if set(map(len, rows)) not in ({4}, {6}):
        return False
    top = pd.DataFrame(rows)
    if not top[3].str.fullmatch(r"-?\d+(\.0+)?").all():
        return False
    if top[1].isin(("Q0", "q0", "0")).all():
        return True
    if sure or not top[1].str.fullmatch(r"Q?\d\d?(\.\d)?").all():
        return False
    if top.shape[1] == 6:
        return not top[5].str.fullmatch(r"[-\d.: ]+").any() and top[5].nunique() < 10
    graded = top[3].str.fullmatch(r"-?[0-4]").all()
    return bool(graded and not top[2].str.fullmatch(r"(\d|10)([.,]\d+)?").all())


def name_trec_columns(table: Table, header: list[str]) -> bool:
    """Give the table this header if it is in TREC's layout of that width."""
    fits = not table.has_header and len(table.columns) == len(header)
    if fits := fits and is_trec(table.top(1000).to_numpy()):
        table.name_columns(header)
    return fits


def from_lines(text: bytes, source: str, note: str) -> Table:
    lines = pd.Series(re.split(r"\r\n?|\n", text.decode().replace("::", " ").replace('"', "")))
    parts = lines.str.extract(r"(?P<user>[^\s,;|]+?):?(?:[\s,;|](?P<items>.*)|$)")
    parts = parts.dropna(subset="user").fillna("")
    parts = parts[1:] if names.match(parts["items"].iloc[0], "list") else parts
    table = Table(pa.Table.from_pandas(parts, preserve_index=False), source, note, parts.index + 1)
    return unfolded(table, *table.columns)

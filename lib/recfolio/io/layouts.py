"""Files that are not one interaction a row: reading those we can, and refusing the others."""

import re
from collections.abc import Sequence

import pandas as pd

from recfolio.errors import RecfolioError
from recfolio.io.sheet import Sheet

Rows = Sequence[Sequence[str]]
NOT_ROWS = "this is not one interaction a row"
REWRITE = "Write it with a row for each user and item."
PER_LINE = (
    "Set layout to user_per_line if each line is a user and then their items, or else to rows."
)


def _shape(cell: str) -> str:
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "9", cell))


def _like_ids(cells: Sequence[str], items: Sequence[str]) -> bool:
    """Whether the cells look like those items, and not like ratings or times."""
    if not set(map(_shape, cells)) <= set(map(_shape, items)):
        return False
    if not all(cell.isdecimal() for cell in cells):
        return True
    largest = max(map(int, cells))
    return largest > 10 and (largest < 10**8 or max(map(len, items)) >= 9)


def _has_a_user_per_line(rows: Rows) -> bool:
    widths = [len(row) for row in rows]
    items = [row[1] for row in rows if len(row) > 1]
    if len(rows) < 2 or max(widths) < 3 or len({row[0] for row in rows}) < len(rows):
        return False
    if min(widths) < max(widths):
        rest = [cell for row in rows for cell in row[2:]]
        return _like_ids(rest, items) or (max(widths) > 4 and "".join(rest).isdecimal())
    alike = [column for column in list(zip(*rows, strict=True))[2:] if _like_ids(column, items)]
    if widths[0] == 3:  # or the third is a count
        return bool(alike) and len(set(alike[0]) & set(items)) > 0.3 * len(set(alike[0]))
    return len(alike) == widths[0] - 2


def _other_layout(lines: Sequence[str], rows: Rows, spaced: bool) -> str | None:
    if re.fullmatch(r"\w+:,*", lines[0].strip()) and lines[0][0].isdigit():
        return "a line such as '1:' opens a block of rows for one item"
    if all(re.match(r'"?\(\w+, ?\w+\)', line) for line in lines):
        return "each line has a (user, item) pair and then sampled negatives"
    if spaced and len(rows) > 2 and all(row[0] == str(len(row) - 1) for row in rows):
        return "each line starts with a count of the items that follow, and names no user"
    return None


def is_user_per_line(
    lines: Sequence[str], rows: Rows, spaced: bool, source: str, layout: str | None
) -> bool:
    """For the first lines of a file without a header. Refuses what is neither that nor rows."""
    if layout == "rows":
        return False
    if cause := _other_layout(lines, rows, spaced):
        raise RecfolioError(f"{source}: {NOT_ROWS}: {cause}. {REWRITE}")
    if layout is None and _has_a_user_per_line(rows) and not is_trec(rows):
        raise RecfolioError(f"{source}: it seems that {NOT_ROWS}. {PER_LINE}")
    # One setting serves all of a command's files, and some may be in rows.
    is_rows = len(set(map(len, rows))) == 1 and len({row[0] for row in rows}) < len(rows)
    return layout == "user_per_line" and not is_rows and not is_trec(rows, sure=True)


def is_trec(cells: pd.DataFrame | Rows, sure: bool = False) -> bool:
    """A run (query, Q0, document, rank, score, tag) or qrels (query, round, document, grade)."""
    if not isinstance(cells, pd.DataFrame):
        cells = pd.DataFrame(cells if len(set(map(len, cells))) == 1 else None)
    if cells.shape[1] not in (4, 6):
        return False
    top = cells.head(1000)
    if not top[3].str.fullmatch(r"-?\d+(\.0+)?").all():
        return False
    if cells[1].isin(("Q0", "q0", "0")).all():
        return True
    if sure or not top[1].str.fullmatch(r"Q?\d\d?(\.\d)?").all():
        return False
    if cells.shape[1] == 6:
        return not top[5].str.fullmatch(r"[-\d.: ]+").any() and top[5].nunique() < 10
    graded = top[3].str.fullmatch(r"-?[0-4]").all()
    return bool(graded and not top[2].str.fullmatch(r"(\d|10)([.,]\d+)?").all())


def from_lists(sheet: Sheet, users: pd.Series, lists: pd.Series) -> Sheet:
    """A row for each item of each user's text, such as "12 13" or "[12, 13]"."""
    items = lists.str.findall(r"""[^\s,;|\[\]'"]+""")
    cells = pd.DataFrame({0: users, 1: items}).explode(1).dropna().astype(str)
    notes = [*sheet.notes, "Each line is a user and their items."]
    return Sheet(sheet.source, cells, notes, sheet.unit, ["user", "item"], in_order=True)


def from_lines(text: str, source: str, notes: list[str]) -> Sheet:
    lines = pd.Series(text.replace("::", " ").split("\n"))
    parts = lines.set_axis(lines.index + 1).str.extract(r'"?([^\s,;|"]+?)"?:?(?:[\s,;|](.*)|$)')
    parts = parts.dropna(subset=[0]).fillna("")
    return from_lists(Sheet(source, pd.DataFrame(), notes), parts[0], parts[1])

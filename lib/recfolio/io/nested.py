"""A column with all of a user's items in one cell becomes a row for each item."""

import ast
import re

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recfolio.io.arrays import as_array
from recfolio.io.limits import check_size
from recfolio.io.table import Column, Table

ITEM = r"""(?:"[^"]*"|'[^']*'|[^\s,;|\[\]'"]+)"""
ID = r"""("[^"]*"|'[^']*'|[^\s,;|\[\](){}'"]+)"""
SCORE = r"(-?[\d.]+(?:[eE][-+]?\d+)?|-?inf|nan)"
PAIR = re.compile(rf"[\[({{]\s*{ID}\s*,\s*{SCORE}\s*[\])}}]|{ID}\s*:\s*{SCORE}")
STARTS_WITH_PAIR = r"\[\s*(?:[\[({]|Row\()|[({]|\[?\S+:\s*-?\d*\.\d"
WRAPPING = r"np\.\w+\(([^()]*)\)|Row(?=\()|\w+="  # what NumPy and Spark print around a value


def is_list(column: Column) -> bool:
    return pa.types.is_nested(column.array.type)


def holds_several_ids(column: Column) -> bool:
    """Such as "N1 N2 N3". The words of a title do not each have a digit."""
    several = r"""\[?(?:['"]?[\w-]*\d[\w-]*['"]?[ ,;|]+)+['"]?[\w-]*\d[\w-]*['"]?\]?"""
    rounded = r"\d,\d+E\+\d+"
    return bool(
        (column.sample.str.fullmatch(several) & ~column.sample.str.match(rounded)).mean() > 0.3
    )


def _lists_in_text(column: Column) -> pa.Array:
    """From "12 13" or "[12, 13]", or with scores, as in "[(12, 0.9)]" or "12:0.9 13:0.5"."""
    texts = column.labels
    problem = "which is no list of items, or of pairs of an item and a score."
    if texts.str.match(r"""\[\s*\{\s*['"]\w+['"]\s*:""").any():
        try:
            lists = pd.Series([ast.literal_eval(text or "[]") for text in texts])
        except (ValueError, SyntaxError):
            raise column.table.error(f"{column} has a cell {problem}") from None
    elif texts.str.match(STARTS_WITH_PAIR).any():
        texts = texts.map(lambda text: re.sub(WRAPPING, r"\1", text))
        column.refuse(texts.map(lambda text: bool(re.search(r"\w", PAIR.sub("", text)))), problem)
        lists = texts.map(
            lambda text: [((a or c).strip("'\""), b or d) for a, b, c, d in PAIR.findall(text)]
        )
    else:
        lists = texts.map(lambda text: [item.strip("'\"") for item in re.findall(ITEM, text)])
    return as_array(lists.tolist(), column.table.source).take(column.cells.codes)


def _fields(lists: pa.Array, column: Column) -> list[tuple[str, pa.Array]]:
    """What the entries of all lists hold: an item, an item and a score, or named fields."""
    if pa.types.is_map(lists.type):
        return [("item", lists.keys), ("score", lists.items)]
    entries = lists.flatten()
    if pa.types.is_struct(entries.type):
        named = zip((field.name for field in entries.type), entries.flatten(), strict=True)
        return [("item" if name == "id" else name, values) for name, values in named]
    if not pa.types.is_nested(entries.type):
        return [("item", entries)]
    if pc.any(pc.not_equal(entries.value_lengths(), 2)).as_py():
        raise column.table.error(
            f"the lists in {column} must hold items, or pairs of an item and a score."
        )
    return [("item", pc.list_element(entries, 0)), ("score", pc.list_element(entries, 1))]


def unfolded(table: Table, user: Column, items: Column) -> Table:
    """Lists of the same lengths, such as scores, go with the items. Other cells are repeated."""
    lists = items.array.combine_chunks() if is_list(items) else _lists_in_text(items)
    lengths = pc.fill_null(pc.subtract(lists.offsets[1:], lists.offsets[:-1]), 0).to_numpy()
    repeated = (column for column in table.others(items) if not is_list(column))
    widths = sum(column.by_row(column.labels.str.len()).astype(float) for column in repeated)
    check_size(table.source, int((lengths * widths).sum()), int(lengths.sum()))
    rows = pd.RangeIndex(len(table)).repeat(lengths).to_numpy()
    columns = [("user", user.array.take(rows)), *_fields(lists, items)]
    for column in table.others(user, items) if table.has_header else ():
        name = column.spellings[-1]
        if not is_list(column):
            columns.append((name, column.array.take(rows)))
        elif (pc.list_value_length(column.array).fill_null(0).to_numpy() == lengths).all():
            columns.append((name.removesuffix("s"), pc.list_flatten(column.array)))
    arrow = pa.table([array for _, array in columns], [name for name, _ in columns])
    result = Table(arrow, table.source, "", table.lines[rows])
    result.notes = [*table.notes, f"Each {table.unit} is a user and their items."]
    result.unit = table.unit
    result.in_order = True
    result.is_mapping = table.is_mapping
    return result


def has_field(table: Table, name: str) -> bool:
    """Whether a column has this name, or a field of the records in one's lists."""
    return any(one.is_called(name) or f"{name}: " in str(one.array.type) for one in table.columns)

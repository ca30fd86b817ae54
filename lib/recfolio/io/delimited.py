"""Delimited text, in whichever dialect. Every cell stays text, since 007 is not 7."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from recfolio import column_names as names
from recfolio.errors import RecfolioError
from recfolio.io import layouts
from recfolio.io.limits import MAX_COLUMNS, check_size, count_lines
from recfolio.io.table import Table
from recfolio.settings import Reading

SEPARATORS = "::", "\t", ";", ",", "|", " "
STAND_IN = "\x1f"  # for a separator such as '::', since the parser takes one byte
QUOTED = r'"(?:[^"]++|"")*+"'
SPACED_RATING = re.compile(r"([^\s,;|:]+ +){2}\d+([.,]\d+)?( +[\d\"][^\t]*)?")


def _fields(line: str, mark: str) -> list[str]:
    """Of one of the first lines, to judge the dialect by."""
    line = " ".join(line.split()) if mark == " " else line
    cells = (
        line.split(mark)
        if len(mark) > 1
        else next(csv.reader([line[:100_000]], delimiter=mark, skipinitialspace=True))
    )
    return [cell.strip() for cell in cells]


def _separator(lines: list[str], source: str) -> str:
    """The one that reveals a header, or else the one that gives the most even rows."""
    rows = {mark: [_fields(line, mark) for line in lines] for mark in SEPARATORS}
    widths = {mark: np.array(list(map(len, rows[mark]))) for mark in rows}
    usual = {mark: Counter(widths[mark][::-1]).most_common(1)[0][0] for mark in rows}
    share = {mark: np.mean(widths[mark] > 1) for mark in rows}
    even = {mark: np.mean(widths[mark] == max(2, usual[mark])) for mark in rows}
    marks = [mark for mark in rows if mark != " " and share[mark] > 0.3]
    if marks == ["\t"] and layouts.is_trec(rows[" "]):
        return " "  # trec_eval takes any white space
    for mark in (*marks, " "):
        headers = (row for row in rows[mark][:30] if names.known(row) > 1)
        if any(mark != " " or len(row) == usual[mark] for row in headers):
            return mark
    # Spaces come last, because text has them too, unless the other marks are plainly text.
    rated = np.mean([bool(SPACED_RATING.fullmatch(line)) for line in lines]) > 0.8
    most = max((share[mark] for mark in marks), default=0)
    if not marks or rated or (even[" "] > 0.9 and usual[" "] > 2 and most < 0.9):
        return " "
    marks = [mark for mark in marks if share[mark] >= 0.8 * most]
    marks = [mark for mark in marks if even[mark] >= 0.8 * max(map(even.__getitem__, marks))]
    if marks[0] in ("::", "\t"):
        return marks[0]
    # In a title a space follows the mark, and the id in front of the title has none in it.
    marks = [mark for mark in marks if f"{mark} " not in lines[-1]] or marks
    first = min(marks, key=lambda mark: (lines[-1] + mark).index(mark))
    if usual[widest := max(marks, key=usual.__getitem__)] > usual[first] and widest != "|":
        raise RecfolioError(
            f"{source}: either {first!r} or {widest!r} may divide its columns. Name the separator."
        )
    return first


def _has_quoted_fields(text: bytes, mark: str, source: str) -> bool:
    """The parser would let a stray quotation mark swallow lines, or vanish from an id."""
    edge = re.escape(mark) + r"\r\n"
    sound = rf'(?:[^"]++|(?<![^{edge}]){QUOTED}(?= *(?![^{edge}]))|(?<=[^{edge}])")*+'
    end = next(re.finditer(sound.encode(), text)).end()
    if end < len(text) and mark in ",;":
        raise RecfolioError(
            f"{source}, line {count_lines(text[:end])}: a quotation mark is not closed, or is "
            'followed by text. Quote the whole field, and double the marks inside it ("").'
        )
    return end == len(text)  # other files seldom quote, so the marks are part of the text


def _without_padding(text: bytes, mark: str) -> bytes:
    """The parser takes every space at its word, also before a quotation mark."""
    if mark == " ":
        padding = rf"(?<!\S)({QUOTED})|(?<!\S) +| +(?=[\r\n]|\Z)"
        return re.sub(padding.encode(), rb"\1", text.replace(b"\t", b" "))
    if b'"' in text and b' "' in text:
        return re.sub(rf"(?<![^{re.escape(mark)}\r\n]) *({QUOTED})".encode(), rb"\1", text)
    return text


def _parse(
    text: bytes, mark: str, width: int, quoted: bool, threads: bool = True
) -> tuple[pa.Table, list[pyarrow.csv.InvalidRow]]:
    """The rows that have ``width`` fields, and the others."""
    columns = list(map(str, range(width)))
    uneven: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven.append(row)
        return "skip"

    even = pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(column_names=columns, use_threads=threads, block_size=2**22),
        pyarrow.csv.ParseOptions(
            delimiter=mark,
            quote_char=quoted and '"',
            newlines_in_values=quoted,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(columns, pa.string()), check_utf8=False
        ),
    )
    return even, uneven


def _rows(text: bytes, mark: str, width: int, quoted: bool, source: str) -> pa.Table:
    """With short rows filled up, and each in its place."""
    even, uneven = _parse(text, mark, width, quoted)
    if not uneven:
        return even
    even, uneven = _parse(text, mark, width, quoted, threads=False)  # which knows their places
    filled = []
    for row in uneven:
        extra = row.actual_columns - width
        if not row.text.endswith(mark * extra):
            raise RecfolioError(
                f"{source}, line {row.number}: it has more fields than the table's columns, "
                f"{extra} too many. Mend the line, or quote its text."
            )
        filled.append(row.text[:-extra] if extra > 0 else row.text + mark * -extra)
    mended, _ = _parse("\n".join([*filled, ""]).encode(), mark, width, quoted)
    places = [row.number - 1 for row in uneven]
    order = np.argsort([*np.delete(np.arange(len(even) + len(places)), places), *places])
    return pa.concat_tables([even, mended]).take(order)


def read_delimited(text: bytes, source: str, encoding: str, reading: Reading) -> Table:
    stream = io.TextIOWrapper(io.BytesIO(text), "utf-8")
    lines = list(islice((line.rstrip("\n") for line in stream if line.strip()), 300))
    mark = reading.separator  # which may be meant for another of the command's files
    if not mark or np.mean([mark in line for line in lines]) < 0.5:
        found = _separator(lines, source)
        mark = mark if mark and found == " " else found
    advice = " If names look garbled, set encoding." * ("1252" in encoding)
    note = f"Read as {encoding} text, separated by {mark!r}.{advice}"
    first_rows = [_fields(line, mark) for line in lines]
    if layouts.is_user_per_line(lines, first_rows, mark, source, reading):
        return layouts.from_lines(text, source, note)
    width = max(map(len, first_rows))
    if width > MAX_COLUMNS:
        raise RecfolioError(
            f"{source}: it has {width:,} columns, so {layouts.NOT_ROWS}. {layouts.REWRITE}"
        )
    line_count = count_lines(text)
    check_size(source, width * line_count, line_count)
    if len(mark.encode()) > 1:
        text, mark = text.replace(mark.encode(), STAND_IN.encode()), STAND_IN
    text = _without_padding(text, mark)
    quoted = b'"' in text and _has_quoted_fields(text, mark, source)
    arrow = _rows(text, mark, width, quoted, source)
    numbers = pd.RangeIndex(1, len(arrow) + 1)
    if quoted and line_count > len(arrow) + 1:  # some cells take up several lines
        breaks = sum(pc.count_substring(column, "\n").to_numpy() for column in arrow.columns)
        numbers += np.cumsum(breaks) - breaks
    return Table(arrow, source, note, numbers)

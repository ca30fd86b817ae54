"""Delimited text, in whichever dialect."""

import codecs
import csv
import io
import re
from collections import deque
from itertools import islice
from statistics import mode

import numpy as np
import pandas as pd
import pyarrow.csv

from recfolio import column_names as names
from recfolio.errors import RecfolioError
from recfolio.io import layouts
from recfolio.io.sheet import Sheet

DOUBLE_COLON = "\x1f"  # stands in for '::', since fast parsers take one character
SEPARATORS = {
    DOUBLE_COLON: "'::'",
    "\t": "tabs",
    ";": "semicolons",
    ",": "commas",
    "|": "bars",
    " ": "spaces",
}
SPACED_RATING = re.compile(r"([^\s,;|:]+ +){2}\d+([.,]\d+)?( +[\d\"][^\t]*)?")


def _fields(line: str, separator: str) -> list[str]:
    if separator == DOUBLE_COLON:
        return line.split("::")
    line = " ".join(line.split()) if separator == " " else line
    return next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))


def _separator(lines: list[str]) -> str:
    """The one that reveals a header, or else the one that divides the most lines."""
    rows = {mark: [_fields(line, mark) for line in lines] for mark in SEPARATORS}
    share = {mark: np.mean([len(row) > 1 for row in rows[mark]]) for mark in rows}
    usual_width = {mark: mode(map(len, rows[mark][::-1])) for mark in rows}
    marks = [mark for mark in rows if mark != " " and share[mark] > 0.3]
    if marks == ["\t"] and layouts.is_trec(rows[" "]):
        return " "  # trec_eval takes any white space
    for mark in (*marks, " "):
        headers = (row for row in rows[mark][:30] if names.known(row) > 1)
        if any(mark != " " or len(row) == usual_width[mark] for row in headers):
            return mark
    # Spaces come last, because text has them too, unless the other marks are plainly text.
    regular = np.mean([len(row) == usual_width[" "] > 2 for row in rows[" "]]) > 0.9
    rated = np.mean([bool(SPACED_RATING.fullmatch(line)) for line in lines]) > 0.8
    most = max((share[mark] for mark in marks), default=0)
    if rated or (regular and most < 0.9):
        return " "
    return next((mark for mark in marks if share[mark] >= 0.8 * most), " ")


def _quoting(text: bytes, separator: str, source: str) -> int:
    """Check the quotes, since pandas lets a stray one swallow lines or vanish from an id."""
    if b'"' not in text:
        return csv.QUOTE_NONE
    # Spaces after a closing quote are harmless.
    tidy = text if separator == " " else re.sub(b'" +(?=[%b\n])' % separator.encode(), b'"', text)
    stream = io.TextIOWrapper(io.BytesIO(tidy), "utf-8")
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
    ends = deque([0], maxlen=1)
    try:
        ends.extend(reader.line_num for _ in reader)
    except csv.Error:
        if separator not in ",;":
            return csv.QUOTE_NONE  # such files seldom quote, so the marks are part of the text
        raise RecfolioError(
            f"{source}, line {ends[0] + 1}: a quotation mark is not closed, or is followed by "
            'text. Quote the whole field, and double the marks inside it ("").'
        ) from None
    return csv.QUOTE_MINIMAL


def _even_rows(text: bytes, separator: str, quoting: int, width: int) -> pd.DataFrame | None:
    """Arrow's reader is several times quicker, but needs every row to have the same width."""
    # Only pandas merges runs of spaces, and sees a quotation mark that follows a space.
    if separator == " " or (quoting != csv.QUOTE_NONE and b' "' in text):
        return None
    columns = [str(at) for at in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pyarrow.BufferReader(text),
            pyarrow.csv.ReadOptions(column_names=columns),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                quote_char=quoting != csv.QUOTE_NONE and '"',
                newlines_in_values=quoting != csv.QUOTE_NONE,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, pyarrow.large_string())),
        )
    except pyarrow.ArrowInvalid:
        return None
    return table.to_pandas().set_axis(range(width), axis=1)


def _any_rows(text: bytes, separator: str, quoting: int, width: int, source: str) -> pd.DataFrame:
    try:
        chunks = pd.read_csv(
            io.BytesIO(text),
            sep=r"\s+" if separator == " " else separator,
            names=range(width),
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            quoting=quoting,
            chunksize=1_000_000,
        )
        return pd.concat(chunks, ignore_index=True)
    except pd.errors.ParserError as error:
        found = re.search(r"in line (\d+), saw (\d+)", str(error))
        where = f", line {found[1]}: it has {found[2]} fields, too many" if found else f": {error}"
        raise RecfolioError(f"{source}{where}. Mend the line, or quote its text.") from None


def read_delimited(text: bytes, encoding: str, source: str, layout: str | None = None) -> Sheet:
    filled = (line.decode().rstrip("\n") for line in io.BytesIO(text) if line.strip())
    lines = list(islice(filled, 300))
    separator = _separator(lines)
    notes = [f"Read as {encoding} text, separated by {SEPARATORS[separator]}."]
    if codecs.lookup(encoding).name == "cp1252":
        notes.append("If names look garbled, set encoding.")
    rows = [[cell.strip() for cell in _fields(line, separator)] for line in lines]
    is_headed = len(rows[0]) == 2 < max(map(len, rows)) and names.match(rows[0][1], "list")
    if is_headed and layout == "user_per_line":
        return layouts.from_lines(text.decode().replace(lines[0], "", 1), source, notes)
    if not any(names.known(row[:50]) > 1 for row in rows[:30]):
        rows_in_use = [[cell for cell in row if cell] for row in rows if any(row)]
        spaced = separator in " \t"
        if rows_in_use and layouts.is_user_per_line(lines, rows_in_use, spaced, source, layout):
            return layouts.from_lines(text.decode(), source, notes)
    # One spare column, so that a row which is too long shows up instead of being cut.
    width = max(map(len, rows)) + 1
    if width > 2000:
        raise RecfolioError(
            f"{source}: it has {width - 1:,} columns, so {layouts.NOT_ROWS}. {layouts.REWRITE}"
        )
    if separator == DOUBLE_COLON:
        text = text.replace(b"::", DOUBLE_COLON.encode())
    quoting = _quoting(text, separator, source)
    cells = _even_rows(text, separator, quoting, width - 1)
    if cells is None:
        cells = _any_rows(text, separator, quoting, width, source)
    cells.index += 1
    if quoting != csv.QUOTE_NONE and text.rstrip().count(b"\n") >= len(cells):
        breaks = pd.DataFrame({at: cells[at].str.count("\n") for at in cells}).sum(axis=1)
        cells.index += (breaks.cumsum() - breaks).to_numpy()
    spaces = set(b'" \t\v\f\x1c\x1d\x1e\x1f') - {ord(separator)}
    return Sheet(
        source, cells, notes, is_bare=text.isascii() and not any(s in text for s in spaces)
    )

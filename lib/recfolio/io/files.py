"""Opening a file, within the size limits. The content decides the format, not the file's name."""

import gzip
import io
import json
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow
import pyarrow.parquet

from recfolio.errors import RecfolioError
from recfolio.io import names
from recfolio.io.delimited import read_delimited, to_utf8
from recfolio.io.sheet import Sheet

MAX_BYTES = 4 * 2**30
MAX_ROWS = 150_000_000
NO_DATA = re.compile(r"(^|/)(\.|__MACOSX|readme|licen[cs]e)|/$", re.IGNORECASE)


def _check_size(source: str, size: int = 0, rows: int = 0) -> None:
    if size > MAX_BYTES or rows > MAX_ROWS:
        raise RecfolioError(
            f"{source}: it is beyond the limit of {MAX_BYTES / 2**30:g} GiB (unpacked) or "
            f"{MAX_ROWS:,} rows. Drop the columns you do not need, or take a sample of the users."
        )


def _as_text(column: pd.Series) -> pd.Series:
    # Spreadsheets and pandas turn the id 7 into 7.0.
    if (
        column.dtype.kind == "f"
        and column.dropna().pipe(lambda v: (v % 1 == 0) & (v < 2**63)).all()
    ):
        column = column.astype("Int64")
    return column.astype(str).fillna("")


def _text_cells(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
    return pd.DataFrame({at: _as_text(column) for at, (_, column) in enumerate(frame.items())})


def from_frame(frame: pd.DataFrame, source: str, note: str) -> Sheet:
    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    unnamed = all(str(name).isdecimal() for name in frame.columns)
    header = None if unnamed else [str(name).strip() for name in frame.columns]
    return Sheet(source, _text_cells(frame), [note], "row", header)


def _parquet(raw: bytes, source: str) -> Sheet:
    file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(raw))
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    _check_size(source, sum(group.total_byte_size for group in groups), file.metadata.num_rows)
    return from_frame(file.read().to_pandas(), source, "Read as Parquet.")


def _workbook(raw: bytes, source: str) -> Sheet:
    book = pd.read_excel(io.BytesIO(raw), None, header=None, dtype=object, na_filter=False)
    sheets = {
        name: Sheet(source, _text_cells(frame), [f"Read from the worksheet {name!r}."], "row")
        for name, frame in book.items()
        if frame.shape[1] > 1
    }
    headed = [
        sheet
        for sheet in sheets.values()
        if any(names.known(row) > 1 for row in sheet.cells.head(30).to_numpy())
    ]
    if len(candidates := headed or list(sheets.values())) != 1:
        raise RecfolioError(
            f"{source}: exactly one of its worksheets ({', '.join(book)}) must hold a table. "
            "Save the one you mean as a file of its own."
        )
    return candidates[0]


def _json(text: bytes, source: str) -> Sheet:
    records: dict[int, Any] = {}
    is_array = re.match(rb"\s*\[", text)
    for number, line in enumerate([text] if is_array else text.split(b"\n"), 1):
        try:
            if line.strip():
                records[number] = json.loads(line, parse_int=str, parse_float=str)
        except json.JSONDecodeError as error:
            raise RecfolioError(
                f"{source}, line {number + error.lineno - 1}: not valid JSON ({error.msg}). "
                "Each line must hold one object."
            ) from None
    records, unit = (dict(enumerate(records[1], 1)), "row") if is_array else (records, "line")
    for number, record in records.items():
        if not isinstance(record, dict):
            raise RecfolioError(f"{source}, {unit} {number}: expected an object with named fields.")
    frame = pd.DataFrame(list(records.values()))
    cells = _text_cells(frame).set_axis(list(records))
    return Sheet(source, cells, ["Read as JSON."], unit, list(frame.columns))


def _gunzip(raw: bytes, source: str) -> bytes:
    # Measured first, without keeping anything: gzip does not state a size that can be trusted.
    with gzip.open(io.BytesIO(raw)) as stream:
        while stream.read(2**24):
            _check_size(source, stream.tell())
    return gzip.decompress(raw)


def _unzip(archive: zipfile.ZipFile, source: str) -> tuple[bytes, str]:
    members = [name for name in archive.namelist() if not NO_DATA.search(name)]
    likely = [name for name in members if re.search(r"(^|/)ratings\.\w+$|\.inter$", name)]
    if len(members) != 1 and len(likely) != 1:
        raise RecfolioError(
            f"{source}: it holds {len(members)} files ({', '.join(members[:8])}). "
            "Unpack it, and name the one to read."
        )
    member = (likely or members)[0]
    return archive.read(member), f"{source} ({member})"


def _parse(raw: bytes, source: str, unpackings: int = 2) -> Sheet:
    if raw.startswith(b"\x1f\x8b") and unpackings:
        return _parse(_gunzip(raw, source), source, unpackings - 1)
    if raw.startswith(b"PK\x03\x04") and unpackings:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            _check_size(source, sum(member.file_size for member in archive.infolist()))
            if "xl/workbook.xml" in archive.namelist():
                return _workbook(raw, source)
            return _parse(*_unzip(archive, source), unpackings - 1)
    if raw.startswith(b"PAR1"):
        return _parquet(raw, source)
    text, encoding = to_utf8(raw, source)
    _check_size(source, rows=text.count(b"\n"))
    if not re.search(rb"\S", text):
        raise RecfolioError(f"{source}: the file is empty.")
    if re.match(rb'\s*\[?\s*\{\s*"', text):
        return _json(text, source)
    return read_delimited(text, encoding, source)


def open_sheet(source: str | Path | pd.DataFrame) -> Sheet:
    """A file or a DataFrame as a sheet of text."""
    if isinstance(source, pd.DataFrame):
        return from_frame(source, "The DataFrame", "Read from a DataFrame.")
    path = Path(source).expanduser()
    try:
        _check_size(str(source), path.stat().st_size)
        raw = path.read_bytes()
    except OSError as error:
        raise RecfolioError(f"{source}: cannot be opened: {error.strerror}.") from None
    try:
        return _parse(raw, str(source))
    except RecfolioError:
        raise
    except (
        *(OSError, EOFError, KeyError, ValueError, RuntimeError, SyntaxError),
        *(zipfile.BadZipFile, zlib.error, pyarrow.ArrowException),
    ) as error:
        raise RecfolioError(
            f"{source}: the file is damaged or incomplete ({error}). Save or fetch it again."
        ) from None

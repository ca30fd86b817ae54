"""Opening a file, within the size limits. The content decides the format, not the file's name."""

import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow
import scipy

from recfolio.errors import RecfolioError
from recfolio.io.delimited import read_delimited
from recfolio.io.frames import from_frame, from_mapping, from_matrix
from recfolio.io.limits import check_size
from recfolio.io.parquet import read_parquet
from recfolio.io.sheet import Sheet
from recfolio.io.text import decode
from recfolio.io.workbook import read_workbook
from recfolio.settings import Reading
from recfolio.storage.files import READ

NO_DATA = re.compile(r"(^|/)(\.|__MACOSX|readme|licen[cs]e)|/$", re.IGNORECASE)


def _json(text: bytes, source: str) -> Sheet:
    records: dict[int, Any] = {}
    with suppress(json.JSONDecodeError):
        whole = json.loads(text, parse_int=str, parse_float=str)
        if isinstance(whole, dict) and all(isinstance(v, dict | list) for v in whole.values()):
            return from_mapping(whole, source, "Read as JSON.")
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
    return from_frame(frame, source, "Read as JSON.", unit, list(records))


def _matrix_market(raw: bytes, source: str) -> Sheet:
    check_size(source, rows=scipy.io.mminfo(io.BytesIO(raw))[2])
    return from_matrix(scipy.sparse.coo_array(scipy.io.mmread(io.BytesIO(raw))), source)


def _gunzip(raw: bytes, source: str) -> bytes:
    # Measured first, without keeping anything: gzip does not state a size that can be trusted.
    with gzip.open(io.BytesIO(raw)) as stream:
        while stream.read(2**24):
            check_size(source, stream.tell())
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
    return archive.read(member), f"{source} ({Path(member).name})"


def _parse(raw: bytes, source: str, reading: Reading, unpackings: int = 2) -> Sheet:
    if raw.startswith(b"\x1f\x8b") and unpackings:
        return _parse(_gunzip(raw, source), source, reading, unpackings - 1)
    if raw.startswith(b"PK\x03\x04") and unpackings:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            check_size(source, sum(member.file_size for member in archive.infolist()))
            if "xl/workbook.xml" in archive.namelist():
                return read_workbook(raw, source)
            if "format.npy" in archive.namelist():
                return from_matrix(scipy.sparse.load_npz(io.BytesIO(raw)), source)
            return _parse(*_unzip(archive, source), reading, unpackings - 1)
    if raw.startswith(b"PAR1"):
        return read_parquet(raw, source)
    decoded, encoding = decode(raw, source, reading.encoding) if raw else ("", "")
    text = decoded.encode()
    del decoded
    check_size(source, rows=text.count(b"\n"))
    if not re.search(rb"\S", text):
        raise RecfolioError(f"{source}: the file is empty.")
    if text.startswith(b"%%MatrixMarket"):
        return _matrix_market(text, source)
    if re.match(rb'\s*\[?\s*\{\s*"', text):
        return _json(text, source)
    # A line that is a user and their items has no third column of its own to name.
    in_a_cell = (reading.item_column or "").isdecimal() and int(reading.item_column or 0) > 2
    in_a_cell = in_a_cell and bool(re.match(rb"[^\n]*[\t,;][^\n]* ", text))
    return read_delimited(text, encoding, source, "rows" if in_a_cell else reading.layout)


def open_sheet(source: Any, reading: Reading | None = None) -> Sheet:
    """A file, a DataFrame, a sparse matrix or a mapping as a sheet of text."""
    if isinstance(source, pd.DataFrame):
        return from_frame(source, "The DataFrame", "Read from a DataFrame.")
    if scipy.sparse.issparse(source):
        return from_matrix(source, "The matrix")
    if isinstance(source, Mapping):
        return from_mapping(source, "The mapping", "Read from a mapping.")
    if not isinstance(source, str | Path):
        raise RecfolioError(
            f"Cannot read a {type(source).__name__}. Give a dataset's name, a path, a DataFrame "
            "or a sparse matrix."
        )
    path = Path(source).expanduser()
    try:
        check_size(str(source), path.stat().st_size)
        raw = path.read_bytes()
        READ.add(path.absolute())
    except OSError as error:
        raise RecfolioError(f"{source}: cannot be opened: {error.strerror}.") from None
    try:
        return _parse(raw, str(source), reading or Reading())
    except RecfolioError:
        raise
    except (
        *(OSError, EOFError, KeyError, ValueError, RuntimeError, SyntaxError),
        *(zipfile.BadZipFile, zlib.error, pyarrow.ArrowException),
    ) as error:
        raise RecfolioError(
            f"{source}: the file is damaged or incomplete ({error}). Save or fetch it again."
        ) from None

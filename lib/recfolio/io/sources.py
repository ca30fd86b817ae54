"""Opening a source, within the size limits. A file's content decides its format, not its name."""

import gzip
import io
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import scipy

from recfolio.errors import RecfolioError
from recfolio.io import typed
from recfolio.io.arrays import joined
from recfolio.io.delimited import read_delimited
from recfolio.io.header import drop_blank_rows, find_header
from recfolio.io.limits import check_size
from recfolio.io.parquet import read_parquet
from recfolio.io.table import Table
from recfolio.io.text import as_utf8
from recfolio.io.workbook import read_workbook
from recfolio.settings import Reading
from recfolio.storage.files import READ, parts_of

NO_DATA = re.compile(r"(^|/)(\.|__MACOSX|readme|licen[cs]e)|/$", re.IGNORECASE)
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
DAMAGE = (
    *(OSError, EOFError, KeyError, ValueError, RuntimeError, SyntaxError),
    *(zipfile.BadZipFile, zlib.error, pa.ArrowException),
)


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


def _parse(raw: bytes, source: str, reading: Reading, unpackings: int = 2) -> Table:
    if raw.startswith(b"\x1f\x8b") and unpackings:
        return _parse(_gunzip(raw, source), source, reading, unpackings - 1)
    if raw.startswith(b"PK\x03\x04") and unpackings:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            check_size(source, sum(member.file_size for member in archive.infolist()))
            if "xl/workbook.xml" in archive.namelist():
                return read_workbook(raw, source)
            if "format.npy" in archive.namelist():
                return typed.from_object(scipy.sparse.load_npz(io.BytesIO(raw)), source, "")
            return _parse(*_unzip(archive, source), reading, unpackings - 1)
    if raw.startswith(b"PAR1"):
        return read_parquet(raw, source)
    text, encoding = as_utf8(raw, source, reading.encoding)
    if not re.search(rb"\S", text):
        return Table(pa.table({}), source, "")
    if text.startswith(b"%%MatrixMarket"):
        check_size(source, rows=scipy.io.mminfo(io.BytesIO(text))[2])
        return typed.from_object(
            scipy.sparse.coo_array(scipy.io.mmread(io.BytesIO(text))), source, ""
        )
    if re.match(rb"""\s*\[?\s*\{\s*["']""", text):
        return typed.read_json(text, source)
    return read_delimited(text, source, encoding, reading)


def _open_file(path: Path, source: str, reading: Reading, role: str | None) -> Table:
    try:
        check_size(source, path.stat().st_size)
        raw = path.read_bytes()
        READ.add(path.absolute())
    except OSError as error:
        raise RecfolioError(f"{source}: cannot be opened: {error.strerror}.") from None
    try:
        table = _parse(raw, source, reading)
    except (RecfolioError, MemoryError):
        raise
    except DAMAGE as error:
        raise RecfolioError(
            f"{source}: the file is damaged or incomplete ({error}). Save or fetch it again."
        ) from None
    find_header(table, reading, role)
    return table


def _open_folder(folder: Path, source: str, reading: Reading, role: str | None) -> Table:
    """Parts, as Spark and Dask write them. A folder such as ``day=3`` gives them a column."""
    parts: list[pa.Table] = []
    size = rows = 0
    files = [path.relative_to(folder).as_posix() for path in parts_of(folder)]
    for file in files:
        table = _open_file(folder / file, f"{source}/{file}", reading, role)
        columns = {one.name or str(at): one.array for at, one in enumerate(table.columns)}
        for key, value in re.findall(r"([^/]+)=([^/]*)/", file):
            columns.setdefault(key, pa.repeat(unquote(value).replace(HIVE_NULL, ""), len(table)))
        if len(table):
            parts.append(pa.table(columns))
            check_size(source, size := size + parts[-1].nbytes, rows := rows + len(table))
    is_split = any(re.search(r"(?i)(^|[/=])(train|test|valid)", file) for file in files)
    if is_split or len({frozenset(part.column_names) for part in parts}) != 1:
        raise RecfolioError(
            f"{source}: it does not hold the parts of one table. Name the file to read."
        )
    whole = {name: joined([part[name] for part in parts]) for name in parts[0].column_names}
    return Table(pa.table(whole), source, f"Read from {len(files)} parts, as one run of rows.")


def open_table(source: Any, reading: Reading, role: str | None = None) -> Table:
    """Any source as a table. One that describes the users or the items has that ``role``."""
    if isinstance(source, str | Path):
        path = Path(source).expanduser()
        table = (_open_folder if path.is_dir() else _open_file)(path, str(source), reading, role)
    else:
        table = typed.from_object(source, f"The {type(source).__name__}", "Read from Python.")
        drop_blank_rows(table)
    if not len(table) and not role:
        raise table.error("it is empty, with no rows of data.")
    return table

"""Sources that have types of their own: DataFrames, matrices, mappings and JSON."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa
from scipy import sparse

from recfolio import column_names as names
from recfolio.errors import RecfolioError
from recfolio.io.arrays import as_array
from recfolio.io.table import Table


def _from_frame(frame: pd.DataFrame, source: str) -> pa.Table:
    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    arrays = [
        as_array(column.tolist(), source, str(name)) if column.dtype == object else pa.array(column)
        for name, column in frame.items()
    ]
    return pa.table(arrays, list(map(str, frame)))


def _from_records(records: list[Any], source: str) -> pa.Table:
    if not all(isinstance(record, Mapping) and record for record in records):
        raise RecfolioError(f"{source}: each of its entries must be an object with named fields.")
    return pa.Table.from_struct_array(as_array(records, source))


def _from_mapping(nested: Mapping[Any, Any], source: str) -> pa.Table:
    """Records under a key such as "data", a column for each name, or each user's own items."""
    if {"columns", "data"} <= set(nested) <= {"columns", "data", "index"}:  # pandas' "split"
        return _from_frame(pd.DataFrame(**nested, dtype=object), source)
    for own in nested.values():
        has_records = isinstance(own, list) and own and isinstance(own[0], dict)
        if has_records and any(names.match(str(name), "user") for name in own[0]):
            return _from_records(own, source)
    if not all(map(pd.api.types.is_list_like, nested.values())):
        return _from_records([nested], source)
    if names.known(map(str, nested)) > 1:
        return _from_frame(pd.DataFrame(nested, dtype=object), source)
    lists = [list(own.items() if isinstance(own, Mapping) else own) for own in nested.values()]
    return pa.table({"user": as_array(list(nested), source), "items": as_array(lists, source)})


def from_object(given: Any, source: str, note: str) -> Table:
    """A sparse matrix is users × items. The ids are the numbers of its rows and columns."""
    if isinstance(given, pd.DataFrame):
        return Table(_from_frame(given, source), source, note)
    if sparse.issparse(given):
        cells = given.tocoo()
        arrow = pa.table({"user": cells.row, "item": cells.col, "value": cells.data})
        return Table(arrow.filter(cells.data != 0), source, "Read as a matrix, with ids from 0.")
    if isinstance(given, Mapping):
        table = Table(_from_mapping(given, source), source, note)
        table.is_mapping = all(isinstance(own, Mapping) for own in given.values())
        return table
    raise RecfolioError(
        f"Cannot read a {type(given).__name__}. Give a dataset's name, a path, a DataFrame "
        "or a sparse matrix."
    )


def read_json(text: bytes, source: str) -> Table:
    """Python's parser keeps whole numbers of any size. Arrow's would round them."""
    note = "Read as JSON."
    is_array = text[:1000].lstrip().startswith(b"[")
    with suppress(json.JSONDecodeError):
        if not is_array:
            return from_object(json.loads(text), source, note)
    records = {}
    for number, line in enumerate([text] if is_array else text.splitlines(), 1):
        try:
            if line.strip():
                records[number] = json.loads(line)
        except json.JSONDecodeError as error:
            raise RecfolioError(
                f"{source}, line {number + error.lineno - 1}: not valid JSON ({error.msg}). "
                "Each line must hold one object."
            ) from None
    if is_array:
        return Table(_from_records(records[1], source), source, note)
    return Table(_from_records(list(records.values()), source), source, note, list(records))

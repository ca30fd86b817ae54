"""Python's values as Arrow arrays, and Arrow's as text. An id keeps its exact value both ways."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from recfolio.column_names import match
from recfolio.io.limits import CELL_BYTES, check_size

LISTS = list, tuple, np.ndarray


def _is_missing(value: Any) -> bool:
    return pd.api.types.is_scalar(value) and bool(pd.isna(value))


def cell_text(value: Any) -> str:
    """7.0 is 7. A float too large to be exact is written as 9.0e+15, and is refused as an id."""
    if _is_missing(value):
        return ""
    if isinstance(value, bytes):
        text = value.decode(errors="surrogateescape")
        return text if text.isprintable() else value.hex()  # such as a UUID
    if isinstance(value, LISTS):
        return json.dumps(list(map(cell_text, value)), ensure_ascii=False)
    if isinstance(value, float | np.floating) and value.is_integer():
        is_exact = np.spacing(np.abs(value)) <= 1
        return str(int(value)) if is_exact else np.format_float_scientific(value, trim="0")
    return str(value)


def is_text(array: pa.Array | pa.ChunkedArray) -> bool:
    kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
    return kind in (pa.string(), pa.large_string())


def as_text(array: pa.Array | pa.ChunkedArray) -> pd.Series:
    if is_text(array) or pa.types.is_integer(array.type):
        return array.cast(pa.large_string()).fill_null("").to_pandas().astype(str).str.strip()
    is_float = pa.types.is_floating(array.type)
    values = array.to_numpy(zero_copy_only=False) if is_float else array.to_pylist()
    return pd.Series([cell_text(value).strip() for value in values], dtype=str)


def as_array(values: Sequence[Any], source: str, name: str = "") -> pa.Array:
    """Lists and records keep their shape. Values of several types become text."""
    if float in (kinds := set(map(type, values))) or len(kinds) > 1:
        values = [None if _is_missing(value) else value for value in values]
        kinds = set(map(type, values)) - {type(None)}
    if kinds and all(issubclass(kind, Mapping) for kind in kinds):
        records = [value or {} for value in values]
        keys = list(dict.fromkeys(chain.from_iterable(records)))
        if match(name, "list") and not any(match(str(key), "list") for key in keys):
            return as_array([list(record.items()) for record in records], source)
        check_size(source, CELL_BYTES * len(keys) * len(records))
        fields = [as_array([one.get(key) for one in records], source, str(key)) for key in keys]
        if fields:
            return pa.StructArray.from_arrays(fields, list(map(str, keys)))
    if kinds and all(issubclass(kind, LISTS) for kind in kinds):
        lists = [() if value is None else value for value in values]
        starts = np.cumsum([0, *map(len, lists)])
        return pa.ListArray.from_arrays(starts, as_array(list(chain.from_iterable(lists)), source))
    if len(kinds) == 1 or kinds == {int, float}:
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(values)
    return pa.array(list(map(cell_text, values)), pa.string())


def joined(arrays: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    """As text if their types differ, since a type that both fit could round the ids."""
    if len({array.type for array in arrays}) > 1:
        arrays = [pa.chunked_array([as_text(array)], pa.large_string()) for array in arrays]
    return pa.chunked_array([chunk for array in arrays for chunk in array.chunks])

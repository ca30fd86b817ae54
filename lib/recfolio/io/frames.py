"""DataFrames, matrices and nested mappings as sheets of text."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from recfolio import column_names as names
from recfolio.io.sheet import Sheet

LISTS = list, tuple, np.ndarray


def _cell(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, LISTS):
        return "|".join(map(_cell, value))
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _as_text(column: pd.Series) -> pd.Series:
    # Spreadsheets and pandas turn the id 7 into 7.0.
    known = column.notna()
    if (
        column.dtype.kind == "f"
        and column[known].pipe(lambda v: (v % 1 == 0) & (v.abs() < 2**63)).all()
    ):
        column = column.astype("Int64")
    elif column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        column = column.map(_cell)
    return column.astype(str).where(known, "")


def text_cells(frame: pd.DataFrame) -> pd.DataFrame:
    columns = {at: _as_text(column).array for at, (_, column) in enumerate(frame.items())}
    return pd.DataFrame(columns, frame.index)


def _exploded(frame: pd.DataFrame) -> pd.DataFrame | None:
    """A row for each item, if the items come as a list for each user."""
    objects = ((name, column) for name, column in frame.items() if column.dtype == object)
    nested = [name for name, column in objects if len(column) and isinstance(column.iloc[0], LISTS)]
    items = [n for n in frame if names.match(str(n), "item")] or [
        n for n in nested if names.match(str(n), "list")
    ]
    if not items or items[0] not in nested:
        return None
    lengths = frame[items[0]].str.len()
    beside = [name for name in nested if frame[name].str.len().equals(lengths)]
    frame = frame[lengths > 0].explode(beside)
    if len(frame) and isinstance(frame[items[0]].iloc[0], dict):
        fields = pd.DataFrame(frame[items[0]].tolist())
        return frame.drop(columns=items[0]).assign(**{k: fields[k].array for k in fields})
    return frame.rename(columns={items[0]: "item", "scores": "score"})


def from_frame(
    frame: pd.DataFrame, source: str, note: str, unit: str = "row", numbers: Any = None
) -> Sheet:
    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1) if numbers is None else numbers)
    exploded = _exploded(frame)
    frame = frame if exploded is None else exploded
    unnamed = all(str(name).isdecimal() for name in frame.columns)
    header = None if unnamed else [str(name).strip() for name in frame.columns]
    return Sheet(source, text_cells(frame), [note], unit, header, exploded is not None)


def from_matrix(matrix: Any, source: str) -> Sheet:
    """Users × items. The ids are the numbers of the rows and columns, from 0."""
    cells = matrix.tocoo()
    frame = pd.DataFrame({"user": cells.row, "item": cells.col, "value": cells.data})
    return from_frame(frame[cells.data != 0], source, "Read from a sparse matrix, with ids from 0.")


def from_mapping(nested: Mapping[Any, Any], source: str, note: str) -> Sheet:
    """Each user's list, or each user's score for each item, or else a column for each name."""
    if names.known(map(str, nested)) > 1:
        return from_frame(pd.DataFrame(nested), source, note)
    frame = pd.DataFrame({"user": list(nested), "items": list(map(list, nested.values()))})
    if all(isinstance(own, Mapping) for own in nested.values()):
        frame["score"] = [list(own.values()) for own in nested.values()]
        # The order of a mapping's keys is no ranking, and may give the answer away.
        return replace(from_frame(frame, source, note), is_mapping=True)
    return from_frame(frame, source, note)

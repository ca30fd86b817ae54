"""Splits and lists as files for other tools."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from recfolio.core.results import Results
from recfolio.core.splits import Split, Splitter
from recfolio.errors import RecfolioError
from recfolio.spreadsheet import with_quoted_ids
from recfolio.storage.files import whole

UNQUOTED = csv.WriteOptions(include_header=False, quoting_style="none")


def _write(table: pd.DataFrame, path: Path) -> None:
    table = with_quoted_ids(table)
    with whole(path) as draft:
        # Arrow is ten times as quick, but puts quotes around every id or none. Simple readers
        # cannot take them off, so pandas writes a table in which some id needs them.
        try:
            with draft.open("wb") as file:
                file.write(f"{','.join(table.columns)}\n".encode())
                csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), file, UNQUOTED)
        except pa.ArrowInvalid:
            table.to_csv(draft, index=False, lineterminator="\n")


def write_split(split: Split, folder: Path) -> None:
    for part, data in (("train", split.train), ("test", split.test)):
        _write(data.to_frame().drop(columns="rating"), folder / f"{part}.csv")


def write_splits(splits: Iterable[Split], validations: Iterable[Splitter], folder: Path) -> None:
    for at, (split, validation) in enumerate(zip(splits, validations, strict=True)):
        write_split(split, folder / str(at))
        inner = None
        with suppress(RecfolioError):  # too little data to split again, in an untuned study
            inner = validation(split.train)
        if inner:
            write_split(inner, folder / str(at) / "validation")


def write_lists(results: Results, folder: Path, split: int = 0) -> None:
    """Those of one split, less any that another tool made."""
    for key, algorithm in results.algorithms[split].items():
        if not algorithm.fitted_elsewhere:
            _write(results.lists(key, split).to_frame(), folder / f"{key}.csv")

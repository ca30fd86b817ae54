"""One way in for every kind of data, and the choice of datasets for a study."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import sparse

from recfolio.data.dataset import Dataset
from recfolio.data.interactions import Interactions
from recfolio.errors import RecfolioError, Unavailable, unknown
from recfolio.io.files import from_frame, open_sheet
from recfolio.io.named import SOURCES, load_named
from recfolio.io.ratings import read_dataset
from recfolio.settings import Reading, combine


def file_label(path: str | Path) -> str:
    """A dataset name for a file. It names folders too, and never passes for a named dataset."""
    stem = Path(re.sub(r"\.(gz|zip)$", "", Path(path).name)).stem
    name = re.sub(r"[^\w.-]+", "_", stem).strip(".-") or "data"
    return f"{name}-file" if name.lower() in (*SOURCES, "facebook") else name


def load(source: Any, settings: Reading | None = None, **parameters: Any) -> Dataset:
    """Read a named dataset, a file, a DataFrame, a sparse matrix or `Interactions`.

    A sparse matrix is users × items, and its ids are its row and column numbers.
    """
    settings = combine(settings, parameters)
    if isinstance(source, Dataset):
        return source
    if isinstance(source, str) and source in SOURCES:
        return load_named(source)
    if isinstance(source, Interactions):
        source = source.to_frame()
    if isinstance(source, pd.DataFrame):
        return read_dataset(open_sheet(source), "data", settings)
    if sparse.issparse(source):
        cells = source.tocoo()
        frame = pd.DataFrame({"user": cells.row, "item": cells.col, "value": cells.data})
        sheet = from_frame(frame[cells.data != 0], "The matrix", "Read from a sparse matrix.")
        return read_dataset(sheet, "data", settings)
    if not isinstance(source, str | Path):
        raise RecfolioError(
            f"Cannot read a {type(source).__name__}. Give a dataset's name, a path, a DataFrame "
            "or a sparse matrix."
        )
    if not Path(source).expanduser().exists() and re.fullmatch(r"[\w-]+", str(source)):
        raise unknown("dataset or file", str(source), SOURCES)
    return read_dataset(open_sheet(source), file_label(source), settings)


def load_available(
    wanted: Sequence[str], read: Callable[[str], Dataset]
) -> tuple[list[Dataset], dict[str, str]]:
    """The wanted datasets, or `sample` if none can be had, and why each other one cannot."""
    found: list[Dataset] = []
    missing = {}
    for source in dict.fromkeys(wanted):
        try:
            dataset = read(source)
        except Unavailable as error:
            missing[source] = str(error)
            continue
        while any(dataset.name.lower() == other.name.lower() for other in found):
            dataset = replace(dataset, name=f"{dataset.name}-{len(found) + 1}")
        found.append(dataset)
    return found or [read("sample")], missing

"""Splits and lists as files for other tools, with ids exactly as they are."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from recfolio.core.results import Results
from recfolio.core.splits import Split, Splitter
from recfolio.errors import RecfolioError
from recfolio.report.tables import write_csv


def write_split(split: Split, folder: Path) -> None:
    for part, data in (("train", split.train), ("test", split.test)):
        write_csv(data.to_frame().drop(columns="rating"), folder / f"{part}.csv", exact=True)


def write_splits(splits: Iterable[Split], validations: Iterable[Splitter], folder: Path) -> None:
    for at, (split, validation) in enumerate(zip(splits, validations, strict=True)):
        write_split(split, folder / str(at))
        with suppress(RecfolioError):  # too little data to split again, in an untuned study
            write_split(validation(split.train), folder / str(at) / "validation")


def write_lists(results: Results, folder: Path) -> None:
    """Those of the first split, less any that another tool made."""
    for key, algorithm in results.algorithms[0].items():
        if not algorithm.fitted_elsewhere:
            write_csv(results.lists(key).to_frame(), folder / f"{key}.csv", exact=True)

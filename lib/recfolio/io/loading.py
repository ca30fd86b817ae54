"""One way in for every kind of data, and the choice of datasets for a study."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from recfolio.core.filters import Dataset
from recfolio.core.interactions import Interactions
from recfolio.errors import Unavailable, unknown
from recfolio.io.attributes import read_items, read_users
from recfolio.io.interactions import read_dataset
from recfolio.io.named import SOURCES, load_named
from recfolio.io.sources import open_table
from recfolio.locations import is_on
from recfolio.settings import Reading, combine, only_accepted


def file_label(path: str | Path) -> str:
    """A dataset name for a file. It names folders too, and never passes for a named dataset."""
    stem = Path(re.sub(r"\.(gz|zip)$", "", Path(path).name)).stem
    name = re.sub(r"[^\w.-]+", "_", stem).strip(".-") or "data"
    return f"{name}-file" if name.lower() in (*SOURCES, "facebook") else name


def described(dataset: Dataset, settings: Reading) -> Dataset:
    """With what ``items_file`` and ``users_file`` say."""
    data = dataset.interactions
    notes = list(dataset.notes)
    if settings.items_file and not dataset.named:
        items, columns_used = read_items(settings.items_file, settings, data.items)
        named = data.items.isin(items.index).sum()
        if "name" in dataset.items:  # from the log itself, for the items that this file lacks
            given = items.assign(name=items["name"].mask(items["name"] == items.index))
            items = given.combine_first(dataset.items).fillna("")
        dataset = replace(dataset, items=items)
        notes.append(f"The items file names {named:,} of the {len(data.items):,} items.")
        notes.append(columns_used)
    if settings.users_file:
        dataset = replace(dataset, users=read_users(settings.users_file, settings, data.users))
        known = data.users.isin(dataset.users.index).sum()
        notes.append(f"The users file has {known:,} of the {len(data.users):,} users.")
    return replace(dataset, notes=tuple(notes))


def _read(source: Any, settings: Reading) -> Dataset:
    if isinstance(source, str) and source in SOURCES:
        return load_named(source)
    if isinstance(source, Interactions):
        settings = settings.but(trust_ids=True)  # they have been read before
        dataset = read_dataset(open_table(source.to_frame(), settings), "data", settings)
        whole = source.log is not None and len(dataset.interactions) == len(source)
        return replace(dataset, interactions=source) if whole else dataset
    if not isinstance(source, str | Path):
        return read_dataset(open_table(source, settings), "data", settings)
    if not Path(source).expanduser().exists() and re.fullmatch(r"[\w-]+|(?i:last.fm)", str(source)):
        raise unknown("dataset or file", str(source), SOURCES)
    return read_dataset(open_table(source, settings), file_label(source), settings)


def load(source: Any, settings: Reading | None = None, **parameters: Any) -> Dataset:
    """Read a named dataset, a file, a DataFrame, a sparse matrix or `Interactions`.

    A sparse matrix is users × items, and its ids are its row and column numbers.
    """
    settings = combine(settings, only_accepted(["reading"], parameters))
    if isinstance(source, Dataset):
        return source
    dataset = described(_read(source, settings), settings)
    return replace(dataset, source=str(source) if isinstance(source, str | Path) else "")


def load_available(
    wanted: Sequence[str], read: Callable[[str], Dataset], named: Collection[str] = ()
) -> tuple[list[Dataset], dict[str, str]]:
    """The wanted datasets, or `sample` if none can be had, and why each other one cannot.

    One that the user has ``named`` is never skipped.
    """
    found: list[Dataset] = []
    missing = {}
    for source in dict.fromkeys(wanted):
        try:
            dataset = read(source)
        except Unavailable as error:
            if source in named or is_on("RECFOLIO_STRICT"):
                raise
            missing[source] = str(error)
            continue
        while any(dataset.name.lower() == other.name.lower() for other in found):
            dataset = replace(dataset, name=f"{dataset.name}-{len(found) + 1}")
        found.append(dataset)
    return found or [read("sample")], missing

"""The datasets known by name, each read from its official layout."""

import csv
import hashlib
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from recfolio.core.filters import Dataset, Feedback
from recfolio.core.interactions import Interactions
from recfolio.errors import Unavailable
from recfolio.io.download import GROUPLENS, download
from recfolio.io.text import as_utf8
from recfolio.locations import data_folder, shipped, user_data_folder
from recfolio.storage.files import digest

Member = Callable[[str], bytes]
Tables = tuple[pd.DataFrame, pd.DataFrame]
RATING_COLUMNS = ["user", "item", "rating", "time"]


def _table(raw: bytes, sep: str = "\t", **options: Any) -> pd.DataFrame:
    text, _ = as_utf8(raw, "a file of it", errors="replace")  # a few names are damaged at source
    if sep == "::":
        text = text.replace(b"::", b"\t")
        sep = "\t"
    quoting = csv.QUOTE_MINIMAL if sep == "," else csv.QUOTE_NONE
    options = {"sep": sep, "quoting": quoting, "dtype": str, "na_filter": False, **options}
    return pd.read_csv(io.BytesIO(text), **options)


def _renamed(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    return table.iloc[:, : len(names)].set_axis(names[: table.shape[1]], axis=1)


def _lastfm(member: Member) -> Tables:
    items = _renamed(_table(member("artists.dat")), ["item", "name"]).set_index("item")
    tags = _table(member("user_taggedartists.dat"), usecols=["artistID"])["artistID"]
    plays = _renamed(_table(member("user_artists.dat"), dtype=int), ["user", "item"])
    return plays, items.assign(tags=tags.value_counts())


def _hetrec_ml(member: Member) -> Tables:
    table = _table(member("user_ratedmovies.dat"), dtype=None)
    dates = table.filter(like="date_").rename(columns=lambda name: name.removeprefix("date_"))
    seconds = pd.to_datetime(dates.astype(int)).dt.as_unit("s").astype("int64")
    movies = _table(member("movies.dat"), usecols=["id", "title", "year"]).set_index("id")
    items = pd.DataFrame({"name": movies["title"] + " (" + movies["year"] + ")"})
    items["genres"] = _table(member("movie_genres.dat")).groupby("movieID")["genre"].agg("|".join)
    tags = _table(member("movie_tags.dat"))
    items["tags"] = tags["tagWeight"].astype(int).groupby(tags["movieID"]).sum()
    return _renamed(table, RATING_COLUMNS[:3]).assign(time=seconds), items


def _ml_100k(member: Member) -> Tables:
    movies = _table(member("u.item"), "|", header=None).set_index(0)
    labels = _table(member("u.genre"), "|", header=None)[0].to_numpy()
    genres = ["|".join(labels[flags]) for flags in (movies.iloc[:, 4:] == "1").to_numpy()]
    ratings = _renamed(_table(member("u.data"), header=None, dtype=int), RATING_COLUMNS)
    return ratings, pd.DataFrame({"name": movies[1], "genres": genres})


def _plain(
    member: Member, files: Sequence[str], columns: list[str], items: str = "", **layout: Any
) -> Tables:
    """Files with a row for each rating. That of the ``items`` has their ids, names and genres."""
    about = layout.pop("item_columns", ["item", "name", "genres"])
    ratings = pd.concat(_renamed(_table(member(file), **layout), columns) for file in files)
    if not items:
        return ratings, pd.DataFrame()
    layout |= {"dtype": str, "usecols": range(len(about)), "index_col": False}
    table = _renamed(_table(member(items), **layout), about)
    if "genres" in table:
        table["genres"] = table["genres"].str.replace(", ", "|")
    return ratings, table.drop_duplicates("item").set_index("item")


def _citeulike(member: Member) -> Tables:
    """Line n is user n: a count, and then that many items."""
    items = pd.Series(member("users.dat").decode().splitlines()).str.split().str[1:].explode()
    return items.rename_axis("user").reset_index(name="item"), pd.DataFrame()


def _coat(member: Member) -> Tables:
    """A coat that a user chose is ``known``. If it was drawn for them too, that is left out."""
    chosen, drawn = (np.loadtxt(io.BytesIO(member(f"{part}.ascii"))) for part in ("train", "test"))
    stars = np.where(chosen > 0, chosen, drawn)
    pairs = pd.DataFrame(np.argwhere(stars), columns=["user", "item"])
    return pairs.assign(rating=stars[stars > 0], known=chosen[stars > 0] > 0), pd.DataFrame()


@dataclass(frozen=True)
class Source:
    title: str
    archive: str
    sha256: str
    ratings: int
    read: Callable[[Member], Tables]
    label: str = ""
    content: str = ""
    details: str = ""
    feedback: Feedback = "stars"
    site: str = GROUPLENS
    more_files: Mapping[str, str] = field(default_factory=dict)  # with their checksums
    liked_from: float = 4
    top_rating: float = 5


READERS = {
    "lastfm": _lastfm,
    "hetrec_ml": _hetrec_ml,
    "ml_100k": _ml_100k,
    "citeulike": _citeulike,
    "coat": _coat,
}


def _source(read: str | dict[str, Any], **entry: Any) -> Source:
    return Source(**entry, read=READERS[read] if isinstance(read, str) else partial(_plain, **read))


_DECLARED = yaml.safe_load((shipped("data") / "datasets.yml").read_bytes())
SOURCES = {name: _source(**entry) for name, entry in _DECLARED.items()}


def downloads(name: str) -> dict[str, str]:
    return {SOURCES[name].archive: SOURCES[name].sha256, **SOURCES[name].more_files}


def address(name: str) -> str:
    return " and ".join(SOURCES[name].site + path for path in downloads(name))


def _copies(name: str) -> Iterator[Path]:
    archive = Path(SOURCES[name].archive)
    folders = [shipped("data")] if name == "sample" else [data_folder(), user_data_folder()]
    for folder in folders:
        if archive.suffix == ".zip":
            paths = (
                folder / f for f in (archive.name, f"{name}/{archive.name}", archive.stem, name)
            )
            yield from (path for path in paths if path.is_file() or any(path.glob("*")))
        elif all(any((folder / name).rglob(Path(path).name)) for path in downloads(name)):
            yield folder / name


def _fetch(name: str) -> Path:
    source = SOURCES[name]
    try:
        for path, sha256 in downloads(name).items():
            place = None if source.site == GROUPLENS else f"{name}/{Path(path).name}"
            saved = download(name, path, sha256, source.site, place)
    except Unavailable as error:
        every = f" It needs all of {address(name)}." if source.more_files else ""
        raise Unavailable(f"{error}{every}") from None
    return saved if saved.suffix == ".zip" else saved.parent


def _member(copy: Path, file: str) -> bytes:
    """Some archives hold a top folder and some do not, so a member is found by its name."""
    if copy.is_dir():
        for path in sorted(copy.rglob(file)):
            return path.read_bytes()
    else:
        with zipfile.ZipFile(copy) as archive:
            for path_in_zip in archive.namelist():
                if Path(path_in_zip).name == file:
                    return archive.read(path_in_zip)
    raise FileNotFoundError(f"it has no {file}")


def _hash(*parts: Any) -> str:
    texts = (
        part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode() for part in parts
    )
    return hashlib.sha256(b"".join(texts)).hexdigest()[:24]


def content_hashes(
    data: Interactions, ratings: pd.DataFrame, items: pd.DataFrame
) -> tuple[str, str]:
    """Of the ratings, and of the other things that results depend on. Neither sees row order."""
    matrix = data.matrix
    cells = (np.asarray(part, "<f4") for part in (data.rows, matrix.indices, matrix.data))
    about = items.reindex(data.items, columns=["genres", "tags"])
    about = about.astype({"genres": object} if "genres" in items else {}).fillna(0)
    known = ratings[ratings["known"] > 0] if "known" in ratings else ratings[:0]
    chosen = sorted(zip(map(str, known["user"]), map(str, known["item"]), strict=True))
    times = None if data.times is None else np.asarray(data.times, "<i8")
    details = _hash(times, about.to_numpy().tolist(), chosen)
    return _hash(data.users.tolist(), data.items.tolist(), *cells), details


def _check(source: Source, copy: Path, data: Interactions, tables: Tables) -> None:
    if len(data) != source.ratings:
        raise ValueError(f"it has {len(data):,} ratings, not {source.ratings:,}")
    if copy.is_file() and digest(copy) == source.sha256:
        return
    content, details = content_hashes(data, *tables)
    if source.content not in ("", content):
        raise ValueError("some of its users, items or ratings are different")
    if source.details not in ("", details):
        raise ValueError("some of its times, genres or other details are different")


def load_named(name: str) -> Dataset:
    """Read a named dataset from the data folder, downloading it first if need be."""
    source = SOURCES[name]
    copy = next(_copies(name), None) or _fetch(name)
    try:
        ratings, items = source.read(partial(_member, copy))
        data = Interactions.from_pairs(
            ratings["user"],
            ratings["item"],
            ratings["rating"].astype("float32") if "rating" in ratings else None,
            ratings["time"].astype("int64") if "time" in ratings else None,
        )
        _check(source, copy, data, (ratings, items))
    except (OSError, ValueError, KeyError, zipfile.BadZipFile, zlib.error) as error:
        raise Unavailable(
            f"{name} at {copy} is not the official dataset: {error}. "
            f"Replace it with {address(name)}."
        ) from None
    table = ratings if "known" in ratings else None
    dataset = Dataset(name, data, source.feedback, items, (f"{source.title}.",), True, table=table)
    return replace(dataset, liked_from=source.liked_from, top_rating=source.top_rating)

"""The datasets known by name, each read from its official layout."""

import csv
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from recfolio.data.dataset import Dataset, Feedback
from recfolio.data.interactions import Interactions
from recfolio.errors import Unavailable
from recfolio.io.download import GROUPLENS, download
from recfolio.io.text import decode
from recfolio.locations import data_folder, shipped, user_data_folder

Member = Callable[[str], bytes]
Tables = tuple[pd.DataFrame, pd.DataFrame]
RATING_COLUMNS = ["user", "item", "rating", "time"]


def _table(raw: bytes, sep: str = "\t", **options: Any) -> pd.DataFrame:
    text, _ = decode(raw, "a file of it", errors="replace")  # a few names are damaged at source
    if sep == "::":
        text, sep = text.replace("::", "\t"), "\t"
    quoting = csv.QUOTE_MINIMAL if sep == "," else csv.QUOTE_NONE
    options = {"sep": sep, "quoting": quoting, "dtype": str, "na_filter": False, **options}
    return pd.read_csv(io.BytesIO(text.encode()), **options)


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


def _movielens(member: Member, suffix: str = "csv", sep: str = ",", header: Any = 0) -> Tables:
    ratings = _table(member(f"ratings.{suffix}"), sep, header=header, dtype=None)
    movies = _table(member(f"movies.{suffix}"), sep, header=header)
    items = _renamed(movies, ["item", "name", "genres"]).set_index("item")
    return _renamed(ratings, RATING_COLUMNS), items


def _cm100k(member: Member) -> Tables:
    table = _table(member("data.txt"), header=None, dtype=int)
    return _renamed(table, ["user", "item", "rating", "known"]), pd.DataFrame()


@dataclass(frozen=True)
class Source:
    title: str
    archive: str
    sha256: str
    ratings: int
    read: Callable[[Member], Tables]
    feedback: Feedback = "stars"
    site: str = GROUPLENS


_LAYOUTS = {
    "lastfm": _lastfm,
    "hetrec_ml": _hetrec_ml,
    "ml_1m": partial(_movielens, suffix="dat", sep="::", header=None),
    "ml_100k": _ml_100k,
    "movielens": _movielens,
    "cm100k": _cm100k,
}
SOURCES = {
    name: Source(**entry | {"read": _LAYOUTS[entry["read"]]})
    for name, entry in yaml.safe_load((shipped("data") / "datasets.yml").read_bytes()).items()
}


def address(name: str) -> str:
    return SOURCES[name].site + SOURCES[name].archive


def _copies(name: str) -> Iterator[Path]:
    archive = Path(SOURCES[name].archive)
    folders = [shipped("data")] if name == "sample" else [data_folder(), user_data_folder()]
    for folder in folders:
        files = (archive.name, archive.stem, name) if archive.suffix == ".zip" else (name,)
        paths = (folder / file for file in files)
        yield from (path for path in paths if path.is_file() or any(path.glob("*")))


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


def load_named(name: str) -> Dataset:
    """Read a named dataset from the data folder, downloading it first if need be."""
    source = SOURCES[name]
    if not (copy := next(_copies(name), None)):
        plain = None if source.archive.endswith(".zip") else f"{name}/{Path(source.archive).name}"
        copy = download(name, source.archive, source.sha256, source.site, plain)
        copy = copy.parent if plain else copy
    try:
        ratings, items = source.read(partial(_member, copy))
        data = Interactions.from_pairs(
            ratings["user"],
            ratings["item"],
            ratings["rating"].astype("float32") if "rating" in ratings else None,
            ratings["time"].astype("int64") if "time" in ratings else None,
        )
        if len(data) != source.ratings:
            raise ValueError(f"it has {len(data):,} ratings, not {source.ratings:,}")
    except (OSError, ValueError, KeyError, zipfile.BadZipFile, zlib.error) as error:
        raise Unavailable(
            f"{name} at {copy} is not the official dataset: {error}. "
            f"Replace it with {address(name)}."
        ) from None
    table = ratings if "known" in ratings else None
    return Dataset(name, data, source.feedback, items, (f"{source.title}.",), True, table=table)

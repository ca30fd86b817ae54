"""Recommendation lists, as other tools write them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recfolio.algorithms.given import GivenLists
from recfolio.core.interactions import Interactions
from recfolio.core.lists import TopN
from recfolio.errors import RecfolioError
from recfolio.io import ids, layouts, times, values
from recfolio.io.loading import file_label
from recfolio.io.pairs import open_one_of_several
from recfolio.io.roles import column_for, one_pair_a_row
from recfolio.io.table import Column, Table
from recfolio.settings import Reading, Settings, combine

NO_SCORE = ("", "nan", "-inf", "-infinity")
PADDING_SCORE = -3.4e38  # the lowest 32-bit number, which implicit gives to what it cannot offer
ASK = "Name the rank_column (1 is best) or the score_column (highest is best)."


@dataclass
class Lists:
    """By name, tables of ``user``, ``item`` and a ``score`` that orders them, highest first."""

    tables: dict[Any, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    rows: dict[Any, int] = field(default_factory=dict)  # of those that came as arrays, without ids

    def match(self, users: pd.Index, items: pd.Index) -> None:
        """Spell the ids as the data does, and refuse lists that are about other data."""
        for name, count in self.rows.items():
            if not users.isin(pd.RangeIndex(count).astype(str)).all():
                raise RecfolioError(
                    f"The arrays of {name!r} have {count:,} rows, which are not one for each user "
                    "number from 0, so we cannot tell whose lists they are. Give them with their "
                    "users, as dict(zip(user_ids, items))."
                )
        for name, table in self.tables.items():
            if (padding := table["item"].isin({"-1", "-1.0"} - set(items))).any():
                self.notes.append(f"{name}: the item -1 is padding, in {padding.sum():,} rows.")
                table = table[~padding]
            for role, known in (("user", users), ("item", items)):
                table = table.assign(**{role: ids.spelt_like(pd.Index(table[role]), known)})
                ids.refuse_strangers(
                    role, table[role], known, f"the lists {name!r}", "the training or test set"
                )
            self.tables[name] = table


def _scores(column: Column) -> np.ndarray:
    """NaN for what is no candidate."""
    if (scores := values.plain_numbers(column)) is None:
        texts = column.labels.str.lower()
        unsure = texts.str.fullmatch(values.GROUPS % ",")
        if texts[~unsure].str.fullmatch(r"\d{1,3}").all() and texts.str.fullmatch(r"\d{3}").any():
            problem = (
                "where the comma may mark decimals or thousands. Write the scores with a point."
            )
            column.refuse(unsure, problem)
        numbers = values.as_numbers(texts).mask(texts.isin(("inf", "infinity")), np.inf)
        column.refuse(numbers.isna() & ~texts.isin(NO_SCORE), "which is not a number.")
        scores = column.by_row(numbers)
    return np.where(scores <= PADDING_SCORE, np.nan, scores)


def _unnamed_order(user: Column, spare: list[Column]) -> tuple[Column | None, Column | None]:
    """The rank and score columns of a file without a header."""
    numbers = {column: pd.Series(_scores(column)) for column in spare}
    falling = []
    for column, own in numbers.items():
        places = own.groupby(user.cells.codes)
        counts_up = (own - places.cumcount()).isin((0, 1)).all()
        counts_down = not (places.diff() > 0).any() and places.size().max() > 1
        if counts_up or (not counts_down and (own - places.rank()).isin((0, -1)).all()):
            return column, None
        falling += [column] * int(counts_down or places.size().max() == 1)
    scores = [column for column, own in numbers.items() if (own % 1 > 0).any()]
    scores = scores or (falling if len(spare) == 1 else [])
    return None, scores[0] if len(scores) == 1 else None


def _order(
    table: Table, user: Column, spare: list[Column], settings: Settings
) -> tuple[Column | None, Column | None]:
    """The rank and score columns. One that the user names is the only one."""
    if settings.rank_column:
        return column_for(table, "rank", settings.rank_column), None
    if settings.score_column:
        return None, column_for(table, "score", settings.score_column)
    spare = list(filter(values.is_numeric, spare))
    if not table.has_header:
        return _unnamed_order(user, spare)
    rank, score = column_for(table, "rank"), column_for(table, "score")
    # A column called rating orders the lists only if nothing else could: it may be the truth.
    spare = [column for column in spare if column.name and not times.looks_like_time(column)]
    if not (rank or score) and len(spare) == 1 and spare[0].fit("rating"):
        score = spare[0]
    return rank, score


def _refuse_mixed(lists: pd.DataFrame, spare: list[Column], by: str) -> None:
    """Places or items that repeat within a user, and a column that would tell them apart."""
    for column in spare if lists.duplicated(["user", by]).mean() > 0.1 else ():
        may_be_label = len(column.labels) <= 50 and (column.name or not values.is_numeric(column))
        if (
            may_be_label
            and not lists.assign(part=column.cells).duplicated(["part", "user", by]).any()
        ):
            raise column.table.error(
                f"it seems to hold several sets of lists, which {column} tells apart. "
                "Name it as the algorithm_column, or set that to none."
            )


def _as_source(source: Any) -> Any:
    """A `TopN`, or implicit's arrays of item numbers and scores, with a row for each user."""
    if isinstance(source, TopN):
        return source.to_frame()
    arrays = (source,) if isinstance(source, np.ndarray) else source
    if not isinstance(arrays, tuple):
        return source
    named = dict(zip(("item", "score"), map(list, arrays), strict=False))
    return pd.DataFrame(named).rename_axis("user")


def _with_ties_settled(
    lists: pd.DataFrame, table: Table, is_trec: bool
) -> tuple[pd.DataFrame, list[str]]:
    places = lists.drop_duplicates(list(lists.columns.drop("score"))).drop(columns="item")
    tied = places["user"][places.duplicated()].nunique()
    how = "go by the seed"
    if is_trec:
        lists = lists.assign(score=lists.groupby(["score", "item"]).ngroup())
        how = "go by document id, descending, as in trec_eval"
    elif table.in_order and not table.is_mapping:
        lists = lists.assign(score=-lists["score"].rank(method="first", ascending=False))
        how = "stay as they stand"
    return lists, [
        f"scores or ranks are tied in the lists of {tied:,} user(s), and ties {how}."
    ] * bool(tied)


def _read(table: Table, settings: Settings) -> tuple[pd.DataFrame, list[str]]:
    if is_trec := layouts.name_trec_columns(table, ["user", "", "item", "", "score", "algorithm"]):
        settings = Settings(trust_ids=settings.trust_ids)
    table, user, item = one_pair_a_row(table, settings, of_lists=True)
    algorithm = column_for(table, "algorithm", settings.algorithm_column)
    pairs = {"user": user, "item": item}
    if settings.skip_incomplete:
        ids.skip_incomplete(table, pairs, settings.trust_ids)
    lists = pd.DataFrame(
        {role: ids.read_ids(one, role, settings.trust_ids) for role, one in pairs.items()}
    ).astype(str)
    rank, score = _order(table, user, table.others(user, item, algorithm), settings)
    scores = _scores(score) if score else np.zeros(len(table))
    if rank:
        lists["score"], notes = -values.numbers(rank), [f"ordered by {rank}, lowest first."]
    elif score:
        lists["score"], notes = scores, [f"ordered by {score}, highest first."]
    elif table.in_order:
        lists["score"], notes = -np.arange(len(table)), ["in the order in which they stand."]
    else:
        raise table.error(f"cannot tell the order of the lists. {ASK}")
    if algorithm:
        lists["algorithm"] = algorithm.cells.astype(str)
    elif not settings.algorithm_column:
        _refuse_mixed(lists, table.others(user, item, rank, score), "score" if rank else "item")

    void = np.isnan(scores)
    if rank and score and void.any():  # then only a score that says "never" strikes an item out
        void &= ~score.by_row(score.labels.str.lower().isin(("", "nan")))
    if void.all():
        raise table.error(f"it has no item with a score. {ASK}")
    if void.any():
        notes.append(f"rows of padding, or without a score, are no items: {void.sum():,}.")
    lists, about_ties = _with_ties_settled(lists[~void], table, is_trec)
    return lists, notes + about_ties


def read_named_lists(sources: Mapping[Any, Any], reading: Reading | None = None) -> Lists:
    """A file that holds several algorithms' lists gives a table for each."""
    found = Lists()
    settings = combine(reading, {})
    unused = {
        name for name in ("rank_column", "score_column") if sources and getattr(settings, name)
    }
    for name, source in sources.items():
        opened, own = open_one_of_several(_as_source(source), settings)
        unused -= {one for one in unused if getattr(own, one)}
        table, notes = _read(opened, own)
        found.notes += [f"{name}: {note}" for note in notes]
        if isinstance(source, np.ndarray | tuple):
            found.rows[name] = len(opened)
        if "algorithm" not in table or table["algorithm"].nunique() < 2:
            found.tables[name] = table[["user", "item", "score"]]
            continue
        for part, rows in table.groupby("algorithm", sort=False):
            taken = part in found.tables or (part in sources and part != name)
            found.tables[f"{name}-{part}" if taken else part] = rows[["user", "item", "score"]]
    for name in sorted(unused):
        raise RecfolioError(
            f"{name} is {getattr(settings, name)!r}, but no file of lists has that column."
        )
    return found


def read_lists(source: Any, settings: Reading | None = None) -> pd.DataFrame:
    table, *others = read_named_lists({"": source}, settings).tables.values()
    if others:
        raise RecfolioError("These are the lists of several algorithms. Give them one at a time.")
    return table


def named_files(given: Iterable[str]) -> dict[str, str]:
    """Each is NAME=FILE, where either side may hold an equals sign, or FILE alone."""
    files: dict[str, str] = {}
    for text in given:
        readings = [(text[:at], text[at + 1 :]) for at in range(1, len(text)) if text[at] == "="]
        readings.append((file_label(text), text))
        name, file = next((pair for pair in readings if Path(pair[1]).exists()), readings[0])
        if name in files:
            raise RecfolioError(f"Two sets of lists are called {name!r}. Give each as NAME=FILE.")
        files[name] = file
    return files


def is_lists(given: Any) -> bool:
    if isinstance(given, str):  # a folder needs a slash, since it may be named after an algorithm
        return Path(given).is_file() or ("/" in given and Path(given).is_dir())
    return isinstance(given, Path | pd.DataFrame | TopN)


def given_lists(
    source: Any, data: Interactions | None, settings: Reading | None = None
) -> GivenLists:
    """One algorithm's lists, checked against the data that they are for."""
    read = Lists({"base": read_lists(source, settings)})
    if data is not None:
        read.match(data.users, data.items)
    return GivenLists(read.tables["base"])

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
from recfolio.io import columns, layouts, times, values
from recfolio.io.loading import file_label
from recfolio.io.pairs import open_one_of_several, refuse_strangers
from recfolio.io.sheet import Sheet
from recfolio.settings import Reading, Settings, combine

NO_SCORE = ("", "nan", "-inf", "-infinity")
PADDING_SCORE = -3.4e38  # the lowest 32-bit number, which implicit gives to what it cannot offer
ASK = "Name the rank_column (1 is best) or the score_column (highest is best)."


@dataclass
class Lists:
    """By name, tables of ``user``, ``item`` and a ``score`` that orders them, highest first."""

    tables: dict[Any, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def match(self, users: pd.Index, items: pd.Index) -> None:
        """Spell the ids as the data does, and refuse lists that are about other data."""
        for name, table in self.tables.items():
            if (padding := table["item"].isin({"-1", "-1.0"} - set(items))).any():
                self.notes.append(f"{name}: the item -1 is padding, in {padding.sum():,} rows.")
                table = table[~padding]
            for role, known in (("user", users), ("item", items)):
                table = table.assign(**{role: columns.spelt_like(pd.Index(table[role]), known)})
                refuse_strangers(
                    role, table[role], known, f"the lists {name!r}", "the training or test set"
                )
            self.tables[name] = table


def _scores(sheet: Sheet, column: int) -> pd.Series:
    """NaN for what is no candidate."""
    cells = sheet.cells[column].str.lower()
    unsure = cells.str.fullmatch(values.GROUPS % ",")
    if unsure.any() and not unsure.all() and cells[~unsure].str.fullmatch(r"\d{1,3}").all():
        problem = "where the comma may mark decimals or thousands. Write the scores with a point."
        sheet.refuse(unsure & (cells.str.fullmatch(r"\d{3}").any()), column, problem)
    scores = values.as_numbers(cells).mask(cells.isin(("inf", "infinity")), np.inf)
    sheet.refuse(scores.isna() & ~cells.isin(NO_SCORE), column, "which is not a number.")
    return scores.mask(scores <= PADDING_SCORE)


def _unnamed_order(sheet: Sheet, user: int, spare: list[int]) -> tuple[int | None, int | None]:
    """The rank and score columns of a file without a header."""
    numbers = {at: _scores(sheet, at).reset_index(drop=True) for at in spare}
    falling = []
    for at, column in numbers.items():
        places = column.groupby(sheet.cells[user].to_numpy())
        counts_up = (column - places.cumcount()).isin((0, 1)).all()
        counts_down = not (places.diff() > 0).any() and places.size().max() > 1
        if counts_up or (not counts_down and (column - places.rank()).isin((0, -1)).all()):
            return at, None
        falling += [at] * int(counts_down or places.size().max() == 1)
    scores = [at for at, column in numbers.items() if (column % 1 > 0).any()]
    scores = scores or (falling if len(spare) == 1 else [])
    return None, scores[0] if len(scores) == 1 else None


def _order(
    sheet: Sheet, taken: list[int | None], settings: Settings
) -> tuple[int | None, int | None]:
    """The rank and score columns. One that the user names is the only one."""
    if settings.rank_column:
        return columns.column_for(sheet, "rank", settings.rank_column), None
    if settings.score_column:
        return None, columns.column_for(sheet, "score", settings.score_column)
    free = ((at, cells) for at, cells in sheet.cells.items() if at not in taken)
    spare = [at for at, cells in free if values.is_numeric(cells.replace("-inf", ""))]
    if not sheet.header:
        return _unnamed_order(sheet, taken[0] or 0, spare)
    rank, score = (columns.column_for(sheet, role) for role in ("rank", "score"))
    if rank is None and score is None:
        # A column called rating orders the lists only if nothing else could: it may be the truth.
        spare = [
            at for at in spare if sheet.header[at] and not times.looks_like_time(sheet.cells[at])
        ]
        if spare == [rating := columns.column_for(sheet, "rating")]:
            score = rating
    return rank, score


def _refuse_mixed(sheet: Sheet, table: pd.DataFrame, taken: list[int | None], by: str) -> None:
    """Places or items that repeat within a user, and a column that would tell them apart."""
    if table.duplicated(["user", by]).mean() > 0.1:
        for at, cells in sheet.cells.items():
            if at in taken or cells.nunique() > 50:
                continue
            may_be_label = sheet.header or not values.is_numeric(cells)
            parted = table.assign(part=cells.array)
            if may_be_label and not parted.duplicated(["part", "user", by]).any():
                raise sheet.error(
                    f"it seems to hold several sets of lists, which {sheet.title(at)} tells apart. "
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


def _read(source: Any, given: Settings) -> tuple[pd.DataFrame, list[str]]:
    sheet, settings = open_one_of_several(_as_source(source), given)
    lists = columns.list_column(sheet, settings.item_column)
    if lists is None and sheet.cells.shape[1] == 2 and not sheet.in_order:
        one_line_each = sheet.cells[0].is_unique and sheet.cells[1].str.contains("[ ,]").any()
        lists = 1 if one_line_each else None
    if lists is not None:
        sheet = columns.as_rows(sheet, settings.user_column, lists)
        settings = Settings()
    if trec := not sheet.header and sheet.cells.shape[1] == 6 and layouts.is_trec(sheet.cells):
        sheet.header, settings = ["user", "", "item", "", "score", "algorithm"], Settings()
    user, item = columns.id_columns(sheet, settings.user_column, settings.item_column)
    whole = settings.algorithm_column == "none"
    algorithm = None if whole else columns.column_for(sheet, "algorithm", settings.algorithm_column)
    if settings.skip_incomplete:
        columns.skip_incomplete(sheet, [user, item])
    columns.check_ids(sheet, user, item)
    rank, score = _order(sheet, [user, item, algorithm], settings)
    for name in ("rank_column", "score_column"):
        if getattr(given, name) and not getattr(settings, name):
            sheet.warn(
                f"it has no column {getattr(given, name)!r}, so {name} does not apply to it."
            )

    cells = sheet.cells
    table = pd.DataFrame({"user": cells[user].array, "item": cells[item].array})
    scores = None if score is None else _scores(sheet, score).to_numpy()
    if rank is not None:
        table["score"] = -values.numbers(sheet, rank, thousands=False).to_numpy()
        notes = [f"ordered by {sheet.title(rank)}, lowest first."]
    elif score is not None:
        table["score"], notes = scores, [f"ordered by {sheet.title(score)}, highest first."]
    elif sheet.in_order:
        table["score"], notes = -np.arange(len(table)), ["in the order in which they stand."]
    else:
        raise sheet.error(f"cannot tell the order of the lists. {ASK}", cells.index[0])
    if algorithm is not None:
        table["algorithm"] = cells[algorithm].array
    elif not whole:
        _refuse_mixed(sheet, table, [user, item, rank, score], "item" if rank is None else "score")
    if scores is not None and (rank is None or not (cells[score] == "").all()):
        # Beside a rank, only a score that says "never" strikes an item out.
        void = np.isnan(scores) & (
            rank is None or ~cells[score].str.lower().isin(("", "nan")).to_numpy()
        )
        if void.all():
            raise sheet.error(f"{sheet.title(score or 0)} has no score. {ASK}")
        if void.any():
            notes.append(f"rows of padding, or without a score, are no items: {void.sum():,}.")
            table = table[~void]
    is_ranked = sheet.in_order and not sheet.is_mapping
    places = table.drop_duplicates(list(table.columns.drop("score"))).drop(columns="item")
    if tied := places["user"][places.duplicated()].nunique():
        how = (
            "stay as they stand" if is_ranked else "go by document id" if trec else "go by the seed"
        )
        notes.append(f"scores or ranks are tied in the lists of {tied:,} user(s), and ties {how}.")
    if is_ranked:
        table = table.assign(score=-table["score"].rank(method="first", ascending=False))
    if trec:
        table = table.assign(score=table.groupby(["score", "item"]).ngroup())
        notes.append("ties go by document id, descending, as in trec_eval.")
    return table, notes + sheet.warnings


def read_named_lists(sources: Mapping[Any, Any], settings: Reading | None = None) -> Lists:
    """A file that holds several algorithms' lists gives a table for each."""
    found = Lists()
    for name, source in sources.items():
        table, notes = _read(source, combine(settings, {}))
        found.notes += [f"{name}: {note}" for note in notes]
        if "algorithm" not in table or table["algorithm"].nunique() < 2:
            found.tables[name] = table[["user", "item", "score"]]
            continue
        for part, rows in table.groupby("algorithm", sort=False):
            taken = part in found.tables or (part in sources and part != name)
            found.tables[f"{name}-{part}" if taken else part] = rows[["user", "item", "score"]]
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
    is_file = isinstance(given, Path) or (isinstance(given, str) and Path(given).is_file())
    return is_file or isinstance(given, pd.DataFrame | TopN)


def given_lists(
    source: Any, data: Interactions | None, settings: Reading | None = None
) -> GivenLists:
    """One algorithm's lists, checked against the data that they are for."""
    read = Lists({"base": read_lists(source, settings)})
    if data is not None:
        read.match(data.users, data.items)
    return GivenLists(read.tables["base"])

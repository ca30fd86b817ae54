"""A sheet as interactions: who has what, how much they like it, and when."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recfolio import column_names as names
from recfolio.core.filters import Dataset, Feedback
from recfolio.core.interactions import Interactions
from recfolio.errors import RecfolioError
from recfolio.io import columns, doubts, layouts, times, values
from recfolio.io.events import event_column, keep_events
from recfolio.io.sheet import Sheet
from recfolio.settings import Reading

KINDS = {"stars": "ratings", "counts": "counts, such as plays", "likes": "plain likes"}
OPINION = re.compile("rating|score|feedback|vote|stars|like|thumb|grade|preference|opinion")
_NO_TIMES = "its times could not be read, so the data has no times."
MISSING = ("nan", "null", "none", "na", "n/a", "\\n", "guest", "anonymous", "unknown", "#n/a")


def _looks_like_ratings(cells: pd.Series, low: int, high: int) -> bool:
    if not values.is_numeric(cells):
        return False
    numbers = values.as_numbers(cells).dropna()
    return bool(numbers.between(low, high).all() and 1 < numbers.nunique() <= 21)


def _check_order(sheet: Sheet, event: int | None) -> None:
    """Without a header the ids come first. Refuse a file where they plainly do not."""
    cells = sheet.cells
    if cells.shape[1] < 3:
        return
    third_is_value = values.is_numeric(cells[2]) or times.looks_like_time(cells[2]) or event == 2
    misplaced = len(cells) >= 30 and (
        (cells[0].head(100_000).is_unique and not _looks_like_ratings(cells[2], 0, 5))
        or any(_looks_like_ratings(cells[at], 0, 5) for at in (0, 1))
        and cells[2].nunique() > 21
        and not times.looks_like_time(cells[2])
    )
    if misplaced or not third_is_value:
        raise sheet.error(
            "there is no header, and the columns do not look like user, item, rating and time. "
            "Number them with user_column, item_column and rating_column, or add a header.",
            cells.index[0],
        )


def _may_hold_ratings(sheet: Sheet, column: int) -> bool:
    name = values.name_of(sheet, column)
    cells = sheet.cells[column]
    if not name or names.match(name, "rank"):
        return False
    return _looks_like_ratings(cells, -10, 10) or bool(
        OPINION.search(name) and values.is_numeric(cells)
    )


def _other_columns(
    sheet: Sheet, taken: list[int | None], settings: Reading, strict: bool
) -> tuple[int | None, int | None]:
    """The rating and time columns, where there are any."""
    timed, rated = settings.time_column != "none", settings.feedback != "likes"
    time = rating = None
    if timed:
        try:
            time = columns.column_for(sheet, "time", settings.time_column)
        except RecfolioError as error:
            usual = (names.match(name, "time") or (3,) for name in sheet.header or ())
            if settings.time_column or (strict and min(usual)[0] < 3):
                raise
            sheet.warn(f"{_NO_TIMES}\n{error}")
    if rated:
        rating = columns.column_for(sheet, "rating", settings.rating_column)
        rating = None if rating in taken[2:] else rating  # a column called label may hold events
    used = [at for at in (*taken, time, rating) if at is not None]
    if len(set(used)) < len(used):
        raise sheet.error("one column is given two roles. Check the *_column parameters.")
    spare = {at: cells for at, cells in sheet.cells.items() if at not in used}
    if sheet.header is None:
        dated = [at for at, cells in spare.items() if times.looks_like_time(cells)]
        time = dated[0] if timed and time is None and len(dated) == 1 else time
        doubtful = [at for at in spare if at not in dated and values.is_numeric(spare[at])]
        if rated and rating is None and doubtful and (len(doubtful) == 1 or not strict):
            rating = doubtful[0]
    else:
        doubtful = [at for at in spare if rating is None and _may_hold_ratings(sheet, at)]
    if rated and rating is None and doubtful:
        raise sheet.error(
            f"{' or '.join(map(sheet.title, doubtful))} may hold the ratings. Name it with "
            "rating_column, or set feedback to likes if every row is a like.",
            sheet.cells.index[0],
        )
    if strict and rating is None and settings.feedback in ("stars", "counts"):
        raise sheet.error(f"feedback is {settings.feedback}, so name their rating_column.")
    return rating, time


@dataclass(frozen=True, eq=False)
class Rows:
    """A sheet's rows, and the column that the ``values`` came from."""

    sheet: Sheet
    users: pd.Series
    items: pd.Series
    rating: int | None
    values: pd.Series | None
    times: np.ndarray | None

    def interactions(self, add: bool) -> Interactions:
        return Interactions.from_pairs(self.users, self.items, self.values, self.times, add)

    def preview(self, count: int = 5) -> pd.DataFrame:
        table = pd.DataFrame({"user": self.users.head(count), "item": self.items.head(count)})
        if self.values is not None:
            table["value"] = self.values.to_numpy()[:count]
        if self.times is not None:
            table["time"] = self.times[:count].astype(np.int64).astype("datetime64[s]").astype(str)
        return table.rename_axis(self.sheet.unit).reset_index()


def read_rows(sheet: Sheet, settings: Reading, strict: bool = True) -> Rows:
    """Unless ``strict``, what would not change the set of pairs is no reason to stop."""
    given = settings.user_column, settings.item_column
    columns.find_header(sheet, [*given, settings.rating_column, settings.time_column])
    if (lists := columns.list_column(sheet, settings.item_column)) is not None:
        if settings.layout != "user_per_line":
            raise sheet.error(
                f"it seems that {layouts.NOT_ROWS}. Set layout to user_per_line if "
                f"{sheet.title(lists)} has several items in a cell, or else name the item_column."
            )
        sheet = columns.as_rows(sheet, settings.user_column, lists)
        given = (None, None)
    user, item = columns.id_columns(sheet, *given)
    if settings.layout != "rows" and doubts.holds_several_ids(sheet.cells[item]):
        if settings.layout is None:
            raise sheet.error(
                f"{sheet.title(item)} seems to hold several items in a cell. Set layout to "
                "user_per_line if it does, or else to rows."
            )
        sheet = layouts.from_lists(sheet, sheet.cells[user], sheet.cells[item])
        user = 0
        item = 1
    event = event_column(sheet, (user, item), settings)
    if strict and sheet.header is None and given == (None, None):
        _check_order(sheet, event)
    if event is not None:
        keep_events(sheet, event, settings.events)
    elif settings.events and strict:
        raise sheet.error(
            "events is set, but no column of events was found. Name the event_column."
        )
    rating, time = _other_columns(sheet, [user, item, event], settings, strict)
    is_guess = (
        time is not None
        and not (settings.time_column or settings.date_format)
        and (not strict or values.name_of(sheet, time) in names.MAYBE_TIMES.split())
    )
    if settings.skip_incomplete:
        columns.skip_incomplete(sheet, [user, item, rating, time if strict else None])
    columns.check_ids(sheet, user, item)
    numbers = None if rating is None else values.amounts(sheet, rating)
    try:
        seconds = None if time is None else times.seconds(sheet, time, settings.date_format)
    except RecfolioError as error:
        if not is_guess:
            raise
        time = seconds = None
        if strict:
            sheet.warn(f"{_NO_TIMES}\n{error}")
    spare = [at for at in sheet.cells if at not in (user, item, rating, time, event)]
    if rating is None and settings.feedback is None:
        doubts.warn_of_unused_feedback(sheet, spare)
    if time is not None and seconds is not None:
        doubts.warn_of_stray_times(sheet, seconds)
        doubts.warn_of_finer_times(sheet, time, [] if settings.time_column else spare)
    roles = {user: "user", item: "item", rating: "value", time: "time", event: "kind of event"}
    used = (
        f"{sheet.title(at)} is {'the ' + roles[at] if at in roles else 'ignored'}"
        for at in sheet.cells
    )
    if not sheet.in_order:
        sheet.notes.append(f"{'Header found' if sheet.header else 'No header'}: {', '.join(used)}.")
    return Rows(sheet, sheet.cells[user], sheet.cells[item], rating, numbers, seconds)


def _spelt_alike(ids: pd.Index) -> list[str]:
    """Ids that differ only by case, by their Unicode form, or by a final "." or ".0"."""
    plain = ids.str.normalize("NFKC").str.lower().str.replace(r"\.0*$", "", regex=True)
    return [] if plain.is_unique else ids[plain == plain[plain.duplicated()][0]].tolist()


def _warn_of_odd_ids(sheet: Sheet, data: Interactions, by_position: bool) -> None:
    many_items = len(data.items) >= max(20, 3 * len(data.users))
    if by_position and many_items and np.median(data.item_counts) <= 1:
        sheet.warn(
            f"there are {len(data.users):,} users and {len(data.items):,} items, most with one "
            "user, so the first two columns may be swapped. If they are, set user_column to 2 "
            "and item_column to 1."
        )
    for role, ids in (("user", data.users), ("item", data.items)):
        if len(marks := ids[ids.isin(columns.NO_VALUE)]):
            sheet.warn(
                f"{marks[0]!r} counts as one {role}, but may stand for a missing id. If it does, "
                "set skip_incomplete to true."
            )
        if alike := _spelt_alike(ids):
            sheet.warn(
                f"some ids are spelt nearly alike, and count as two {role}s. If they are one, "
                f"spell them alike.\nAn example is {alike[0]!a} and {alike[1]!a}."
            )
    busiest = data.users[data.user_counts.argmax()]
    is_nobody = busiest.lower() in MISSING and busiest not in columns.NO_VALUE
    if is_nobody and data.user_counts.max() > 2 * np.median(data.user_counts):
        sheet.warn(f"the busiest user is {busiest!r}. If that stands for nobody, remove its rows.")


def read_dataset(sheet: Sheet, name: str, settings: Reading) -> Dataset:
    rows = read_rows(sheet, settings)
    sheet = rows.sheet
    numbers = rows.values
    notes = rows.sheet.notes
    feedback: Feedback = settings.feedback or "likes"
    if rows.rating is not None and settings.feedback is None:
        feedback = values.feedback_of(sheet, rows.rating, numbers, settings.min_rating is not None)
    data = rows.interactions(add=feedback == "counts")
    _warn_of_odd_ids(
        sheet, data, not (sheet.header or settings.user_column or settings.item_column)
    )
    span = (
        "" if numbers is None else f"\nThe values run from {numbers.min():g} to {numbers.max():g}."
    )
    kind = KINDS[feedback]
    if feedback == "counts" and rows.rating is not None:
        kind = f"counts, from {sheet.title(rows.rating)}"
    notes.append(f"{len(sheet.cells):,} rows of {kind}.{span}")
    if feedback == "counts" and numbers is not None and (returns := (numbers <= 0).sum()):
        notes.append(f"Rows of 0 or less, which add nothing and take no like away: {returns:,}.")
    if data.log is not None and (repeats := (data.counts > 1).sum()):
        rule = {
            "counts": "Their counts add up",
            "stars": "Each keeps its latest, then highest, value",
        }
        notes.append(
            f"{repeats:,} repeated pair{'s' * int(repeats > 1)} of {len(data):,}. "
            f"{rule.get(feedback, 'Each is one like')}."
        )
    if feedback == "likes":
        if dislikes := (data.matrix.data <= 0).sum():
            notes.append(f"Pairs of 0 or less, which are no likes and were dropped: {dislikes:,}.")
        data = data.passing(lambda value: value > 0)
        data = data.compact() if dislikes else data
    warnings = tuple(sheet.warnings)
    preview = rows.preview()
    return Dataset(name, data, feedback, notes=tuple(notes), warnings=warnings, preview=preview)

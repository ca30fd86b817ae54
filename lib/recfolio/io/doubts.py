"""Signs that a file which can be read does not mean what it would be taken for.

Each would change the results, so each is refused, with the parameter that settles it.
"""

import re

import numpy as np

from recfolio import column_names as names
from recfolio.errors import RecfolioError
from recfolio.io import times, values
from recfolio.io.table import SAMPLE, Column, Table

FEEDBACK = re.compile(
    "rating|score|feedback|vote|stars|like|thumb|grade|preference|opinion"
    "|watch|dwell|progress|complet|played|listened|scroll"
    "|(play|view|read|listen|finish)(ing)?_?(ratio|pct|percent|duration|time|sec|min|hour)"
)
MONEY = re.compile("price|cost|amount|total|revenue|spend|sales")
UNRELATED = """discount tax fee margin id no number code age size day weekday week month year hour
    quarter store region country category gender segment version avg average mean index unnamed"""
DAY = 86_400


def _looks_like_ratings(column: Column, low: int, high: int) -> bool:
    if not values.is_numeric(column) or column.sample.nunique() > 60:
        return False
    numbers = values.as_numbers(column.labels).dropna()
    return bool(numbers.between(low, high).all() and 1 < numbers.nunique() <= 21)


def refuse_misplaced(table: Table, events: list[Column]) -> None:
    """Without a header the ids come first. Refuse a file where they plainly do not."""
    if len(table.columns) < 3:
        return
    first, second, third, *_ = table.columns
    is_time = times.looks_like_time(third)
    is_value = values.is_numeric(third) or is_time or third in events
    is_index = len(first.labels) == len(table) and not _looks_like_ratings(third, 0, 5)
    rated = any(_looks_like_ratings(column, 0, 5) for column in (first, second))
    is_late = rated and not is_time and len(third.labels) > 21
    if not is_value or (len(table) >= 30 and (is_index or is_late)):
        raise table.error(
            "there is no header, and the columns do not look like user, item, rating and time. "
            "Number them with user_column, item_column and rating_column, or add a header.",
            0,
        )


def _is_unrelated(column: Column) -> bool:
    return not names.words(column.name).isdisjoint(UNRELATED.split()) or bool(column.fit("rank"))


def _may_hold_feedback(column: Column) -> bool:
    if not values.is_numeric(column) or _is_unrelated(column):
        return False
    if FEEDBACK.search(column.plain_name) or not column.table.has_header:
        return True
    is_other = not column.name or MONEY.search(column.plain_name)
    return not is_other and _looks_like_ratings(column, -10, 10)


def refuse_unused_feedback(table: Table, spare: list[Column]) -> None:
    """For a table in which every row would be a like."""
    if suspects := list(filter(_may_hold_feedback, spare)):
        raise table.error(
            f"{' or '.join(map(str, suspects))} may hold the ratings, or how much of an item was "
            "watched. If so, name it as rating_column, with min_rating as the least value that is "
            "a like. If every row is a like, set feedback to likes."
        )
    for column in spare:
        if MONEY.search(column.plain_name) and not _is_unrelated(column):
            column.refuse(
                values.as_numbers(column.labels) < 0,
                "which may be a refund. To count only amounts above 0, name it as rating_column "
                "and set feedback to counts. If every row is a like, set feedback to likes.",
            )


def refuse_finer_times(used: Column, seconds: np.ndarray, spare: list[Column]) -> None:
    """Another column that tells the same moments more exactly."""
    for column in spare:
        is_named = not column.name or re.search("time|clock", column.plain_name)
        is_clock = is_named and column.sample.str.match(r"\d\d?:\d\d").mean() > 0.5
        if is_clock and not (seconds[:SAMPLE] % DAY).any():
            remedy = "Join the two in one column"
        elif _is_finer(column, seconds[:SAMPLE]):
            remedy = "Name that as time_column"
        else:
            continue
        raise used.table.error(
            f"the times would come from {used}, but {column} has a finer time, which would put "
            f"more rows in order. {remedy}, or set time_column to {used.title} to do "
            "without it."
        )


def _is_finer(column: Column, seconds: np.ndarray) -> bool:
    if not times.looks_like_time(column):
        return False
    try:
        other = times.seconds(Column(column.table, "sample", column.array[:SAMPLE]), None)
    except RecfolioError:
        return column.sample.str.contains(":").all() and not (seconds % DAY).any()
    step = next((step for step in (DAY, 3600, 60, 1) if not (seconds % step).any()), 0)
    slack = 1.5 * DAY if step == DAY else step  # a day may be a local one
    return bool((abs(other - seconds) < slack).mean() > 0.9 and (other % (step or 1)).any())


def refuse_stray_times(column: Column, seconds: np.ndarray) -> None:
    """Further from nearly all the other rows than those span, and by at least a year."""
    some = seconds[:: 1 + len(seconds) // 100_000]
    low = np.quantile(some, 0.01, method="higher")
    high = np.quantile(some, 0.99, method="lower")
    reach = max(high - low, 365 * DAY)
    for stray in (seconds.min(), seconds.max()):
        if len(seconds) >= 10 and not low - reach <= stray <= high + reach:
            day = np.datetime64(int(stray), "s").astype("M8[D]")
            raise column.table.error(
                f"its date, {day}, is far from nearly all others, and would mislead a split by "
                f"time. Correct or remove such rows. If they are right, set time_column to "
                f"{column.title}.",
                int(np.argmax(seconds == stray)),
            )

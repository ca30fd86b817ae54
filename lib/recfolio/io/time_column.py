"""Which column says when a row happened, and the signs that it is the wrong one."""

import re

import numpy as np

from recfolio import column_names as names
from recfolio.errors import RecfolioError
from recfolio.io import times
from recfolio.io.roles import column_for, is_attribute
from recfolio.io.table import SAMPLE, Column, Table
from recfolio.io.values import is_numeric

TIME_WORDS = {
    "date",
    "time",
    "timestamp",
    "datetime",
    "ts",
    "at",
    "on",
    "of",
    "utc",
    "gmt",
    "datum",
}
DEAL_WORDS = {"order", "purchase", "purchased", "transaction", "sale", "sold", "checkout"}
EVENT_WORDS = TIME_WORDS | DEAL_WORDS | {"created", "occurred"}
OTHER_DATES = re.compile(
    "birth|^dob|releas|publish|signup|join|since|expir|due|valid|until|synced|loaded|exported"
)
DAY = 86_400


def _is_clock(column: Column) -> bool:
    return bool(column.sample.str.match(r"\d\d?:\d\d[\d:.]*( ?[AaPp][Mm]|Z)?$").mean() > 0.5)


def _may_be_the_time(column: Column, pair: tuple[Column, Column]) -> bool:
    """Content alone is not enough, since 1.2.3 may be a version and a long number an id."""
    words = names.words(column.name)
    has_year = column.sample.str.contains(r"\b\d{4}\b").any() and not is_numeric(column)
    if OTHER_DATES.search(column.plain_name) or not (has_year or words & TIME_WORDS):
        return False
    # A customer with a single order has a single date, which is still that of the order.
    is_of_deal = bool(words & DEAL_WORDS) and words <= EVENT_WORDS
    return times.looks_like_time(column) and (is_of_deal or not is_attribute(column, *pair))


def find_time(table: Table, spare: list[Column], pair: tuple[Column, Column]) -> Column | None:
    """The column that its name shows to be the time. Other dates of the rows are asked about."""
    if not table.has_header:
        return next(filter(times.looks_like_time, spare), None)
    named = column_for(table, "time", among=[one for one in spare if not _is_clock(one)])
    if named and named.plain_name != "createdat":  # which may be when the account was created
        return named
    found = [one for one in spare if one is not named and _may_be_the_time(one, pair)]
    if named and not (found and is_attribute(named, *pair)):
        return named
    if not found:
        return column_for(table, "time", among=spare)  # a clock alone, to be refused as no date
    if not named and len(found) == 1 and set() < names.words(found[0].name) <= EVENT_WORDS:
        return found[0]
    raise table.error(
        f"{' or '.join(str(one) for one in (*found, named) if one)} may say when each row "
        "happened. If so, name it as time_column. If not, set time_column to none."
    )


def refuse_finer_times(used: Column, seconds: np.ndarray, spare: list[Column]) -> None:
    """Another column that tells the same moments more exactly."""
    for column in spare:
        is_named = not column.name or re.search("time|clock", column.plain_name)
        starts_with_clock = column.sample.str.match(r"\d\d?:\d\d").mean() > 0.5
        if is_named and starts_with_clock and not (seconds[:SAMPLE] % DAY).any():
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

"""Numbers, and what kind of feedback a column holds."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from recfolio import column_names as names
from recfolio.core.filters import Feedback
from recfolio.io.arrays import is_text
from recfolio.io.table import SAMPLE, Column

WORDS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
GROUPS = "-?[1-9][0-9]{0,2}(?:%s[0-9]{3})"
EITHER = GROUPS % "[,.]"  # 1,234 and 1.234 may each be a thousand, or a little over one
SPACED = GROUPS % "[' \u00a0\u202f]" + "+(?:[.,][0-9]+)?"
WITH_COMMAS = GROUPS % "," + r"+(?:,[0-9]{3}|\.[0-9]+)"
WITH_POINTS = GROUPS % r"\." + r"+(?:\.[0-9]{3}|,[0-9]+)"
UNITS = "[ \u00a0]?(?:[$€£¥%]|USD|EUR|GBP)[ \u00a0]?| out of 5(?: stars)?$"
STARS = "★+☆*"
DURATION = r"(\d+ days?,? )?\d+:\d\d:\d\d(\.\d+)?"


def as_numbers(cells: pd.Series, thousands: bool = False) -> pd.Series:
    """NaN where there is none. ``thousands`` says how to read a lone mark before three digits."""
    text = cells.str.lower().replace(WORDS).str.replace("−", "-")
    marks = {SPACED: "[' \u00a0\u202f]", WITH_COMMAS: ",", WITH_POINTS: r"\."}
    for pattern, mark in (marks | {EITHER: "[,.]"} if thousands else marks).items():
        if (grouped := text.str.fullmatch(pattern)).any():
            text = text.mask(grouped, text.str.replace(mark, "", regex=True))
    numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)
    return numbers.where(np.isfinite(numbers))


def without_units(cells: pd.Series) -> pd.Series:
    """Money, shares and stars as plain numbers. Accountants write -5.00 as (5.00) or as 5.00-."""
    text = cells.mask(cells.str.fullmatch(STARS), cells.str.count("★").astype(str))
    text = text.str.replace(UNITS, "", regex=True)
    return text.str.replace(r"^\((.*)\)$|^(.*[.,]\d\d)-$", r"-\1\2", regex=True)


def is_numeric(column: Column) -> bool:
    return bool(as_numbers(column.sample[~column.sample.isin(("", "-inf"))]).notna().mean() > 0.5)


def looks_like_ratings(column: Column, low: int, high: int) -> bool:
    if not is_numeric(column) or column.sample.nunique() > 60:
        return False
    numbers = as_numbers(column.labels).dropna()
    return bool(numbers.between(low, high).all() and 1 < numbers.nunique() <= 21)


def plain_numbers(column: Column) -> np.ndarray | None:
    """The quick way, if Arrow can read every cell as a number as it stands."""
    for kind in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowException):
            column.array[:SAMPLE].cast(kind)
            values = column.array.cast(kind).to_numpy()
            return values if np.isfinite(values).all() else None
    return None


def _in_every_row(column: Column, by_label: pd.Series) -> np.ndarray:
    remedy = "Fill it in, or set skip_incomplete to true."
    column.refuse(column.labels == "", f"which is not a number. {remedy}")
    column.refuse(by_label.isna(), "which is not a number. Correct or remove the row.")
    return column.by_row(by_label)


def numbers(column: Column) -> np.ndarray:
    values = plain_numbers(column)
    return _in_every_row(column, as_numbers(column.labels)) if values is None else values


def is_called_rating(column: Column) -> bool:
    """As "stars" is, and unlike "score" or "plays"."""
    return column.fit("rating") == (0, True)


def _is_count(column: Column) -> bool:
    return column.plain_name in (*names.COUNTS.split(), "qty")


def amounts(column: Column) -> np.ndarray:
    """Ratings, counts or seconds. In text, 1,234 is a thousand among whole counts."""
    if column.sample.str.fullmatch(DURATION).all():
        lengths = column.labels.where(column.labels.str.fullmatch(DURATION))
        return _in_every_row(column, pd.to_timedelta(lengths, errors="coerce").dt.total_seconds())
    if not is_text(column.array):
        return numbers(column).astype(float, copy=False)
    texts = without_units(column.labels)
    either = texts.str.fullmatch(EITHER)
    others = as_numbers(texts[~either])
    has_point = texts[either].str.contains(".", regex=False).any()
    counts = column.plain_name in names.PLAYS.split() or (_is_count(column) and not has_point)
    beyond_stars = (others > 10).any() and not is_called_rating(column)
    thousands = (others % 1 == 0).all() and (counts or beyond_stars)
    return _in_every_row(column, as_numbers(texts, thousands))


def feedback_of(column: Column, values: np.ndarray, has_threshold: bool) -> Feedback:
    """Tell stars, counts and likes apart, and refuse to guess where they cannot be."""
    low = values.min()
    high = values.max()
    called_rating = is_called_rating(column)
    if called_rating and low >= 0 and 4 <= high <= 5:
        return "stars"
    if _is_count(column):
        return "likes" if low == high == 1 else "counts"
    if high == 1 and np.isin(values, (-1, 0, 1)).all():
        return "likes"
    middle = np.median(values)
    whole = (values % 1 == 0).all() and low >= 0
    mostly_ones = whole and (values == 1).mean() > 0.5
    long_tailed = whole and high > 10 and high >= 4 * middle and values.mean() > middle
    if not called_rating and long_tailed and (mostly_ones or (values > 10).mean() > 0.05):
        return "counts"
    if not has_threshold:
        remedy = (
            f"(its values run from {low:g} to {high:g}). Set min_rating to the least value that "
            "means a like, or feedback to stars, counts or likes; or correct the row."
        )
        column.refuse_rows((values > 5) | (values < 0), f"which is not 0 to 5 stars {remedy}")
        if not 4 <= high <= 5 or (mostly_ones and not called_rating):
            column.refuse_rows(values == high, f"and may hold ratings or counts {remedy}")
    return "stars"

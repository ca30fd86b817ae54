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


def as_numbers(cells: pd.Series, thousands: bool = False) -> pd.Series:
    """NaN where there is none. ``thousands`` says how to read a lone mark before three digits."""
    text = cells.str.lower().replace(WORDS).str.replace("−", "-")
    marks = {SPACED: "[' \u00a0\u202f]", WITH_COMMAS: ",", WITH_POINTS: r"\."}
    for pattern, mark in (marks | {EITHER: "[,.]"} if thousands else marks).items():
        if (grouped := text.str.fullmatch(pattern)).any():
            text = text.mask(grouped, text.str.replace(mark, "", regex=True))
    numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)
    return numbers.where(np.isfinite(numbers))


def is_numeric(column: Column) -> bool:
    return bool(as_numbers(column.sample[~column.sample.isin(("", "-inf"))]).notna().mean() > 0.5)


def plain_numbers(column: Column) -> np.ndarray | None:
    """The quick way, if Arrow can read every cell as a number as it stands."""
    for kind in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowException):
            column.array[:SAMPLE].cast(kind)
            values = column.array.cast(kind).to_numpy()
            return values if np.isfinite(values).all() else None
    return None


def _by_label(column: Column, thousands: bool) -> np.ndarray:
    by_label = as_numbers(column.labels, thousands)
    remedy = "Fill it in, or set skip_incomplete to true."
    column.refuse(column.labels == "", f"which is not a number. {remedy}")
    column.refuse(by_label.isna(), "which is not a number. Correct or remove the row.")
    return column.by_row(by_label)


def numbers(column: Column) -> np.ndarray:
    return _by_label(column, False) if (values := plain_numbers(column)) is None else values


def _is_count(column: Column) -> bool:
    return column.plain_name in (*names.COUNTS.split(), "qty")


def amounts(column: Column) -> np.ndarray:
    """Ratings or counts. In text, 1,234 is a thousand among whole numbers that are counts."""
    if not is_text(column.array):
        return numbers(column).astype(float, copy=False)
    either = column.labels.str.fullmatch(EITHER)
    others = as_numbers(column.labels[~either])
    has_point = column.labels[either].str.contains(".", regex=False).any()
    counts = column.plain_name in names.PLAYS.split() or (_is_count(column) and not has_point)
    beyond_stars = (others > 10).any() and column.fit("rating") != (0, True)
    return _by_label(column, (others % 1 == 0).all() and (counts or beyond_stars))


def feedback_of(column: Column, values: np.ndarray, has_threshold: bool) -> Feedback:
    """Tell stars, counts and likes apart, and refuse to guess where they cannot be."""
    low = values.min()
    high = values.max()
    called_rating = column.fit("rating") == (0, True)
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
        labels = as_numbers(column.labels)
        column.refuse((labels > 5) | (labels < 0), f"which is not 0 to 5 stars {remedy}")
        if not 4 <= high <= 5 or (mostly_ones and not called_rating):
            column.refuse(labels == labels.max(), f"and may hold ratings or counts {remedy}")
    return "stars"

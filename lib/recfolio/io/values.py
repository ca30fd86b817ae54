"""Numbers, times, and what kind of feedback a column holds."""

import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from recfolio.data.dataset import Feedback
from recfolio.io import names
from recfolio.io.sheet import Sheet

SPREADSHEET_1970 = 25_569
WORDS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
GROUPED = "[1-9][0-9]{0,2}([,.' \u00a0\u202f][0-9]{3})+"
DATE = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[ -][A-Za-z]{3,}[ -]\d|[A-Za-z]{3,} \d{1,2}, \d"


def as_numbers(cells: pd.Series) -> pd.Series:
    """Numbers with a decimal point or comma, or with thousands marks. NaN where there is none."""
    codes, distinct = pd.factorize(cells)
    text = pd.Series(distinct).str.lower().replace(WORDS).str.replace("−", "-")
    grouped = text.str.fullmatch(GROUPED)
    # 1,234 is a count if the other values are whole and beyond any star scale.
    if text[~grouped].str.isdecimal().all() and (text[~grouped].str.len() > 1).any():
        text = text.str.replace(r"\D", "", regex=True)
    numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce").to_numpy(float)
    return pd.Series(np.where(np.isfinite(numbers), numbers, np.nan)[codes], cells.index)


def numbers(sheet: Sheet, column: int) -> pd.Series:
    values = as_numbers(sheet.cells[column])
    sheet.refuse(values.isna(), column, "which is not a number. Correct or remove the row.")
    return values


def looks_like_time(cells: pd.Series) -> bool:
    sample = cells.head(1000)
    return bool((sample.str.match(DATE) | (as_numbers(sample) >= 1e8)).mean() > 0.5)


def _dates(sheet: Sheet, column: int, date_format: str | None) -> pd.Series:
    cells = sheet.cells[column]
    formats: list[str | None] = [date_format or "ISO8601"]
    if date_format is None and not cells.iloc[0][:4].isdecimal():
        with warnings.catch_warnings(action="ignore"):
            formats = [guess_datetime_format(cells.iloc[0], first) for first in (True, False)]
    readings = [
        pd.to_datetime(cells, format=form or "mixed", dayfirst=not at, errors="coerce", utc=True)
        for at, form in enumerate(formats)
    ]
    best, *others = sorted(readings, key=lambda dates: dates.isna().sum())
    remedy = "Correct it, give date_format, or set time_column to none."
    sheet.refuse(best.isna(), column, f"which is not a time like the others. {remedy}")
    for other in others:
        if other.notna().all():
            problem = "which may be day first or month first. Give date_format, such as %d/%m/%Y."
            sheet.refuse(other != best, column, problem)
    return best


def seconds(sheet: Sheet, column: int, date_format: str | None) -> np.ndarray:
    """Seconds since 1970, from dates, spreadsheet days, or seconds down to nanoseconds."""
    cells = sheet.cells[column]
    if date_format is None and cells.str.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d").all():
        date_format = "%Y%m%d"
    if date_format or as_numbers(cells.head(1000)).isna().mean() > 0.5:
        return _dates(sheet, column, date_format).dt.as_unit("s").astype("int64").to_numpy()
    values = None
    with suppress(ValueError):  # much quicker, where the numbers are plain
        values = cells.astype("float64[pyarrow]").to_numpy(float)
    if values is None or not np.isfinite(values).all():
        values = numbers(sheet, column).to_numpy()
    if ((values > 20_000) & (values < 80_000)).all():  # a spreadsheet's days, 1954 to 2119
        return ((values - SPREADSHEET_1970) * 86_400).round().astype(np.int64)
    thousands = np.searchsorted([1e11, 1e14, 1e17], values, side="right")
    return (values // 1000.0**thousands).astype(np.int64)


def feedback_of(sheet: Sheet, column: int, values: pd.Series, has_threshold: bool) -> Feedback:
    """Tell stars, counts and likes apart, and refuse to guess where they cannot be."""
    name = names.plain(sheet.header[column]) if sheet.header else ""
    low, high, middle = values.min(), values.max(), values.median()
    if name in names.COUNTS.split() and low >= 0:
        return "likes" if low == high == 1 else "counts"
    if values.isin((-1, 0, 1)).all() and high == 1:
        return "likes"
    called_rating = names.match(name, "rating") == (0, True)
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
        sheet.refuse((values > 5) | (values < 0), column, f"which is not 0 to 5 stars {remedy}")
        if high < 4 or (mostly_ones and not called_rating):
            sheet.refuse(values == high, column, f"and may hold ratings or counts {remedy}")
    return "stars"

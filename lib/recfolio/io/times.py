"""Times as people and programs write them, as seconds since 1970."""

import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

import dateutil.parser
import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from recfolio.engine.pairs import as_seconds
from recfolio.io.sheet import Sheet
from recfolio.io.values import as_numbers, numbers

SPREADSHEET_1970 = 25_569
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
NAMED = rf"(?:[a-z]+,? )?(?:\d+[a-z]*[-/. ]*{MONTH}|{MONTH}[-/ ]+\d\d?[a-z]*)[-/, ]+\d"
NUMERIC = r"^(\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4})(?:[.,]?[ T]+(.*))?$"
COMPACT = r"(?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d(?:[0-2]\d(?:[0-5]\d){0,2})?"
ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_ZONE_NAME = re.compile(r"\d:\d\d[\d.,]*(?: ?[ap]m)? ?\(?(?![ap]\.?m\b|z\b)[a-z]", re.IGNORECASE)
REMEDY = "Correct it, give date_format, or set time_column to none."


def looks_like_time(cells: pd.Series) -> bool:
    sample = cells.head(1000)
    dated = sample.str.match(NUMERIC) | sample.str.match(NAMED, case=False)
    return bool((dated | (as_numbers(sample) >= 1e8)).mean() > 0.5)


def _each(texts: pd.Series, parse: Callable[[str], datetime]) -> pd.Series:
    """Seconds, or NaN, parsing each distinct text once. A time without a zone is in UTC."""

    def seconds(text: str) -> float:
        try:
            time = parse(text)
        except (ValueError, OverflowError):
            return np.nan
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()

    return texts.map({text: seconds(text) for text in texts.dropna().unique()}).astype(float)


def _parsed(text: str) -> datetime:
    """dateutil would take a missing year or day from today's date."""
    one, other = (
        dateutil.parser.parse(text, default=datetime(*day)) for day in ((2000, 1, 1), (2004, 3, 2))
    )
    if one != other:
        raise ValueError(text)
    return one


def _by_format(texts: pd.Series, form: str) -> pd.Series:
    times = pd.to_datetime(texts, format=form, errors="coerce", utc=True).dt.as_unit("us")
    return (times - pd.Timestamp("1970", tz=UTC).as_unit("us")).dt.total_seconds()


def _day(text: str, order: str) -> datetime:
    parts = re.findall(r"\d+", text)
    order = "ymd" if len(parts[0]) == 4 else order
    form = " ".join(f"%{role}" for role in order)
    form = form.replace("y", "Y") if len(parts[order.index("y")]) == 4 else form
    return datetime.strptime(" ".join(parts), form)


def _readings(texts: pd.Series) -> dict[str, pd.Series]:
    """The seconds under each order of day, month and year that is worth considering."""
    known = _by_format(texts.where(texts.str.match(r"\d{4}")), "ISO8601")
    if (named := known.isna() & texts.str.match(NAMED, case=False)).any():
        form = guess_datetime_format(texts[named].iloc[0]) or "ISO8601"
        known = known.fillna(_by_format(texts[named], form))
        known = known.fillna(_each(texts[named & known.isna()], _parsed))
    if (parts := texts[known.isna()].str.extract(NUMERIC).dropna(subset=[0])).empty:
        return {"ymd": known}
    clock = _each("1970-01-01 " + parts[1].fillna(""), dateutil.parser.parse)
    readings = {
        order: known.fillna(_each(parts[0], lambda text, order=order: _day(text, order)) + clock)  # type: ignore[misc]
        for order in ORDERS
    }
    # 15/01/21 is seldom 2015, unless that brings the dates closer together.
    spans = {o: times.max() - times.min() for o, times in readings.items() if times.notna().all()}
    if (
        len(spans) > 1
        and "-" not in parts[0].iloc[0]
        and min(spans, key=spans.__getitem__) != "ymd"
    ):
        del readings["ymd"]
    return readings


def _dates(sheet: Sheet, column: int, date_format: str | None) -> np.ndarray:
    codes, distinct = pd.factorize(sheet.cells[column])
    texts = pd.Series(distinct)

    def refuse(bad: pd.Series, problem: str) -> None:
        sheet.refuse(pd.Series(bad.to_numpy()[codes], sheet.cells.index), column, problem)

    # dateutil reads GMT+9 with the sign reversed, and other letters by the machine's own zone.
    plain = texts.str.replace(r" ?(UTC|GMT|utc|gmt)\b", "", regex=True)
    plain = plain.str.replace(r"([+-]\d\d:?\d\d) \([\w ]+\)$", r"\1", regex=True)
    if not date_format or "%Z" in date_format:
        refuse(
            plain.map(lambda text: bool(_ZONE_NAME.search(text))),
            "whose time zone is a name, and such names are ambiguous. Replace it by its offset, "
            "such as -05:00, or set time_column to none.",
        )
    if date_format:
        try:
            best = _by_format(texts, date_format)
        except (ValueError, re.error) as error:
            raise sheet.error(f"date_format {date_format!r} is no format: {error}.") from None
        best = best.fillna(_each(texts[best.isna()], lambda t: datetime.strptime(t, date_format)))
        refuse(best.isna(), f"which does not fit the date_format {date_format!r}. {REMEDY}")
        return best.to_numpy()[codes]
    with warnings.catch_warnings(action="ignore"):
        readings = _readings(plain)
    first, *others = sorted(readings, key=lambda order: readings[order].isna().sum())
    refuse(readings[first].isna(), f"which is not a time like the others. {REMEDY}")
    for order in (order for order in others if readings[order].notna().all()):
        refuse(
            readings[order] != readings[first],
            f"which may be {ORDERS[first]} or {ORDERS[order]}. Give date_format, such as "
            f"{_example(texts.iloc[0], first)} or {_example(texts.iloc[0], order)}.",
        )
    return readings[first].to_numpy()[codes]


def _example(text: str, order: str) -> str:
    """The format that reads this text in this order."""
    hour = "%I" if re.search("[AP]M", text, re.IGNORECASE) else "%H"
    roles = iter([*(f"%{role}" for role in order), hour, "%M", "%S", "%f"])

    def directive(found: re.Match[str]) -> str:
        role = next(roles, found[0])
        return "%Y" if role == "%y" and len(found[0]) == 4 else role

    return repr(re.sub("[AP]M", "%p", re.sub(r"\d+", directive, text), flags=re.IGNORECASE))


def seconds(sheet: Sheet, column: int, date_format: str | None) -> np.ndarray:
    """From dates, spreadsheet days, or seconds down to nanoseconds."""
    cells = sheet.cells[column]
    sheet.refuse(
        cells == "", column, "not a time. Set skip_incomplete to true, or time_column to none."
    )
    if date_format is None and all(c.str.fullmatch(COMPACT).all() for c in (cells.head(), cells)):
        date_format = "%Y%m%d%H%M%S"[: len(cells.iloc[0]) - 2]
    if date_format or as_numbers(cells.head(1000)).isna().mean() > 0.5:
        return as_seconds(_dates(sheet, column, date_format))
    values = None
    with suppress(ValueError):  # much quicker, where the numbers are plain
        values = cells.astype("float64[pyarrow]").to_numpy(float)
    if values is None or not np.isfinite(values).all():
        values = numbers(sheet, column).to_numpy()
    if ((values > 20_000) & (values < 80_000)).all():  # a spreadsheet's days, 1954 to 2119
        return as_seconds(((values - SPREADSHEET_1970) * 86_400).round(3))
    thousands = np.searchsorted([1e11, 1e14, 1e17], values, side="right")
    return as_seconds(values / np.array([1, 1e3, 1e6, 1e9])[thousands])

"""Times as people and programs write them, as seconds since 1970."""

import re
import warnings
from contextlib import suppress
from datetime import UTC
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recfolio.engine.pairs import as_seconds
from recfolio.io.table import SAMPLE, Column
from recfolio.io.values import as_numbers, is_numeric, numbers

SPREADSHEET_1970 = 25_569
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
YEAR = r"\d\d(?:\d\d)?(?:[^:\d]|$)"
NAMED = rf"(?i)(?:[a-z]+,? )?(?:\d+[a-z]*[-/. ]*{MONTH}|{MONTH}[-/ ]+\d\d?[a-z]*)[-/, ]+{YEAR}"
NUMERIC = r"\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}(?:[.,]?[ T]|$)"
PARTS = {"d": r"(?P<d>\d\d?)", "m": r"(?P<m>0?[1-9]|1[0-2])", "y": r"(?P<y>\d{4}|\d\d)"}
COMPACT = r"(?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d(?:[0-2]\d(?:[0-5]\d){0,2})?"
ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_ZONE_NAME = re.compile(r"\d:\d\d[\d.,]*(?: ?[ap]m)? ?\(?(?![ap]\.?m\b|z\b)[a-z]", re.IGNORECASE)
REMEDY = "Correct it, give date_format, or set time_column to none."


def looks_like_time(column: Column) -> bool:
    sample = column.sample
    dated = sample.str.match(NUMERIC) | sample.str.match(NAMED)
    return bool((dated | (as_numbers(sample) >= 1e8)).mean() > 0.5)


def _by_format(texts: pd.Series, form: str) -> pd.Series:
    """Seconds, or NaN. A time without a zone is in UTC."""
    times = pd.to_datetime(texts, format=form, errors="coerce", utc=True).dt.as_unit("us")
    return (times - pd.Timestamp("1970", tz=UTC).as_unit("us")).dt.total_seconds()


def _in_order(texts: pd.Series, order: str) -> pd.Series:
    """The seconds of dates in digits, if day, month and year stand in this order."""
    date = r"[-/.] ?".join(PARTS[role] for role in order)
    parts = texts.str.extract(rf"^{date}(?:[.,]?[ T]+(?P<clock>.*))?$").dropna(subset="y")
    year = parts["y"].mask(
        parts["y"].str.len() == 2, np.where(parts["y"] < "69", "20", "19") + parts["y"]
    )
    iso = (year + "-" + parts["m"] + "-" + parts["d"] + " " + parts["clock"].fillna("")).str.strip()
    return _by_format(iso, "mixed").reindex(texts.index)


def _readings(texts: pd.Series) -> dict[str, pd.Series]:
    """The seconds under each order of day, month and year that is worth considering."""
    known = _by_format(texts.where(texts.str.match(r"\d{4}")), "ISO8601")
    known = known.fillna(_by_format(texts[known.isna() & texts.str.match(NAMED)], "mixed"))
    known = known.fillna(_in_order(texts[known.isna() & texts.str.match(r"\d{4}")], "ymd"))
    if (rest := texts[known.isna()]).empty:
        return {"ymd": known}
    readings = {order: known.fillna(_in_order(rest, order)) for order in ORDERS}
    # 15/01/21 is seldom 2015, unless that brings the dates closer together.
    spans = {o: times.max() - times.min() for o, times in readings.items() if times.notna().all()}
    if len(spans) > 1 and rest.iloc[0][2:3] != "-" and min(spans, key=spans.__getitem__) != "ymd":
        del readings["ymd"]
    return readings


def _dates(column: Column, date_format: str | None) -> pd.Series:
    """The seconds of each label."""
    texts = column.labels
    # dateutil reads GMT+9 with the sign reversed, and other letters by the machine's own zone.
    plain = texts.str.replace(r" ?(UTC|GMT|utc|gmt)\b", "", regex=True)
    plain = plain.str.replace(r"([+-]\d\d:?\d\d) \([\w ]+\)$", r"\1", regex=True)
    if not date_format or "%Z" in date_format:
        column.refuse(
            plain.map(lambda text: bool(_ZONE_NAME.search(text))),
            "whose time zone is a name, and such names are ambiguous. Replace it by its offset, "
            "such as -05:00, or set time_column to none.",
        )
    if date_format:
        try:
            best = _by_format(texts, date_format)
        except (ValueError, re.error) as error:
            raise column.table.error(
                f"date_format {date_format!r} is no format: {error}."
            ) from None
        column.refuse(best.isna(), f"which does not fit the date_format {date_format!r}. {REMEDY}")
        return best
    with warnings.catch_warnings(action="ignore"):
        readings = _readings(plain)
    first, *others = sorted(readings, key=lambda order: readings[order].isna().sum())
    column.refuse(readings[first].isna(), f"which is not a time like the others. {REMEDY}")
    for order in (order for order in others if readings[order].notna().all()):
        column.refuse(
            readings[order] != readings[first],
            f"which may be {ORDERS[first]} or {ORDERS[order]}. Give date_format, such as "
            f"{_example(texts.iloc[0], first)} or {_example(texts.iloc[0], order)}.",
        )
    return readings[first]


def _example(text: str, order: str) -> str:
    """The format that reads this text in this order."""
    hour = "%I" if re.search("[AP]M", text, re.IGNORECASE) else "%H"
    roles = iter([*(f"%{role}" for role in order), hour, "%M", "%S", "%f"])

    def directive(found: re.Match[str]) -> str:
        role = next(roles, found[0])
        return "%Y" if role == "%y" and len(found[0]) == 4 else role

    return repr(re.sub("[AP]M", "%p", re.sub(r"\d+", directive, text), flags=re.IGNORECASE))


def _timestamps(column: Column) -> np.ndarray | None:
    """The quick way, for a column of times or of text in ISO's format."""
    is_typed = pa.types.is_timestamp(column.array.type) or pa.types.is_date(column.array.type)
    if column.array.null_count or not (is_typed or column.sample.str.match(r"\d{4}-").all()):
        return None
    for unit, zone in product(("s", "us"), (None, "UTC")):
        with suppress(pa.ArrowException):
            cast = pc.CastOptions(pa.timestamp(unit, zone), allow_time_truncate=unit == "us")
            column.array[:SAMPLE].cast(options=cast)
            ticks = column.array.cast(options=cast).cast(pa.int64()).to_numpy()
            return ticks if unit == "s" else ticks / 1e6
    return None


def seconds(column: Column, date_format: str | None) -> np.ndarray:
    """From dates, spreadsheet days, or seconds down to nanoseconds."""
    is_temporal = pa.types.is_temporal(column.array.type)
    if (is_temporal or not date_format) and (known := _timestamps(column)) is not None:
        return as_seconds(known)
    if (
        not date_format
        and column.sample.str.fullmatch(COMPACT).all()
        and column.labels.str.fullmatch(COMPACT).all()
    ):
        date_format = "%Y%m%d%H%M%S"[: len(column.sample[0]) - 2]
    if date_format or not is_numeric(column):
        remedy = "Set skip_incomplete to true, or time_column to none."
        column.refuse(column.labels == "", f"not a time. {remedy}")
        return as_seconds(column.by_row(_dates(column, date_format)))
    values = numbers(column)
    if values.min() > 20_000 and values.max() < 80_000:  # a spreadsheet's days, 1954 to 2119
        return as_seconds(((values - SPREADSHEET_1970) * 86_400).round(3))
    if values.max() >= 1e11:
        thousands = np.searchsorted([1e11, 1e14, 1e17], values, side="right")
        values = values / np.array([1, 1e3, 1e6, 1e9])[thousands]
    return as_seconds(values)

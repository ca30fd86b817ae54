"""Signs that a file which can be read may still not mean what it is taken for."""

import re

import numpy as np
import pandas as pd

from recfolio.io import times, values
from recfolio.io.sheet import Sheet

ENGAGEMENT = re.compile("ratio|watch|dwell|progress|complet|percent|pct|played|listened|playtime")
YEAR = 365 * 86_400


def holds_several_ids(cells: pd.Series) -> bool:
    """Such as "N1 N2 N3". The words of a title do not each have a digit."""
    several = cells.head(300).str.fullmatch(
        r"\[?(?:'?[\w-]*\d[\w-]*'?[ ,;|]+)+'?[\w-]*\d[\w-]*'?\]?"
    )
    return bool(several.mean() > 0.3)


def warn_of_unused_feedback(sheet: Sheet, spare: list[int]) -> None:
    for at in spare:
        cells = sheet.cells[at]
        is_amount = ENGAGEMENT.search(values.name_of(sheet, at)) and values.is_numeric(cells)
        if is_amount and not times.looks_like_time(cells):
            sheet.warn(
                f"every row counts as a like, but {sheet.title(at)} may hold the feedback. If it "
                "does, name it as rating_column and set min_rating. If not, set feedback to likes."
            )


def warn_of_finer_times(sheet: Sheet, used: int, spare: list[int]) -> None:
    for at in spare:
        cells = sheet.cells[at]
        is_clock = cells.head(300).str.match(r"\d\d?:\d\d").mean() > 0.5
        is_named = not sheet.header or re.search("time|date|ts$|at$|ms$", values.name_of(sheet, at))
        is_time = is_named and times.looks_like_time(cells)
        if is_clock or (is_time and cells.nunique() > sheet.cells[used].nunique()):
            remedy = "Join the two in one column" if is_clock else "Name it as time_column"
            sheet.warn(
                f"the times come from {sheet.title(used)}, and a finer time in {sheet.title(at)} "
                f"is passed over, so rows of the same time have no order. {remedy} to use it."
            )


def warn_of_stray_times(sheet: Sheet, seconds: np.ndarray) -> None:
    """Further from nearly all the other rows than those span, and by at least a year."""
    low = np.quantile(seconds, 0.01, method="higher")
    high = np.quantile(seconds, 0.99, method="lower")
    beyond = np.maximum(low - seconds, seconds - high)
    if len(seconds) >= 10 and (count := (beyond > max(high - low, YEAR)).sum()):
        day = np.datetime64(int(seconds[beyond.argmax()]), "s").astype("M8[D]")
        sheet.warn(
            f"{count:,} row(s) are dated far from all the others, as far as {day}. A wrong date "
            "misleads a split by time and the algorithm recent, so correct or remove such rows."
            f"\nSee {sheet.unit} {sheet.cells.index[beyond.argmax()]}."
        )

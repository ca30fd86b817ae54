"""Logs whose rows are of several kinds, such as views and purchases."""

import pandas as pd

from recfolio import column_names as names
from recfolio.errors import unknown
from recfolio.io.columns import column_for
from recfolio.io.sheet import Sheet
from recfolio.settings import Reading

MOST_KINDS = 30
AGAINST = "dislike disliked down downvote thumbsdown unlike hide skip skipped negative"
KINDS = f"""view viewed pv pageview click clicked impression cart addtocart removefromcart wishlist
    fav favorite favourite purchase purchased buy bought order transaction return refund play
    like liked up upvote thumbsup positive {AGAINST}"""


def _holds_kinds(cells: pd.Series) -> bool:
    return bool(cells.head(300).map(names.plain).isin(KINDS.split()).mean() > 0.5)


def event_column(sheet: Sheet, ids: tuple[int, int], settings: Reading) -> int | None:
    if settings.event_column:
        given = settings.event_column
        return None if given == "none" else column_for(sheet, "event", given)
    spare = (at for at in sheet.cells if at not in ids)
    named = column_for(sheet, "event")
    if named is not None and named not in ids and sheet.cells[named].nunique() <= MOST_KINDS:
        return named
    return next((at for at in spare if _holds_kinds(sheet.cells[at])), None)


def keep_events(sheet: Sheet, column: int, wanted: tuple[str, ...]) -> None:
    """Keep the wanted kinds. If none is named, keep all, and say that they are mixed."""
    kinds = sheet.cells[column].str.lower()
    counts = kinds.value_counts()
    tally = ", ".join(f"{kind or 'empty'} {n:,}" for kind, n in counts.head(MOST_KINDS).items())
    remedy = f"Set events to the kinds that count, such as {counts.index[-1]}."
    if wanted:
        for kind in wanted:
            if kind.lower() not in counts:
                raise sheet.error(str(unknown("kind of event", kind, counts.index)))
        sheet.cells = sheet.cells[kinds.isin([kind.lower() for kind in wanted])]
        sheet.notes.append(f"Of the kinds of event ({tally}), only {', '.join(wanted)} are kept.")
    elif any(names.plain(kind) in AGAINST.split() for kind in counts.index):
        raise sheet.error(
            f"{sheet.title(column)} has rows that are no likes ({tally}). Set events to the kinds "
            "that count."
        )
    elif len(counts) > 1:
        sheet.warn(
            f"every kind of event in {sheet.title(column)} counts as a like: {tally}. {remedy}"
        )

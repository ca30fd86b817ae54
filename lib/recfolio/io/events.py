"""Logs whose rows are of several kinds, such as views and purchases, or orders and refunds."""

import re
from collections.abc import Sequence

import pandas as pd

from recfolio import column_names as names
from recfolio.errors import unknown
from recfolio.io.ids import NO_VALUE
from recfolio.io.roles import column_for
from recfolio.io.table import Column, Table
from recfolio.io.times import looks_like_time
from recfolio.io.values import as_numbers, without_units
from recfolio.settings import Reading

MOST_KINDS = 30
# Each pattern is matched with a kind in lower case, without its spaces and marks.
BOUGHT = (
    "purchased?|buy|bought|order(ed|completed)?|transaction|sale|sold|paid|completed?"
    "|delivered|shipped|fulfilled|success(ful)?|succeeded"
)
LIKED = "liked?|up(vote)?|thumbs?up|positive|fav(ou?rite)?|wishlist"
USED = "click(ed)?|play(ed)?|(addto)?cart"
UNDONE = (
    ".*(cancel+(ed|ation)?|refund(ed)?|chargeback|impressions?|dislike)|returned|declined"
    "|credit(memo|note)|notrecommended"
)
AGAINST = f"{UNDONE}|return|failed|voided|down(vote)?|thumbs?down|unlike|hide|skip(ped)?|negative"
KNOWN = f"{BOUGHT}|{LIKED}|{USED}|{AGAINST}|view(ed)?|pv|pageview|removefromcart|pending|shown"
STATUS = "(order|payment)?status(id|code)?"
# The name of a column that is filled only in the rows that were undone, such as cancelled_at.
MARK = (
    "(is|was|date|amount|total|qty|quantity|order|item)*"
    "(cancel+(ed|ation)?|refund(ed|s)?|return(ed|s)?|void(ed)?|skipped|chargeback)"
    "(at|on|date|time|amount|total|qty|quantity|reason|flag)?"
)


def _marked(column: Column) -> pd.Series:
    """For each label, whether it says anything but no."""
    labels = column.labels
    is_no = labels.isin(NO_VALUE) | labels.str.lower().isin(("n", "f", "[]", "{}", "-"))
    return ~is_no & (as_numbers(without_units(labels)) != 0)


def _is_mark(column: Column) -> bool:
    """A date of return that most rows have is none: it is the end of a loan."""
    name = column.plain_name
    return bool(re.fullmatch(MARK, name)) and not ("return" in name and looks_like_time(column))


def _kind_of(column: Column, is_mark: bool = False) -> pd.Series:
    """A mark is yes or no, whatever it holds, so that its 1 is never taken for a status of 1."""
    if is_mark:
        return _marked(column).map({True: "yes", False: "no"})
    return column.labels.str.normalize("NFKC").str.lower().str.rstrip(".").replace("", "empty")


def _kinds(column: Column, is_mark: bool = False) -> pd.Series:
    """The number of rows of each kind, the commonest first."""
    rows = column.rows_by_label.groupby(_kind_of(column, is_mark).to_numpy()).sum()
    return rows.sort_values(ascending=False, kind="stable")


def _matching(kinds: pd.Series, pattern: str) -> list[str]:
    return [kind for kind in kinds.index if re.fullmatch(pattern, names.plain(kind))]


def _holds_kinds(column: Column) -> bool:
    """By its name, or by values that are mostly kinds or that include a plain cancellation."""
    is_coded = re.fullmatch(STATUS, column.plain_name) and (column.sample.str.len() <= 2).all()
    is_named = bool(column.fit("event") or is_coded)
    has_words = not column.sample.str.contains(r"\d").all() and column.fit("name") != (0, True)
    if not (is_named or has_words) or column.sample.nunique() > MOST_KINDS:
        return False
    kinds = _kinds(column)
    is_status = re.search("status|state", column.plain_name)
    undone = _matching(kinds, f"{AGAINST}|cancel.*|refund.*" if is_status else UNDONE)
    is_mostly_known = kinds[_matching(kinds, KNOWN)].sum() > kinds.sum() / 2
    return len(kinds) <= MOST_KINDS and bool(is_named or undone or is_mostly_known)


def _ask_about_mark(column: Column, kinds: pd.Series, chosen: Sequence[str]) -> None:
    if "yes" in kinds:
        raise column.table.error(
            f"{column} seems to mark {kinds['yes']:,} of {kinds.sum():,} rows as undone, as by a "
            f"refund. To keep only the rows without a mark, set events to "
            f"{','.join([*chosen, 'no'])}. To count every row, set event_column to none."
        )


def _ask(column: Column, kinds: pd.Series, tally: str, chosen: Sequence[str]) -> None:
    """Unless the rows are all of one kind that counts, or all kinds of a finished purchase."""
    against = _matching(kinds, f"{AGAINST}|cancel.*|refund.*")
    if _is_mark(column):  # named as the event_column, so its kinds are as they are written
        against = list(_kind_of(column)[_marked(column)].unique())
    likely = _matching(kinds, BOUGHT)
    if not against and len(kinds) <= max(1, len(likely)):
        return
    likely = likely or _matching(kinds, LIKED) or _matching(kinds, USED)[:1]
    likely = likely or sorted(kinds.index.drop(against), key=lambda kind: kind == "empty")[:1]
    problem = "rows that are no likes" if against else "several kinds of event"
    example = f", such as {','.join([*chosen, *likely])}" if likely else ""
    has_gaps = "empty" in kinds and "empty" not in likely
    gaps = " If only an order's first line has its status, first copy that to the other lines."
    raise column.table.error(
        f"{column} has {problem} ({tally}). Set events to the kinds that count{example}. To count "
        f"every row, set event_column to none.{gaps if has_gaps else ''}"
    )


def keep_events(table: Table, spare: list[Column], reading: Reading) -> list[Column]:
    """Keep the kinds of row that ``events`` names, and return the columns that hold kinds."""
    if reading.event_column:
        marks = []
        columns = list(filter(None, [column_for(table, "event", reading.event_column)]))
    else:
        marks = list(filter(_is_mark, spare))
        columns = [column for column in spare if column in marks or _holds_kinds(column)]
    wanted = {kind.lower() for kind in reading.events}
    present = {column: set(_kind_of(column, column in marks)) for column in columns}
    if columns and (absent := wanted.difference(*present.values())):
        raise table.error(
            str(unknown("kind of event", min(absent), sorted(set().union(*present.values()))))
        )
    for column in sorted(columns, key=lambda column: wanted.isdisjoint(present[column])):
        is_mark = column in marks
        kinds = _kinds(column, is_mark)
        tally = ", ".join(f"{kind} {n:,}" for kind, n in kinds[:MOST_KINDS].items())
        if kept := sorted(wanted & present[column]):
            table.drop(~column.by_row(_kind_of(column, is_mark).isin(kept)))
            what = f"marks in {column}" if is_mark else "kinds of event"
            table.notes.append(f"Of the {what} ({tally}), only {', '.join(kept)} are kept.")
        elif is_mark:
            _ask_about_mark(column, kinds, reading.events)
        else:
            _ask(column, kinds, tally, reading.events)
        if not len(table):
            raise table.error("no row has all of the kinds that events names.")
    return columns

"""Logs whose rows are of several kinds, such as views and purchases, or orders and refunds."""

import re

import pandas as pd

from recfolio import column_names as names
from recfolio.errors import unknown
from recfolio.io.roles import column_for
from recfolio.io.table import Column, Table
from recfolio.settings import Reading

MOST_KINDS = 30
# Each pattern is matched with a kind in lower case, without its spaces and marks.
BOUGHT = (
    "purchased?|buy|bought|order(ed)?|transaction|sale|sold|paid|completed?|delivered|shipped"
    "|fulfilled|success(ful)?|succeeded"
)
LIKED = "liked?|up(vote)?|thumbs?up|positive|fav(ou?rite)?|wishlist"
USED = "click(ed)?|play(ed)?|(addto)?cart"
UNDONE = ".*(cancel+(ed|ation)?|refund(ed)?|chargeback|impressions?|dislike)|returned|declined"
AGAINST = f"{UNDONE}|return|failed|voided|down(vote)?|thumbs?down|unlike|hide|skip(ped)?|negative"
KNOWN = f"{BOUGHT}|{LIKED}|{USED}|{AGAINST}|view(ed)?|pv|pageview|removefromcart|pending|shown"
FLAG = "(is|was)?(cancel+ed|refund(ed)?|return(ed)?)"  # the name of a column of yes and no
NO = ["empty", "0", "false", "no", "n"]


def _kind_of(column: Column) -> pd.Series:
    return column.labels.str.normalize("NFKC").str.lower().str.rstrip(".").replace("", "empty")


def _kinds(column: Column) -> pd.Series:
    """The number of rows of each kind, the commonest first."""
    rows = column.cells.value_counts().groupby(_kind_of(column).to_numpy()).sum()
    return rows.sort_values(ascending=False, kind="stable")


def _matching(kinds: pd.Series, pattern: str) -> list[str]:
    return [kind for kind in kinds.index if re.fullmatch(pattern, names.plain(kind))]


def _holds_kinds(column: Column) -> bool:
    """By its name, or by values that are mostly kinds or that include a plain cancellation."""
    is_named = bool(column.fit("event") or re.fullmatch(FLAG, column.plain_name))
    has_words = not column.sample.str.contains(r"\d").all() and column.fit("name") != (0, True)
    if not (is_named or has_words) or column.sample.nunique() > MOST_KINDS:
        return False
    kinds = _kinds(column)
    is_status = re.search("status|state", column.plain_name)
    undone = _matching(kinds, f"{AGAINST}|cancel.*|refund.*" if is_status else UNDONE)
    is_mostly_known = kinds[_matching(kinds, KNOWN)].sum() > kinds.sum() / 2
    return len(kinds) <= MOST_KINDS and bool(is_named or undone or is_mostly_known)


def _ask(column: Column, kinds: pd.Series, tally: str) -> None:
    """Unless the rows are all of one kind that counts, or all kinds of a finished purchase."""
    against = _matching(kinds, f"{AGAINST}|cancel.*|refund.*")
    if re.fullmatch(FLAG, column.plain_name):
        against = [kind for kind in kinds.index if kind not in NO]
    if against or len(kinds) > max(1, len(_matching(kinds, BOUGHT))):
        likely = _matching(kinds, BOUGHT) or _matching(kinds, LIKED) or _matching(kinds, USED)[:1]
        likely = likely or list(kinds.index.drop(against)[:1])
        raise column.table.error(
            f"{column} has {'rows that are no likes' if against else 'several kinds of event'} "
            f"({tally}). Set events to the kinds that count{', such as ' * bool(likely)}"
            f"{','.join(likely)}. To count every row, set event_column to none."
        )


def keep_events(table: Table, spare: list[Column], reading: Reading) -> list[Column]:
    """Keep the kinds of row that ``events`` names, and return the columns that hold kinds."""
    named = [column_for(table, "event", reading.event_column)] if reading.event_column else None
    columns = list(filter(None, named) if named else filter(_holds_kinds, spare))
    wanted = {kind.lower() for kind in reading.events}
    present = {column: set(_kind_of(column)) for column in columns}
    if columns and (absent := wanted.difference(*present.values())):
        raise table.error(
            str(unknown("kind of event", min(absent), sorted(set().union(*present.values()))))
        )
    for column in sorted(columns, key=lambda column: wanted.isdisjoint(present[column])):
        kinds = _kinds(column)
        tally = ", ".join(f"{kind} {n:,}" for kind, n in kinds[:MOST_KINDS].items())
        if kept := sorted(wanted & present[column]):
            table.drop(~column.by_row(_kind_of(column).isin(kept)))
            table.notes.append(f"Of the kinds of event ({tally}), only {', '.join(kept)} are kept.")
        else:
            _ask(column, kinds, tally)
        if not len(table):
            raise table.error("no row has all of the kinds that events names.")
    return columns

"""Logs whose rows are of several kinds, such as views and purchases, or orders and refunds."""

import re
from collections.abc import Sequence

import pandas as pd

from recfolio import column_names as names
from recfolio.errors import unknown
from recfolio.io.ids import NO_VALUE
from recfolio.io.roles import column_for
from recfolio.io.table import Column, Table
from recfolio.io.values import as_numbers, without_units
from recfolio.settings import Reading

MOST_KINDS = 30
# Each pattern is matched with a kind in lower case, without its spaces and marks.
BOUGHT = (
    "purchased?|buy|bought|order(ed|completed)?|transaction|sale|sold|paid|completed?|invoice"
    "|delivered|shipped|fulfilled|success(ful)?|succeeded"
)
LIKED = "liked?|up(vote)?|thumbs?up|positive|fav(ou?rite)?|wishlist|recommended"
USED = "click(ed)?|play(ed)?|(addto)?cart"
UNDONE = (
    ".*(cancel+(ed|ation)?|refund(ed)?|chargeback|impressions?|dislike)|returned|declined"
    "|credit(memo|note)|notrecommended"
)
AGAINST = f"{UNDONE}|return|failed|voided|down(vote)?|thumbs?down|unlike|hide|skip(ped)?|negative"
KNOWN = f"{BOUGHT}|{LIKED}|{USED}|{AGAINST}|view(ed)?|pv|pageview|removefromcart|pending|shown"
FLAG = "(is|was)?(cancel+ed|refund(ed)?|return(ed)?)"  # the name of a column of yes and no
STATUS = "(order|payment)?status(id|code)?"
# A word in the name of a column that is filled only for the rows that were undone.
MARK = "cancel+(ed|ation)?|refund(ed|s)?|return(ed|s)?|void(ed)?|skipped|chargeback"
NO = ["0", "false", "no", "n"]
YES = ["1", "true", "yes", "y"]


def _marks(column: Column) -> pd.Series | None:
    """Yes or no for each label, if it is a column such as is_refunded or cancelled_at."""
    is_flag = re.fullmatch(FLAG, column.plain_name)
    if not (is_flag or any(re.fullmatch(MARK, word) for word in names.words(column.name))):
        return None
    texts = column.labels.str.lower().replace("", "no")
    is_yes_or_no = texts.isin(NO + YES).all()
    is_no = column.labels.isin(NO_VALUE) | (as_numbers(without_units(texts)) == 0)
    marks = texts if is_yes_or_no else is_no.map({True: "no", False: "yes"})
    # A date of return that most rows have is the end of a loan.
    is_rare = column.by_row(marks.isin(NO)).mean() > 0.5
    return marks if is_rare or (is_flag and is_yes_or_no) else None


def _kind_of(column: Column) -> pd.Series:
    if (marks := _marks(column)) is not None:
        return marks
    return column.labels.str.normalize("NFKC").str.lower().str.rstrip(".").replace("", "empty")


def _kinds(column: Column) -> pd.Series:
    """The number of rows of each kind, the commonest first."""
    rows = column.rows_by_label.groupby(_kind_of(column).to_numpy()).sum()
    return rows.sort_values(ascending=False, kind="stable")


def _matching(kinds: pd.Series, pattern: str) -> list[str]:
    return [kind for kind in kinds.index if re.fullmatch(pattern, names.plain(kind))]


def _holds_kinds(column: Column) -> bool:
    """By its name, or by values that are mostly kinds or that include a plain cancellation."""
    if _marks(column) is not None:
        return True
    is_coded = re.fullmatch(STATUS, column.plain_name) and (column.sample.str.len() <= 2).all()
    is_named = bool(column.fit("event") or re.fullmatch(FLAG, column.plain_name) or is_coded)
    has_words = not column.sample.str.contains(r"\d").all() and column.fit("name") != (0, True)
    if not (is_named or has_words) or column.sample.nunique() > MOST_KINDS:
        return False
    kinds = _kinds(column)
    is_status = re.search("status|state", column.plain_name)
    undone = _matching(kinds, f"{AGAINST}|cancel.*|refund.*" if is_status else UNDONE)
    is_mostly_known = kinds[_matching(kinds, KNOWN)].sum() > kinds.sum() / 2
    return len(kinds) <= MOST_KINDS and bool(is_named or undone or is_mostly_known)


def _ask(column: Column, kinds: pd.Series, tally: str, chosen: Sequence[str]) -> None:
    """Unless the rows are all of one kind that counts, or all kinds of a finished purchase."""
    against = _matching(kinds, f"{AGAINST}|cancel.*|refund.*")
    likely = _matching(kinds, BOUGHT)
    if _marks(column) is not None:
        against = [kind for kind in kinds.index if kind not in NO]
        likely = list(kinds.index.drop(against))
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
            _ask(column, kinds, tally, reading.events)
        if not len(table):
            raise table.error("no row has all of the kinds that events names.")
    return columns

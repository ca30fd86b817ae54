"""Ids are text, and are kept as they are. What seems to be no real id is asked about."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from recfolio.errors import RecfolioError
from recfolio.io.table import Column, Table
from recfolio.spreadsheet import without_quotes

NO_VALUE = ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "\\N"]
NOBODY = (
    r"(?i)\\N|[(<\[#]?(n/?a|nan|nil|null|none|not[ _]set|not[ _]provided|undefined|unknown|missing"
    r"|(guest|anon|anonymous|walk[ _-]?in)([ _-]?(user|customer|checkout)|@\S+)?|not logged in"
    r"|deleted|redacted|(ref|value|div/0)!|[-?]+)[)>\]]?"
)
ZERO = r"0[0-]*(\.0)?|-1(\.0)?|-?9{3,}"
TRUST = "If the ids are right as they stand, set trust_ids to true."


def _placeholders(column: Column, role: str) -> pd.Series:
    """Which labels look like a missing id, and have more rows than a real one is likely to."""
    labels = column.labels
    is_word = labels.str.fullmatch(NOBODY)
    is_zero = labels.str.fullmatch(ZERO) & (role == "user")  # the item 0 is often the bestseller
    is_real = ~is_word & ~is_zero
    if is_real.all():
        return is_word
    rows = column.rows_by_label
    # A word stands out among numbers, as does 0 where the other ids start far higher.
    stands_out = is_word & (rows >= 3) & labels[is_real].str.contains(r"\d").all()
    stands_out |= is_zero & (rows >= 5) & (labels[is_real].str.len() > 2).all()
    is_busy = rows >= 2 * rows[is_real].median()
    is_busiest = (rows >= 10) & (rows >= np.where(is_zero, 3, 2) * rows[is_real].max())
    return (stands_out & is_busy) | (~is_real & is_busiest)


def refuse_outsized(users: Column) -> None:
    """It may be a real customer, so unlike a placeholder it is never left out."""
    rows = users.rows_by_label
    is_large = rows >= max(100, rows.sum() / 10)
    users.refuse(
        is_large & (rows >= 5 * rows[~is_large].max()) & (len(rows) >= 20),
        "which has a tenth of all rows or more, and so far more than the other users. If "
        f"it stands for guests, a till or a robot, remove its rows. {TRUST}",
    )


def skip_incomplete(table: Table, needed: Mapping[str, Column | None], trust: bool) -> None:
    """Leave out the rows that lack a value for one of the ``needed`` roles."""
    incomplete = np.zeros(len(table), bool)
    for role, column in needed.items():
        if column is None:
            continue
        missing = column.labels.isin(NO_VALUE)
        if role == "time":
            missing |= column.labels.str.match("0000-00-00|NaT$")
        if role in ("user", "item"):
            is_guest = column.labels.str.fullmatch(NOBODY) & (role == "user")
            missing = (
                column.labels == "" if trust else missing | is_guest | _placeholders(column, role)
            )
        incomplete |= column.by_row(missing)
    if incomplete.all():
        raise table.error("every row has an empty cell that is needed.")
    if incomplete.any():
        table.notes.append(f"Incomplete rows that were left out: {incomplete.sum():,}.")
    table.drop(incomplete)


def _lost_last_digits(labels: pd.Series) -> bool:
    """Whether long numbers all keep to a spreadsheet's 15 digits, or all to a float's 53 bits."""
    long = labels[labels.str.fullmatch(r"[1-9][0-9]{15,30}")]
    beyond_floats = long[long.str.len() > 16]
    fit_a_sheet = len(long) >= 3 and long.str.fullmatch(r"\d{15}0+").all()
    return fit_a_sheet or (
        len(beyond_floats) >= 3 and all(float(n) == int(n) for n in beyond_floats)
    )


def refuse_rounded(column: Column) -> None:
    labels = column.labels
    is_rounded = labels.str.fullmatch(r"-?\d([.,]\d+)?[eE]\+\d\d?")
    if _lost_last_digits(labels):
        is_rounded |= labels.str.fullmatch(r"\d{16,}")
    column.refuse(
        is_rounded,
        "an id that a spreadsheet or a column of floats has rounded, so that different ids have "
        f"become one. Export the ids again, as text or as whole numbers. {TRUST}",
    )


def _refuse_doubtful(column: Column, role: str) -> None:
    """One id for many people, or several for one."""
    labels = column.labels
    if (suspects := _placeholders(column, role)).any():
        rows = column.rows_by_label[suspects].sum()
        column.refuse(
            suspects,
            f"which looks like a placeholder for a missing {role}, as in a guest's order, in "
            f"{rows:,} of {len(column.array):,} rows. They would count as one very busy {role}. "
            f"Set skip_incomplete to true to leave them out. {TRUST}",
        )
    if role == "item" and column.table.in_order and labels.str.fullmatch(".+-[01]").all():
        column.refuse(
            labels.str.endswith("-0"),
            "whose last digit may say that it was shown and not clicked. Write a row for each "
            f"item that was clicked, without that digit. {TRUST}",
        )
    if labels.str.isdecimal().all():
        return
    plain = labels.str.normalize("NFKD").str.lower().str.replace(r"\.0*$", "", regex=True)
    if (again := plain.duplicated()).any():
        column.refuse(
            plain == plain[again].iloc[0],
            f"and also {labels[again].iloc[0]!a}, which would count as two {role}s. If they are "
            f"one, spell them alike. {TRUST}",
        )


def read_ids(column: Column, role: str, trust: bool) -> pd.Categorical:
    """With those restored that we have quoted for spreadsheets."""
    labels = column.labels
    remedy = "Fill it in, or set skip_incomplete to true to leave such rows out."
    column.refuse(labels == "", f"but each row needs its {role}. {remedy}")
    column.refuse(
        labels.str.contains("[\r\n]"), "an id with a line break. Look for a stray quotation mark."
    )
    if not trust:
        refuse_rounded(column)
    if (plain := without_quotes(labels)) is labels:
        return column.cells
    return pd.Categorical(column.by_row(plain))


def real_ids(column: Column, role: str, trust: bool) -> pd.Categorical:
    """Those of a file of interactions, in which each must stand for one user or item."""
    ids = read_ids(column, role, trust)
    if not trust:
        _refuse_doubtful(column, role)
    return ids


def spelt_like(ids: pd.Index, known: pd.Index) -> pd.Index:
    """The ids with or without a final ".0", where one side went through floating point."""
    if len(ids) and len(known):
        ours, theirs = (each.unique().str.fullmatch(r"-?\d+\.0").all() for each in (ids, known))
        if ours and not known.isin(ids).any():
            return ids.str.removesuffix(".0")
        if theirs and not known.isin(ids).any() and known.isin(ids + ".0").any():
            return ids + ".0"
    return ids


def refuse_strangers(role: str, ids: pd.Series, known: pd.Index, ours: str, theirs: str) -> None:
    """Most rows with unknown ids mean that the files do not belong together."""
    if (strange := ~ids.isin(known)).mean() > 0.5:
        how_many = f"No {role} id" if strange.all() else f"Most {role} ids"
        raise RecfolioError(
            f"{how_many} in {ours} (such as {ids[strange].iloc[0]!r}) "
            f"{'is in' if strange.all() else 'are unknown to'} {theirs} (such as {known[0]!r}). "
            "Ids are compared as text. Check user_column, item_column and layout."
        )

"""Which column plays each role, such as the user or the time."""

import numpy as np

from recfolio.io import layouts, nested, times, values
from recfolio.io.table import Column, Table
from recfolio.settings import Reading


def column_for(
    table: Table, role: str, given: str | None = None, among: list[Column] | None = None
) -> Column | None:
    """The column named or numbered by the user, or else the one with a usual name."""
    if given == "none":
        return None
    if given is None:
        columns = table.columns if among is None else among
        fits = {column: fit for column in columns if (fit := column.fit(role))}
    else:
        fits = {one: (0, one.name != given) for one in table.columns if one.is_called(given)}
    best = [column for column in fits if fits[column] == min(fits.values())]
    if len(best) > 1:
        raise table.error(
            f"the columns {' and '.join(repr(one.name) for one in best)} could each be the {role}. "
            f"Choose one with {role}_column, by name or by number."
        )
    if best or given is None:
        return next(iter(best), None)
    if given.isdecimal() and 1 <= int(given) <= len(table.columns):
        return table.columns[int(given) - 1]
    have = (
        ", ".join(one.name for one in table.columns if one.name)
        or f"numbered 1 to {len(table.columns)}, with no header"
    )
    raise table.error(f"{role}_column is {given!r}, but the columns are {have}.")


def is_attribute(column: Column, *owners: Column) -> bool:
    """Whether it describes the user or the item: some have several rows, and none two values."""
    for owner in owners:
        varies = column.sample.groupby(owner.sample).nunique().max() > 1
        if not varies and len(owner.table) >= len(owner.labels) + 20:
            own = np.empty(len(owner.labels), column.cells.codes.dtype)
            own[owner.cells.codes] = column.cells.codes
            if (own[owner.cells.codes] == column.cells.codes).all():
                return True
    return False


def refuse_rival(chosen: Column, role: str) -> None:
    """A shop's item_id may number the lines of its orders, and its user_id the staff."""
    table = chosen.table
    for rival in table.others(chosen):
        if len(table) < 30 or not rival.fit(role):
            continue
        ours = len(chosen.labels)
        theirs = len(rival.labels)
        numbers_lines = role == "item" and ours == len(table) >= 2 * theirs > 2
        is_staff = role == "user" and theirs >= 10 * ours and rival.plain_name.endswith("id")
        if numbers_lines or is_staff:
            raise table.error(
                f"{chosen} has {ours:,} different values and {rival} has {theirs:,}, so either "
                f"could be the {role}. Choose one with {role}_column."
            )


def refuse_misplaced(table: Table, events: list[Column]) -> None:
    """Without a header the ids come first. Refuse a file where they plainly do not."""
    if len(table.columns) < 3:
        return
    first, second, third, *_ = table.columns
    is_time = times.looks_like_time(third)
    is_value = values.is_numeric(third) or is_time or third in events
    is_index = len(first.labels) == len(table) and not values.looks_like_ratings(third, 0, 5)
    rated = any(values.looks_like_ratings(column, 0, 5) for column in (first, second))
    is_late = rated and not is_time and len(third.labels) > 21
    if not is_value or (len(table) >= 30 and (is_index or is_late)):
        raise table.error(
            "there is no header, and the columns do not look like user, item, rating and time. "
            "Number them with user_column, item_column and rating_column, or add a header.",
            0,
        )


def _refuse_grid(table: Table, item: Column | None) -> None:
    """A table of users × items, with the ratings in its cells."""
    numbers = [values.as_numbers(column.sample) for column in table.columns[1:]]
    if len(numbers) < 3 or not all(column.abs().max() <= 100 for column in numbers):
        return
    if item:
        ids = values.as_numbers(item.sample)
        is_crowded = len(numbers) > 4 and max(column.max() for column in numbers) <= 10
        if not (((ids % 1 > 0) | (ids < 0)).any() or (is_crowded and not table.has_header)):
            return
    raise table.error(f"{layouts.NOT_ROWS}: it has a column for each item. {layouts.REWRITE}")


def _item_column(table: Table, given: str | None) -> Column | None:
    item = column_for(table, "item", given) or column_for(table, "list")
    lists = list(filter(nested.is_list, table.columns))
    return item or (lists[0] if len(lists) == 1 else None)


def one_pair_a_row(
    table: Table, reading: Reading, of_lists: bool = False
) -> tuple[Table, Column, Column]:
    """The table, its user column and its item column. Without a header those are the first two.

    Several items in a cell are expected ``of_lists``. Elsewhere the ``layout`` must say so.
    """
    user = column_for(table, "user", reading.user_column)
    item = _item_column(table, reading.item_column)
    if not table.has_header or (of_lists and len(table.columns) == 2):
        user = user or next(iter(table.others(item)), None)
        item = item or next(iter(table.others(user)), None)
    _refuse_grid(table, item)
    if not user or not item or user is item:
        have = ", ".join(repr(one.name or one.sample[0]) for one in table.columns)
        raise table.error(
            f"cannot tell which column holds the {'item' if user else 'user'}: the first "
            f"{table.unit} of the table has {have}. Name the columns with user_column and "
            "item_column, or give the file a header with user and item."
        )
    is_one_line_each = of_lists and len(table.columns) == 2 and len(user.labels) == len(table)
    may_be_lists = reading.layout != "rows" and (
        (item.fit("list") and not item.fit("item") and not reading.item_column)
        or nested.holds_several_ids(item)
        or (is_one_line_each and item.sample.str.contains("[ ,]").any())
    )
    if may_be_lists and not nested.is_list(item) and not (of_lists or reading.layout):
        raise table.error(
            f"{item} seems to hold several items in a cell. Set layout to user_per_line if it "
            "does, or else to rows."
        )
    if may_be_lists or nested.is_list(item):
        table = nested.unfolded(table, user, item)
        return table, table.columns[0], column_for(table, "item") or table.columns[1]
    return table, user, item

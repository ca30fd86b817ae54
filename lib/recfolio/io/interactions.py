"""A table as interactions: who has what, how much they like it, and when."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recfolio import column_names as names
from recfolio.core.filters import Dataset, Feedback
from recfolio.core.interactions import Interactions
from recfolio.engine.threads import budget
from recfolio.errors import RecfolioError
from recfolio.io import ids, roles, times, values
from recfolio.io.events import keep_events
from recfolio.io.rating_column import find_rating, refuse_refunds
from recfolio.io.table import Column, Table
from recfolio.io.time_column import find_time, refuse_finer_times, refuse_stray_times
from recfolio.settings import Reading

ITEM_NAMES = re.compile(
    "(item|product|article|movie|book|track|song|game)?(name|title|description)"
)
SHOP_WORDS = "customer household shopper buyer quantity qty order invoice basket"
REPEATS = {
    "counts": "Their counts add up",
    "stars": "Each keeps its latest, then highest, value",
    "likes": "Each is one like",
}


@dataclass(frozen=True, eq=False)
class Rows:
    """A table's rows, and the column that the ``values`` came from."""

    table: Table
    users: pd.Categorical
    items: pd.Categorical
    rating: Column | None
    values: np.ndarray | None
    times: np.ndarray | None
    has_events: bool
    columns: tuple[Column, Column]  # of the users and the items

    def interactions(self, add: bool) -> Interactions:
        return Interactions.from_pairs(self.users, self.items, self.values, self.times, add)

    def preview(self, count: int = 5) -> pd.DataFrame:
        first = pd.DataFrame({self.table.unit: self.table.lines[:count]})
        first = first.assign(user=list(self.users[:count]), item=list(self.items[:count]))
        if self.values is not None:
            first["value"] = self.values[:count]
        if self.times is not None:
            first["time"] = self.times[:count].astype(np.int64).astype("M8[s]").astype(str)
        return first


def read_rows(table: Table, reading: Reading, of_pair: bool = False) -> Rows:
    """The parameters for a training or a test file, one ``of_pair``, may be meant for the other."""
    table, user, item = roles.one_pair_a_row(table, reading)
    pair = user, item
    if not reading.user_column:
        roles.refuse_rival(user, "user")
    if not reading.item_column:
        roles.refuse_rival(item, "item")
    events = keep_events(table, table.others(*pair), reading)
    if reading.events and not events and not of_pair:
        raise table.error(
            "events is set, but no column of events was found. Name the event_column."
        )
    if not (table.has_header or reading.user_column or reading.item_column or of_pair):
        roles.refuse_misplaced(table, events)
    if reading.time_column or (of_pair and table.has_header):
        time = roles.column_for(table, "time", reading.time_column)
    else:
        time = find_time(table, table.others(*pair, *events), pair)
    rating = find_rating(table, table.others(*pair, time, *events), pair, reading, of_pair)
    if reading.skip_incomplete:
        needed = {"user": user, "item": item, "rating": rating, "time": None if of_pair else time}
        ids.skip_incomplete(table, needed, reading.trust_ids)

    with ThreadPoolExecutor(budget()) as pool:  # a column for each core
        users = pool.submit(ids.real_ids, user, "user", reading.trust_ids)
        items = pool.submit(ids.real_ids, item, "item", reading.trust_ids)
        amounts = pool.submit(lambda: values.amounts(rating) if rating else None)
        timed = pool.submit(lambda: times.seconds(time, reading.date_format) if time else None)
    read = users.result(), items.result(), rating, amounts.result()
    seconds = None
    try:
        seconds = timed.result()
    except RecfolioError:
        if not of_pair or reading.time_column or reading.date_format:
            raise
        table.notes.append(f"The times in {time} cannot be read, and are left out.")
    if not (reading.trust_ids or of_pair):
        ids.refuse_outsized(user)
    unused = table.others(*pair, time, rating, *events)
    if time and seconds is not None and not (reading.time_column or of_pair):
        refuse_finer_times(time, seconds, unused)
        refuse_stray_times(time, seconds)
    if not (reading.feedback or reading.rating_column):
        refuse_refunds(unused, rating, amounts.result())

    role_of = {user: "the user", item: "the item", rating: "the value", time: "the time"}
    role_of |= dict.fromkeys(events, "the kind of event")
    used = ", ".join(f"{column} is {role_of.get(column, 'ignored')}" for column in table.columns)
    if not table.in_order:
        table.notes.append(f"{'Header found' if table.has_header else 'No header'}: {used}.")
    return Rows(table, *read, seconds, bool(events), pair)


def _names_in_log(rows: Rows) -> pd.DataFrame:
    """Each item's commonest name, from a column that describes the item and not the person."""
    for column in rows.table.others(*rows.columns, rows.rating):
        if not ITEM_NAMES.fullmatch(column.plain_name) or values.is_numeric(column):
            continue
        pairs = pd.DataFrame({"item": rows.items, "name": column.cells})
        counts = pairs[pairs["name"] != ""].groupby(["item", "name"], observed=True).size()
        commonest = (
            counts.sort_values(ascending=False, kind="stable")
            .groupby("item", observed=True)
            .head(1)
        )
        is_personal = (pairs["name"].groupby(rows.users, observed=True).nunique() <= 1).all()
        if len(counts) and commonest.sum() >= 0.8 * counts.sum() and not is_personal:
            said = f"{column} is ignored", f"{column} is the item's name"
            rows.table.notes[:] = [note.replace(*said) for note in rows.table.notes]
            return commonest.index.to_frame().astype(str).set_index("item")
    return pd.DataFrame()


def read_dataset(table: Table, name: str, reading: Reading) -> Dataset:
    rows = read_rows(table, reading)
    feedback: Feedback = reading.feedback or "likes"
    if rows.rating and rows.values is not None and not reading.feedback:
        feedback = values.feedback_of(rows.rating, rows.values, reading.min_rating is not None)
    data = rows.interactions(add=feedback == "counts")
    notes = rows.table.notes
    by_position = not (rows.table.has_header or reading.user_column or reading.item_column)
    if by_position and len(data.items) >= 3 * len(data.users) and np.median(data.item_counts) <= 1:
        notes.append(  # no refusal, since an ordinary log of music looks the same
            "Most items have one user, so the first two columns may be swapped. If they are, set "
            "user_column to 2."
        )
    kind = {"stars": "ratings", "counts": f"counts, from {rows.rating}", "likes": "plain likes"}
    notes.append(f"{len(rows.table):,} rows of {kind[feedback]}.")
    if rows.values is not None:
        notes[-1] += f"\nThe values run from {rows.values.min():g} to {rows.values.max():g}."
        if feedback == "counts" and (returns := (rows.values <= 0).sum()):
            notes.append(
                f"Rows of 0 or less, which add nothing and take no like away: {returns:,}."
            )
    if data.log is not None and (repeats := (data.counts > 1).sum()):
        pairs = f"{repeats:,} repeated pair{'s' * int(repeats > 1)}"
        notes.append(f"{pairs} of {len(data):,}. {REPEATS[feedback]}.")
    if feedback == "likes" and (dislikes := (data.matrix.data <= 0).sum()):
        notes.append(f"Pairs of 0 or less, which are no likes and were dropped: {dislikes:,}.")
        data = data.passing(lambda value: value > 0).compact()
    elif feedback == "likes" and rows.values is not None:
        data = data.passing(lambda value: value > 0)  # some may have been dislikes once
    items = _names_in_log(rows)
    words = set().union(*(names.words(column.name) for column in rows.table.columns))
    is_shop = feedback != "stars" and not words.isdisjoint(SHOP_WORDS.split())
    return Dataset(
        name, data, feedback, items, tuple(notes), preview=rows.preview(), is_shop=is_shop
    )

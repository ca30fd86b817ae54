"""Training and test sets that were made elsewhere."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from recfolio import column_names as names
from recfolio.core.filters import LIKED_FROM
from recfolio.core.interactions import Interactions
from recfolio.core.splits import Split
from recfolio.errors import RecfolioError
from recfolio.io import layouts, values
from recfolio.io.ids import refuse_strangers, spelt_like
from recfolio.io.interactions import Rows, read_rows
from recfolio.io.nested import has_field
from recfolio.io.sources import open_table
from recfolio.io.table import Table
from recfolio.settings import Reading, Settings

ROLES = ("user", "item", "rating", "time", "event", "score", "rank", "algorithm")


def open_one_of_several(source: Any, settings: Settings) -> tuple[Table, Settings]:
    """The table, and the settings that are meant for it: each tool names its own columns.

    A name applies to the files that have it, and a number where the file's header does not say.
    """
    table = open_table(source, settings)
    given = {role: name for role in ROLES if (name := getattr(settings, f"{role}_column"))}
    dropped = []
    for role, name in given.items():
        fits = sorted(filter(None, (column.fit(role) for column in table.columns)))
        if name.isdecimal():
            applies = int(name) <= len(table.columns) and (not fits or fits[:1] == fits[1:2])
            has_unknown_names = names.known(one.name for one in table.columns) < len(table.columns)
            applies &= bool(fits) or role in ("user", "item") or has_unknown_names
        else:
            applies = name == "none" or has_field(table, name)
        if not applies or table.in_order:
            dropped.append(f"{role}_column")
    return table, settings.but(**dict.fromkeys(dropped))


@dataclass(frozen=True)
class _Part:
    """One of the two files. ``unused`` are the parameters that had no bearing on it."""

    likes: Interactions
    judged: Interactions  # every pair in it, liked or not
    notes: list[str]
    unused: set[str]


def _rows(source: Any, settings: Settings) -> tuple[Rows, set[str]]:
    if isinstance(source, Interactions):
        source, settings = source.to_frame(), settings.but(trust_ids=True)
    table, own = open_one_of_several(source, settings)
    unused = {name for name, value in own if value != getattr(settings, name)}
    if not own.item_column and layouts.name_trec_columns(table, ["user", "", "item", "relevance"]):
        own = Settings(trust_ids=settings.trust_ids)
    rows = read_rows(table, own, of_pair=True)
    return rows, unused if rows.has_events else unused | {"events"}


def _feedback(rows: Rows, settings: Reading) -> str:
    """As for any data file, except that a column may also hold grades of relevance."""
    if rows.rating is None or rows.values is None or (rows.values == 1).all():
        return "likes"
    if settings.feedback:
        return settings.feedback
    name = rows.rating.plain_name
    has_threshold = settings.min_rating is not None
    if not (rows.table.is_mapping or name in names.LABELS.split()):
        return values.feedback_of(rows.rating, rows.values, has_threshold)
    if rows.values.max() >= LIKED_FROM and not (has_threshold or name.startswith("rel")):
        raise rows.table.error(
            f"its values reach {rows.values.max():g}, and may be stars or grades of relevance. "
            "Set min_rating to the least value that means a like."
        )
    return "grades"


def _read(source: Any, settings: Settings, part: str) -> _Part:
    rows, unused = _rows(source, settings)
    feedback = _feedback(rows, settings)
    judged = source if isinstance(source, Interactions) else rows.interactions(feedback == "counts")
    notes = [note for note in rows.table.notes if "left out" in note or "kept" in note]
    least = settings.min_rating
    if feedback == "likes":
        unused.add("min_rating")
        least = None
    elif feedback == "stars" and least is None:
        least = LIKED_FROM
    likes = judged.passing(lambda value: value > 0 if least is None else value >= least)
    if lost := len(judged) - len(likes):
        rule = "of 0 or less" if least is None else f"under {least:g}"
        notes.append(
            f"The {part} set: a value {rule} is no like and no hit, which leaves out {lost:,} of "
            f"{len(judged):,} pairs."
        )
    if feedback == "grades" and least is None and judged.matrix.data.max() > 1:
        notes.append(
            f"The {part} set has grades up to {judged.matrix.data.max():g}, which were made "
            "binary: all above 0 count alike. Set min_rating to count only the higher ones."
        )
    return _Part(likes.binary(), judged, notes, unused)


def _spelt_like(data: Interactions, known: Interactions) -> Interactions:
    users, items = spelt_like(data.users, known.users), spelt_like(data.items, known.items)
    if users.equals(data.users) and items.equals(data.items):
        return data
    return Interactions.from_pairs(users[data.rows], items[data.matrix.indices], None, data.times)


def _settle_repeats(split: Split, repeats: str | None) -> tuple[Split, list[str]]:
    again = split.test.among(split.train)
    if repeats == "allow":
        return Split(replace(split.train, repeatable=True), split.test), []
    train = replace(split.train, repeatable=False)
    if not again.any():
        return Split(train, split.test), []
    if repeats is None:
        raise RecfolioError(
            f"{again.sum():,} of the {len(again):,} test pairs are also in the training set, so a "
            "list could score by repeating what it was trained on. Check that the two files are "
            "from one split. If users do come back to an item, set repeats to allow to count "
            "those pairs, or to exclude to leave them out."
        )
    if again.all():
        raise RecfolioError(
            "Every test pair is also in the training set, so that file may be all of the data. "
            "Give the training part alone. Only if every test pair is a repeat, set repeats to "
            "allow."
        )
    note = f"{again.sum():,} test pairs are also in the training set, and are left out."
    return Split(train, split.test.select(~again)), [note]


def read_split(
    train: Any, test: Any, settings: Settings, lists: Collection[pd.DataFrame] = ()
) -> tuple[Split, Interactions]:
    """The likes of two given sets, and every pair of the test set, liked or not.

    An id of the test set may be known from the ``lists`` alone.
    """
    known = _read(train, settings, "training")
    held = _read(test, settings, "test")
    notes = [*known.notes, *held.notes]
    unused = known.unused & held.unused
    for name in sorted(unused & {"rating_column", "event_column", "events"}):
        if getattr(settings, name):
            raise RecfolioError(f"{name} is set, but fits neither the training nor the test file.")
    if settings.min_rating is not None and "min_rating" in unused:
        notes.append("min_rating does not apply: neither set has ratings.")
    for part, name in ((known, "training"), (held, "test")):
        if not len(part.likes):
            remedy = " Check min_rating." * bool(len(part.judged))
            raise RecfolioError(f"The {name} set must have a liked interaction.{remedy}")

    likes = _spelt_like(held.likes, known.likes)
    if likes is not held.likes:
        notes.append("The ids of the two sets are matched with or without their final '.0'.")
    pairs = likes.to_frame()
    for role, ids in (("user", known.likes.users), ("item", known.likes.items)):
        ids = ids.append([pd.Index(table[role].unique()) for table in lists])
        refuse_strangers(role, pairs[role], ids, "the test set", "the training set")
    split, more = _settle_repeats(Split.of(known.likes, likes), settings.repeats)
    return replace(split, note=" ".join(notes + more)), _spelt_like(held.judged, known.likes)

"""Training and test sets that were made elsewhere."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import pandas as pd

from recfolio import column_names as names
from recfolio.core.interactions import Interactions
from recfolio.core.splits import Split
from recfolio.errors import RecfolioError
from recfolio.io import layouts, values
from recfolio.io.columns import find_header, spelt_like
from recfolio.io.files import open_sheet
from recfolio.io.ratings import read_rows
from recfolio.io.sheet import Sheet
from recfolio.settings import Reading, Settings

ROLES = ("user", "item", "rating", "time", "event", "score", "rank", "algorithm")


def open_one_of_several(source: Any, settings: Reading) -> tuple[Sheet, Any]:
    """The sheet, and the settings that are meant for it: each tool names its own columns.

    A name applies to the files that have it, and a number where the file's header does not say.
    """
    sheet = open_sheet(source, settings)
    given = {role: name for role in ROLES if (name := getattr(settings, f"{role}_column", None))}
    find_header(sheet, given.values())
    header = sheet.header or []
    dropped = []
    for role, name in given.items():
        fits = sorted(filter(None, (names.match(title, role) for title in header)))
        if name.isdecimal():
            applies = int(name) <= sheet.cells.shape[1] and (not fits or fits[:1] == fits[1:2])
            has_unknown_names = not header or names.known(header) < len(header)
            applies &= bool(fits) or role in ("user", "item") or has_unknown_names
        else:
            applies = name == "none" or names.plain(name) in map(names.plain, header)
        if not applies or sheet.in_order:
            dropped.append(f"{role}_column")
    return sheet, settings.but(**dict.fromkeys(dropped))


def _read(source: Any, settings: Reading, part: str) -> tuple[Interactions, list[str], set[str]]:
    """The pairs, what there is to say about them, and the parameters that had no bearing."""
    if isinstance(source, Interactions):
        data = source
        label = ""
        notes = []
        unused = {"rating_column", "event_column", "events"}
    else:
        sheet, own = open_one_of_several(source, settings)
        unused = {name for name, value in own if value != getattr(settings, name)}
        if (
            not sheet.header
            and sheet.cells.shape[1] == 4
            and not own.item_column
            and layouts.is_trec(sheet.cells)
        ):
            sheet.header, own = ["user", "", "item", "relevance"], Reading()
        rows = read_rows(sheet, own, strict=False)
        unused |= (
            set() if any("kinds of event" in note for note in rows.sheet.notes) else {"events"}
        )
        label = "" if rows.rating is None else values.name_of(sheet, rows.rating)
        data = rows.interactions(add=values.is_count(label) or settings.feedback == "counts")
        notes = [
            *rows.sheet.warnings,
            *(n for n in rows.sheet.notes if "left out" in n or "kept" in n),
        ]
    worth = data.events.values
    before = len(data)
    least = settings.min_rating
    if (worth == 1).all():
        return data, notes, unused | {"min_rating"}
    is_rating = names.match(label, "rating") == (0, True) or (not label and worth.max() >= 4)
    is_label = not is_rating or worth.max() <= 1
    if least is not None:
        data = data.passing(lambda value: value >= least)
        notes.append(f"The {part} set: {before - len(data):,} pairs under min_rating are left out.")
    elif is_label or settings.feedback == "counts":
        data = data.passing(lambda value: value > 0)
        if worth.max() > 1 and not values.is_count(label) and settings.feedback != "counts":
            notes.append(
                f"The {part} set has grades up to {worth.max():g}, which were made binary: all "
                "above 0 count alike. Set min_rating to count only the higher ones."
            )
        if len(data) < before:
            notes.append(
                f"The {part} set: a label of 0 or less is no interaction and no hit, which leaves "
                f"out {before - len(data):,} of {before:,} pairs."
            )
    else:
        notes.append(
            f"The {part} set has values from {worth.min():g} to {worth.max():g}, and every pair "
            "counts. Set min_rating to count only the likes."
        )
    return data.binary(), notes, unused


def refuse_strangers(role: str, ids: pd.Series, known: pd.Index, ours: str, theirs: str) -> None:
    """Most rows with unknown ids mean that the files do not belong together."""
    if (strange := ~ids.isin(known)).mean() > 0.5:
        how_many = f"No {role} id" if strange.all() else f"Most {role} ids"
        raise RecfolioError(
            f"{how_many} in {ours} (such as {ids[strange].iloc[0]!r}) "
            f"{'is in' if strange.all() else 'are unknown to'} {theirs} (such as {known[0]!r}). "
            "Ids are compared as text. Check user_column, item_column and layout."
        )


def read_split(
    train: Any, test: Any, settings: Settings, lists: Collection[pd.DataFrame] = ()
) -> Split:
    """Two sets as they are given. An id of the test set may be known from the ``lists`` alone."""
    (known, notes, unused), (held, more, idle) = (
        _read(source, settings, part) for source, part in ((train, "training"), (test, "test"))
    )
    for name in sorted(unused & idle & {"rating_column", "event_column", "events"}):
        if getattr(settings, name):
            raise RecfolioError(f"{name} is set, but fits neither the training nor the test file.")
    if settings.min_rating is not None and "min_rating" in unused & idle:
        more.append("min_rating does not apply: neither set has ratings.")
    if not len(known) or not len(held):
        raise RecfolioError("The training set and the test set must each have an interaction.")
    pairs = held.to_frame()
    for role, ids in (("user", known.users), ("item", known.items)):
        if not (spelt := spelt_like(pd.Index(pairs[role]), ids)).equals(pd.Index(pairs[role])):
            more.append(
                f"The test set's {role} {pairs[role][0]!r} is taken for {spelt[0]!r}, and so on."
            )
            pairs[role] = spelt
            held = Interactions.from_pairs(
                pairs["user"], pairs["item"], None, pairs.get("timestamp")
            )
        ids = ids.append([pd.Index(table[role].unique()) for table in lists])
        refuse_strangers(role, pairs[role], ids, "the test set", "the training set")
    split = Split.of(known, held)
    again = split.test.among(split.train)
    if again.any() and settings.repeats == "exclude":
        split = Split(split.train, split.test.select(~again))
        more.append(f"{again.sum():,} test pairs are also in the training set, and are left out.")
        if again.all():
            raise RecfolioError(
                "Every test pair is also in the training set. Set repeats to allow."
            )
    elif again.any() and settings.repeats is None:
        more.append(
            f"{again.sum():,} test pairs are also in the training set, and count. Set repeats to "
            "exclude or allow, to say whether that is meant."
        )
    train = replace(split.train, repeatable=settings.repeats == "allow")
    return Split(train, split.test, " ".join(notes + more))

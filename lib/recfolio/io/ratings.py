"""A sheet as a dataset: who has what, how much they like it, and when."""

import pandas as pd

from recfolio.data.dataset import Dataset, Feedback
from recfolio.data.interactions import Interactions
from recfolio.io import names, values
from recfolio.io.columns import column_for, find_header, id_columns
from recfolio.io.files import open_sheet
from recfolio.io.sheet import Sheet
from recfolio.settings import Reading

KINDS = {"stars": "ratings", "counts": "counts, such as plays", "likes": "plain likes"}


def _is_numeric(cells: pd.Series) -> bool:
    return bool(values.as_numbers(cells.head(1000)).notna().mean() > 0.5)


def _looks_like_ratings(cells: pd.Series, top: int) -> bool:
    numbers = values.as_numbers(cells)
    return bool(numbers.between(0, top).all() and 1 < numbers.nunique() <= 21)


def _check_order(sheet: Sheet) -> None:
    """Without a header the ids come first. Refuse a file where they plainly do not."""
    cells = sheet.cells
    if cells.shape[1] < 3:
        return
    third_is_value = _is_numeric(cells[2]) or values.looks_like_time(cells[2])
    misplaced = len(cells) >= 30 and (
        (cells[0].head(100_000).is_unique and not _looks_like_ratings(cells[2], 5))
        or any(_looks_like_ratings(cells[at], 5) for at in (0, 1))
        and cells[2].nunique() > 21
        and not values.looks_like_time(cells[2])
    )
    if misplaced or not third_is_value:
        raise sheet.error(
            "there is no header, and the columns do not look like user, item, rating and time. "
            "Number them with user_column, item_column and rating_column, or add a header.",
            cells.index[0],
        )


def _other_columns(
    sheet: Sheet, ids: tuple[int, int], settings: Reading
) -> tuple[int | None, int | None]:
    """The rating and time columns, where there are any."""
    timed, rated = settings.time_column != "none", settings.feedback != "likes"
    time = column_for(sheet, "time", settings.time_column) if timed else None
    rating = column_for(sheet, "rating", settings.rating_column) if rated else None
    taken = [at for at in (*ids, time, rating) if at is not None]
    if len(set(taken)) < len(taken):
        raise sheet.error("one column is given two roles. Check the *_column parameters.")
    spare = {at: cells for at, cells in sheet.cells.items() if at not in taken}
    if sheet.header is None:
        times = [at for at, cells in spare.items() if values.looks_like_time(cells)]
        time = times[0] if timed and time is None and len(times) == 1 else time
        doubtful = [at for at, cells in spare.items() if at not in times and _is_numeric(cells)]
        if rated and rating is None and len(doubtful) == 1:
            rating = doubtful[0]
    else:
        doubtful = [
            at for at, cells in spare.items() if sheet.header[at] and _looks_like_ratings(cells, 10)
        ]
    if rated and rating is None and doubtful:
        raise sheet.error(
            f"{' or '.join(map(sheet.title, doubtful))} may hold the ratings. Name it with "
            "rating_column, or set feedback to likes if every row is a like.",
            sheet.cells.index[0],
        )
    if rating is None and settings.feedback in ("stars", "counts"):
        raise sheet.error(f"feedback is {settings.feedback}, so name their rating_column.")
    return rating, time


def read_items(source: str) -> pd.DataFrame:
    """Item names, and genres if there are any. Without a header: the id, then the name."""
    sheet = open_sheet(source)
    find_header(sheet)
    header = [names.plain(name) for name in sheet.header or ()]
    item = header.index("id") if "id" in header else column_for(sheet, "item") or 0
    others = [at for at in sheet.cells.columns if at != item]
    if not others:
        raise sheet.error("an items file needs a column of ids and a column of names.")
    fits = {at: fit for at in others if header and (fit := names.match(header[at], "name"))}
    columns = {"name": min(fits, key=fits.__getitem__, default=others[0])}
    if (genres := column_for(sheet, "genres")) is not None:
        columns["genres"] = genres
    table = pd.DataFrame({name: sheet.cells[at] for name, at in columns.items()})
    table = table.set_index(sheet.cells[item])
    return table[~table.index.duplicated()]


def read_dataset(sheet: Sheet, name: str, settings: Reading) -> Dataset:
    given = settings.user_column, settings.item_column
    find_header(sheet, [*given, settings.rating_column, settings.time_column])
    if sheet.header is None and given == (None, None):
        _check_order(sheet)
    user, item = id_columns(sheet, *given)
    rating, time = _other_columns(sheet, (user, item), settings)
    roles = {user: "user", item: "item", rating: "value", time: "time"}
    used = (
        f"{sheet.title(at)} is {'the ' + roles[at] if at in roles else 'ignored'}"
        for at in sheet.cells
    )
    notes = [*sheet.notes, f"{'Header found' if sheet.header else 'No header'}: {', '.join(used)}."]

    numbers = None if rating is None else values.numbers(sheet, rating)
    feedback: Feedback = settings.feedback or "likes"
    if rating is not None and settings.feedback is None:
        feedback = values.feedback_of(sheet, rating, numbers, settings.min_rating is not None)
    times = None if time is None else values.seconds(sheet, time, settings.date_format)
    data = Interactions.from_pairs(sheet.cells[user], sheet.cells[item], numbers, times)
    span = "" if numbers is None else f" (values from {numbers.min():g} to {numbers.max():g})"
    notes.append(f"{len(sheet.cells):,} rows of {KINDS[feedback]}{span}.")
    if repeats := len(sheet.cells) - len(data):
        notes.append(
            f"{repeats:,} repeated pair(s) count once, by the latest, then highest, value."
        )
    if feedback == "likes" and (dislikes := data.matrix.data <= 0).any():
        notes.append(f"{dislikes.sum():,} row(s) of 0 or less are no likes, and were dropped.")
        data = data.select(~dislikes).compact()

    items = pd.DataFrame()
    if settings.items_file:
        items = read_items(settings.items_file)
        named = data.items.isin(items.index).sum()
        notes.append(f"The items file names {named:,} of the {len(data.items):,} items.")
    return Dataset(name, data, feedback, items, tuple(notes))

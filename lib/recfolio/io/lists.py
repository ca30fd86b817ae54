"""Other tools' files: training and test pairs, and recommendation lists."""

from pathlib import Path
from typing import TypeAlias

import pandas as pd

from recfolio.data.interactions import Interactions
from recfolio.data.topn import TopN
from recfolio.io import values
from recfolio.io.columns import column_for, find_header, id_columns
from recfolio.io.files import open_sheet
from recfolio.io.sheet import Sheet
from recfolio.settings import Reading

Source: TypeAlias = str | Path | pd.DataFrame


def _open(source: Source, settings: Reading) -> Sheet:
    sheet = open_sheet(source)
    find_header(sheet, [settings.user_column, settings.item_column])
    return sheet


def _ids(sheet: Sheet, settings: Reading) -> tuple[int, int]:
    """Column names apply to the files that have them: each tool names its own columns."""
    given = settings.user_column, settings.item_column
    header = [name.lower() for name in sheet.header or ()]
    user, item = (n if n and (n.isdecimal() or n.lower() in header) else None for n in given)
    return id_columns(sheet, user, item)


def _is_trec(sheet: Sheet, width: int) -> bool:
    cells = sheet.cells
    return not sheet.header and cells.shape[1] == width and cells[1].isin(("Q0", "q0", "0")).all()


def read_pairs(source: Source, settings: Reading) -> Interactions:
    """Every pair in the file, whatever its value. Of TREC qrels, the relevant ones."""
    sheet = _open(source, settings)
    if _is_trec(sheet, 4):
        relevant = sheet.cells[values.numbers(sheet, 3) > 0]
        return Interactions.from_pairs(relevant[0], relevant[2])
    user, item = _ids(sheet, settings)
    return Interactions.from_pairs(sheet.cells[user], sheet.cells[item])


def _unnamed_order(sheet: Sheet, user: int, item: int) -> tuple[int | None, int | None]:
    """The rank and score columns of a file without a header."""
    spare = {at: values.numbers(sheet, at) for at in sheet.cells if at not in (user, item)}
    for at, numbers in spare.items():
        places = numbers.groupby(sheet.cells[user])
        counts_up = (numbers - places.cumcount()).isin((0, 1)).all()
        counts_down = places.is_monotonic_decreasing.all() and places.size().max() > 1
        if counts_up or (not counts_down and (numbers - places.rank()).isin((0, -1)).all()):
            return at, None
    scores = [at for at, numbers in spare.items() if (numbers % 1 != 0).any()]
    return None, scores[0] if len(scores) == 1 else None


def read_lists(source: Source | TopN, settings: Reading | None = None) -> pd.DataFrame:
    """``user``, ``item``, and a ``score`` that orders each list, highest first."""
    settings = settings or Reading()
    sheet = _open(source.to_frame() if isinstance(source, TopN) else source, settings)
    rank: int | None
    score: int | None
    if trec := _is_trec(sheet, 6):
        user, item, rank, score = 0, 2, 3, 4
    else:
        user, item = _ids(sheet, settings)
        if sheet.header:
            rank, score = column_for(sheet, "rank"), column_for(sheet, "score")
            if rank is None and score is None:
                score = column_for(sheet, "rating")
        else:
            rank, score = _unnamed_order(sheet, user, item)
    if rank is None and score is None:
        raise sheet.error(
            "cannot tell the order of the lists. Give the file a header with user, item, and "
            "rank (1 is best) or score (highest is best).",
            sheet.cells.index[0],
        )
    # trec_eval goes by the score. Anywhere else a rank is the tool's last word.
    if score is not None and (trec or rank is None):
        merit = values.numbers(sheet, score)
    else:
        merit = -values.numbers(sheet, rank or 0)
    if trec:
        merit = (
            -pd.concat([-merit, values.numbers(sheet, 3)], axis=1, keys=["a", "b"])
            .groupby(["a", "b"])
            .ngroup()
        )
    return pd.DataFrame({"user": sheet.cells[user], "item": sheet.cells[item], "score": merit})

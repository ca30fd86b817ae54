"""The usual names of columns, in a file or in a table that is given to an algorithm."""

import re
from collections.abc import Iterable
from functools import lru_cache

import pandas as pd
from scipy import sparse

from recfolio.errors import RecfolioError

PLAYS = "count counts plays playcount listens listencount views clicks freq"
COUNTS = f"{PLAYS} weight quantity"
_ITEMS = "movie film product artist track song album book isbn asin article game video anime doc"
_TIMES = """eventtime eventdate eventtimestamp invoicedate orderdate ordertime orderedat tdat
    purchasedate purchasetime purchasedat transactiondate transactiontime transactiontimestamp
    reviewdate reviewtime ratingdate playedat watchedat"""
LABELS = "like liked label relevance vote target clicked relevant rel"

# The usual headers of each kind of column. Better names come first, so that `rating` wins over
# `weight` if a file has both.
_TIERS = {
    "user": [
        "user uid",
        "customer member listener reviewer visitor client person account qid",
        "household shopper buyer query",
        "userpseudo patron steam customeremail useremail",
    ],
    "item": [
        "item iid",
        f"{_ITEMS} business recipe content sku",
        "stockcode productcode",
        "title",
        "lineitemsku trackuri",
    ],
    "rating": [
        "rating ratings stars star rate overall bookrating",
        f"score {COUNTS}",
        "value",
        "like liked label relevance",
        f"qty {LABELS}",
    ],
    "time": [
        "timestamp unixtime unixreviewtime",
        "datetime ts createdat ratedat",
        "date time",
        _TIMES,
    ],
    "event": [
        "eventtype behaviortype behaviourtype actiontype interactiontype",
        "event eventname action behavior behaviour",
        "orderstatus orderstate paymentstatus financialstatus transactiontype transactionstatus",
    ],
    "rank": ["rank position pos"],
    "score": ["score prediction", "est estimate pred predicted predictedrating predictedscore"],
    "algorithm": ["algorithm algo", "model method recommender system run runid"],
    "list": [
        "items itemlist itemids products recommendations recs recommendeditems",
        "predictions prediction predicted",
    ],
    "name": ["name title itemname", f"label {_ITEMS}"],
    "category": ["genres genre", "category categories productcategory", "department class"],
}


def plain(header: str) -> str:
    """Lower-case letters and digits, without RecBole's type suffix."""
    return re.sub(r"[\W_]", "", re.sub(r":(token|float)(_seq)?$", "", header).lower())


@lru_cache(4096)
def match(header: str, role: str) -> tuple[int, bool] | None:
    """How well a header fits a role, lower being better, or None if it does not fit."""
    name = plain(header)
    stem = re.sub(r"(ids?|idx|name)$", "", name) if role in ("user", "item") else name
    for tier, names in enumerate(_TIERS[role]):
        if {name, stem} & set(names.split()):
            return tier, not name.endswith("id")
    return None


def words(header: str) -> set[str]:
    """Such as watch and ratio, from watch_ratio or WatchRatio."""
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", header)}


def known(cells: Iterable[str]) -> int:
    """How many of the cells are usual column names."""
    return sum(plain(c) == "id" or any(match(c, role) for role in _TIERS) for c in cells)


def _column(frame: pd.DataFrame, role: str) -> pd.Series | None:
    fits = {name: fit for name in frame if (fit := match(str(name), role))}
    best = [name for name in fits if fits[name] == min(fits.values())]
    if not best and role == "rating":
        return None
    if len(best) != 1:
        raise RecfolioError(
            f"Cannot tell which of {', '.join(map(str, frame))} is the {role}. Call it {role}, "
            f"or read the table with rf.load(table, {role}_column=...)."
        )
    column = frame[best[0]]
    is_float_id = role != "rating" and column.dtype.kind == "f"
    return column.convert_dtypes() if is_float_id else column


def columns_of(source: object) -> tuple[pd.Series, pd.Series, pd.Series | None]:
    """The users, the items and any values of a DataFrame or a sparse matrix."""
    if isinstance(source, pd.DataFrame):
        users, items, values = (_column(source, role) for role in ("user", "item", "rating"))
    elif sparse.issparse(source):
        cells = sparse.csr_array(source).tocoo()  # adds up repeats, as SciPy means them
        users, items, values = map(pd.Series, (cells.row, cells.col, cells.data))
    else:
        raise RecfolioError(
            f"Expected Interactions, a DataFrame or a sparse matrix, not a "
            f"{type(source).__name__}. Of a dataset, take its .interactions."
        )
    if values is not None and values.isna().any():
        raise RecfolioError("Some of the values are missing. Fill them in, or drop those rows.")
    return users, items, values

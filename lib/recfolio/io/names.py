"""The usual names of columns."""

import re
from collections.abc import Iterable

COUNTS = "count counts plays playcount listens listencount weight views clicks quantity freq"
_ITEMS = "movie film product artist track song album book isbn asin article game video anime doc"

# For each role, the better names come first: `rating` wins over `weight` if a file has both.
_TIERS = {
    "user": ["user uid", "customer member listener reviewer visitor client person account qid"],
    "item": ["item iid", f"{_ITEMS} business recipe content sku", "title"],
    "rating": ["rating ratings stars star rate overall bookrating", f"score {COUNTS}", "value"],
    "time": ["timestamp unixtime unixreviewtime", "datetime ts createdat ratedat", "date time"],
    "rank": ["rank position pos"],
    "score": ["score prediction"],
    "name": ["name title itemname", f"label {_ITEMS}"],
    "genres": ["genres genre"],
}
_TIERS["rating"].append("like liked label relevance")


def plain(header: str) -> str:
    """Lower-case letters and digits, without RecBole's type suffix."""
    return re.sub(r"[\W_]", "", re.sub(r":(token|float)(_seq)?$", "", header).lower())


def match(header: str, role: str) -> tuple[int, bool] | None:
    """How well a header fits a role, lower being better, or None if it does not fit."""
    name = plain(header)
    stem = re.sub(r"(ids?|idx|name)$", "", name) if role in ("user", "item") else name
    for tier, names in enumerate(_TIERS[role]):
        if {name, stem} & set(names.split()):
            return tier, not name.endswith("id")
    return None


def known(cells: Iterable[str]) -> int:
    """How many of the cells are usual column names."""
    return sum(plain(c) == "id" or any(match(c, role) for role in _TIERS) for c in cells)

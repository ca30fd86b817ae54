"""The usual names of columns."""

import re
import tomllib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

PLAYS = "count counts plays playcount listens listencount views clicks freq"
COUNTS = f"{PLAYS} weight quantity"
_ITEMS = "movie film product artist track song album book isbn asin article game video anime doc"
# Names that are taken only if their column turns out to hold times.
MAYBE_TIMES = """eventtime eventdate eventtimestamp invoicedate orderdate ordertime orderedat tdat
    purchasedate purchasetime purchasedat transactiondate transactiontime transactiontimestamp
    reviewdate reviewtime ratingdate playedat watchedat"""
LABELS = "like liked label relevance vote target clicked relevant rel"

_TIERS = tomllib.loads(
    Path(__file__)
    .with_name("names.toml")
    .read_text("utf-8")
    .format(ITEMS=_ITEMS, COUNTS=COUNTS, LABELS=LABELS, TIMES=" ".join(MAYBE_TIMES.split()))
)
_TIERS["category"] = _TIERS["genres"]  # as its parameter calls it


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


def known(cells: Iterable[str]) -> int:
    """How many of the cells are usual column names."""
    return sum(plain(c) == "id" or any(match(c, role) for role in _TIERS) for c in cells)

"""Fifteen of the paper's claims, each as a stated test of one split's results.

A test has two parts: is the finding in the claimed direction, and does it also meet the claimed
number? Where the paper says "about" or "sharply", the tolerance is ours, and is stated.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import yaml

from recfolio.locations import shipped
from recfolio.paper.printed import ALGORITHMS, pairs_of, printed_not_different

HOLDS, FAILS, UNRESOLVED = "holds", "does not hold", "unresolved"
UNTESTABLE = "cannot be tested here"
SPARSE_BELOW = 0.01  # the paper's sparse datasets are 0.6% and 0.8% full, its dense one 2.5%
IKNN_K_VALUES = (10, 25, 50, 100, 200, 300)
KNNS = ("uknn", "iknn")
LEVEL_WITHIN = 0.05  # released, and no longer used


class Untestable(Exception):
    """The claim says nothing about this data or these parameters."""


class Outcome(NamedTuple):
    """``margin`` is the one number that the verdict turns on, and ``facts`` are the others."""

    right_direction: Any
    right_number: Any
    margin: float
    facts: Mapping[str, float] = {}


@dataclass(frozen=True)
class Evidence:
    """One split's results. ``family`` is ``lastfm``, ``movielens`` or ``other``.

    ``f1_gaps`` has WMF's per-user F-1 less each kNN's: the mean, and its 95% interval.
    """

    dataset: str
    family: str
    density: float
    n: int
    table2: pd.DataFrame
    significance: pd.DataFrame
    figure1: pd.DataFrame
    figure2: pd.DataFrame | None
    f1_gaps: Mapping[str, tuple[float, float, float]] = field(default_factory=dict)
    iknn_curve: pd.DataFrame | None = None

    def metric(self, name: str) -> pd.Series:
        values = dict(zip(self.table2["algorithm"], self.table2[name], strict=True))
        return pd.Series([values[key] for key in ALGORITHMS], ALGORITHMS)

    def undivided(self) -> set[tuple[str, frozenset[str]]]:
        """The pairs of the paper's algorithms that its test cannot tell apart, by metric."""
        found = pairs_of(self.significance[~self.significance["significant"]])
        return {(metric, pair) for metric, pair in found if pair <= set(ALGORITHMS)}

    def curves(self, *needed: int) -> pd.DataFrame:
        if self.figure2 is None:
            raise Untestable("The comparative analysis cannot run on this data.")
        if not set(needed) <= set(self.figure2["k"]):
            raise Untestable(f"It needs k = {', '.join(map(str, needed))} among k_values.")
        return self.figure2.set_index("k")

    def iknn(self) -> pd.DataFrame:
        if self.iknn_curve is None:
            raise Untestable("IKNN's k was not varied.")
        return self.iknn_curve.set_index("algorithm")

    def need_lists_of_ten(self) -> None:
        if self.n != 10:
            raise Untestable("It is about lists of 10.")


@dataclass(frozen=True)
class Claim:
    """``margin`` says what the margin is, and ``form`` how it is written."""

    number: int
    study: str
    statement: str
    margin: str
    form: str
    test: str
    check: Callable[[Evidence], Outcome]
    measured: str = ""  # the same as ``form``, as a sentence
    brief: str = ""  # the statement in a few words


CLAIMS: list[Claim] = []


def claim(study: str, statement: str, margin: str, form: str, **more: str) -> Callable[..., Claim]:
    """Declare the next claim. The function's docstring is its test, in words."""

    def declare(check: Any) -> Claim:
        test = " ".join(check.__doc__.split())
        CLAIMS.append(Claim(len(CLAIMS) + 1, study, statement, margin, form, test, check, **more))
        return CLAIMS[-1]

    return declare


def _correlation(a: Any, b: Any, method: str = "spearman") -> float:
    return float(pd.DataFrame(np.column_stack([a, b])).corr(method).at[0, 1])


def _above(value: float, rivals: pd.Series) -> Outcome:
    rival = rivals.max(skipna=False)
    facts = {"its value": value, "the rival's": rival}
    return Outcome(value > rival, True, value / rival - 1, facts)


def _most_popular_bias(e: Evidence) -> Outcome:
    popularity = e.metric("popularity_pct")
    return _above(popularity["uknn"], popularity[["iknn", "wmf"]])


def _most_diverse(e: Evidence) -> Outcome:
    return _above(e.metric("diversity")["wmf"], e.metric("diversity").drop("wmf"))


def _wmf_accuracy(e: Evidence) -> Outcome:
    if e.family == "other":
        raise Untestable("It is about MovieLens and Last.fm.")
    f1 = e.metric("f1_per_user")
    alike = [("f1", frozenset({"wmf", key})) in e.undivided() for key in KNNS]
    facts = {key.upper(): f1[key] for key in ("wmf", *KNNS)}
    if e.family == "lastfm":
        return Outcome(all(alike), True, 2 - sum(alike), facts)
    return Outcome(f1.idxmax() == "wmf", not any(alike), 2 - sum(alike), facts)


def _catalog_lead(e: Evidence) -> Outcome:
    coverage = e.metric("catalog_coverage_pct")
    lead, times = coverage["iknn"] / coverage.drop("iknn").max(), coverage["iknn"] / coverage
    facts = {"density %": 100 * e.density, "IKNN / UKNN": times["uknn"], "IKNN / WMF": times["wmf"]}
    if e.density >= SPARSE_BELOW:
        return Outcome(lead < 1, True, lead, facts)
    return Outcome(lead > 1, times[["uknn", "wmf"]].between(2, 6.5).all(), lead, facts)


def _user_coverage(e: Evidence) -> Outcome:
    coverage = e.metric("user_item_coverage_pct")
    share = coverage["uknn"] / coverage.drop("uknn").min()
    facts = {"UKNN %": coverage["uknn"], "WMF %": coverage["wmf"]}
    return Outcome(share < 1, coverage["wmf"] > 98, share, facts)


def _popular_cliff(e: Evidence) -> Outcome:
    e.need_lists_of_ten()
    frequency = e.figure1[e.figure1["algorithm"] == "popular"].set_index("rank")["frequency"]
    if len(frequency) < 20 or not frequency.any():
        raise Untestable("It needs 20 items or more.")
    peak, left = frequency.idxmax(), frequency[20] / frequency.max()
    return Outcome(left < 0.5, 8 <= peak <= 12, peak, {"rank 20 / peak": left})


def _plateau(e: Evidence) -> Outcome:
    precision = e.curves(10, 50, 90, 120, 200)["uknn_precision"].loc[10:200]
    start = (precision >= 0.99 * precision.max()).idxmax()
    lowest = precision.loc[start:].min() / precision.max()
    flat = 60 <= start <= 120 and lowest >= 0.97
    return Outcome(start > 10, flat, start, {"lowest after / best": lowest})


def _overtakes(e: Evidence) -> Outcome:
    curves = e.curves(10, 20)
    lead = curves["uknn_precision"] / curves["iknn_precision"] - 1
    facts = {"lead at k = 20": lead[20], "greatest lead": lead.max()}
    return Outcome(lead[10] < 0 < lead.max(), lead[20] > 0, lead[10], facts)


def _trade_off(e: Evidence) -> Outcome:
    curves = e.curves(10, 100, 200)
    popularity, diversity = curves["uknn_popularity_pct"], curves["uknn_diversity"]
    rises, falls = _correlation(curves.index, popularity), _correlation(curves.index, diversity)
    inverse = _correlation(popularity, diversity, "pearson")
    weakest, facts = min(rises, -falls, -inverse), {"ρ popularity": rises, "ρ diversity": falls}
    return Outcome(weakest > 0, weakest >= 0.9, inverse, facts)


def _lists_converge(e: Evidence) -> Outcome:
    e.need_lists_of_ten()
    curves = e.curves(10, 100, 200)
    unique, common = curves["unique_items"], curves.at[100, "common_items"]
    trend = _correlation(curves.index, unique)
    return Outcome(
        unique[200] < unique[10] and trend < 0, trend <= -0.9 and common > 5, common, {"ρ": trend}
    )


def _common_accuracy(e: Evidence) -> Outcome:
    common, unique = (e.curves(100).at[100, f"{part}_precision"] for part in ("common", "unique"))
    return Outcome(common > unique, True, common / (common + unique))


def _same_pairs(e: Evidence) -> Outcome:
    if not (printed := printed_not_different(e.dataset)):
        raise Untestable("The paper marks no pairs for this dataset.")
    ours = e.undivided()
    facts = {"only ours": len(ours - printed), "only the paper's": len(printed - ours)}
    return Outcome(printed <= ours, ours <= printed, len(ours ^ printed), facts)


def _least_popular_bias(e: Evidence) -> Outcome:
    own, rival = e.metric("popularity_pct")["wmf"], e.metric("popularity_pct").drop("wmf").min()
    return Outcome(own < rival, True, own / rival - 1, {"its value": own, "the rival's": rival})


def _iknn_trade_off(e: Evidence) -> Outcome:
    inverse = _correlation(e.iknn()["popularity_pct"], e.iknn()["diversity"], "pearson")
    return Outcome(inverse < 0, inverse <= -0.9, inverse)


def _iknn_rises(e: Evidence) -> Outcome:
    f1 = e.iknn()["f1"]
    trend = _correlation(f1.index, f1)
    return Outcome(f1[300] > f1[10], trend >= 0.9, f1[300] / f1[10] - 1, {"ρ": trend})


# The data folder words each claim and its test, in order, under the name of its function.
for _name, _words in yaml.safe_load((shipped("data") / "paper/claims.yml").read_bytes()).items():
    CLAIMS.append(Claim(len(CLAIMS) + 1, check=globals()[f"_{_name}"], **_words))

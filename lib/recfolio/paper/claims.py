"""Fifteen of the paper's claims, each as a stated test of one split's results.

A test has two parts: is the finding in the claimed direction, and does it also meet the claimed
number? Where the paper says "about" or "sharply", the tolerance is ours, and is stated.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from recfolio.paper.printed import ALGORITHMS, pairs_of, printed_not_different

HOLDS, FAILS, UNRESOLVED = "holds", "does not hold", "unresolved"
UNTESTABLE = "cannot be tested here"
SPARSE_BELOW = 0.01  # the paper's sparse datasets are 0.6% and 0.8% full, its dense one 2.5%
IKNN_K_VALUES = (10, 25, 50, 100, 200, 300)
KNNS = ("uknn", "iknn")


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
    """One split's results. ``family`` is ``lastfm``, ``movielens`` or ``other``."""

    dataset: str
    family: str
    density: float
    n: int
    table2: pd.DataFrame
    significance: pd.DataFrame
    figure1: pd.DataFrame
    figure2: pd.DataFrame | None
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
    """In ``form`` and ``measured``, {} is the margin, and a name is one of the outcome's facts."""

    number: int
    check: Callable[[Evidence], Outcome]
    study: str
    statement: str  # the claim in our own words
    brief: str  # the same in a few words, for figures
    test: str  # what `check` does
    margin: str  # what the number is that the verdict turns on
    form: str  # that number, written briefly
    measured: str  # and in a sentence


CLAIMS: list[Claim] = []


def _claim(**words: str) -> Callable[[Callable[[Evidence], Outcome]], Claim]:
    """Declare a function as the test of the next claim."""

    def declare(check: Callable[[Evidence], Outcome]) -> Claim:
        CLAIMS.append(Claim(len(CLAIMS) + 1, check, **words))
        return CLAIMS[-1]

    return declare


def _correlation(a: Any, b: Any, method: str = "spearman") -> float:
    return float(pd.DataFrame(np.column_stack([a, b])).corr(method).at[0, 1])


def _above(value: float, rivals: pd.Series) -> Outcome:
    rival = rivals.max(skipna=False)
    facts = {"its value": value, "the rival's": rival}
    return Outcome(value > rival, True, value / rival - 1, facts)


@_claim(
    study="bias",
    statement="Of the three personalised algorithms, UKNN recommends the most popular items.",
    brief="Of the three, UKNN's lists are the most popular",
    test="Its mean popularity is above both IKNN's and WMF's.",
    margin="UKNN's popularity above the next",
    form="{:+z.0%}",
    measured="Its popularity differs from the next highest by {:+z.0%}.",
)
def _most_popular_bias(e: Evidence) -> Outcome:
    popularity = e.metric("popularity_pct")
    return _above(popularity["uknn"], popularity[["iknn", "wmf"]])


@_claim(
    study="bias",
    statement="WMF's lists are the most diverse.",
    brief="WMF's lists are the most diverse",
    test="Its mean diversity is above that of the other three.",
    margin="WMF's diversity above the next",
    form="{:+z.0%}",
    measured="Its diversity differs from the next highest by {:+z.0%}.",
)
def _most_diverse(e: Evidence) -> Outcome:
    return _above(e.metric("diversity")["wmf"], e.metric("diversity").drop("wmf"))


@_claim(
    study="bias",
    statement="WMF's F-1 is similar to both kNNs' on Last.fm, and is the best on MovieLens.",
    brief="WMF is level on Last.fm, best on MovieLens",
    test="By the paper's own test. Last.fm: it tells WMF's F-1 from neither kNN's. MovieLens: "
    "WMF's is the highest. Number: on MovieLens, the test tells it from both.",
    margin="kNNs that the paper's test tells from WMF",
    form="{:.1f} of 2",
    measured="Per-user F-1 is {WMF:.3f} for WMF, {UKNN:.3f} for UKNN and {IKNN:.3f} for IKNN. "
    "The paper's test tells WMF from {:.2g} of the two kNNs in an average split.",
)
def _wmf_accuracy(e: Evidence) -> Outcome:
    if e.family == "other":
        raise Untestable("It is about MovieLens and Last.fm.")
    f1 = e.metric("f1_per_user")
    alike = [("f1", frozenset({"wmf", key})) in e.undivided() for key in KNNS]
    facts = {key.upper(): f1[key] for key in ("wmf", *KNNS)}
    if e.family == "lastfm":
        return Outcome(all(alike), True, 2 - sum(alike), facts)
    return Outcome(f1.idxmax() == "wmf", not any(alike), 2 - sum(alike), facts)


@_claim(
    study="bias",
    statement="IKNN covers up to six times as much of a sparse catalog as WMF, and loses that "
    "lead on dense data.",
    brief="IKNN covers 2 to 6.5 times more, only if sparse",
    test="Under 1% density: its coverage is the highest. Otherwise: it is not the highest. "
    "Number: under 1% density, it is 2 to 6.5 times both UKNN's and WMF's.",
    margin="IKNN's coverage over the next best",
    form="{:.1f}×",
    measured="IKNN covers {IKNN / WMF:.1f} times as much as WMF, and {IKNN / UKNN:.1f} times as"
    " much as UKNN.",
)
def _catalog_lead(e: Evidence) -> Outcome:
    coverage = e.metric("catalog_coverage_pct")
    lead = coverage["iknn"] / coverage.drop("iknn").max()
    times = coverage["iknn"] / coverage
    facts = {"density %": 100 * e.density, "IKNN / UKNN": times["uknn"], "IKNN / WMF": times["wmf"]}
    if e.density >= SPARSE_BELOW:
        return Outcome(lead < 1, True, lead, facts)
    return Outcome(lead > 1, times[["uknn", "wmf"]].between(2, 6.5).all(), lead, facts)


@_claim(
    study="bias",
    statement="UKNN can score the fewest items for a user, while WMF can score over 98% of them.",
    brief="UKNN can score fewest items, WMF nearly all",
    test="UKNN's mean per-user coverage is the lowest. Number: WMF's is above 98%.",
    margin="UKNN's per-user coverage over the next lowest",
    form="{:.2f}×; {WMF %:.0f}%",
    measured="UKNN can score {UKNN %:.0f}% of the items, which is {:.2f} times the next lowest."
    " WMF can score {WMF %:.0f}%.",
)
def _user_coverage(e: Evidence) -> Outcome:
    coverage = e.metric("user_item_coverage_pct")
    share = coverage["uknn"] / coverage.drop("uknn").min()
    facts = {"UKNN %": coverage["uknn"], "WMF %": coverage["wmf"]}
    return Outcome(share < 1, coverage["wmf"] > 98, share, facts)


@_claim(
    study="bias",
    statement="Most Popular recommends an item more often down to about the tenth most popular,"
    " and then far less often.",
    brief="Most Popular drops off after its top ten",
    test="It is under half its peak at rank 20. Number: it peaks at rank 8 to 12.",
    margin="the rank of the peak",
    form="rank {:.0f}",
    measured="The peak is at rank {:.0f}.",
)
def _popular_cliff(e: Evidence) -> Outcome:
    e.need_lists_of_ten()
    frequency = e.figure1[e.figure1["algorithm"] == "popular"].set_index("rank")["frequency"]
    if len(frequency) < 20 or not frequency.any():
        raise Untestable("It needs 20 items or more.")
    peak = frequency.idxmax()
    left = frequency[20] / frequency.max()
    return Outcome(left < 0.5, 8 <= peak <= 12, peak, {"rank 20 / peak": left})


@_claim(
    study="comparative",
    statement="UKNN's precision rises until k is about 90, and then stays flat.",
    brief="UKNN's precision levels off near k = 90",
    test="It rises from k = 10. Number: it first comes within 1% of its best at k = 60 to 120, "
    "and stays within 3% of it up to k = 200.",
    margin="where it comes within 1% of its best",
    form="k = {:.0f}",
    measured="It comes within 1% of its best at k = {:.0f}, and later falls to {lowest after / "
    "best:.0%} of it.",
)
def _plateau(e: Evidence) -> Outcome:
    precision = e.curves(10, 50, 90, 120, 200)["uknn_precision"].loc[10:200]
    start = (precision >= 0.99 * precision.max()).idxmax()
    lowest = precision.loc[start:].min() / precision.max()
    flat = 60 <= start <= 120 and lowest >= 0.97
    return Outcome(start > 10, flat, start, {"lowest after / best": lowest})


@_claim(
    study="comparative",
    statement="UKNN overtakes IKNN in precision between k = 10 and k = 20.",
    brief="UKNN overtakes IKNN between k = 10 and 20",
    test="It is behind at k = 10 and ahead at some later k. Number: it is ahead at k = 20.",
    margin="UKNN's precision above IKNN's at k = 10",
    form="{:+z.0%}",
    measured="UKNN's precision differs from IKNN's by {:+z.0%} at k = 10, and by {lead at k = "
    "20:+z.0%} at k = 20.",
)
def _overtakes(e: Evidence) -> Outcome:
    curves = e.curves(10, 20)
    lead = curves["uknn_precision"] / curves["iknn_precision"] - 1
    facts = {"lead at k = 20": lead[20], "greatest lead": lead.max()}
    return Outcome(lead[10] < 0 < lead.max(), lead[20] > 0, lead[10], facts)


@_claim(
    study="comparative",
    statement="As UKNN's k grows, its lists become more popular and less diverse, closely in step.",
    brief="A larger k is more popular and less diverse",
    test="Popularity rises with k and diversity falls, by Spearman's ρ, and Pearson's r between"
    " the two is negative. Number: all three correlations are at least 0.9 in size.",
    margin="their correlation",
    form="r = {:.2f}",
    measured="The correlation of popularity with diversity is {:.2f}.",
)
def _trade_off(e: Evidence) -> Outcome:
    curves = e.curves(10, 100, 200)
    popularity, diversity = curves["uknn_popularity_pct"], curves["uknn_diversity"]
    rises, falls = _correlation(curves.index, popularity), _correlation(curves.index, diversity)
    inverse = _correlation(popularity, diversity, "pearson")
    weakest = min(rises, -falls, -inverse)
    facts = {"ρ popularity": rises, "ρ diversity": falls}
    return Outcome(weakest > 0, weakest >= 0.9, inverse, facts)


@_claim(
    study="comparative",
    statement="As k grows, UKNN's lists become more like IKNN's, and at k = 100 they share more"
    " than half of their items.",
    brief="A larger k brings UKNN's lists nearer IKNN's",
    test="Unique items trend down with k, and are fewer at 200 than at 10. Number: Spearman's ρ"
    " is at most −0.9, and more than 5 of 10 items are common at k = 100.",
    margin="items in common at k = 100",
    form="{:.1f}; {ρ:.2f}",
    measured="They share {:.1f} of 10 items. The rank correlation of the unshared ones with k "
    "is {ρ:+z.2f}.",
)
def _lists_converge(e: Evidence) -> Outcome:
    e.need_lists_of_ten()
    curves = e.curves(10, 100, 200)
    unique = curves["unique_items"]
    common = curves.at[100, "common_items"]
    trend = _correlation(curves.index, unique)
    return Outcome(
        unique[200] < unique[10] and trend < 0, trend <= -0.9 and common > 5, common, {"ρ": trend}
    )


@_claim(
    study="comparative",
    statement="Most of UKNN's hits are items that IKNN recommends too.",
    brief="Most of UKNN's hits are IKNN's too",
    test="At k = 100 the common items hold more hits than the unique ones.",
    margin="their share at k = 100",
    form="{:.0%}",
    measured="At k = 100, {:.0%} of its hits are.",
)
def _common_accuracy(e: Evidence) -> Outcome:
    common, unique = (e.curves(100).at[100, f"{part}_precision"] for part in ("common", "unique"))
    return Outcome(common > unique, True, common / (common + unique))


@_claim(
    study="bias",
    statement="The paper's test finds no difference for exactly the pairs that its Table 2 marks.",
    brief="The same pairs are not significantly different",
    test="No marked pair is significantly different. Number: every other pair is.",
    margin="pairs on which we disagree",
    form="{:.1f}",
    measured="The number of pairs on which we disagree is {:.1f} in an average split.",
)
def _same_pairs(e: Evidence) -> Outcome:
    if not (printed := printed_not_different(e.dataset)):
        raise Untestable("The paper marks no pairs for this dataset.")
    ours = e.undivided()
    facts = {"only ours": len(ours - printed), "only the paper's": len(printed - ours)}
    return Outcome(printed <= ours, ours <= printed, len(ours ^ printed), facts)


@_claim(
    study="bias",
    statement="WMF recommends the least popular items.",
    brief="WMF's lists are the least popular",
    test="Its mean popularity is below that of the other three.",
    margin="WMF's popularity above the lowest other",
    form="{:+z.0%}",
    measured="Its popularity differs from the lowest of the others by {:+z.0%}.",
)
def _least_popular_bias(e: Evidence) -> Outcome:
    own = e.metric("popularity_pct")["wmf"]
    rival = e.metric("popularity_pct").drop("wmf").min()
    return Outcome(own < rival, True, own / rival - 1, {"its value": own, "the rival's": rival})


@_claim(
    study="comparative",
    statement="For IKNN too, popularity and diversity move in opposite directions.",
    brief="IKNN too trades diversity against popularity",
    test="On the likes, over k from 10 to 300, Pearson's r between the two is negative. Number:"
    " it is at most −0.9.",
    margin="their correlation over IKNN's k",
    form="r = {:.2f}",
    measured="As k varies, their correlation is {:.2f}.",
)
def iknn_trade_off(e: Evidence) -> Outcome:
    inverse = _correlation(e.iknn()["popularity_pct"], e.iknn()["diversity"], "pearson")
    return Outcome(inverse < 0, inverse <= -0.9, inverse)


@_claim(
    study="bias",
    statement="IKNN's accuracy rises with k, up to 300.",
    brief="IKNN's accuracy rises with k",
    test="Its F-1 is higher at k = 300 than at 10. Number: Spearman's ρ with k is at least 0.9.",
    margin="F-1 at k = 300 above that at 10",
    form="{:+z.0%}",
    measured="From k = 10 to k = 300, its F-1 changes by {:+z.0%}.",
)
def _iknn_rises(e: Evidence) -> Outcome:
    f1 = e.iknn()["f1"]
    trend = _correlation(f1.index, f1)
    return Outcome(f1[300] > f1[10], trend >= 0.9, f1[300] / f1[10] - 1, {"ρ": trend})

"""The paper's twelve claims, each as a stated test of one split's results.

A claim holds if its test passes on at least 80% of the splits, does not hold if it passes on at
most 20%, and is unresolved in between. Where the paper says "about" or "sharply", the
tolerance comes from its wording, and is part of the stated test.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recfolio.paper.printed import ALGORITHMS, pairs_of, printed_not_different

HOLDS, FAILS, UNRESOLVED, UNTESTABLE = (
    "holds",
    "does not hold",
    "unresolved",
    "cannot be tested here",
)
AGREEMENT = 0.8
SPARSE_BELOW = 0.01  # the paper's sparse datasets are 0.6% and 0.8% full, its dense one 2.5%

Outcome = tuple[bool, dict[str, float]]


class Untestable(Exception):
    """The claim says nothing about this data or these parameters."""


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

    def metric(self, name: str) -> pd.Series:
        values = dict(zip(self.table2["algorithm"], self.table2[name], strict=True))
        return pd.Series([values[key] for key in ALGORITHMS], ALGORITHMS)

    def not_different(self) -> set[tuple[str, frozenset[str]]]:
        pairs = pairs_of(self.significance[~self.significance["significant"]])
        return {(metric, pair) for metric, pair in pairs if pair <= set(ALGORITHMS)}

    def curves(self, *needed: int) -> pd.DataFrame:
        if self.figure2 is None:
            raise Untestable("The comparative analysis cannot run on this data.")
        if not set(needed) <= set(self.figure2["k"]):
            raise Untestable(f"It needs k = {', '.join(map(str, needed))} among k_values.")
        return self.figure2.set_index("k")

    def need_lists_of_ten(self) -> None:
        if self.n != 10:
            raise Untestable("It is about lists of 10.")


def _correlation(a: Sequence[float], b: Sequence[float], method: str = "spearman") -> float:
    table = pd.DataFrame({"a": np.asarray(a), "b": np.asarray(b)})
    return float(table.corr(method).at["a", "b"])


def _most_popular_bias(e: Evidence) -> Outcome:
    popularity = e.metric("popularity_pct")
    rival = popularity[["iknn", "wmf"]].max()
    return popularity["uknn"] > rival, {"UKNN popularity": popularity["uknn"], "next": rival}


def _most_diverse(e: Evidence) -> Outcome:
    diversity = e.metric("diversity")
    rival = diversity.drop("wmf").max()
    return diversity["wmf"] > rival, {"WMF diversity": diversity["wmf"], "best other": rival}


def _wmf_accuracy(e: Evidence) -> Outcome:
    if e.family == "other":
        raise Untestable("It is about MovieLens and Last.fm.")
    f1 = e.metric("f1")
    level = sum(("f1", frozenset({"wmf", key})) in e.not_different() for key in ("uknn", "iknn"))
    rival = f1.drop("wmf").max()
    passed = level == 2 if e.family == "lastfm" else level == 0 and f1["wmf"] > rival
    return passed, {"WMF F-1": f1["wmf"], "best other": rival, "kNNs not different": level}


def _catalog_lead(e: Evidence) -> Outcome:
    coverage = e.metric("catalog_coverage_pct")
    lead, over_wmf = (
        coverage["iknn"] / coverage.drop("iknn").max(),
        coverage["iknn"] / coverage["wmf"],
    )
    passed = lead >= 2 and 4 <= over_wmf <= 8 if e.density < SPARSE_BELOW else lead < 1
    return passed, {"density %": 100 * e.density, "IKNN / best other": lead, "IKNN / WMF": over_wmf}


def _user_coverage(e: Evidence) -> Outcome:
    coverage = e.metric("user_item_coverage_pct")
    rival = coverage.drop("uknn").min()
    shown = {"UKNN %": coverage["uknn"], "lowest other %": rival, "WMF %": coverage["wmf"]}
    return coverage["uknn"] < rival and coverage["wmf"] > 98, shown


def _popular_cliff(e: Evidence) -> Outcome:
    e.need_lists_of_ten()
    frequency = e.figure1[e.figure1["algorithm"] == "popular"].set_index("rank")["frequency"]
    if len(frequency) < 20 or not frequency.any():
        raise Untestable("It needs 20 items or more.")
    peak, left = frequency.idxmax(), frequency[20] / frequency.max()
    return 8 <= peak <= 12 and left < 0.5, {"peak rank": peak, "rank 20 / peak": left}


def _plateau(e: Evidence) -> Outcome:
    precision = e.curves(10, 50, 90, 120, 200)["uknn_precision"].loc[:200]
    start = (precision >= 0.99 * precision.max()).idxmax()
    lowest = precision.loc[start:].min() / precision.max()
    return 60 <= start <= 120 and lowest >= 0.97, {
        "plateau from k": start,
        "lowest after / best": lowest,
    }


def _overtakes(e: Evidence) -> Outcome:
    curves = e.curves(10, 20)
    gap = curves["uknn_precision"] - curves["iknn_precision"]
    return gap[10] < 0 < gap[20], {"UKNN − IKNN at k = 10": gap[10], "at k = 20": gap[20]}


def _trade_off(e: Evidence) -> Outcome:
    curves = e.curves(10, 100, 200)
    popularity, diversity = curves["uknn_popularity_pct"], curves["uknn_diversity"]
    rises, falls = _correlation(curves.index, popularity), _correlation(curves.index, diversity)
    inverse = _correlation(popularity, diversity, "pearson")
    shown = {
        "ρ(k, popularity)": rises,
        "ρ(k, diversity)": falls,
        "r(popularity, diversity)": inverse,
    }
    return rises >= 0.9 and falls <= -0.9 and inverse <= -0.9, shown


def _lists_converge(e: Evidence) -> Outcome:
    e.need_lists_of_ten()
    curves = e.curves(10, 100, 200)
    trend, common = (
        _correlation(curves.index, curves["unique_items"]),
        curves.at[100, "common_items"],
    )
    return trend <= -0.9 and common > 5, {"ρ(k, unique items)": trend, "common at k = 100": common}


def _common_accuracy(e: Evidence) -> Outcome:
    at_100 = e.curves(100).loc[100]
    common, unique = at_100["common_precision"], at_100["unique_precision"]
    return common > unique, {"precision from common items": common, "from unique items": unique}


def _same_pairs(e: Evidence) -> Outcome:
    printed, ours = printed_not_different(e.dataset), e.not_different()
    if not printed:
        raise Untestable("The paper marks no pairs for this dataset.")
    return ours == printed, {
        "only ours": len(ours - printed),
        "only the paper's": len(printed - ours),
    }


@dataclass(frozen=True)
class Claim:
    number: int
    study: str
    statement: str
    test: str
    check: Callable[[Evidence], Outcome]


CLAIMS = (
    Claim(1, "bias", "UKNN is the most popularity-biased personalised algorithm.",
          "Its mean popularity is above both IKNN's and WMF's.", _most_popular_bias),
    Claim(2, "bias", "WMF's lists are the most diverse.",
          "Its mean diversity is above that of the other three.", _most_diverse),
    Claim(3, "bias", "WMF has the best F-1 on MovieLens, and is level with both kNNs on Last.fm.",
          "MovieLens: its F-1 is the highest, and differs from both kNNs' by the paper's test. "
          "Last.fm: it differs from neither.", _wmf_accuracy),
    Claim(4, "bias", "IKNN covers by far the most of a sparse catalog, and loses that lead on "
          "dense data.", "Under 1% density: at least twice the next best coverage, and 4 to 8 "
          "times WMF's. Otherwise: not the highest.", _catalog_lead),
    Claim(5, "bias", "UKNN has the lowest per-user coverage, and WMF's is above 98%.",
          "Both, on the means.", _user_coverage),
    Claim(6, "bias", "Most Popular's frequency rises to about rank 10, then drops sharply.",
          "It peaks at rank 8 to 12, and is under half the peak at rank 20.", _popular_cliff),
    Claim(7, "comparative", "UKNN's precision rises until k is about 90, then stays flat.",
          "It first comes within 1% of its best at k = 60 to 120, and stays within 3% of it up "
          "to k = 200.", _plateau),
    Claim(8, "comparative", "UKNN overtakes IKNN between k = 10 and k = 20.",
          "Its precision is below IKNN's at k = 10 and above it at k = 20.", _overtakes),
    Claim(9, "comparative", "As k grows, popularity rises and diversity falls, in step.",
          "Spearman's ρ with k is at least 0.9 for popularity and at most −0.9 for diversity, and "
          "Pearson's r between the two is at most −0.9.", _trade_off),
    Claim(10, "comparative", "Unique items fall with k, and over half are common at k = 100.",
          "Spearman's ρ with k is at most −0.9, and more than 5 of 10 items are common at "
          "k = 100.", _lists_converge),
    Claim(11, "comparative", "Most of UKNN's accuracy comes from the items it shares with IKNN.",
          "At k = 100 the common items hold more hits than the unique ones.", _common_accuracy),
    Claim(12, "bias", "The pairs marked in Table 2, and no others, do not differ.",
          "The paper's test leaves exactly the same pairs undivided.", _same_pairs),
)  # fmt: skip


def judge(claim: Claim, splits: Sequence[Evidence]) -> dict[str, object]:
    """The verdict over the splits, with the mean of the numbers that it rests on."""
    try:
        outcomes = [claim.check(evidence) for evidence in splits]
    except Untestable as reason:
        return {"verdict": UNTESTABLE, "passed": 0, "splits": 0, "evidence": str(reason)}
    passed, total = sum(bool(outcome) for outcome, _ in outcomes), len(outcomes)
    verdict = UNRESOLVED
    if max(passed, total - passed) / total >= AGREEMENT:
        verdict = HOLDS if 2 * passed > total else FAILS
    means = pd.DataFrame([numbers for _, numbers in outcomes]).mean()
    shown = "; ".join(f"{name}: {value:.3g}" for name, value in means.items())
    evidence = f"Passed on {passed} of {total} splits. Means: {shown}."
    return {"verdict": verdict, "passed": passed, "splits": total, "evidence": evidence}

"""From each split's outcome to a verdict on a claim."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from recfolio.paper.claims import FAILS, HOLDS, UNRESOLVED, UNTESTABLE, Claim, Evidence, Untestable

MISSED, REVERSED = "number missed", "contradicted"
AGREEMENT = 0.8


def untested(reason: str) -> dict[str, Any]:
    verdict = {"verdict": UNTESTABLE, "passed": 0, "splits": 0, "evidence": reason}
    return verdict | {"finding": UNTESTABLE, "margin": np.nan, "margin_text": ""}


def judge(claim: Claim, splits: Sequence[Evidence]) -> dict[str, Any]:
    """A claim holds if it passes on at least 80% of the splits, and fails if on at most 20%.

    The ``finding`` tells a failure in the right direction from a contradiction.
    """
    try:
        with np.errstate(all="ignore"):
            outcomes = [claim.check(evidence) for evidence in splits]
    except Untestable as reason:
        return untested(str(reason))
    numbers = pd.DataFrame([{claim.margin: run.margin, **run.facts} for run in outcomes])
    if not np.isfinite(numbers.to_numpy(float)).all():
        return untested("A number that it needs is undefined here, as when no list has a hit.")
    total = len(outcomes)
    directed = sum(bool(run.right_direction) for run in outcomes)
    passed = sum(bool(run.right_direction and run.right_number) for run in outcomes)
    verdict = finding = HOLDS if passed / total >= AGREEMENT else UNRESOLVED
    if (total - passed) / total >= AGREEMENT:
        verdict = FAILS
        finding = MISSED if 2 * directed > total else REVERSED
    means = numbers.mean()
    margin = numbers[claim.margin].mean()
    shown = "; ".join(f"{name}: {value:.3g}" for name, value in means.items())
    return {
        "verdict": verdict,
        "passed": passed,
        "splits": total,
        "evidence": f"Passed on {passed} of {total} splits. Means: {shown}.",
        "finding": finding,
        "margin": margin,
        "margin_text": claim.form.format(margin, **means).replace("-", "−"),
        "measured": claim.measured.format(margin, **means).replace(" -", " −"),
    }

"""What each unstated choice is worth: change one thing, and measure on the same seeds."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from recfolio.algorithms.base import Algorithm
from recfolio.algorithms.neighbours import IKNN, UKNN
from recfolio.data.dataset import Dataset
from recfolio.released.choices import choose_algorithms, evaluate_on
from recfolio.released.preparation import Prepared, run_filters
from recfolio.released.replication import untuned_by_default
from recfolio.released.summary import PAPER_METRICS
from recfolio.settings import Settings

MOST_SPLITS = 3

# (the choice, the variant, changes to the settings, changes to some algorithms)
Variation = tuple[str, str, dict[str, Any], dict[str, dict[str, Any]]]


def _variations(base: Prepared) -> Iterator[Variation]:
    stars = base.dataset.feedback == "stars"
    if base.study == "comparative":
        lower = base.liked_from - 1
        yield "liked threshold", f"ratings ≥ {lower:g}", {"min_rating": lower}, {}
        binary = {"binary_cosine": True}
        yield "rating-weighted cosine", "binary cosine", {}, {"uknn": binary, "iknn": binary}
        return
    yield "filter", "as_written", {"protocol": "as_written"}, {}
    yield "filter", "no filter", {"min_user_items": 1, "min_item_users": 1}, {}
    if stars:
        usual = 4 if base.settings.min_rating is None else base.settings.min_rating
        for least in (usual - 1, usual + 1):
            yield "liked threshold", f"ratings ≥ {least:g}", {"min_rating": least}, {}
    yield "IKNN truncation", "candidate's side", {}, {"iknn": {"side": "candidate"}}
    for alpha in (10.0, 40.0):
        yield "WMF confidence", f"alpha = {alpha:g}", {}, {"wmf": {"alpha": alpha}}


def _measure(prepared: Prepared, algorithms: dict[str, Algorithm]) -> pd.Series:
    settings = prepared.settings
    repeats = range(min(MOST_SPLITS, settings.splits))
    runs = [(prepared.splitter(at), algorithms, settings.seed + at) for at in repeats]
    evaluations = evaluate_on(prepared.interactions, runs, settings.n, "Varying one choice")
    table = pd.concat(one.summary.assign(split=at) for at, one in enumerate(evaluations))
    long = table.melt(["algorithm", "split"], list(PAPER_METRICS), "metric")
    return long.set_index(["algorithm", "metric", "split"])["value"]


def _for_study(dataset: Dataset, study: str, settings: Settings) -> Iterator[pd.DataFrame]:
    base = run_filters(dataset, study, settings)
    if base.problem:
        return
    algorithms: dict[str, Algorithm] = {"uknn": UKNN(k=100), "iknn": IKNN()}
    if study == "bias":
        algorithms = choose_algorithms(base).algorithms
    before = _measure(base, algorithms)
    for choice, variant, changes, tweaks in _variations(base):
        prepared = run_filters(dataset, study, settings.but(**changes))
        if prepared.problem:
            continue  # such as a threshold above the top of the scale
        tweaked = {key: replace(algorithms[key], **tweak) for key, tweak in tweaks.items()}
        runnable = {k: a for k, a in algorithms.items() if not a.obstacle(prepared.interactions)}
        after = _measure(prepared, tweaked or runnable)
        both = pd.DataFrame({"baseline": before.reindex(after.index), "value": after})
        groups = both.assign(change=both.eval("value - baseline")).groupby(level=[0, 1], sort=False)
        table = groups.mean().assign(change_std=groups["change"].std()).reset_index()
        table["change_pct"] = 100 * table["change"] / table["baseline"]
        yield base.labelled(table.assign(study=study, choice=choice, variant=variant))


def sensitivity(dataset: Dataset, settings: Settings) -> pd.DataFrame:
    """A row for each variant, algorithm and metric, against ``as_run`` with untuned settings.

    The choices that need star ratings are varied in the comparative analysis, at UKNN k = 100.
    """
    settings = untuned_by_default(settings.but(protocol="as_run", tune=False))
    tables = list(_for_study(dataset, "bias", settings))
    if dataset.feedback == "stars":
        tables += _for_study(dataset, "comparative", settings)
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

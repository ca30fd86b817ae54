"""Both analyses over many splits, and what each unstated choice is worth, from a `Settings`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from recfolio.algorithms.base import Algorithm
from recfolio.algorithms.neighbours import IKNN, UKNN
from recfolio.data.dataset import Dataset
from recfolio.experiments import run_experiment
from recfolio.paper.claims import IKNN_K_VALUES
from recfolio.paper.printed import ALGORITHMS
from recfolio.paper.protocols import PROTOCOLS
from recfolio.paper.repeated import Replication, replication
from recfolio.released import analyses
from recfolio.released.analyses import Prepared
from recfolio.released.metrics import PAPER_METRICS
from recfolio.settings import Settings

MOST_SPLITS = 3

# (the choice, the variant, changes to the settings, changes to some algorithms)
Variation = tuple[str, str, dict[str, Any], dict[str, dict[str, Any]]]


def untuned_by_default(settings: Settings) -> Settings:
    return settings.but(tune=bool(settings.tune), algorithms=ALGORITHMS)


def replicate(dataset: Dataset, settings: Settings) -> Replication:
    settings = untuned_by_default(settings)
    bias = analyses.prepare(dataset, "bias", settings)
    splitters = [bias.splitter(at) for at in range(settings.splits)]
    choices = [analyses.choose_algorithms(bias, splitter=splitter) for splitter in splitters]
    results = run_experiment(
        bias.interactions, splitters, [c.algorithms for c in choices], [settings.n]
    )
    other = analyses.run_filters(dataset, "comparative", settings.but(tune=False))
    swept = (
        None
        if other.problem
        else analyses.sweep(other, analyses.fixed_algorithms(other), settings.splits)
    )
    by_k, series = {k: IKNN(k) for k in IKNN_K_VALUES}, ["f1", "popularity_pct", "diversity"]
    iknn = run_experiment(bias.interactions, splitters, by_k, [settings.n], series, details=False)
    return replication(bias, results, other, swept, choices[0].skipped, iknn)


def replicate_all(datasets: Sequence[Dataset], settings: Settings) -> list[Replication]:
    protocols = [settings.protocol] if settings.protocol else PROTOCOLS
    return [replicate(data, settings.but(protocol=p)) for data in datasets for p in protocols]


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
        given = base.settings.min_rating
        usual = base.dataset.liked_from if given is None else given
        for least in (usual - 1, usual + 1):
            yield "liked threshold", f"ratings ≥ {least:g}", {"min_rating": least}, {}
    yield "IKNN truncation", "candidate's side", {}, {"iknn": {"side": "candidate"}}
    for alpha in (10.0, 40.0):
        yield "WMF confidence", f"alpha = {alpha:g}", {}, {"wmf": {"alpha": alpha}}


def _measure(prepared: Prepared, algorithms: dict[str, Algorithm]) -> pd.Series:
    settings = prepared.settings
    repeats = range(min(MOST_SPLITS, settings.splits))
    runs = [(prepared.splitter(at), algorithms, settings.seed + at) for at in repeats]
    evaluations = analyses.evaluate_on(
        prepared.interactions, runs, settings.n, "Varying one choice"
    )
    table = pd.concat(one.summary.assign(split=at) for at, one in enumerate(evaluations))
    long = table.melt(["algorithm", "split"], list(PAPER_METRICS), "metric")
    return long.set_index(["algorithm", "metric", "split"])["value"]


def _for_study(dataset: Dataset, study: str, settings: Settings) -> Iterator[pd.DataFrame]:
    base = analyses.run_filters(dataset, study, settings)
    if base.problem:
        return
    algorithms: dict[str, Algorithm] = {"uknn": UKNN(k=100), "iknn": IKNN()}
    if study == "bias":
        algorithms = analyses.choose_algorithms(base).algorithms
    before = _measure(base, algorithms)
    for choice, variant, changes, tweaks in _variations(base):
        prepared = analyses.run_filters(dataset, study, settings.but(**changes))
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

"""The comparative analysis (the paper's Section 6): Figure 2."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from recfolio.algorithms.base import Algorithm
from recfolio.algorithms.neighbours import UKNN
from recfolio.algorithms.registry import is_built_in, resolve
from recfolio.compute.executor import Job, run_jobs
from recfolio.data.interactions import Interactions
from recfolio.data.loading import load
from recfolio.data.preparation import Prepared, prepare
from recfolio.data.splits import Splitter
from recfolio.evaluation.summary import Evaluation, overlap
from recfolio.settings import Settings, combine
from recfolio.studies.choices import Choices, choose_algorithms

SERIES = ("precision", "popularity_pct", "diversity")


def _curves(
    data: Interactions,
    splitter: Splitter,
    k_values: tuple[int, ...],
    fixed: dict[str, Algorithm],
    n: int,
    seed: int,
) -> pd.DataFrame:
    split = splitter(data)
    swept = dict(zip(k_values, UKNN().sweep(split.train, "k", k_values, n, seed), strict=True))
    flat = {key: one.fit(split.train, seed).recommend(n) for key, one in fixed.items()}
    summary = Evaluation(split, {**swept, **flat}).summary.set_index("algorithm")
    rows = []
    for k, lists in swept.items():
        row: dict[str, float] = {"k": k}
        for metric in SERIES:
            row[f"uknn_{metric}"] = summary.at[k, metric]
            row |= {f"{key}_{metric}": summary.at[key, metric] for key in flat}
        row |= overlap(lists, flat["iknn"], split)
        for key in list(flat)[1:]:
            parts = overlap(lists, flat[key], split)
            row |= {f"{name}_against_{key}": value for name, value in parts.items()}
        rows.append(row | {"short_lists": summary.at[k, "short_lists"]})
    return pd.DataFrame(rows)


def fixed_algorithms(prepared: Prepared) -> Choices:
    """What UKNN is compared with: IKNN at the paper's k, then any extra algorithms."""
    settings = prepared.settings
    extra = [one for one in settings.extra_algorithms if resolve(one).key not in ("uknn", "iknn")]
    wanted = settings.but(algorithms=["iknn"], extra_algorithms=extra)
    return choose_algorithms(replace(prepared, settings=wanted))


def sweep_curves(prepared: Prepared, choices: Choices, repeats: int = 1) -> list[pd.DataFrame]:
    """Figure 2's table for each repeat of the split."""
    settings, fixed = prepared.settings, choices.algorithms
    jobs = [
        Job(
            _curves,
            prepared.interactions,
            (prepared.splitter(at), settings.k_values, fixed, settings.n, settings.seed + at),
            all(map(is_built_in, fixed.values())),
        )
        for at in range(repeats)
    ]
    return [prepared.labelled(table) for table in run_jobs(jobs, "Sweeping k")]


@dataclass(frozen=True, eq=False, repr=False)
class ComparativeAnalysis:
    """``figure2`` has a row for each k. ``choices`` are the algorithms that UKNN is set against."""

    prepared: Prepared
    choices: Choices
    figure2: pd.DataFrame


def comparative_analysis(
    data: Any, settings: Settings | None = None, **parameters: Any
) -> ComparativeAnalysis:
    """UKNN at each of ``k_values`` against IKNN, with liked items held out for every user."""
    settings = combine(settings, parameters)
    prepared = prepare(load(data, settings), "comparative", settings)
    choices = fixed_algorithms(prepared)
    return ComparativeAnalysis(prepared, choices, sweep_curves(prepared, choices)[0])

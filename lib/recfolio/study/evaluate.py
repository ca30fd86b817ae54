"""Evaluating the lists of any tool."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from recfolio.algorithms.given import GivenLists
from recfolio.core.filters import Dataset
from recfolio.core.splits import Split
from recfolio.errors import RecfolioError
from recfolio.evaluation.catalog import USUAL_METRICS
from recfolio.evaluation.experiment import run_experiment
from recfolio.evaluation.flaws import count_flaws, refuse_misfits
from recfolio.evaluation.scored import Evaluation
from recfolio.io.lists import read_named_lists
from recfolio.io.loading import described
from recfolio.io.pairs import read_split
from recfolio.settings import Settings, combine, only_accepted
from recfolio.study.aims import resolve_metrics

_MEASURING = ("n", "cutoffs", "metrics", "extra_metrics", "margin")
ACCEPTED = ("reading", "listing", "repeats", "seed", *_MEASURING)


def evaluate(
    train: Any,
    test: Any,
    lists: Mapping[str, Any],
    settings: Settings | None = None,
    **parameters: Any,
) -> Evaluation:
    """Score each named set of lists, cut to the top ``n``. No filter on activity is applied.

    ``train`` and ``test`` are files, DataFrames, sparse matrices or `Interactions`. Lists are
    files, DataFrames, mappings from users, `TopN`, or implicit's arrays of items and scores.
    """
    settings = combine(settings, only_accepted(ACCEPTED, parameters))
    usual = Settings()
    asked = {
        name for name, value in settings if name in parameters or value != getattr(usual, name)
    }
    cutoffs = settings.cutoffs if "cutoffs" in asked else ()
    cutoffs += (settings.n,) if "n" in asked or not cutoffs else ()
    named = settings.metrics if "metrics" in asked else USUAL_METRICS
    metrics = resolve_metrics([*named, *settings.extra_metrics])
    if not lists:
        raise RecfolioError("There are no lists to evaluate.")
    read = read_named_lists(lists, settings)
    split, judged = read_split(train, test, settings, read.tables.values())
    about = described(Dataset("train", split.train, "likes"), settings)
    split = replace(split, train=about.interactions)
    users, items = split.train.users, split.train.items
    tables = read.tables
    read.match(users, items)
    notes = tuple(filter(None, [split.note, *about.notes, *read.notes]))
    # Unknown items get columns of their own: dropping them would flatter the precision.
    for table in tables.values():
        items = items.union(pd.Index(table["item"].unique()))
    split = Split(split.train.over(users, items), split.test.over(users, items))
    given = {name: GivenLists(table) for name, table in tables.items()}
    for name, one in given.items():
        refuse_misfits(name, one, split, max(cutoffs), judged)
    results = run_experiment(None, [split], given, cutoffs, metrics, seed=settings.seed)
    checks = pd.DataFrame(
        {"algorithm": name, **count_flaws(table, results.lists(name), split)}
        for name, table in tables.items()
    )
    return Evaluation(results, settings.margin, checks, notes)

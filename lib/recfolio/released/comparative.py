"""The comparative analysis (the paper's Section 6): Figure 2."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from recfolio.algorithms.base import Algorithm
from recfolio.algorithms.neighbours import UKNN
from recfolio.errors import RecfolioError
from recfolio.evaluation.results import Results
from recfolio.experiments import run_experiment
from recfolio.io.loading import load
from recfolio.paper.tables import figure2
from recfolio.released.choices import Choices, choose_algorithms
from recfolio.released.preparation import Prepared, prepare
from recfolio.released.registry import resolve
from recfolio.settings import Settings, combine

SERIES = ("precision", "popularity_pct", "diversity")


def fixed_algorithms(prepared: Prepared) -> Choices:
    """What UKNN is compared with: IKNN at the paper's k, then any extra algorithms."""
    settings = prepared.settings
    extra = [given for given in settings.extra_algorithms if resolve(given) != UKNN()]
    if any(resolve(given).key == "uknn" for given in extra):
        raise RecfolioError("Two algorithms are called 'uknn'. Give one a class of another name.")
    wanted = settings.but(algorithms=["iknn"], extra_algorithms=extra)
    return choose_algorithms(replace(prepared, settings=wanted))


def sweep(prepared: Prepared, choices: Choices, repeats: int = 1) -> Results:
    settings, splitters = prepared.settings, [prepared.splitter(at) for at in range(repeats)]
    swept: dict[Any, Algorithm] = {k: UKNN(k) for k in settings.k_values}
    return run_experiment(
        prepared.interactions, splitters, swept | choices.algorithms, [settings.n], SERIES
    )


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
    return ComparativeAnalysis(
        prepared, choices, prepared.labelled(figure2(sweep(prepared, choices)))
    )

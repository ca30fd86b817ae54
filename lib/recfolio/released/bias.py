"""The bias analysis (the paper's Section 5): Table 2 and Figure 1."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from recfolio.io.loading import load
from recfolio.paper.tables import figure1
from recfolio.released.choices import Choices, choose_algorithms, evaluate_on
from recfolio.released.preparation import Prepared, prepare
from recfolio.released.summary import Evaluation
from recfolio.settings import Settings, combine


@dataclass(frozen=True, eq=False, repr=False)
class BiasAnalysis:
    """One dataset's results. Each table names its dataset, protocol and source."""

    prepared: Prepared
    choices: Choices
    evaluation: Evaluation

    @property
    def table2(self) -> pd.DataFrame:
        return self.prepared.labelled(self.evaluation.summary)

    @property
    def significance(self) -> pd.DataFrame:
        return self.prepared.labelled(self.evaluation.significance)

    @property
    def uniqueness(self) -> pd.DataFrame:
        return self.prepared.labelled(self.evaluation.uniqueness)

    @property
    def figure1(self) -> pd.DataFrame:
        table = figure1(*self.evaluation._results)
        names = self.prepared.dataset.item_names(table["item"])
        return self.prepared.labelled(table.assign(name=names))


def bias_analysis(
    data: Any,
    settings: Settings | None = None,
    *,
    fair: bool = False,
    **parameters: Any,
) -> BiasAnalysis:
    """Prepare, split, settle the settings on the training set, recommend and evaluate.

    ``data`` is anything that `load` takes. ``fair`` also tunes what the paper left fixed.
    """
    settings = combine(settings, parameters)
    prepared = prepare(load(data, settings), "bias", settings)
    choices = choose_algorithms(prepared, fair)
    run = prepared.splitter(), choices.algorithms, settings.seed
    (evaluation,) = evaluate_on(prepared.interactions, [run], settings.n)
    return BiasAnalysis(prepared, choices, evaluation)

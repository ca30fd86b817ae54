"""The bias analysis (the paper's Section 5): Table 2 and Figure 1."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from recfolio.data.loading import load
from recfolio.data.preparation import Prepared, prepare
from recfolio.evaluation.summary import Evaluation
from recfolio.settings import Settings, combine
from recfolio.studies.choices import Choices, choose_algorithms, evaluate_on

TOP_ITEMS = 60


def frequencies(evaluation: Evaluation) -> pd.DataFrame:
    """For the most popular training items, the share of all users whose list has each."""
    train = evaluation.split.train
    top = np.argsort(-train.item_counts, kind="stable")[:TOP_ITEMS]
    tables = (
        pd.DataFrame(
            {
                "algorithm": name,
                "rank": np.arange(1, len(top) + 1),
                "item": train.items[top],
                "frequency": lists.item_counts[top] / len(train.users),
            }
        )
        for name, lists in evaluation.lists.items()
    )
    return pd.concat(tables, ignore_index=True)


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
        table = frequencies(self.evaluation)
        names = self.prepared.dataset.item_names(table["item"])
        return self.prepared.labelled(table.assign(name=names))


def bias_analysis(
    data: Any,
    settings: Settings | None = None,
    *,
    fair: bool = False,
    independent: bool = False,
    **parameters: Any,
) -> BiasAnalysis:
    """Prepare, split, settle the settings on the training set, recommend and evaluate.

    ``data`` is anything that `load` takes. ``fair`` also tunes what the paper left fixed.
    With ``independent``, WMF at the paper's settings for this data is solved by `implicit`.
    """
    settings = combine(settings, parameters)
    prepared = prepare(load(data, settings), "bias", settings)
    choices = choose_algorithms(prepared, fair)
    if independent and choices.origins.get("wmf") == "the paper":
        wmf: Any = choices.algorithms["wmf"]
        choices.algorithms["wmf"] = replace(wmf, solver="implicit")
    run = prepared.splitter(), choices.algorithms, settings.seed
    (evaluation,) = evaluate_on(prepared.interactions, [run], settings.n)
    return BiasAnalysis(prepared, choices, evaluation)

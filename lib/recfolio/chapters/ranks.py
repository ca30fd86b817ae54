"""Algorithms' mean ranks over several datasets, and the critical-difference diagram."""

import numpy as np
import pandas as pd
from scipy import stats

from recfolio.evaluation.significance import geometric_mean
from recfolio.notebook.page import Page
from recfolio.report.style import look, name_of, panels
from recfolio.report.tables import interval, p_value


def critical_difference(algorithms: int, datasets: int) -> float:
    """How far apart two mean ranks must be for Nemenyi's test at 5% (Demšar, 2006).

    >>> round(critical_difference(algorithms=4, datasets=14), 2)
    1.25
    """
    spread = np.sqrt(algorithms * (algorithms + 1) / (12 * datasets))
    return float(stats.studentized_range.ppf(0.95, algorithms, np.inf) * spread)


def can_be_ranked(values: pd.DataFrame) -> bool:
    return min(values.shape) >= 3 and bool(values.std(axis=1).any())


def mean_ranks(values: pd.DataFrame, higher_is_better: bool = True) -> pd.DataFrame:
    """From a row for each dataset and a column for each algorithm, with Friedman's p."""
    ranks = values.rank(axis=1, ascending=not higher_is_better).mean()
    table = ranks.rename("mean_rank").rename_axis("algorithm").reset_index()
    friedman = stats.friedmanchisquare(*values.to_numpy().T).pvalue
    return table.assign(datasets=len(values), p=friedman)


def draw_ranks(
    page: Page, name: str, values: pd.DataFrame, table: pd.DataFrame, saved_as: str, metric: str
) -> None:
    """``table`` is the `mean_ranks` of the ``values``."""
    import scikit_posthocs  # slow to load, and few runs have three datasets

    ranks = table.set_index("algorithm")["mean_rank"]
    figure, ((ax,),) = panels(1, 1, height=1.2 + 0.2 * len(ranks))
    scikit_posthocs.critical_difference_diagram(
        ranks.rename(name_of),
        scikit_posthocs.posthoc_nemenyi_friedman(values.rename(columns=name_of)),
        color_palette={name_of(key): look(key)["color"] for key in ranks.index},
        ax=ax,
    )
    ax.grid(False)
    caption = (
        f"The mean rank by {metric} over {len(values)} datasets, where 1 is best. A bar joins "
        "algorithms that cannot be told apart. Friedman's test gives "
        f"{p_value(float(table['p'].iloc[0]), 'p')}."
    )
    page.figure(name, figure, caption, tables=[saved_as])


def show_wins(page: Page, name: str, values: pd.DataFrame, best: str, metric: str) -> None:
    """One algorithm against each other one, which mean ranks say little about."""
    rows = []
    for key in values.columns.drop(best):
        times = values[best] / values[key]
        rows.append([key, (times > 1).sum(), len(times), *geometric_mean(times)])
    table = pd.DataFrame(rows, columns=["algorithm", "wins", "datasets", "ratio", "low", "high"])
    shown = table.assign(ratio=interval(table, "ratio", "{:.2f}")).drop(columns=["low", "high"])
    caption = (
        f"The wins of {name_of(best)}, which has the best mean rank, against each other algorithm, "
        f"and the ratio of its {metric} to theirs. That is a geometric mean over the datasets, "
        "with a 95% interval that does not allow for the best having been picked."
    )
    page.table(name, table, caption, shown)

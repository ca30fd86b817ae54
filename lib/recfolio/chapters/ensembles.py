"""The end of notebook 06: whether it helps to merge the lists of algorithms that differ."""

import pandas as pd
import seaborn as sns

from recfolio import paper
from recfolio.algorithms.ensemble import Ensemble
from recfolio.chapters.character import BASELINES, Run, Study
from recfolio.core.algorithm import Algorithm
from recfolio.evaluation.significance import paired_difference
from recfolio.evaluation.summaries import decide, tested_values
from recfolio.notebook.page import Page
from recfolio.report.style import dataset_name, name_of, panels
from recfolio.report.tables import interval
from recfolio.study.experiment import experiment
from recfolio.tuning.choice import pick_members

SINGLE = "best single"


def draw_uniqueness(page: Page, study: Study) -> None:
    unique = study.gather(lambda run: run.results.uniqueness())
    page.save("beyond_uniqueness", unique)
    if unique.empty:
        return
    unique = unique[~unique[["algorithm_a", "algorithm_b"]].isin(BASELINES).any(axis=1)]
    if unique.empty:
        return
    figure, (axes,) = panels(1, len(study.runs), height=2.6)
    for ax, (name, rows) in zip(axes, unique.groupby("dataset", sort=False), strict=False):
        keys = rows["algorithm_a"].unique()
        grid = rows.pivot(index="algorithm_a", columns="algorithm_b", values="unique_items")
        grid = grid.loc[keys, keys].rename(index=name_of, columns=name_of)
        sns.heatmap(
            grid, vmin=0, vmax=study.n, annot=True, fmt=".1f", cmap="Blues", cbar=False, ax=ax
        )
        ax.set(title=dataset_name(name), ylabel="", xlabel="")
        ax.tick_params(labelrotation=0)
        ax.grid(False)
    caption = "How many items of the row's list the column's list lacks."
    page.figure("uniqueness", figure, caption, tables=["beyond_uniqueness"])


def _teams(run: Run, pool: dict[str, Algorithm], n: int) -> dict[str, list[str]]:
    """The members, chosen on validation data."""
    tried = experiment(run.results.split().train, run.validation, pool, [n], ["f1"])
    f1 = tried.summary.set_index("algorithm")["f1"]
    by_uniqueness = pick_members(f1, tried.uniqueness())
    return {
        SINGLE: by_uniqueness[:1],
        "ensemble by uniqueness": by_uniqueness,
        "ensemble by accuracy": list(f1.nlargest(len(by_uniqueness)).index),
    }


def _tested(run: Run, study: Study) -> pd.DataFrame:
    pool = {key: one for key, one in run.results.algorithms[0].items() if key != "ensemble"}
    teams = _teams(run, pool, study.n)
    compared: dict[str, Algorithm] = {
        name: Ensemble(tuple(pool[key] for key in team)) for name, team in teams.items()
    }
    compared[SINGLE] = pool[teams[SINGLE][0]]
    held_out = [run.results.split()]
    tested = experiment(
        None, held_out, compared, [study.n], study.measures, study.seed, seeds=study.seeds
    )

    by_user = tested_values(tested, "f1_per_user", study.n)
    pairs = [(name, SINGLE) for name in teams if name != SINGLE]
    verdicts = decide(by_user, pairs, margin=study.margin)
    means = by_user.groupby("user").mean()
    single = means[SINGLE].to_numpy()
    sizes = [paired_difference(means[name].to_numpy(), single, study.seed) for name in teams]
    table = paper.table2(tested).join(pd.DataFrame(sizes))
    table["members"] = ["+".join(team) for team in teams.values()]
    verdicts.index += 1  # the first row is the best single algorithm
    table.update(verdicts[["low", "high"]])
    return table.join(verdicts[["verdict", "matters"]])


def show_ensembles(page: Page, study: Study) -> None:
    ensembles = study.gather(lambda run: _tested(run, study))
    shown = ensembles[["dataset", "algorithm", "members", "f1_per_user", "verdict"]]
    shown = shown.assign(gap=interval(ensembles))
    shown.loc[shown["verdict"].isna(), "gap"] = ""
    caption = (
        "Ensembles on the test set: the mean of the users' own F-1, against the best single one."
    )
    page.table("ensembles", ensembles, caption, shown)

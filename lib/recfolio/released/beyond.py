"""What a study today would add: trade-offs, kinds of user, an ensemble, IKNN's k, and time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recfolio.algorithms.ensemble import Ensemble
from recfolio.algorithms.neighbours import IKNN
from recfolio.data.dataset import Dataset
from recfolio.data.interactions import Interactions
from recfolio.data.splits import TimeSplit
from recfolio.errors import RecfolioError
from recfolio.evaluation.significance import paired_difference
from recfolio.evaluation.trade_offs import unbeaten
from recfolio.experiments import run_experiment
from recfolio.paper.tables import table2
from recfolio.released.bias import BiasAnalysis
from recfolio.released.choices import choose_algorithms, evaluate_on, pick_members, validate
from recfolio.released.metrics import ratio
from recfolio.released.preparation import prepare
from recfolio.settings import Settings

GROUPS = ("niche", "middle", "mainstream")
IKNN_K_VALUES = (5, 10, 20, 50, 100, 200, 300, 500, 1000)
TIME_CUTS = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)


def on_pareto_front(table: pd.DataFrame, metrics: Sequence[str]) -> pd.Series:
    """Whether no other row is at least as high on every metric and higher on one."""
    return pd.Series(unbeaten(table[list(metrics)].to_numpy()), table.index)


def _taste(chosen: Interactions, train: Interactions) -> pd.Series:
    """The mean training popularity, in percent, of each user's items in ``chosen``."""
    total = chosen.binary().matrix @ train.item_counts.astype(float)
    return pd.Series(100 * ratio(total, chosen.user_counts) / len(train), train.users)


def by_user_group(analysis: BiasAnalysis) -> pd.DataFrame:
    """Accuracy and popularity bias for thirds of the users, by how popular their own items are.

    ``popularity_lift`` is the popularity of a group's lists over that of its training items.
    """
    train, per_user = analysis.evaluation.split.train, analysis.evaluation.per_user
    taste = _taste(train, train).dropna()
    third = np.minimum((3 * taste.rank(pct=True)).astype(int), 2)
    group = pd.Series(pd.Categorical.from_codes(third, GROUPS), taste.index)
    table = per_user.join(pd.DataFrame({"own_popularity_pct": taste, "group": group}), on="user")
    table["algorithm"] = pd.Categorical(table["algorithm"], list(analysis.evaluation.lists))
    groups = table.groupby(["algorithm", "group"], observed=True)
    means = groups[["precision", "recall", "ndcg", "popularity_pct", "own_popularity_pct"]].mean()
    means["popularity_lift"] = means["popularity_pct"] / means["own_popularity_pct"]
    means = means.assign(users=groups.size()).reset_index()
    return analysis.prepared.labelled(means.astype({"algorithm": str, "group": str}))


def ensemble_study(analysis: BiasAnalysis) -> pd.DataFrame:
    """Ensembles chosen by uniqueness and by accuracy, against the best single algorithm.

    All three are chosen on a validation fold. The test set only scores them.
    """
    prepared, settings = analysis.prepared, analysis.prepared.settings
    pool = {key: one for key, one in analysis.choices.algorithms.items() if key != "ensemble"}
    data, splitter = prepared.interactions, prepared.splitter()
    validation = validate(data, splitter, pool, settings)
    unique = pick_members(validation)
    accurate = validation.summary.nlargest(len(unique), "f1")["algorithm"]
    contenders = {
        "best single": pool[unique[0]],
        "ensemble by uniqueness": Ensemble(tuple(pool[key] for key in unique)),
        "ensemble by accuracy": Ensemble(tuple(pool[key] for key in accurate)),
    }
    (tested,) = evaluate_on(data, [(splitter, contenders, settings.seed)], settings.n)
    f1 = tested.per_user.pivot(index="user", columns="algorithm", values="f1")
    single = f1["best single"].to_numpy()
    gains = [paired_difference(f1[name].to_numpy(), single, settings.seed) for name in contenders]
    table = tested.summary.join(pd.DataFrame(gains))
    members = [unique[0], "+".join(unique), "+".join(accurate)]
    return prepared.labelled(table.assign(members=members))


def iknn_sweep(analysis: BiasAnalysis) -> pd.DataFrame:
    """Every metric against IKNN's k, on the test set. It describes; nothing is chosen from it."""
    prepared, settings = analysis.prepared, analysis.prepared.settings
    swept = {k: IKNN(k) for k in IKNN_K_VALUES}
    results = run_experiment(
        prepared.interactions, [prepared.splitter()], swept, [settings.n], seed=settings.seed
    )
    return prepared.labelled(
        table2(results).rename(columns={"algorithm": "k"}).drop(columns="settings")
    )


@dataclass(frozen=True, eq=False, repr=False)
class TimeStudy:
    """``table`` has a row for each window and algorithm, and is empty if there is a ``problem``."""

    name: str
    table: pd.DataFrame
    problem: str | None = None


def over_time(dataset: Dataset, settings: Settings) -> TimeStudy:
    """Train on the past and test on the next tenth of the interactions, five times over.

    Settings are tuned once, on the first half, which precedes every test window.
    ``popularity_lift`` is the popularity of the lists over that of what the users then chose.
    """
    prepared = prepare(dataset, "bias", settings)
    data, windows, problem = prepared.interactions, [], None
    for window in map(TimeSplit, TIME_CUTS, TIME_CUTS[1:]):
        try:
            window(data)
            windows.append(window)
        except RecfolioError as error:
            problem = str(error)
    if not windows:
        return TimeStudy(dataset.name, pd.DataFrame(), problem)
    algorithms = choose_algorithms(prepared, splitter=windows[0]).algorithms
    runs = [(window, algorithms, settings.seed) for window in windows]
    tables = []
    for evaluation in evaluate_on(data, runs, settings.n, "Moving through time"):
        train, test = evaluation.split.train, evaluation.split.test
        assert train.times is not None
        table = evaluation.summary.assign(
            cut=pd.Timestamp(train.times.max(), unit="s"),
            chosen_popularity_pct=_taste(test, train).mean(),
        )
        tables.append(table.eval("popularity_lift = popularity_pct / chosen_popularity_pct"))
    return TimeStudy(dataset.name, prepared.labelled(pd.concat(tables, ignore_index=True)))

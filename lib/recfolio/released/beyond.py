"""The first release's further analyses: close-ups, kinds of user, ensembles, IKNN's k and time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from recfolio.algorithms.ensemble import Ensemble
from recfolio.algorithms.neighbours import IKNN
from recfolio.data.dataset import Dataset
from recfolio.data.interactions import Interactions
from recfolio.data.splits import TimeSplit
from recfolio.errors import RecfolioError
from recfolio.evaluation.accuracy import find_hits
from recfolio.evaluation.significance import paired_difference
from recfolio.evaluation.trade_offs import unbeaten
from recfolio.experiments import run_experiment
from recfolio.paper.tables import table2
from recfolio.released import analyses
from recfolio.released.analyses import BiasAnalysis, Choices, Prepared
from recfolio.released.metrics import ratio
from recfolio.released.views import paper_settings
from recfolio.settings import Settings

GROUPS = ("niche", "middle", "mainstream")
IKNN_K_VALUES = (5, 10, 20, 50, 100, 200, 300, 500, 1000)
TIME_CUTS = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)


def typical_user(analysis: BiasAnalysis) -> str:
    """Of the users with a test item, the one with the median number of training items."""
    split = analysis.evaluation.split
    tested = np.flatnonzero(split.test.user_counts)
    order = np.argsort(split.train.user_counts[tested], kind="stable")
    return str(split.train.users[tested[order[len(order) // 2]]])


def lists_by_name(analysis: BiasAnalysis, user: str) -> tuple[list[str], pd.DataFrame]:
    """A user's training items, most popular first, and a column of names for each algorithm."""
    split, names = analysis.evaluation.split, analysis.prepared.dataset.item_names
    if user not in split.train.users:
        raise RecfolioError(
            f"The filters remove user {user!r}. Choose another user, or lower min_user_items."
        )
    row = split.train.users.get_loc(user)
    own = split.train.matrix[[row]].indices
    own = own[np.argsort(-split.train.item_counts[own], kind="stable")]
    columns = {}
    for key, lists in analysis.evaluation.lists.items():
        items, hits = lists.ranked[row, lists.filled[row]], find_hits(lists, split.test)[row]
        ticked = [name + " ✓" * int(hits[at]) for at, name in enumerate(names(lists.items[items]))]
        columns[key] = pd.Series(ticked, range(1, len(items) + 1), dtype=str)
    table = pd.DataFrame(columns).rename_axis("rank").reset_index()
    return names(split.train.items[own]), analysis.prepared.labelled(table).drop(columns="protocol")


def tuned_beside_paper(prepared: Prepared, choices: Choices) -> pd.DataFrame:
    """The best settings and the paper's, each with its F-1 on the validation folds."""
    rows = []
    for key, (*_, tuning) in choices.tunings.items():
        printed, curve = paper_settings(prepared.name, key), tuning.curve
        at_paper = (curve[list(printed)] == pd.Series(printed)).all(axis=1) & bool(printed)
        best = {"algorithm": key, "best": tuning.best.describe(), "best_f1": curve["f1"].max()}
        papers = replace(tuning.best, **printed).describe() if printed else ""
        rows.append(best | {"paper": papers, "paper_f1": curve.loc[at_paper, "f1"].max()})
    return prepared.labelled(pd.DataFrame(rows))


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
    validation = analyses.validate(data, splitter, pool, settings)
    unique = analyses.pick_members(validation)
    accurate = validation.summary.nlargest(len(unique), "f1")["algorithm"]
    contenders = {
        "best single": pool[unique[0]],
        "ensemble by uniqueness": Ensemble(tuple(pool[key] for key in unique)),
        "ensemble by accuracy": Ensemble(tuple(pool[key] for key in accurate)),
    }
    (tested,) = analyses.evaluate_on(data, [(splitter, contenders, settings.seed)], settings.n)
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
    prepared = analyses.prepare(
        dataset, "bias", settings.but(split="time", test_fraction=TIME_CUTS[0])
    )
    data, windows, problem = prepared.interactions, [], None
    for window in map(TimeSplit, TIME_CUTS, TIME_CUTS[1:]):
        try:
            window = window.dated(analyses.liked(dataset, settings))
            window(data)
            windows.append(window)
        except RecfolioError as error:
            problem = str(error)
    if not windows:
        return TimeStudy(dataset.name, pd.DataFrame(), problem)
    algorithms = analyses.choose_algorithms(prepared, splitter=windows[0]).algorithms
    runs = [(window, algorithms, settings.seed) for window in windows]
    tables = []
    for evaluation in analyses.evaluate_on(data, runs, settings.n, "Moving through time"):
        train, test = evaluation.split.train, evaluation.split.test
        assert train.times is not None
        table = evaluation.summary.assign(
            cut=pd.Timestamp(train.times.max(), unit="s"),
            chosen_popularity_pct=_taste(test, train).mean(),
        )
        tables.append(table.eval("popularity_lift = popularity_pct / chosen_popularity_pct"))
    return TimeStudy(dataset.name, prepared.labelled(pd.concat(tables, ignore_index=True)))

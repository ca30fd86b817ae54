"""The paper's tables and the numbers behind its figures, from our own results."""

from collections.abc import Iterable, Sequence
from itertools import cycle

import numpy as np
import pandas as pd

from recfolio.core.results import Results
from recfolio.evaluation.catalog import in_usual_order
from recfolio.paper.printed import METRICS, published
from recfolio.paper.protocols import StudyData
from recfolio.report.tables import number
from recfolio.report.tex import MARK_LETTERS

TOP_ITEMS = 60
PRIVATE = "the paper (private data: cannot be rerun)"


def table1(prepared: Iterable[StudyData]) -> pd.DataFrame:
    """The size and shape of each prepared dataset."""
    rows = []
    for study_data in prepared:
        data = study_data.interactions
        row = {
            "study": study_data.study,
            **data.size(),
            "per_user_mean": data.user_counts.mean(),
            "per_user_std": data.user_counts.std(ddof=1),
            "per_item_mean": data.item_counts.mean(),
            "per_item_std": data.item_counts.std(ddof=1),
            "sparsity": 1 - data.density,
        }
        rows.append(study_data.labelled(pd.DataFrame([row])))
    return pd.concat(rows, ignore_index=True)


def table1_beside(ours: pd.DataFrame) -> pd.DataFrame:
    """Our rows under each protocol, each dataset and study followed by the paper's row."""
    paper = published("table1").assign(protocol="the paper")
    paper.loc[paper["dataset"] == "facebook", "protocol"] = PRIVATE
    table = pd.concat([ours, paper], ignore_index=True)
    order = table.groupby(["dataset", "study"], sort=False).ngroup().sort_values(kind="stable")
    return table.loc[order.index, ["dataset", "study", "protocol", *paper.columns[2:-1], "source"]]


def table1_shown(table: pd.DataFrame) -> pd.DataFrame:
    def per(what: str) -> list[str]:
        pairs = table[[f"per_{what}_mean", f"per_{what}_std"]].to_numpy()
        return [f"{mean:.0f} ({std:.0f})" for mean, std in pairs]

    kept = table[["dataset", "study", "protocol", "users", "items", "interactions", "source"]]
    sparsity = table["sparsity"].map("{:.4f}".format)
    return kept.assign(per_user=per("user"), per_item=per("item"), sparsity=sparsity)


def table2(results: Results, split: int = 0) -> pd.DataFrame:
    """One split's summary, with the paper's columns first."""
    return in_usual_order(results.table(split))


def _groups(pairs: np.ndarray) -> list[set[str]]:
    """The pairs, joined into groups in which every two are a pair."""
    linked = {frozenset(pair) for pair in pairs}
    groups = list[set[str]]()
    for group in map(set, pairs):
        if not any(group <= earlier for earlier in groups):
            for other in dict.fromkeys(pairs.ravel()):
                if all({other, member} in linked for member in group):
                    group.add(other)
            groups.append(group)
    return groups


def marked(
    table: pd.DataFrame, not_different: pd.DataFrame, metrics: Sequence[str] = METRICS
) -> pd.DataFrame:
    """Table 2 as text. Two cells of a column share a letter if their pair is ``not_different``."""
    shown = table.filter(["dataset", "algorithm", "settings", *metrics, "source"])
    shown = shown.set_index(["dataset", "algorithm"]).map(number)
    for (dataset, metric), pairs in not_different.groupby(["dataset", "metric"]):
        names = pairs[["algorithm_a", "algorithm_b"]].to_numpy()
        for mark, group in zip(cycle(MARK_LETTERS), _groups(names)):
            for algorithm in group:
                if (dataset, algorithm) in shown.index and metric in shown:
                    shown.at[(dataset, algorithm), metric] += mark
    return shown.reset_index()


def figure1(results: Results, split: int = 0) -> pd.DataFrame:
    """For the most popular training items, the share of all users whose list has each."""
    train = results.split(split).train
    top = np.argsort(-train.item_counts, kind="stable")[:TOP_ITEMS]
    items = pd.DataFrame({"rank": np.arange(1, len(top) + 1), "item": train.items[top]})
    tables = []
    for name in results.algorithms[split]:
        frequency = results.lists(name, split).item_counts[top] / len(train.users)
        tables.append(pd.DataFrame({"algorithm": name, **items, "frequency": frequency}))
    return pd.concat(tables, ignore_index=True)


def figure2(results: Results, split: int = 0) -> pd.DataFrame:
    """A row for each k. UKNN's runs are named by their k, and the rivals by text, IKNN first."""
    summary = {row["algorithm"]: row for row in table2(results, split).to_dict("records")}
    rivals = [name for name in summary if isinstance(name, str)]
    rows = []
    for k in (name for name in summary if name not in rivals):
        row: dict[str, float] = {"k": k}
        for metric in results.metrics:
            row[f"uknn_{metric.name}"] = summary[k][metric.name]
            row |= {f"{rival}_{metric.name}": summary[rival][metric.name] for rival in rivals}
        row |= results.overlap(k, rivals[0], split)
        for rival in rivals[1:]:
            parts = results.overlap(k, rival, split)
            row |= {f"{name}_against_{rival}": value for name, value in parts.items()}
        rows.append(row | {"short_lists": summary[k]["short_lists"]})
    return pd.DataFrame(rows)


def three_ks(table: pd.DataFrame) -> pd.DataFrame:
    """The rows for the smallest, the middle and the largest k."""
    ks = sorted(table["k"].unique())
    return table[table["k"].isin([ks[0], ks[(len(ks) - 1) // 2], ks[-1]])]

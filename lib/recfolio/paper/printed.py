"""The paper's numbers, and ours beside them. Its results never enter a computation of ours."""

from functools import cache

import pandas as pd

from recfolio.locations import shipped

ALGORITHMS = ("popular", "uknn", "iknn", "wmf")
METRICS = (
    *("popularity_pct", "catalog_coverage_pct", "user_item_coverage_pct", "diversity"),
    *("precision", "recall", "f1"),
)


def published(name: str) -> pd.DataFrame:
    """``table1``, ``table2``, ``table2_not_significant`` or ``figure2``."""
    return pd.read_csv(shipped("data") / "paper" / f"{name}.csv")


@cache
def _printed_settings() -> dict[tuple[str, str], str]:
    return published("table2").set_index(["dataset", "algorithm"])["settings"].dropna().to_dict()


def printed_hyperparameters(dataset: str, algorithm: str) -> dict[str, int]:
    """The hyperparameters that Table 2 prints, or none. IKNN's are the same for all data."""
    dataset = "lastfm" if algorithm == "iknn" else dataset
    printed = _printed_settings()
    pairs = (pair.split("=") for pair in printed.get((dataset, algorithm), "").split())
    return {name: int(value) for name, value in pairs}


def beside(ours: pd.DataFrame, paper: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """A row for each value that both tables have: ``ours``, ``paper`` and the difference."""
    metrics = [name for name in paper.select_dtypes("number") if name not in keys]
    labels = [
        name for name in ("dataset", "protocol", "source") if name in ours and name not in keys
    ]
    table = ours.melt([*keys, *labels], metrics, "metric", "ours").merge(
        paper.melt(keys, metrics, "metric", "paper"), on=[*keys, "metric"]
    )
    difference = table["ours"] - table["paper"]
    return table.assign(difference=difference, difference_pct=100 * difference / table["paper"])


def table2_beside(table2: pd.DataFrame) -> pd.DataFrame:
    keys = ["dataset", "algorithm"]
    return beside(table2, published("table2")[[*keys, *METRICS]], keys)


def figure2_beside(figure2: pd.DataFrame) -> pd.DataFrame:
    return beside(figure2[figure2["dataset"] == "ml-1m"], published("figure2"), ["k"])


def pairs_of(table: pd.DataFrame) -> set[tuple[str, frozenset[str]]]:
    """The metric and the two algorithms of each row, in a form that ignores their order."""
    rows = table[["metric", "algorithm_a", "algorithm_b"]].itertuples(index=False)
    return {(metric, frozenset(pair)) for metric, *pair in rows}


def printed_not_different(dataset: str) -> set[tuple[str, frozenset[str]]]:
    table = published("table2_not_significant")
    return pairs_of(table[table["dataset"] == dataset])

"""Tidy results rearranged for reading: wide tables, with marks and the paper's values."""

from itertools import cycle

import pandas as pd

from recfolio.evaluation.summary import PAPER_METRICS
from recfolio.report.tables import MARK_LETTERS, number
from recfolio.studies.claims import UNTESTABLE
from recfolio.studies.paper import published

PRIVATE = "the paper (private data: cannot be rerun)"


def wide(long: pd.DataFrame, rows: list[str], column: str, cells: pd.Series) -> pd.DataFrame:
    """Pivot, keeping the order in which rows and columns first appear."""
    table = long.assign(cell=cells).pivot_table("cell", rows, column, "first", sort=False)
    order = (
        pd.MultiIndex.from_frame(long[rows].drop_duplicates())
        if rows[1:]
        else long[rows[0]].unique()
    )
    return table.reindex(order, columns=long[column].unique()).rename_axis(rows).reset_index()


def table1_beside(ours: pd.DataFrame) -> pd.DataFrame:
    """Our rows under each protocol, each dataset and study followed by the paper's row."""
    paper = published("table1").assign(protocol="the paper")
    paper.loc[paper["dataset"] == "facebook", "protocol"] = PRIVATE
    table = pd.concat([ours, paper], ignore_index=True)
    order = table.groupby(["dataset", "study"], sort=False).ngroup().sort_values(kind="stable")
    return table.loc[order.index, ["dataset", "study", "protocol", *paper.columns[2:-1], "source"]]


def table1(table: pd.DataFrame) -> pd.DataFrame:
    def per(what: str) -> list[str]:
        pairs = table[[f"per_{what}_mean", f"per_{what}_std"]].to_numpy()
        return [f"{mean:.0f} ({std:.0f})" for mean, std in pairs]

    kept = table[["dataset", "study", "protocol", "users", "items", "interactions", "source"]]
    sparsity = table["sparsity"].map("{:.4f}".format)
    return kept.assign(per_user=per("user"), per_item=per("item"), sparsity=sparsity)


def table2(table: pd.DataFrame, undivided: pd.DataFrame) -> pd.DataFrame:
    """Table 2 as text. Two cells of a column share a letter if their pair is ``undivided``."""
    shown = table.filter(["dataset", "algorithm", "settings", *PAPER_METRICS, "source"])
    shown = shown.set_index(["dataset", "algorithm"]).map(number)
    for (dataset, metric), pairs in undivided.groupby(["dataset", "metric"]):
        for mark, pair in zip(
            cycle(MARK_LETTERS), pairs[["algorithm_a", "algorithm_b"]].to_numpy()
        ):
            for algorithm in pair:
                if (dataset, algorithm) in shown.index:
                    shown.at[(dataset, algorithm), metric] += mark
    return shown.reset_index()


def paper_table2() -> pd.DataFrame:
    shown = table2(published("table2"), published("table2_not_significant"))
    return shown.replace({"dataset": {"facebook": "facebook (private: cannot be rerun)"}})


def differences(beside: pd.DataFrame, key: str) -> pd.DataFrame:
    """Cells that read "ours / the paper's (the difference)"."""
    values = beside[["ours", "paper", "difference_pct"]].to_numpy()
    cells = [f"{number(ours)} / {number(paper)} ({pct:+.1f}%)" for ours, paper, pct in values]
    table = wide(beside, ["dataset", "metric"], key, pd.Series(cells, beside.index))
    return table.rename(columns=lambda name: name if isinstance(name, str) else f"{key} = {name}")


def spread(table: pd.DataFrame) -> pd.DataFrame:
    """Cells that read "mean ± deviation [the paper's value]"."""
    cells = [
        f"{number(mean)} ± {number(std)}" + ("" if pd.isna(paper) else f" [{number(paper)}]")
        for mean, std, paper in table[["mean", "std", "paper"]].to_numpy()
    ]
    rows = ["dataset", "protocol", "metric", "source"]
    run = table.groupby(rows[:2], sort=False).ngroup().sort_values(kind="stable")
    return wide(table.loc[run.index], rows, "algorithm", pd.Series(cells, table.index))


def verdicts(claims: pd.DataFrame) -> pd.DataFrame:
    """Claims × datasets and protocols. Verdicts on other data than the claim's are bracketed."""
    tested = claims[claims.groupby("dataset")["splits"].transform("max") > 0]
    other = tested["source"].str.startswith("not")
    cells = tested["verdict"].mask(other, "(" + tested["verdict"] + ")")
    named = tested.assign(column=tested["dataset"] + ", " + tested["protocol"])
    return wide(
        named, ["claim", "statement"], "column", cells.mask(tested["verdict"] == UNTESTABLE, "–")
    )


def sensitivity(table: pd.DataFrame) -> pd.DataFrame:
    """The change in percent that each variant makes to each metric."""
    rows = ["dataset", "study", "choice", "variant", "algorithm", "source"]
    return wide(table, rows, "metric", table["change_pct"].map("{:+.1f}".format))


def three_ks(table: pd.DataFrame) -> pd.DataFrame:
    """The rows for the smallest, the middle and the largest k."""
    ks = sorted(table["k"].unique())
    return table[table["k"].isin([ks[0], ks[(len(ks) - 1) // 2], ks[-1]])]


def figure2(curves: pd.DataFrame) -> pd.DataFrame:
    labels = ["dataset", "protocol", "source", "k"]
    series = [
        name for name in curves if name not in (*labels, "short_lists") and "_against_" not in name
    ]
    long = three_ks(curves).melt(labels, series, "metric").dropna(subset="value")
    long["column"] = long["protocol"] + ", k = " + long["k"].astype(str)
    return wide(long, ["dataset", "metric", "source"], "column", long["value"])


def _interval(table: pd.DataFrame) -> list[str]:
    bounds = table[["difference", "low", "high"]].to_numpy()
    return ["{:+.4f} ({:+.4f}, {:+.4f})".format(*row) for row in bounds]


def paired(tests: pd.DataFrame) -> pd.DataFrame:
    kept = tests[["dataset", "protocol", "metric", "algorithm_a", "algorithm_b", "source"]]
    columns = {
        "a − b (95% interval)": _interval(tests),
        "Paper's test: p": tests["p"].map(p_value),
        "Paired, Holm: p": tests["holm_p"].map(p_value),
        "Rank-biserial": tests["rank_biserial"],
        "Cohen's dz": tests["cohen_dz"],
        "conclusion_changes": tests["conclusion_changes"],
    }
    return kept.assign(**columns)


def ensembles(table: pd.DataFrame) -> pd.DataFrame:
    kept = table[
        ["dataset", "algorithm", "members", "f1", "ndcg", "catalog_coverage_pct", "source"]
    ]
    return kept.assign(**{"Gain (95% interval)": _interval(table)})


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"

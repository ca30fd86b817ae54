"""Tidy results rearranged for reading: wide tables, with marks and the paper's values."""

import pandas as pd

from recfolio.paper import printed
from recfolio.paper.claims import UNTESTABLE
from recfolio.paper.printed import pairs_of, published
from recfolio.paper.tables import figure2_shown, marked, table1_shown
from recfolio.report.tables import _p_value, interval, number, wide

p_value = _p_value
figure2, table1, undivided_pairs = figure2_shown, table1_shown, pairs_of
paper_settings = printed.printed_hyperparameters
paper_undivided_pairs = printed.printed_not_different


def table2(table: pd.DataFrame, undivided: pd.DataFrame) -> pd.DataFrame:
    return marked(table, undivided)


def paper_table2() -> pd.DataFrame:
    shown = table2(published("table2"), published("table2_not_significant"))
    return shown.replace({"dataset": {"facebook": "facebook (private: cannot be rerun)"}})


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
    return wide(table, rows, "metric", table["change_pct"].map("{:+z.1f}".format))


def paired(tests: pd.DataFrame) -> pd.DataFrame:
    kept = tests[["dataset", "protocol", "metric", "algorithm_a", "algorithm_b", "source"]]
    columns = {
        "a − b (95% interval)": interval(tests),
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
    return kept.assign(**{"Gain (95% interval)": interval(table)})

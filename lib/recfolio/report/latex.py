"""A study's tables in LaTeX. They need only booktabs. Whatever a user wrote is escaped."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import pandas as pd

from recfolio.core.metric import Metric
from recfolio.report.style import dataset_name, name_of
from recfolio.report.tables import View, as_latex, like_mean, number, stacked

NARROW = 3  # so many columns of numbers fit into one of a page's two


def _heading(metric: Metric, cutoff: int) -> str:
    name, bracket, unit = metric.label.partition(" (")
    return stacked(f"{name}@{cutoff}{'' if metric.higher_is_better else '↓'}{bracket}{unit}")


def _value(cell: Any) -> str:
    text = number(cell.mean)
    if cell.best_baseline == cell.algorithm:
        text = rf"\underline{{{text}}}"
    if cell.best:
        text = rf"\textbf{{{text}}}"
    if pd.notna(cell.high):
        above = like_mean(cell.high - cell.mean, cell.mean)
        below = like_mean(cell.mean - cell.low, cell.mean)
        text += rf"{{\tiny\,$^{{+{above}}}_{{-{below}}}$}}"
    return text + (r"$^\dagger$" if cell.differs else "")


def _improvement(cell: Any) -> str:
    if pd.isna(cell.improvement_pct):
        return ""
    mark = "" if pd.isna(cell.holm_p) else "$^*$" if cell.significant else r"{\tiny\,n.s.}"
    return rf"${cell.improvement_pct:+z.1f}$\%{mark}"


def study_table(
    rows: pd.DataFrame, ablations: pd.DataFrame, metrics: Sequence[Metric], caption: str, part: int
) -> str:
    """A block for each dataset, and a column for each metric and cutoff. Parts count from 0."""
    cutoffs = sorted(rows["cutoff"].unique())
    columns = list(product(metrics, cutoffs))

    def line(name: str, own: pd.DataFrame, show: Callable[[Any], str]) -> str:
        for metric, cutoff in columns:
            cells = own[(own["metric"] == metric.name) & (own["cutoff"] == cutoff)]
            name += f" & {show(next(cells.itertuples()))}" if len(cells) else " &"
        return rf"{name} \\"

    body = []
    for dataset, block in rows.groupby("dataset", sort=False):
        body.append(r"\midrule")
        if rows["dataset"].nunique() > 1:
            title = rf"\textit{{{as_latex(dataset_name(dataset))}}}"
            body.append(rf"\multicolumn{{{len(columns) + 1}}}{{@{{}}l}}{{{title}}} \\")
        for algorithm, own in block.groupby("algorithm", sort=False):
            body.append(line(as_latex(name_of(algorithm)), own, _value))
        if block["best_baseline"].notna().any():
            body += [r"\addlinespace[2pt]", line("Improvement", block, _improvement)]
        for variant, own in ablations[ablations["dataset"] == dataset].groupby(
            "variant", sort=False
        ):
            body.append(line(f"Over {as_latex(name_of(variant))}", own, _improvement))

    environment, gap = ("table", 3) if len(columns) <= NARROW else ("table*", 5)
    labels = [f"-part-{part + 1}"] if part else ["", *(f"-{cutoff}" for cutoff in cutoffs)]
    lines = [
        rf"\begin{{{environment}}}",
        rf"\caption{{{as_latex(caption)}}}",
        "".join(rf"\label{{tab:study{label}}}" for label in labels),
        rf"\centering\footnotesize\setlength{{\tabcolsep}}{{{gap}pt}}",
        r"\renewcommand{\arraystretch}{1.2}",
        rf"\begin{{tabular}}{{@{{}}l{'l' * len(columns)}@{{}}}}",
        r"\toprule",
        "".join(f" & {_heading(*column)}" for column in columns) + r" \\",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        rf"\end{{{environment}}}",
    ]
    return "\n".join(lines) + "\n"


def spaces_table(view: View) -> str:
    """The first three columns say what was searched, and each further one is a dataset."""
    datasets = len(view.header) - 3
    each = rf"*{{{datasets}}}{{p{{{round(0.48 / datasets, 3)}\linewidth}}}}"
    body = []
    previous = None
    for algorithm, name, *values in view.rows:
        is_first = algorithm != previous
        previous = algorithm
        if is_first:
            body.append(r"\midrule")
        cells = [as_latex(algorithm) if is_first else "", as_latex(name)]
        cells += [rf"\raggedright {as_latex(value)}" for value in values]
        body.append(" & ".join(cells) + r" \tabularnewline")
    lines = [
        r"\begin{table*}",
        rf"\caption{{{as_latex(view.caption)}}}",
        r"\label{tab:spaces}",
        r"\centering\scriptsize\setlength{\tabcolsep}{3pt}",
        r"\begin{tabular}{@{}llp{0.2\linewidth}" + each + "@{}}",
        r"\toprule",
        " & ".join(map(as_latex, view.header)) + r" \\",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"

"""Tables for people. Whatever users wrote stays text in HTML, LaTeX and spreadsheets."""

import re
from dataclasses import dataclass, field
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recfolio.report.glossary import meaning_of
from recfolio.report.style import dataset_name, label_of, name_of
from recfolio.report.tex import as_latex
from recfolio.spreadsheet import inert
from recfolio.storage.files import write

ALGORITHM_COLUMNS = ("algorithm", "algorithm_a", "algorithm_b")


def number(value: Any) -> str:
    """A cell as text, rounded for reading."""
    if value is None or value is pd.NA or value != value:
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if not isinstance(value, Real):
        return str(value)
    size = abs(float(value))
    if 0 < size < 0.0001:
        return "< 0.0001" if float(value) > 0 else f"{value:.0e}"
    decimals = 0 if size >= 1000 else 2 if size >= 10 else 4 if 0 < size < 0.01 else 3
    return f"{value:,.{decimals}f}"


def like_mean(value: float, mean: float) -> str:
    """A number with as many decimals as that mean is shown with."""
    return f"{value:z,.{len(number(mean).partition('.')[2])}f}"


def p_value(p: float, name: str = "") -> str:
    """Such as "0.041" and "< 0.001", or with a name "p = 0.041" and "p < 0.001"."""
    if not (isinstance(p, float) and p >= 0):
        return number(p)
    return (f"{name} < 0.001" if p < 0.001 else f"{name and name + ' ='} {p:.3f}").strip()


@dataclass(frozen=True)
class Bold:
    """A cell that stands out."""

    text: str

    def __str__(self) -> str:
        return self.text


def stacked(heading: str) -> str:
    """A heading in LaTeX, with each word on a line of its own."""
    return r"\shortstack{" + r"\\".join(map(as_latex, heading.split())) + "}"


@dataclass(frozen=True)
class View:
    """A table as it is shown: a caption and rows of text."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    glossary: list[list[str]] = field(default_factory=list)
    bold: list[list[int]] = field(default_factory=list)

    @classmethod
    def of(cls, table: pd.DataFrame, caption: str) -> "View":
        table = table.drop(columns="source", errors="ignore")
        if any(table.index.names):
            table = table.reset_index()
        shown = {"metric": label_of, **dict.fromkeys(ALGORITHM_COLUMNS, name_of)}
        forms = shown | {name: p_value for name in table if re.search("(^|[ _])p$", str(name))}
        forms["dataset"] = dataset_name
        columns = [[forms.get(name, number)(v) for v in cells] for name, cells in table.items()]
        numeric = [
            all(re.match(r"$|[-+−]?\d[^A-Za-z]*(e-\d+)?$", c) for c in col) for col in columns
        ]
        rows = [list(row) for row in zip(*columns, strict=True)]
        named = (cell for name in shown if name in table for cell in table[name])
        terms = {label_of(key): meaning_of(key) for key in map(str, (*table, *named))}
        glossary = [[label, meaning] for label, meaning in terms.items() if meaning]
        bold = [
            list(at) for at, cell in np.ndenumerate(table.to_numpy(object)) if type(cell) is Bold
        ]
        return cls(caption, [label_of(str(name)) for name in table], rows, numeric, glossary, bold)

    def to_text(self) -> str:
        return (
            f"{self.caption}\n{pd.DataFrame(self.rows, columns=self.header).to_string(index=False)}"
        )

    def to_latex(self) -> str:
        """A ``table`` that fits the line, for a document that loads booktabs and graphicx."""

        def cell(row: int, column: int) -> str:
            text = as_latex(self.rows[row][column])
            return rf"\textbf{{{text}}}" if [row, column] in self.bold else text

        caption = re.sub(r"^Table \d\. ", "", self.caption)
        alignment = "".join("r" if is_number else "l" for is_number in self.numeric)
        columns = range(len(self.header))
        lines = [
            r"\begin{table}",
            rf"\caption{{{as_latex(caption)}}}",
            r"\resizebox{\linewidth}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            " & ".join(map(stacked, self.header)) + r" \\ \midrule",
            *(
                " & ".join(cell(row, at) for at in columns) + r" \\"
                for row in range(len(self.rows))
            ),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"


def interval(table: pd.DataFrame, middle: str = "difference", form: str = "{:+.4f}") -> list[str]:
    """Cells such as "+0.0116 (+0.0076 to +0.0155)", from the columns ``low`` and ``high``."""
    form = form.replace("+.", "+z.")  # z: never a negative zero
    cells = []
    for value, low, high in table[[middle, "low", "high"]].to_numpy(float):
        ends = "" if np.isnan(low) else f" ({form.format(low)} to {form.format(high)})"
        cells.append("" if np.isnan(value) else form.format(value) + ends)
    return cells


def by_dataset(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One table from each dataset's, with the dataset's name in its first column."""
    return pd.concat(tables, names=["dataset"]).reset_index("dataset").reset_index(drop=True)


def wide(long: pd.DataFrame, rows: list[str], column: str, cells: pd.Series) -> pd.DataFrame:
    """Pivot, keeping the order in which rows and columns first appear."""
    table = long.assign(cell=cells).pivot_table("cell", rows, column, "first", sort=False)
    keys = long[rows].drop_duplicates()
    order = pd.MultiIndex.from_frame(keys) if rows[1:] else keys[rows[0]].to_numpy()
    return table.reindex(order, columns=long[column].unique()).rename_axis(rows).reset_index()


def as_csv(table: pd.DataFrame) -> str:
    return table.to_csv(index=False, lineterminator="\n")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Unrounded numbers, and text that stays text in a spreadsheet."""
    write(path, as_csv(inert(table)))

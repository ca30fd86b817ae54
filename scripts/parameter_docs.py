"""Rewrite the column "Notebooks" of docs/parameters.md from the notebooks themselves."""

import re
from itertools import groupby
from pathlib import Path

from recfolio.notebook import files as notebooks

PAGE = Path(__file__).resolve().parents[1] / "docs" / "parameters.md"


def as_ranges(numbers: list[int]) -> str:
    """Such as "00, 02-06"."""
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0]))
    return ", ".join(f"{run[0]:02}" + f"-{run[-1]:02}" * (len(run) > 1) for run in runs)


def updated(page: str) -> str:
    accepted = {int(p.name[:2]): notebooks.parameters(p) for p in notebooks.shipped_notebooks()}
    lines, has_column = [], False
    for line in page.splitlines():
        cells = line.split(" | ")
        has_column = line.startswith("|") and (has_column or "Notebooks" in cells)
        if has_column and (name := re.match(r"\| `(\w+)", line)):
            key = "hyperparameters" if name[1] == "ALGORITHM" else name[1]
            numbers = [number for number, names in accepted.items() if key in names]
            cells[2] = "All" if len(numbers) == len(accepted) else as_ranges(numbers)
        lines.append(" | ".join(cells))
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text("utf-8")), "utf-8")

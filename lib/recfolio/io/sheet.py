"""A table of text that remembers where each row came from."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from recfolio.errors import RecfolioError


@dataclass
class Sheet:
    """``cells`` has the columns 0, 1, … and is indexed by line or row number, from 1.

    Cells are stripped and empty rows are dropped. ``header`` is None until one is known. If
    ``in_order``, the rows came from one list for each user, and are in its order.
    """

    source: str
    cells: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    unit: str = "line"
    header: list[str] | None = None
    in_order: bool = False
    warnings: list[str] = field(default_factory=list)
    is_bare: bool = False  # no cell can hold white space, which spares two searches
    is_mapping: bool = False  # from a value for each item of each user

    def __post_init__(self) -> None:
        cells = self.cells
        if not self.is_bare:
            cells = pd.DataFrame({at: c.str.strip() for at, (_, c) in enumerate(cells.items())})
        filled = (cells != "").to_numpy().any(axis=1)
        self.cells = cells if filled.all() else cells[filled]

    def title(self, column: int) -> str:
        named = self.header and self.header[column]
        return f"column {named!r}" if named else f"column {column + 1}"

    def error(self, problem: str, line: int | None = None) -> RecfolioError:
        where = self.source if line is None else f"{self.source}, {self.unit} {line}"
        return RecfolioError(f"{where}: {problem}")

    def warn(self, problem: str) -> None:
        self.warnings.append(f"{Path(self.source).name}: {problem}")

    def refuse(self, bad: pd.Series, column: int, problem: str) -> None:
        """Raise for the first bad row, if there is one. ``problem`` follows the cell's value."""
        if bad.any():
            first = int(bad.to_numpy().argmax())
            line = int(bad.index[first])
            value = self.cells[column].iloc[first]
            found = f"{value[:60]!r}" if value else "an empty cell"
            raise self.error(f"{self.title(column)} has {found}, {problem}", line)

"""The `Page` that takes a copy of the parameters, as ``settings``."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from recfolio.data.dataset import Dataset
from recfolio.io.code import resolve_all
from recfolio.notebook.page import DataRecord, find_user
from recfolio.notebook.parameters import refuse_unknown_injected
from recfolio.paper.protocols import USUAL_DATA
from recfolio.released.analyses import BiasAnalysis
from recfolio.report.tables import View, provenance
from recfolio.settings import FIRST_NAMES, Settings, require_repeats


class Page(DataRecord):
    def __init__(self, namespace: Mapping[str, Any]) -> None:
        refuse_unknown_injected(namespace.get("In", []))
        self._given = {name: namespace[name] for name in FIRST_NAMES if name in namespace}
        self.settings = Settings(**self._given)
        require_repeats(self.settings.splits)
        resolve_all((*self.settings.algorithms, *self.settings.extra_algorithms))
        super().__init__({name: getattr(self.settings, name) for name in self._given})

    def _view(self, table: pd.DataFrame, caption: str) -> View:
        return View.of(table, f"{caption} {provenance(table)}".rstrip())

    def datasets(self, use: str) -> list[Dataset]:
        return self._datasets(self.settings.data or USUAL_DATA[use], self.settings)

    def user(self, dataset: Dataset) -> str | None:
        return find_user(dataset, self._given.get("user"))

    def export(self, analysis: BiasAnalysis) -> None:
        self._export(analysis.prepared.name, analysis.evaluation.split, analysis.evaluation.lists)

"""What programs and notebook copies written against release 0.1 import. Nothing new uses it.

Each old path leads to the module that now does its job, or to a wrapper in this folder.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

MOVED = {
    "algorithms.registry": "released.registry",
    "data.download": "io.download",
    "data.loading": "released.loading",
    "data.named": "io.named",
    "data.preparation": "released.preparation",
    "data.reading": "io",
    "data.reading.names": "data.names",
    "evaluation.external": "comparison",
    "evaluation.metrics": "released.metrics",
    "evaluation.summary": "released.summary",
    "evaluation.tuning": "released.choices",
    "report.diagrams": "ratings.diagrams",
    "report.page": "released.page",
    "studies": "released",
    "studies.claims": "released.claims",
    "studies.paper": "released.paper",
    "studies.description": "paper.tables",
    **{
        f"data.reading.{m}": f"io.{m}"
        for m in ["columns", "delimited", "files", "lists", "ratings", "sheet", "values"]
    },
    **{
        f"report.{m}": f"released.{m}"
        for m in ["figures", "figures_beyond", "sentences", "sentences_beyond", "views"]
    },
    **{
        f"studies.{m}": f"released.{m}"
        for m in [
            "beyond",
            "bias",
            "choices",
            "comparative",
            "examples",
            "replication",
            "sensitivity",
        ]
    },
}


class OldPaths:
    """An import hook that answers for the paths in `MOVED`."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        is_old = name.startswith("recfolio.") and name.removeprefix("recfolio.") in MOVED
        return ModuleSpec(name, self) if is_old else None  # type: ignore[arg-type]

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        new = MOVED[module.__name__.removeprefix("recfolio.")]
        sys.modules[module.__name__] = importlib.import_module(f"recfolio.{new}")


def keep_old_paths() -> None:
    sys.meta_path.insert(0, OldPaths())

"""What programs and notebook copies written against an earlier release import.

Each old path leads to the module that now does its job, or to a wrapper in this folder. Where
its names now lie in several modules, they are looked up in the order given.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_STUDIES = "released.analyses paper.protocols tuning paper.tables"
MOVED = {
    "algorithms.registry": "released.analyses io.code algorithms.catalog",
    "data.download": "io.download",
    "data.loading": "released.analyses io.loading locations",
    "data.named": "io.named",
    "data.preparation": f"{_STUDIES} data.filters",
    "data.reading": "",
    "data.reading.delimited": "io.delimited released.signatures",
    "data.reading.files": "io.files io.limits",
    "data.reading.names": "data.names",
    "data.reading.values": "io.values io.times",
    "evaluation.external": "comparison",
    "evaluation.metrics": "released.metrics evaluation.accuracy evaluation.beyond_accuracy",
    "evaluation.overlap": "released.metrics",
    "evaluation.summary": "released.metrics comparison evaluation.accuracy",
    "evaluation.tuning": _STUDIES,
    "kernels": "run.kernel",
    "notebooks": "notebook.files notebook.course",
    "report.diagrams": "ratings.diagrams",
    "report.exercises": "notebook.exercises",
    "report.figures": "released.figures",
    "report.figures_beyond": "released.figures",
    "report.index": "report.html",
    "report.movement": "report.sweep",
    "report.page": "released.page notebook.parameters locations report.images",
    "report.sentences": "released.sentences report.words",
    "report.sentences_beyond": "released.sentences",
    "report.views": "released.views paper.tables",
    "run_folder": "run.folder",
    "search": "tuning.search",
    "studies": "",
    "studies.beyond": "released.beyond",
    "studies.bias": _STUDIES,
    "studies.choices": _STUDIES,
    "studies.claims": "released.signatures paper.claims paper.verdicts",
    "studies.comparative": _STUDIES,
    "studies.description": "paper.tables",
    "studies.examples": "released.beyond",
    "studies.paper": "released.views paper.printed",
    "studies.replication": "released.repeats paper.repeated",
    "studies.sensitivity": "released.repeats",
    **{name: f"notebook.{name}" for name in ("course", "page", "parameters")},
    **{name: f"run.{name}" for name in ("description", "discussion", "inputs", "manifest")},
    **{name: f"run.{name}" for name in ("plan", "runner", "sweep", "transaction")},
    **{f"data.reading.{name}": f"io.{name}" for name in ("columns", "lists", "ratings", "sheet")},
}
# The second release had a wrapper in this folder for each of the first one's paths.
MOVED |= {
    wrapper: new
    for old, new in MOVED.items()
    if (wrapper := f"released.{old.rpartition('.')[2]}") not in new and "released." in new
}


class OldPaths:
    """An import hook that answers for the paths in `MOVED`."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        new = MOVED.get(name.removeprefix("recfolio.")) if name.startswith("recfolio.") else None
        return None if new is None else ModuleSpec(name, self, is_package=not new)  # type: ignore[arg-type]

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        from recfolio.released._constants import RETIRED

        old = module.__name__.removeprefix("recfolio.")
        homes = [importlib.import_module(f"recfolio.{path}") for path in MOVED[old].split()]
        for home in reversed(homes):
            vars(module).update((k, v) for k, v in vars(home).items() if not k.startswith("_"))
        if len(homes) == 1:
            sys.modules[module.__name__] = module = homes[0]
        vars(module).update(RETIRED.get(old, {}))


def keep_old_paths() -> None:
    sys.meta_path.insert(0, OldPaths())

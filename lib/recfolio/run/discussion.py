"""The hand-written discussion of the published run stays only in a run that repeats it."""

from typing import Any

from recfolio.io.named import SOURCES
from recfolio.notebook import files as notebooks
from recfolio.report.record import Record
from recfolio.settings import Settings

TAG = "discussion"
PUBLISHED_DATA = tuple(name for name in SOURCES if name not in ("hetrec-ml", "sample"))


def repeats_published_run(notebook: Any, parameters: dict[str, Any], record: Record) -> bool:
    lacks_data = not set(record.skipped).isdisjoint(PUBLISHED_DATA)
    has_more = not set(record.data) <= set(PUBLISHED_DATA)
    if lacks_data or has_more or set(parameters) - set(Settings.model_fields):
        return False
    for path in notebooks.shipped_notebooks():
        if _code(notebooks.read(path)) == _code(notebook):
            usual = {
                k: v for k, v in notebooks.parameters(path).items() if k in Settings.model_fields
            }
            return Settings(**usual) == Settings(**usual | parameters)
    return False


def _code(notebook: Any) -> tuple[str, str]:
    return notebooks.code_hash(notebook), notebooks.parameters_source(notebook)


def leave_out(notebook: Any) -> None:
    notebook.cells = [cell for cell in notebook.cells if not notebooks.has_tag(cell, TAG)]

"""The hand-written discussion of the published run stays only in a run that repeats it."""

from typing import Any

from recfolio import notebooks
from recfolio.settings import Settings

TAG = "discussion"
PUBLISHED_DATA = ("lastfm", "ml-1m", "ml-100k", "ml-latest-small")


def _study(notebook: Any) -> list[str]:
    """The code before the exercises, less papermill's own cell."""
    code = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and "## Exercises" in cell.source:
            break
        if cell.cell_type == "code" and not notebooks.has_tag(cell, "injected-parameters"):
            code.append(cell.source)
    return code


def repeats_published_run(
    notebook: Any, parameters: dict[str, Any], record: dict[str, Any]
) -> bool:
    if set(record["skipped"]) & set(PUBLISHED_DATA) or set(parameters) - set(Settings.model_fields):
        return False
    for path in notebooks.shipped_notebooks():
        if _study(notebooks.read(path)) == _study(notebook):
            usual = notebooks.parameters(path)
            return Settings(**usual) == Settings(**usual | parameters)
    return False


def leave_out(notebook: Any) -> None:
    notebook.cells = [cell for cell in notebook.cells if not notebooks.has_tag(cell, TAG)]

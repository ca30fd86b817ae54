"""Copies of the notebooks: to edit, for students, or as a course that nbgrader marks.

In a notebook, a cell tagged ``answer`` is followed by its ``solution``, and then by its ``check``.
"""

import ast
import re
from pathlib import Path
from typing import Any

import nbformat

from recfolio.locations import shipped
from recfolio.notebook.files import has_tag, read, shipped_notebooks
from recfolio.storage.files import write

CONFIGURATION = (shipped("notebooks") / "nbgrader_config.py").read_text("utf-8")
READERS = {"datasets", "given_task", "load", "tasks"}


def _grading(name: str, points: int | None, is_answer: bool) -> dict[str, Any]:
    marks = {"grade": False} if points is None else {"grade": True, "points": points}
    roles = {"solution": is_answer, "locked": not is_answer, "task": False}
    return {"schema_version": 3, "grade_id": name, **roles, **marks}


def _skip_what_needs_data(cells: list[Any]) -> None:
    """Tag the cells that read a dataset, or use what such a cell made, for nbgrader to skip."""
    made: set[str] = set()
    for cell in (cell for cell in cells if cell.cell_type == "code"):
        nodes = list(ast.walk(ast.parse(cell.source)))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        stored = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        stored |= {n.name for n in nodes if isinstance(n, ast.FunctionDef | ast.ClassDef)}
        reads = any(isinstance(node, ast.Attribute) and node.attr in READERS for node in nodes)
        if reads or made & {name.id for name in names}:
            cell.metadata.setdefault("tags", []).append("skip-execution")
            made |= stored


def _lock_imports(cells: list[Any]) -> None:
    """Answers and checks need the imports, so marking puts back any that were changed or lost."""
    code = (cell for cell in cells if cell.cell_type == "code")
    imports = (cell for cell in code if re.search(r"(?m)^(from \S+ )?import ", cell.source))
    for number, cell in enumerate(imports, 1):
        cell.metadata["nbgrader"] = _grading(f"imports-{number}", None, False)


def _as_assignment(cells: list[Any]) -> list[Any]:
    """One point for a number and two for a function. A person marks the investigation."""
    first = next(at for at, cell in enumerate(cells) if has_tag(cell, "answer"))
    kept = cells[:first]
    number = 0
    _skip_what_needs_data(kept)
    _lock_imports(kept)
    for cell in cells[first:]:
        is_code = cell.cell_type == "code"
        last = kept[-1]
        if has_tag(cell, "solution"):
            if last.cell_type == cell.cell_type == "code" and has_tag(last, "answer"):
                last.source += f"\n### BEGIN SOLUTION\n{cell.source}\n### END SOLUTION"
            elif not is_code:
                last.source = cell.source
            continue
        if has_tag(cell, "answer"):
            number += 1
            points = None if is_code else 4 if has_tag(cell, "investigation") else 0
            cell.metadata["nbgrader"] = _grading(f"answer-{number}", points, True)
        elif has_tag(cell, "investigation"):  # its code needs data, and a person reads it
            cell.metadata["tags"].append("skip-execution")
        elif has_tag(cell, "check"):
            points = 2 if "inputs=" in cell.source else 1
            cell.metadata["nbgrader"] = _grading(f"check-{number}", points, False)
        kept.append(cell)
    return kept


def copy_of(path: Path, student: bool, graded: bool = False) -> str:
    notebook = read(path)
    if student:
        notebook.cells = [cell for cell in notebook.cells if not has_tag(cell, "solution")]
    if graded:
        notebook.cells = _as_assignment(notebook.cells)
    for cell in notebook.cells if student or graded else ():
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return nbformat.writes(notebook) + "\n"


def copy_all(folder: Path, student: bool, graded: bool = False) -> tuple[list[Path], list[Path]]:
    """Copy the notebooks into a folder. Returns the files written, and those already there."""
    texts = {folder / "nbgrader_config.py": CONFIGURATION} if graded else {}
    for path in shipped_notebooks():
        place = folder / "source" / path.stem if graded else folder
        texts[place / path.name] = copy_of(path, student, graded)
    kept = [target for target in texts if target.exists() or target.is_symlink()]
    written = [target for target in texts if target not in kept]
    for target in written:
        write(target, texts[target])
    return written, kept

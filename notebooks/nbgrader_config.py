"""How nbgrader marks this course. Keep this file in the folder where you run nbgrader."""

import atexit
import csv
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbclient.exceptions import DeadKernelError
from nbgrader import preprocessors as steps
from nbgrader.api import Gradebook
from nbgrader.plugins import CsvExportPlugin
from nbgrader.utils import compute_checksum, is_grade, is_solution

COURSE = Path(__file__).resolve().parent
NOT_RUN = "NotRun"  # the error of a check that marking did not reach
Step = tuple[Any, Any]  # a notebook or a cell, and nbgrader's resources


def grade_id(cell: Any) -> str | None:
    return cell.metadata.get("nbgrader", {}).get("grade_id")


def is_check(cell: Any) -> bool:
    return cell.cell_type == "code" and is_grade(cell) and not is_solution(cell)


def is_imports(name: str | None) -> bool:
    return (name or "").startswith("imports-")


def is_unanswered(cell: Any) -> bool:
    return is_solution(cell) and cell.metadata.nbgrader.get("checksum") == compute_checksum(cell)


class KeepOneOfEachCell(steps.NbGraderPreprocessor):
    """Of the copies of a cell, the last that was answered counts. The others still run."""

    def preprocess(self, nb: Any, resources: Any) -> Step:
        marked = [cell for cell in nb.cells if grade_id(cell)]
        blank_first = sorted(marked, key=lambda cell: not is_unanswered(cell))
        counting = {grade_id(cell): cell for cell in blank_first}
        for cell in nb.cells:
            if counting.get(grade_id(cell)) is not cell:
                if is_unanswered(cell):  # it would take back the answer above it
                    cell.source = ""
                cell.metadata.pop("nbgrader", None)
        return nb, resources


class RestoreCells(steps.OverwriteCells):
    """A deleted check goes back at the end of its exercise, below any that the student added.

    Deleted imports go back at the top.
    """

    def add_missing_grade_cells(self, nb: Any, resources: Any) -> Step:
        source = self.gradebook.find_notebook(self.notebook_id, self.assignment_id)
        points = {cell.name: cell.max_score for cell in source.grade_cells}
        answers = [cell.name for cell in source.solution_cells]
        place = len(nb.cells)
        for original in reversed(source.source_cells):
            names, name = [grade_id(cell) for cell in nb.cells], original.name
            if name in names:
                place = names.index(name)
            elif name in points:
                cell = self.missing_cell_transform(original, points[name], name in answers)
                nb.cells.insert(place, nbformat.from_dict({**cell, "id": f"restored-{name}"}))
            elif is_imports(name):
                cell = self.missing_cell_transform(original, 0)
                cell["metadata"]["nbgrader"] |= {"grade": False, "locked": True}
                del cell["metadata"]["nbgrader"]["points"]
                nb.cells.insert(0, nbformat.from_dict({**cell, "id": f"restored-{name}"}))
        return nb, resources


class RunUpToTheLastCheck(steps.ClearOutput):
    """What follows the checks may need data, and a person reads it. So it keeps its outputs."""

    def preprocess(self, nb: Any, resources: Any) -> Step:
        last = max((at for at, cell in enumerate(nb.cells) if is_check(cell)), default=-1)
        for at, cell in enumerate(nb.cells):
            tags = cell.metadata.get("tags", [])
            # A check that is skipped raises no error, and would get full marks.
            if is_check(cell) or is_imports(grade_id(cell)):
                cell.metadata.pop("tags", None)
            elif at > last or "investigation" in tags:
                cell.metadata["tags"] = sorted({*tags, "skip-execution"})
                continue
            self.preprocess_cell(cell, resources, at)
        return nb, resources


class Execute(steps.Execute):
    """If Python stops, the checks up to there count, and the later ones say why they do not."""

    def preprocess(self, nb: Any, resources: Any) -> Step:
        try:
            return super().preprocess(nb, resources)
        except DeadKernelError:
            why = "Python stopped before this check had finished."
            for cell in filter(is_check, nb.cells):
                if "shell.execute_reply" not in cell.metadata.get("execution", {}):
                    error = {"ename": NOT_RUN, "evalue": why, "traceback": [why]}
                    cell.outputs = [nbformat.v4.new_output("error", **error)]
            return nb, resources


def problems_of(student: str, assignment: str) -> Iterator[str]:
    """Why the marks may not do justice to what a student handed in."""
    folder = COURSE / "submitted" / student / assignment
    wanted = {path.name for path in (COURSE / "source" / assignment).glob("*.ipynb")}
    found = sorted(path.name for path in folder.glob("[!.]*"))
    for name in sorted(wanted):
        marked = COURSE / "autograded" / student / assignment / name
        if name not in found:
            has = f"holds {', '.join(found)}" if found else "is empty"
            yield f"Not marked: the notebook must be called {name}, and the folder {has}."
        elif not marked.exists():
            yield f"Not marked: {name} cannot be read, or nbgrader autograde has not been run."
        else:
            cells = nbformat.read(marked, 4).cells
            errors = {output.get("ename") for cell in cells for output in cell.get("outputs", ())}
            if NOT_RUN in errors:
                yield "Not marked in full: Python stopped, as it does when memory runs out."
            if "CellTimeoutError" in errors:
                yield "Marked, but a cell ran for too long and was interrupted."
            if "SystemExit" in errors:
                yield "Marked, but the notebook calls exit(). Marking went on with the next cell."
            for other in (one for one in found if one.endswith(".ipynb") and one not in wanted):
                yield f"Marked {name}, but not {other}, which was also handed in."


def problems(assignment: str = "*") -> dict[tuple[str, str], str]:
    """By student and assignment."""
    folders = sorted(filter(Path.is_dir, COURSE.glob(f"submitted/*/{assignment}")))
    keys = [(folder.parent.name, folder.name) for folder in folders]
    return {key: text for key in keys if (text := " ".join(problems_of(*key)))}


def print_problems(assignment: str = "*") -> None:
    for (student, name), text in problems(assignment).items():
        print(f"{student}, {name}. {text}", file=sys.stderr)


def print_problems_at_the_end(assignment: str, **_: Any) -> None:
    atexit.unregister(print_problems)
    atexit.register(print_problems, assignment)


def left_to_mark(gradebook: Gradebook, student: str, assignment: str) -> float:
    """The points of the written answers that no person has marked yet."""
    notebooks = gradebook.find_submission(assignment, student).notebooks
    grades = (grade for notebook in notebooks for grade in notebook.grades)
    by_hand = (grade for grade in grades if grade.cell.cell_type != "code")
    return sum(grade.max_score for grade in by_hand if grade.manual_score is None)


class ExportWithStatus(CsvExportPlugin):
    """Adds ``status``, ``points_to_mark`` and ``problem``. Only marked work has a score."""

    def export(self, gradebook: Gradebook) -> None:
        found = problems()
        for student, _ in found:  # nbgrader has not heard of one who handed in no notebook
            gradebook.update_or_create_student(student)
        super().export(gradebook)
        path = Path(self.to or "grades.csv")
        with path.open(newline="") as file:
            reader = csv.DictReader(file)
            rows, columns = (
                list(reader),
                [*reader.fieldnames, "status", "points_to_mark", "problem"],
            )
        for row in rows:
            student, assignment = row["student_id"], row["assignment"]
            row["problem"] = found.get((student, assignment), "")
            if row["problem"].startswith("Not marked"):
                row |= {"status": "could not be marked", "score": "", "raw_score": ""}
            elif not (COURSE / "autograded" / student / assignment).is_dir():
                row |= {"status": "not handed in", "score": "", "raw_score": ""}
            else:
                row["points_to_mark"] = left_to_mark(gradebook, student, assignment)
                row["status"] = "to be marked by hand" if row["points_to_mark"] else "marked"
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, columns)
            writer.writeheader()
            writer.writerows(rows)
        print_problems()


c = get_config()  # noqa: F821  (nbgrader provides it)
c.CourseDirectory.course_id = "recfolio"

c.Autograde.sanitize_preprocessors = [
    KeepOneOfEachCell,
    steps.OverwriteKernelspec,
    RestoreCells,
    RunUpToTheLastCheck,
    steps.CheckCellMetadata,
]
c.Autograde.autograde_preprocessors = [
    Execute,
    steps.IgnorePattern,
    steps.LimitOutput,
    steps.SaveAutoGrades,
    steps.AssignLatePenalties,
    steps.CheckCellMetadata,
]
c.OverwriteCells.add_missing_cells = True
c.Autograde.pre_convert_hook = print_problems_at_the_end
c.ExportApp.plugin_class = ExportWithStatus

# nbgrader would take a warning or a logged line for a failed check.
c.IgnorePattern.enabled = True
c.IgnorePattern.pattern = "(?s)."

# An answer cell has its own stub, which does not stop the notebook.
c.ClearSolutions.code_stub = {"python": ""}
c.ClearSolutions.text_stub = "*Your answer.*"

# Seconds for one cell. The first may have to compile.
c.Execute.timeout = 120
# So that exit() ends its cell, and not the kernel.
c.Execute.extra_arguments = ["--IPKernelApp.exec_lines=from sys import exit, exit as quit"]

"""A course from `init` to a CSV of marks, with students who make ordinary slips."""

import copy
import os
import re
import subprocess
import sys
import sysconfig

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_output

NAME = "01_data"
RIGHT = """def head_size(counts):
    {}
    running = np.cumsum(sorted(counts, reverse=True))
    return (running < sum(counts) / 2).sum() + 1"""


def place(cells, name):
    return [cell.metadata.get("nbgrader", {}).get("grade_id") for cell in cells].index(name)


def answer(cells, first_line="pass"):
    cells[place(cells, "answer-1")].source = "left_over = 2"
    cells[place(cells, "answer-2")].source = RIGHT.format(first_line)


def wrong(cells):
    answer(cells)
    cells[place(cells, "answer-1")].source = "left_over = 999"
    cells[place(cells, "check-1")].source = ""


def skips(cells):
    for cell in cells:
        cell.metadata["tags"] = ["skip-execution"]


def copies(cells):
    """A blank copy below one answer, one above the other, and a check twice."""
    unanswered = copy.deepcopy(cells)
    answer(cells)
    for name, below in (("answer-1", 1), ("answer-2", 0), ("check-2", 1)):
        cells.insert(place(cells, name) + below, unanswered[place(unanswered, name)])


def deletes(cells):
    """The imports and both checks are gone, and the function is in a cell of the student's own."""
    answer(cells)
    cells[place(cells, "answer-2")] = new_code_cell(RIGHT.format("pass"))
    for name in ("imports-1", "imports-2", "check-1", "check-2"):
        del cells[place(cells, name)]


def logs(cells):
    answer(cells, "logging.warning('counting')")
    cells.insert(0, new_code_cell("import logging\nlogging.basicConfig()"))


def exits(cells):
    answer(cells)
    cells.insert(place(cells, "answer-1"), new_code_cell("exit()"))


def crashes(cells):
    answer(cells, "__import__('os')._exit(1)")


def investigates(cells):
    shown = [new_output("stream", text="12 users go")]
    next(c for c in cells if "Your code goes here" in c.source).outputs = shown
    added = new_code_cell("print(no_such_data)", outputs=[new_output("stream", text="3% of likes")])
    cells.insert(place(cells, "answer-4"), added)


# Each kernel takes seconds to start, so some students make two slips.
STUDENTS = {
    "blank": ([skips], 0),
    "wrong": ([wrong], 2),
    "copies": ([copies, investigates], 3),
    "deletes": ([deletes], 3),
    "exits": ([exits, logs], 3),
    "crashes": ([crashes], None),
}


@pytest.mark.filterwarnings("ignore:Non-unique cell id")
@pytest.mark.long
def test_from_init_to_a_csv_of_marks(tmp_path, cli):
    pytest.importorskip("nbgrader", reason="it comes with the course extra")
    from nbgrader.api import Gradebook

    def nbgrader(*words, code=0):
        command = [sys.executable, "-m", "nbgrader", *words]
        # It calls alembic by name, as in an activated environment.
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        env = os.environ | {"PATH": path}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == code, done.stderr
        return done.stderr

    def hand_in(student, slips, file=f"{NAME}.ipynb"):
        notebook = nbformat.read(tmp_path / f"release/{NAME}/{NAME}.ipynb", 4)
        for slip in slips:
            slip(notebook.cells)
        (folder := tmp_path / "submitted" / student / NAME).mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, folder / file)
        return folder / file

    assert len(cli("init", tmp_path, "--nbgrader").stdout.splitlines()) == 14
    nbgrader("generate_assignment", "*")
    handouts = [path.read_text("utf-8") for path in tmp_path.glob("release/*/*.ipynb")]
    assert len(handouts) == 13
    assert not any(re.search("Solution|SOLUTION|NotImpl", text) for text in handouts)
    assert all(text.count("# your answer") == 2 for text in handouts)

    for student, (slips, _) in STUDENTS.items():
        hand_in(student, slips)
    for student in ("renames", "blank"):
        hand_in(student, [answer], f"{NAME} (1).ipynb")
    hand_in("prints", [answer], f"{NAME}.pdf")
    hand_in("breaks", []).write_text('{"cells": [')
    ending = "\n".join(nbgrader("autograde", NAME, code=1).splitlines()[-6:])
    with Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}") as gradebook:
        gradebook.find_grade("answer-4", NAME, NAME, "blank").manual_score = 0
        gradebook.db.commit()
    nbgrader("export")

    marks = pd.read_csv(tmp_path / "grades.csv").query("assignment == @NAME")
    marks = marks.set_index("student_id")
    scores = {student: score for student, (_, score) in STUDENTS.items() if score is not None}
    assert marks["score"].dropna().to_dict() == scores
    assert set(marks["max_score"]) == {7}  # four are for the investigation, which a person marks
    assert marks.loc["blank", ["status", "points_to_mark"]].tolist() == ["marked", 0]
    assert marks.loc["wrong", ["status", "points_to_mark"]].tolist() == ["to be marked by hand", 4]
    assert marks.at["prints", "status"] == "could not be marked"
    others = pd.read_csv(tmp_path / "grades.csv").query("assignment != @NAME")
    assert set(others["status"]) == {"not handed in"} and others["score"].isna().all()
    causes = {
        "breaks": "cannot be read",
        "crashes": "Python stopped",
        "exits": "calls exit()",
        "blank": "but not 01_data (1).ipynb",
        "prints": "holds 01_data.pdf",
        "renames": "must be called 01_data.ipynb, and the folder holds 01_data (1).ipynb",
    }
    assert set(marks["problem"].dropna().index) == set(causes)
    for student, cause in causes.items():
        assert cause in marks.at[student, "problem"]
        assert f"{student}, {NAME}. {marks.at[student, 'problem']}" in ending

    nbgrader("generate_feedback", NAME, "--student", "copies")
    page = (tmp_path / f"feedback/copies/{NAME}/{NAME}.html").read_text("utf-8")
    assert "12 users go" in page and "3% of likes" in page and "NameError" not in page

"""Exercises that give nothing away, and a course that nbgrader marks."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig

import nbformat
import numpy as np
import pandas as pd
import pytest

from helpers import python_blocks
from recfolio.notebook import files as notebooks
from recfolio.notebook.exercises import seal, verify

every_notebook = pytest.mark.parametrize(
    "path", notebooks.shipped_notebooks(), ids=lambda p: p.stem
)


def sources(path, *tags, kind="code"):
    cells = (cell for cell in notebooks.read(path).cells if cell.cell_type == kind)
    return [cell.source for cell in cells if any(notebooks.has_tag(cell, tag) for tag in tags)]


@every_notebook
def test_exercises_need_no_data_and_do_not_stop_unanswered(path, capsys):
    exec("\n".join(sources(path, "answer", "check")), {"verify": verify})
    solved = sources(path, "answer", "solution", "check")[:6]
    exec("\n".join(solved), {"verify": verify, "np": np})
    assert capsys.readouterr().out == "Not answered yet.\n" * 2 + "Correct.\n" * 2
    assert solved[3].startswith("def ") and len(sources(path, "answer", kind="markdown")) == 2


@every_notebook
def test_a_check_holds_neither_the_answer_nor_its_code(path):
    _, number, first, _, function, second = sources(path, "answer", "solution", "check")[:6]
    assert not re.search(r"\d", re.sub('"[^"]*"', "", first).partition(",")[2]), number
    assert not [line for line in function.splitlines()[1:] if line and line.strip() in second]


def test_a_function_that_prints_its_answer_is_told_to_return_it(capsys):
    verify(print, seal(abs, lambda r: (r.random(),)), "", inputs=lambda r: (r.random(),))
    assert "It has to return it." in capsys.readouterr().out


def test_no_key_gives_away_another_exercise():
    checks = (cell for path in notebooks.shipped_notebooks() for cell in sources(path, "check"))
    keys = re.findall('"([0-9a-f]{12})["-]', " ".join(checks))
    assert len(set(keys)) == len(keys) > 18


def test_a_number_that_is_cut_short_is_told_so(capsys):
    verify(1.95, seal(1.9587), "Hint.")
    assert capsys.readouterr().out == "Not yet. Mind the rounding.\n"


def test_a_number_is_rounded_only_once(capsys):
    for answer in (0.335, 0.3346, 0.33, 0.336):
        verify(answer, seal(0.3346), "Hint.")
    assert capsys.readouterr().out == "Correct.\n" * 3 + "Not yet. Mind the rounding.\n"


@pytest.mark.parametrize("wrong", [lambda x: x + (x > 7), lambda x: x + 0 / (x < 8)])
def test_a_function_is_shown_an_input_on_which_it_fails(wrong, capsys):
    def draw(r):
        return (r.randint(0, 9),)

    verify(wrong, seal(lambda x: x, draw), "Hint.", inputs=draw)
    assert re.search(r"fails on the arguments \([89],\)", capsys.readouterr().out)


def test_a_usual_mistake_gets_its_own_hint(capsys):
    def top_unseen(scores, seen, length):
        return pd.Series(scores).nlargest(length).index

    names = {"verify": verify, "new_average": 14 / 3, "top_unseen": top_unseen}
    exec("\n".join(sources(notebooks.find("00"), "check")), names)
    said = capsys.readouterr().out
    assert "That is the plain mean" in said and "Seen movies are still in the list" in said


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (lambda x: (x, np.float32(0.5)), "Correct"),
        (lambda x: print("noise", file=sys.stderr) or np.array([x, 0.5]), "Correct"),
        (lambda x: [3, 0.5], "Not yet. Hint"),
        (lambda x: 1 / 0, "Not yet. Your function raised ZeroDivisionError"),
        (999, "Not yet"),
    ],
)
def test_a_function_is_judged_by_its_values(answer, said, capsys):
    def draw(r):
        return (r.randint(0, 9),)

    verify(answer, seal(lambda x: [x, 0.5], draw), "Hint.", inputs=draw)
    printed = capsys.readouterr()
    assert printed.out.startswith(said) and not printed.err


def test_the_documented_exercise_works(capsys):
    exec("\n".join(python_blocks("teaching.md")), {})
    assert capsys.readouterr().out.endswith("Correct.\n")


@pytest.mark.long
def test_from_init_to_a_csv_of_marks(tmp_path, cli):
    pytest.importorskip("nbgrader", reason="it comes with the course extra")

    def nbgrader(*words):
        command = [sys.executable, "-m", "nbgrader", *words]
        # It calls alembic by name, as in an activated environment.
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        env = os.environ | {"PATH": path}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    assert len(cli("init", tmp_path, "--nbgrader").stdout.splitlines()) == 12
    nbgrader("generate_assignment", "*")
    handouts = [path.read_text("utf-8") for path in tmp_path.glob("release/*/*.ipynb")]
    assert len(handouts) == 11 and not any(
        re.search("Solution|SOLUTION|NotImpl", t) for t in handouts
    )
    assert all(text.count("# your answer") == 2 for text in handouts)

    name = "01_data"
    for student, start in {
        "all": "source",
        "none": "release",
        "skips": "release",
        "some": "source",
    }.items():
        shutil.copytree(tmp_path / start / name, tmp_path / "submitted" / student / name)
    path = tmp_path / "submitted/some" / name / f"{name}.ipynb"
    notebook = nbformat.read(path, 4)
    next(c for c in notebook.cells if "left_over = None" in c.source).source = "left_over = 999"
    next(c for c in notebook.cells if "verify(" in c.source).source = ""  # it is put back
    nbformat.write(notebook, path)
    notebook = nbformat.read(path := tmp_path / "submitted/skips" / name / path.name, 4)
    for cell in notebook.cells:
        cell.metadata["tags"] = ["skip-execution"]
    nbformat.write(notebook, path)
    nbgrader("autograde", name)
    nbgrader("export")
    marks = pd.read_csv(tmp_path / "grades.csv").query("assignment == @name")
    assert marks.set_index("student_id")["score"].to_dict() == {
        "all": 3,
        "none": 0,
        "skips": 0,
        "some": 2,
    }
    assert set(marks["max_score"]) == {7}  # four are for the investigation, which a person marks

"""Exercises that give nothing away, and a course that nbgrader marks."""

import re
import sys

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

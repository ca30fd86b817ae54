"""A copy of a notebook of the last release keeps working."""

import shutil
import subprocess

import nbformat
import pytest

from helpers import ROOT, assert_solved, recfolio
from recfolio.notebook import files as notebooks

RELEASE = "7aa440e"


def git(*arguments):
    done = subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, encoding="utf-8")
    if done.returncode:
        pytest.skip("this is no clone with the release in its history")
    return done.stdout


def code(notebook):
    return [cell.source for cell in notebook.cells if cell.cell_type == "code"]


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_the_released_notebooks_run(ratings_file, tmp_path):
    """Those whose code is still today's are run by the other tests."""
    current = [code(notebooks.read(path)) for path in notebooks.shipped_notebooks()]
    released = git("ls-tree", "--name-only", f"{RELEASE}:notebooks").split()
    names = [name for name in released if name.endswith(".ipynb")]
    assert len(names) == 11
    for name in names:
        text = git("show", f"{RELEASE}:notebooks/{name}")
        if code(nbformat.reads(text, 4)) in current:
            continue
        (copy := tmp_path / name).write_text(text, "utf-8")
        small = {"data": ratings_file, "trials": 2, "splits": 2, "folds": 2, "k_values": "5,10,20"}
        given = small.keys() & notebooks.parameters(copy).keys() if name[:2] != "00" else ()
        flags = [word for key in given for word in ("-p", key, small[key])]
        recfolio("run", copy, *flags, "--out", tmp_path / name[:2])
        assert_solved(tmp_path / name[:2] / "notebooks" / name)

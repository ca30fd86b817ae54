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
    copies = []
    for name in names:
        text = git("show", f"{RELEASE}:notebooks/{name}")
        if code(nbformat.reads(text, 4)) not in current:
            (tmp_path / name).write_text(text, "utf-8")
            copies.append(name)
    tutorial = [name for name in copies if name.startswith("00")]  # it needs titles of movies
    studies = [name for name in copies if name not in tutorial]
    small = "-p trials 2 -p splits 2 -p folds 2 -p k_values 5,10,20 -p seeds 2"
    recfolio("run", *studies, "--data", ratings_file, *small.split(), cwd=tmp_path)
    if tutorial:
        recfolio("run", *tutorial, cwd=tmp_path)
    for name in copies:
        assert_solved(tmp_path / "results/notebooks" / name)

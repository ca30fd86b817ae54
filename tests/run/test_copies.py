"""The runner knows a notebook only by what it says of itself."""

import subprocess
import sys

import nbformat
import pytest

from helpers import ROOT, planted, read_csv, recfolio, write_notebook
from recfolio.notebook import files
from recfolio.run.plan import DataCheck, plan


@pytest.fixture
def edited(tmp_path):
    """A copy of 03 with filters and hyperparameters for data that the original would refuse."""
    planted().groupby("user").head(8).to_csv(tmp_path / "thin.csv", index=False)
    notebook = files.read(files.find("03"))
    for old, new in {
        '["lastfm", "hetrec-ml", "ml-1m"]': repr([str(tmp_path / "thin.csv")]),
        "min_user_items or 12": "3",
        '"hetrec-ml": {': '"thin": {"uknn": {"k": 7}, "wmf": {"factors": 2}}, "hetrec-ml": {',
    }.items():
        cell = next(c for c in notebook.cells if c.cell_type == "code" and old in c.source)
        cell.source = cell.source.replace(old, new)
    nbformat.write(notebook, tmp_path / "mine.ipynb")
    return tmp_path / "mine.ipynb"


def test_an_edited_copy_is_not_held_to_what_the_original_did(edited):
    given = {"data": [str(edited.with_name("thin.csv"))]}
    with pytest.raises(ValueError, match="too little data"):
        DataCheck(False)(plan(["03"], given))
    (step,) = plan([str(edited)], given | {"encoding": "utf-8"})
    assert not step.about.reads and step.parameters["encoding"] == "utf-8"


@pytest.mark.long
def test_an_edited_copy_runs_through_recfolio_and_through_papermill(edited, tmp_path):
    recfolio("run", edited, "--out", tmp_path / "ours")
    command = [sys.executable, "-m", "papermill", edited, "out.ipynb", "-p", "out", "plain"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    ours, plain = (read_csv(tmp_path / out / "tables/settings.csv") for out in ("ours", "plain"))
    assert ours.equals(plain)
    assert ours.loc[1, ["dataset", "settings", "chosen_by"]].tolist() == [
        *("thin", "k=7", "the notebook")
    ]


def test_a_new_notebook_can_ask_for_a_check(tmp_path, cli):
    path = write_notebook(tmp_path / "03_bias_analysis.ipynb", "", "data = None")
    assert not plan([str(path)], {})[0].about.reads
    notebook = files.read(path)
    notebook.metadata["recfolio"] = {"reads": [{"default": ["gone.csv"]}]}
    nbformat.write(notebook, path)
    said = cli("run", path, "--out", tmp_path / "out", code=2).stderr
    assert "gone.csv: cannot be opened" in said and "[1/1]" not in said


def test_the_runner_names_no_notebook():
    current = (path for path in (ROOT / "lib").rglob("*.py") if path.parent.name != "released")
    sources = "".join(path.read_text("utf-8") for path in current)
    assert not [path for path in files.shipped_notebooks() if path.stem in sources]

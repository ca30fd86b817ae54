"""A notebook as a student uses it: editing cells and running some of them again."""

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

from recfolio.notebook import files as notebooks


@pytest.fixture
def lab(ratings_file, tmp_path, monkeypatch):
    """Notebook 03 after one run up to Table 2, and a way to run its cells by a piece of text."""
    monkeypatch.chdir(tmp_path)
    shell = InteractiveShell.instance()
    cells = [c.source for c in notebooks.read(notebooks.find("03")).cells if c.cell_type == "code"]
    cells[0] = cells[0].replace("data = None", f"data = {str(ratings_file)!r}")

    def run(*pieces, edit=("", "")):
        with capture_output() as captured:
            for piece in pieces:
                cell = next(cell for cell in cells if piece in cell)
                shell.run_cell(cell.replace(*edit), store_history=True).raise_error()
        return captured.stderr + "".join(out.data["text/plain"] for out in captured.outputs)

    run("n = 10", "rf.Page(", "paper.prepare(", "rf.experiment(", "paper.table2(")
    run.variables = shell.user_ns
    yield run
    shell.reset()
    InteractiveShell.clear_instance()


def test_a_cell_that_is_run_again_uses_what_was_just_typed(lab):
    shown = lab("n = 10", "rf.experiment(", "paper.table2(", edit=("n = 10", "n = 5"))
    assert "Lists of 5." in shown and lab.variables["first"].lists("uknn").n == 5


def test_a_caption_agrees_with_its_numbers(lab):
    assert "Lists of 10." in lab("n = 10", "rf.Page(", "paper.table2(", edit=("n = 10", "n = 5"))


def test_a_misspelt_parameter_gets_a_suggestion(lab):
    assert "Did you mean 'seed'?" in lab("n = 10", edit=("seed = 0", "sede = 3"))


def test_a_folded_parameter_can_be_typed_and_is_checked_at_once(lab):
    fixed = 'n = 10\nhyperparameters = {"iknn.k": 7}'
    assert "k=7" in lab("n = 10", "rf.experiment(", edit=("n = 10", fixed))
    assert "n = 0" in lab("n = 10", edit=("n = 10", "n = 0"))


def test_the_runner_refuses_a_misspelt_parameter_in_a_copy(cli, tmp_path):
    notebook = notebooks.read(notebooks.find("03"))
    next(
        cell for cell in notebook.cells if notebooks.has_tag(cell, "parameters")
    ).source += "\nsede = 3"
    nbformat.write(notebook, tmp_path / "copy.ipynb")
    said = cli("run", tmp_path / "copy.ipynb", "--out", tmp_path / "out", code=2).stderr
    assert "Did you mean 'seed'?" in said

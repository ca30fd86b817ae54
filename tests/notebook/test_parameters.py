"""A notebook as a student uses it: editing cells and running some of them again."""

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

import recfolio as rf
from recfolio.notebook import files as notebooks

UP_TO_TABLE_2 = ["less often", "n = 10", "rf.Page(", "import verify", "printed = {", "show_table2"]


@pytest.fixture
def lab(ratings_file, tmp_path, monkeypatch):
    """Notebook 03 after one run up to Table 2, and a way to run its cells by a piece of text.

    A piece that is in no cell is run as a cell of the student's own.
    """
    monkeypatch.chdir(tmp_path)
    shell = InteractiveShell.instance()
    cells = [c.source for c in notebooks.read(notebooks.find("03")).cells if c.cell_type == "code"]
    cells[1] = cells[1].replace("data = None", f"data = {str(ratings_file)!r}")

    def run(*pieces, edit=("", "")):
        with capture_output() as captured:
            for piece in pieces:
                cell = next((cell for cell in cells if piece in cell), piece)
                shell.run_cell(cell.replace(*edit), store_history=True).raise_error()
        return captured.stderr + "".join(out.data["text/plain"] for out in captured.outputs)

    run(*UP_TO_TABLE_2)
    run.variables = shell.user_ns
    yield run
    shell.reset()
    InteractiveShell.clear_instance()


def test_a_cell_that_is_run_again_uses_what_was_just_typed(lab):
    shown = lab(*UP_TO_TABLE_2, edit=("n = 10", "n = 5"))
    (results,) = lab.variables["runs"].values()
    assert "Lists of 5." in shown and results.lists("uknn").n == 5


def test_a_caption_agrees_with_its_numbers(lab):
    assert "Lists of 10." in lab("n = 10", "rf.Page(", "show_table2", edit=("n = 10", "n = 5"))


def test_the_study_says_that_the_text_is_about_another_run(lab):
    shown = lab("n = 10", "printed = {", edit=("n = 10", "n = 5"))
    assert "not yours, which has data = " in shown and "n = 5" in shown
    (results,) = lab.variables["runs"].values()
    f1 = results.summary.set_index("algorithm")["f1"]
    assert f"Accuracy (F-1) of IKNN on stars: {f1['iknn']:.3f}" in shown


@pytest.mark.parametrize(
    ("edit", "right"),
    [
        (('"popular", "uknn"', '"popular", "ukn"'), "'uknn'"),
        (('"uknn": {"k": 50}', '"ukn": {"k": 50}'), "'uknn'"),
        (('"uknn": {"k": 50}', '"uknn": {"K": 50}'), "'k'"),
        (("n = 10", 'n = 10\nhyperparameters = {"iknn.K": 7}'), "'k'"),
        (("entered = ", "rf.IKNN(K=5)\nentered = "), "'k'"),
        (("GridSearch(", 'GridSearch({"ukn": {"k": [5]}}, '), "'uknn'"),
        (("GridSearch(", 'GridSearch({"uknn": {"K": [5]}}, '), "'k'"),
    ],
)
def test_a_misspelt_algorithm_or_hyperparameter_gets_the_right_name(lab, edit, right):
    with pytest.raises(rf.RecfolioError, match=f"Did you mean {right}"):
        lab("n = 10", "printed = {", edit=edit)


def test_a_students_own_variable_leaves_the_page_working(lab):
    said = lab("split = rf.RandomSplit()(likes)", "out, n = split.train, split.test")
    assert "split hides a parameter, which the page keeps at 'random'" in said
    assert "Table" in lab("page.table('mine', study.table2, 'Table'); page.prepare(dataset);")
    assert isinstance(lab.variables["split"], rf.Split)


def test_a_misspelt_parameter_gets_a_suggestion(lab):
    assert "Did you mean 'seed'?" in lab("n = 10", edit=("seed = 0", "sede = 3"))
    assert lab("n = 10", edit=("n = 10", "N = 5")).count("Did you mean 'n'?") == 1


def test_a_folded_parameter_can_be_typed_and_is_checked_at_once(lab):
    fixed = 'n = 10\nhyperparameters = {"iknn.k": 7}'
    assert "k=7" in lab(*UP_TO_TABLE_2, edit=("n = 10", fixed))
    assert "n = 0" in lab("n = 10", edit=("n = 10", "n = 0"))


def test_the_runner_refuses_a_misspelt_parameter_in_a_copy(cli, tmp_path):
    notebook = notebooks.read(notebooks.find("03"))
    next(
        cell for cell in notebook.cells if notebooks.has_tag(cell, "parameters")
    ).source += "\nsede = 3"
    nbformat.write(notebook, tmp_path / "copy.ipynb")
    said = cli("run", tmp_path / "copy.ipynb", "--out", tmp_path / "out", code=2).stderr
    assert "Did you mean 'seed'?" in said

"""The book's pages. `make book` checks the whole site."""

import runpy
import shutil

import pytest

from helpers import ROOT
from recfolio.notebook import files as notebooks

pytest.importorskip("bs4")


@pytest.fixture
def book(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "book")
    return runpy.run_path(ROOT / "book" / "build.py")


@pytest.mark.parametrize(
    ("address", "repository"),
    [
        ("https://github.com/owner/name.git", "owner/name"),
        ("git@github.com:owner/name.js.git", "owner/name.js"),
        ("https://me:secret@github.com/owner/name", "owner/name"),
        ("https://notgithub.com/owner/name", None),
        ("../elsewhere", None),
    ],
)
def test_the_buttons_take_their_address_from_the_remote(book, address, repository):
    found = book["pages"].github_repository(f"origin\t{address} (fetch)\norigin\t{address} (push)")
    assert found == repository
    buttons = book["pages"].ways_to_run(notebooks.find("01"), found, "main")
    if repository:
        assert f"mybinder.org/v2/gh/{repository}/main?labpath=notebooks/01_data.ipynb" in buttons
        assert f"/github/{repository}/blob/main/notebooks/01_data.ipynb" in buttons
        assert f"%pip install --quiet git+https://github.com/{repository}@main" in buttons
    else:
        assert "https://" not in buttons


def test_broken_links_and_things_from_a_network_are_found(book, tmp_path):
    (tmp_path / "b.html").write_text('<h2 id="here">')
    sound = '<a href="b.html#here"></a><a href="#"></a><a href="https://example.org"></a>'
    broken = '<a href="b.html#gone"></a><img src="c.png"><script src="//example.org/x.js"></script>'
    (tmp_path / "a.html").write_text(sound + broken)
    found = ["a.html: b.html#gone", "a.html: c.png", "a.html: //example.org/x.js"]
    assert list(book["faults"](tmp_path)) == found


def test_a_chapter_opens_with_its_answer_and_links_to_numbers_code_and_solutions(book, tmp_path):
    (tmp_path / "figures").mkdir()
    shutil.copytree(ROOT / "docs/tables", tmp_path / "tables")
    notebook = notebooks.read(path := notebooks.find("03"))
    solutions = book["pages"].take_solutions(notebook, path)
    main, *_ = book["pages"].chapter(notebook, path, tmp_path, "")
    assert "In short" in notebook.cells[1].source and main in notebook.cells[2].source
    assert "tables/table2.csv" in main and "key_figures_03.csv" in notebook.cells[2].source

    text = "\n".join(cell.source for cell in notebook.cells)
    assert "[`rf.IKNN`](../code/core-knn.md#iknn)" in text and text.count("[Solution](") == 4
    assert "# Solution" not in text and sum("# Solution:" in c.source for c in solutions.cells) == 2
    outputs = (out for cell in notebook.cells for out in cell.get("outputs", ()))
    shown = [out.get("data", {}).get("text/html", "") for out in outputs]
    with_numbers = [one for one in shown if "<table" in one or "<figure" in one]
    assert len(with_numbers) > 10 and all(".csv</a>" in one for one in with_numbers)


def test_a_listing_holds_every_line_of_its_file(book):
    listing = book["listings"].pages()["code/core-equations.md"]
    source = (ROOT / "lib/recfolio/core/equations.py").read_text("utf-8")
    assert set(source.splitlines()) <= set(listing.splitlines()) and "## `recall`" in listing


def test_the_docs_say_which_notebooks_take_each_parameter():
    script = runpy.run_path(ROOT / "scripts" / "parameter_docs.py")
    page = script["PAGE"].read_text("utf-8")
    assert script["as_ranges"]([0, 2, 3, 4, 9]) == "00, 02-04, 09"
    assert script["updated"](page) == page, "run scripts/parameter_docs.py"

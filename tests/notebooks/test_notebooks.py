"""Every notebook runs on small data, with default and with changed parameters."""

import ast
import builtins
import json
import re
import subprocess
import sys
from itertools import takewhile
from symtable import symtable

import pandas as pd
import pytest

import recfolio as rf
from helpers import (
    ROOT,
    assert_solved,
    planted,
    printed,
    python_blocks,
    read_csv,
    recfolio,
    write_documented_algorithm,
)
from recfolio.notebook import files as notebooks
from recfolio.paper import published

SHIPPED = notebooks.shipped_notebooks()
HOSTILE = ["<script>alert(1)</script>", "=1+1", "$x_1$ and $y$", "50%", "007", "7", "NA", 'a,"b"']


def is_code_to_run(cell):
    return cell.cell_type == "code" and not any(
        notebooks.has_tag(cell, tag) for tag in ("parameters", "more-parameters")
    )


def study_cells(path):
    cells = takewhile(lambda cell: "## Exercises" not in cell.source, notebooks.read(path).cells)
    return [cell for cell in cells if cell.cell_type == "code"]


def read_at_once(scope):
    return {s.get_name() for s in scope.get_symbols() if s.is_global() and s.is_referenced()}


def globals_read(scope):
    """With those that its functions read when they are called."""
    return read_at_once(scope).union(*map(globals_read, scope.get_children()))


def stored_and_read(cell):
    scope = symtable(cell.source, "cell", "exec")
    stored = {s.get_name() for s in scope.get_symbols() if s.is_assigned() or s.is_imported()}
    return stored, globals_read(scope) - stored


def assert_published_columns(out):
    """Other data gives tables of the same form."""
    for name in ("table1", "table2", "significance", "uniqueness", "figure1", "figure2"):
        ours, theirs = (read_csv(top / f"tables/{name}.csv") for top in (out, ROOT / "docs"))
        assert set(theirs) <= set(ours), name


def assert_columns_are_explained(out):
    records = json.loads((out / "manifest.json").read_text())["notebooks"].values()
    for block in (block for record in records for block in record["blocks"] if "view" in block):
        if not re.search("example_lists|before_and_after", block["files"][0]):
            plain = {"Dataset", "Algorithm", "Metric", "Users", "Items"}
            explained = plain | set(dict(block["view"]["glossary"]))
            unexplained = set(block["view"]["header"]) - explained
            caption = block["view"]["caption"].lower()
            assert all(name.lower() in caption for name in unexplained), (unexplained, caption)


@pytest.mark.long
def test_the_study_on_a_file_with_default_parameters(ratings_file, tmp_path, cli):
    done = recfolio("run", "01", "02", "03", "04", "--data", ratings_file, cwd=tmp_path)
    out = tmp_path / "results"
    assert "3,240 rows of ratings" in done.stderr and "Not reproduced" in done.stdout
    ran = sorted((out / "notebooks").glob("*.ipynb"))
    assert [path.name for path in ran] == [path.name for path in SHIPPED[1:5]]
    for path in ran:
        assert_solved(path)
    for name in ("table1", "table2", "figure2"):
        table = read_csv(out / "tables" / f"{name}.csv")
        assert set(published(name)) <= set(table) and set(table["source"]) == {
            "not the paper's data"
        }
    assert_published_columns(out)
    assert read_csv(out / "tables/table1.csv")["study"].tolist() == ["bias", "comparative"]

    # Another process, with the same seed, gives the very same table.
    table2 = pd.read_csv(out / "tables/table2.csv", converters={"f1": float})
    assert table2["f1"].tolist() == rf.bias_analysis(ratings_file).table2["f1"].tolist()

    page = (out / "index.html").read_text()
    assert page.index("the highest F-1") < page.index("Contents") < page.index('id="settings"')
    assert (
        "Recommenders on stars" in page
        and "2015" not in page
        and "u1" not in re.findall(r"\w+", re.sub('src="[^"]*"', "", page))
    )
    assert page.count("<img") == page.count('<img src="data:image/png') > 3
    assert_columns_are_explained(out)
    for path in ran:
        assert "published run" not in path.read_text()
        assert printed(path).count("not the paper's data") <= 1
    links = set(re.findall(r'(?:src|href)="(?!#|data:)([^"]+)"', page))
    assert {"figures/figure2.pdf", "tables/table2.tex", "notebooks/01_data.html"} <= links
    assert all((out / link).is_file() for link in links)
    lesson = (out / "notebooks/02_algorithms.html").read_text()
    assert lesson.index("What this run found") < lesson.index("Contents") < lesson.index("<details")
    assert lesson.count("<img") == lesson.count('<label class="zoom"') > 0
    assert "<math" in lesson and not re.search(r'<script|src="http', lesson)


@pytest.mark.long
def test_changed_parameters_an_own_algorithm_and_hostile_names(tmp_path, cli):
    names = {f"i{at}": name for at, name in enumerate(HOSTILE)}
    table = planted().replace({"item": names, "user": {"u0": HOSTILE[0], "u1": "=1+1"}})
    table.to_csv(tmp_path / "odd $name$.csv", index=False)
    parameters = {
        **{"seed": 7, "n": 5, "protocol": "as_written", "min_rating": 3, "folds": 2, "splits": 2},
        **{"trials": 2, "rounds": 2, "seeds": 2},
        **{"k_values": "5,10,20", "user": HOSTILE[0], "split": "time", "test_items": 4},
        **{"wmf_factors": 4, "wmf_iterations": 3},
        "extra_algorithms": write_documented_algorithm(tmp_path),
        "extra_metrics": f"{tmp_path / 'measures.py'}:rarest",
        "secondlook.damping": 0.4,
    }
    (tmp_path / "measures.py").write_text(python_blocks("own-algorithm.md")[-1])
    flags = [part for pair in parameters.items() for part in ("-p", *pair)]
    out = tmp_path / "{braces} and spaces"
    recfolio(
        "run", *"12345678", "11", "12", "--data", tmp_path / "odd $name$.csv", "--out", out, *flags
    )

    manifest = json.loads((out / "manifest.json").read_text())
    assert manifest["format_version"] == 1
    record = manifest["notebooks"]["03_bias_analysis"]
    assert (record["parameters"]["seed"], record["parameters"]["n"]) == (7, 5)
    assert len(record["data"]["odd_name_"]["sha256"]) == 64 and "implicit" in record["versions"]
    for path in (out / "notebooks").glob("*.ipynb"):
        assert_solved(path)
    for name in ("settings", "example_lists", "table2", "figure1", "significance", "figure2",
                 "table2_spread", "paired_tests", "beyond", "over_time", "study",
                 "trade_off_curves", "shown_and_found", "feedback_loop"):  # fmt: skip
        assert "secondlook" in (out / "tables" / f"{name}.csv").read_text(), name
    for name in ("table2", "figure2", "beyond_accuracy", "study"):
        assert "rarest" in (out / "tables" / f"{name}.csv").read_text(), name
    assert "damping=0.4" in (out / "tables/beyond.csv").read_text()
    assert read_csv(out / "tables/figure2.csv")["k"].tolist() == [5, 10, 20]

    for page in out.rglob("*.html"):
        assert "<script" not in page.read_text()
    assert "&lt;script&gt;" in (out / "notebooks/02_algorithms.html").read_text()
    assert "alert(1)" not in (out / "index.html").read_text()  # a user's id
    assert {"'=1+1", "007", "7", "NA"} <= set(read_csv(out / "tables/figure1.csv")["item"])
    splits = out / "splits/odd_name_"
    assert set(HOSTILE) <= set(rf.load(splits / "train.csv").interactions.items)

    ours = read_csv(out / "tables/table2.csv").set_index("algorithm").drop(columns="rarest")
    lists = [f"{key}={out / 'lists/odd_name_' / key}.csv" for key in ours.index]
    files = ["--train", splits / "train.csv", "--test", splits / "test.csv"]
    again = read_csv(cli("evaluate", *files, "-n", 5, "--lists", *lists).stdout).set_index(
        "algorithm"
    )
    assert list(again) == list(ours)
    same = ours.select_dtypes("number").columns.drop("user_item_coverage_pct")
    pd.testing.assert_frame_equal(again[same], ours[same], check_exact=True)


def test_every_notebook_runs_on_a_file(course_run):
    for path in SHIPPED[1:]:
        assert_solved(course_run / "notebooks" / path.name)
    assert read_csv(course_run / "tables/table2_splits.csv")["split"].nunique() == 2
    assert set(read_csv(course_run / "tables/claims.csv")["claim"]) == set(range(1, 16))
    assert len(read_csv(course_run / "tables/beyond.csv")) == 7
    assert_published_columns(course_run)
    assert_columns_are_explained(course_run)


@pytest.mark.long
def test_the_tutorial_falls_back_to_the_sample(tmp_path):
    done = recfolio("run", "00", "--out", tmp_path)
    assert "Ran 00_tutorial on sample (not the paper's data)" in done.stdout
    assert (
        "Skipped ml-latest-small" in done.stdout and "movielens/ml-latest-small.zip" in done.stderr
    )
    assert_solved(tmp_path / "notebooks/00_tutorial.ipynb")
    shown = printed(tmp_path / "notebooks/00_tutorial.ipynb")
    favourites = "Fargo (1996)", "Pulp Fiction (1994)", "Groundhog Day (1993)"
    assert sum(shown.count(f"because you liked {title}") for title in favourites) == 10


@pytest.mark.long
@pytest.mark.parametrize(("stars", "why"), [([4, 4], "ratings are all equal"), ([], "Nobody has")])
def test_the_tutorial_says_when_a_movie_cannot_be_compared(tmp_path, stars, why):
    table = planted()
    odd = table.drop_duplicates("user").head(len(stars)).assign(item="odd", rating=stars)
    pd.concat([table, odd]).to_csv(tmp_path / "stars.csv", index=False)
    (tmp_path / "movies.csv").write_text("movieId,title,genres\nodd,Odd (1999),A\ni1,Other,A\n")
    flags = "--data stars.csv -p items_file movies.csv -p movie Odd -p favourites Other -p user u3"
    recfolio("run", "00", *flags.split(), cwd=tmp_path)
    shown = printed(tmp_path / "results/notebooks/00_tutorial.ipynb")
    assert why in shown and "Movie: Odd" not in shown and "nearest to Odd (1999) by genre" in shown


@pytest.mark.long
def test_plain_papermill(ratings_file, tmp_path):
    def papermill(*flags):
        command = [sys.executable, "-m", "papermill", SHIPPED[3], "out.ipynb", *flags]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    misspelt = papermill("-p", "sed", "7")
    assert misspelt.returncode and "Did you mean 'seed'" in misspelt.stderr
    flags = f"-p data {ratings_file} -p seed 7 -p tune false -p algorithms [uknn,iknn] -p out here"
    assert papermill(*flags.split()).returncode == 0
    assert read_csv(tmp_path / "here/tables/table2.csv")["settings"].tolist() == ["k=140", "k=300"]


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_the_committed_notebook_is_a_clean_executed_lesson(path):
    cells = notebooks.read(path).cells
    assert cells[1].source.startswith("> **In short.**") and "main limit" in cells[1].source
    (closing,) = (cell for cell in cells if "## What we found" in cell.source)
    assert all(notebooks.has_tag(cell, "discussion") for cell in (cells[1], closing))
    assert [notebooks.has_tag(cell, "main-figure") for cell in cells].count(True) == 1
    for cell in cells:
        is_hidden = cell.metadata.get("jupyter", {}).get("source_hidden", False)
        assert is_hidden == notebooks.has_tag(cell, "hide-input")
    assert [notebooks.has_tag(cell, "parameters") for cell in cells].count(True) == 1
    headings = re.findall("^## (.*)", "\n".join(cell.source for cell in cells), re.MULTILINE)
    assert headings[-4:] == ["What we found", "Further checks", "Exercises", "References"]
    assert_solved(path)
    assert "image/png" in path.read_text()
    for outputs in (cell.outputs for cell in cells if cell.cell_type == "code"):
        for at in (at for at, out in enumerate(outputs) if "image/png" in out.get("data", {})):
            assert outputs[at + 1].data["text/plain"] == outputs[at].metadata["image/png"]["alt"]
    assert not re.search(r"/(tmp|home|Users|root|work)/|ipykernel_|it/s|job/s", printed(path))

    about = notebooks.read(path).metadata["recfolio"]
    assert about["code"] == notebooks.code_hash(notebooks.read(path)), "run make publish"
    declared = notebooks.parameters(path)
    changed = {k for k, v in rf.Settings(**declared) if v != getattr(rf.Settings(), k)}
    own_defaults = {"algorithms", "split", "splits", "require", "trials"}
    assert changed <= own_defaults | {"movie", "user", "favourites"}
    # A variable named like a parameter would be taken for it when the first cells are rerun.
    code = "\n".join(cell.source for cell in cells if is_code_to_run(cell))
    names = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name))
    assert not {n.id for n in names if isinstance(n.ctx, ast.Store)} & set(declared)


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_a_notebook_reads_from_top_to_bottom_and_survives_its_exercises(path):
    known, needed, study = {*dir(builtins), *notebooks.parameters(path)}, set(), study_cells(path)
    for stored, read in map(stored_and_read, study):
        assert read <= known, "a cell uses a name that only a later one assigns"
        known, needed = known | stored, needed | read
    later = [cell for cell in notebooks.read(path).cells if cell.cell_type == "code"][len(study) :]
    assert not needed & {name for cell in later for name in stored_and_read(cell)[0]}


@pytest.mark.parametrize("path", SHIPPED[1:], ids=lambda path: path.stem)
def test_nothing_can_be_stale_because_all_is_drawn_from_the_study_cell(path):
    """The tutorial is left out, since it builds its methods one step at a time."""
    parameters, derived = set(notebooks.parameters(path)), set()
    for cell in filter(is_code_to_run, study_cells(path)):
        stored, read = stored_and_read(cell)
        if notebooks.has_tag(cell, "study"):
            assert not notebooks.has_tag(cell, "hide-input") and not read & derived
            derived |= stored - {"study"}
            continue
        assert not read_at_once(symtable(cell.source, "cell", "exec")) & parameters, cell.source
        if "study" in read:
            assert not read & (derived | parameters), cell.source
            assert not re.search(r"page\.(datasets|prepare|tasks|algorithms|user)\(", cell.source)
            derived |= stored
    studies = [cell for cell in study_cells(path) if notebooks.has_tag(cell, "study")]
    assert len(studies) == 1

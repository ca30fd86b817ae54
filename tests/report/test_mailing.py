"""A report can be mailed alone: it answers the question, and says nothing about one person."""

import base64
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager

import recfolio as rf
from helpers import planted, printed, read_csv, recfolio, write_notebook
from recfolio.errors import show_warnings
from recfolio.evaluation.groups import by_group, user_groups
from recfolio.notebook.files import shipped_notebooks
from recfolio.report import images, style
from recfolio.report.command import without_folders
from recfolio.report.record import Record
from recfolio.report.tables import View, interval
from recfolio.run.manifest import Manifest
from recfolio.run.summary import summary


def readable(path):
    """The page without its pictures, and with the tables that can be saved from it."""
    page = path.read_text()
    tables = re.findall(r'data:text/csv;base64,([^"]*)', page)
    return re.sub('"data:[^"]*"', "", page) + "".join(base64.b64decode(t).decode() for t in tables)


@pytest.mark.long
def test_the_student_copies_run_and_put_no_user_or_local_path_into_the_page(tmp_path, cli):
    table = planted().assign(user=lambda rows: "secret-" + rows["user"])
    table.to_csv(tmp_path / "likes.csv", index=False)
    users = pd.DataFrame({"user": table["user"].unique(), "income": 731_013 + 1009 * np.arange(90)})
    users.assign(email=users["user"] + "@x", club=["secret-club", *"A" * 89]).to_csv(
        tmp_path / "users.csv", index=False
    )
    titles = "".join(f"i{at},Film {at} (1999),{'AB'[at % 2]}\n" for at in range(121))
    (tmp_path / "items.csv").write_text(f"item,title,genres\n{titles}")
    flags = (
        f"--data {tmp_path}/likes.csv -p users_file {tmp_path}/users.csv -p user secret-u5 "
        f"-p items_file {tmp_path}/items.csv -p tune false -p splits 2 -p k_values 10 "
        "-p protocol as_run -p distance manhattan -p factors 4 -p wmf_iterations 2 "
        "-p rounds 1 -p seeds 2 -p seed 1"
    )
    movies = "-p", "movie", "film 12", "-p", "favourites", "Film 3; i5"
    copies = cli("init", tmp_path, "--student").stdout.splitlines()
    recfolio("run", *copies, *flags.split(), *movies, cwd=tmp_path)

    shown = [printed(tmp_path / "results/notebooks" / path.name) for path in shipped_notebooks()]
    assert all("Not answered yet." in text and "Correct." not in text for text in shown)
    assert "the manhattan distance between 4 factors" in shown[0]

    page = readable(tmp_path / "results/index.html")
    drawn = read_csv(tmp_path / "results/tables/study_groups.csv")
    assert "income “under " in page and drawn["users"].min() >= 10
    for text in (page, drawn["group"].to_csv()):
        assert "secret" not in text.lower() and str(tmp_path) not in text
        assert not set(re.findall(r"\b\d{6}\b", text)) & set(users["income"].astype(str))
    assert not re.search(r"p = 0\.000|[-−]0\.0+%", page)


def test_a_sweep_over_users_names_none_and_its_pages_find_each_other(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_notebook(tmp_path / "mine.ipynb", "", parameters="user = None")
    cli("run", "mine.ipynb", "--vary", "user", "secret1,secret2")
    pages = [tmp_path / "results/index.html", *tmp_path.glob("results/runs/*/index.html")]
    titles = {re.search("<title>(.*)</title>", readable(page))[1] for page in pages}
    assert len(titles) == 3 and not any("secret" in readable(page) for page in pages)
    assert 'href="../../index.html"' in readable(pages[1])


def test_small_groups_are_merged_and_else_left_out(dataset):
    values = pd.DataFrame({"a": 1.0}, dataset.interactions.users)
    attributes = {"merged": [*"x" * 6, *"y" * 6, *"z" * 78], "dropped": ["x", *"z" * 89]}
    groups = user_groups(dataset.interactions, pd.DataFrame(attributes, values.index))
    table = by_group(values, groups[["merged", "dropped"]])
    assert table[["group", "users"]].values.tolist() == [["z", 78], ["(other)", 12], ["z", 89]]


def test_a_dataset_is_not_taken_for_the_algorithm_of_its_name():
    assert (rf.dataset_name("purchases"), style.name_of("purchases")) == (
        "purchases",
        "Most Bought",
    )


def test_no_p_is_zero_and_no_zero_is_negative():
    table = pd.DataFrame({"holm_p": [0.0, 0.0412], "low": -1e-9, "high": 0.1, "difference": 0})
    assert [row[0] for row in View.of(table, "").rows] == ["< 0.001", "0.041"]
    assert interval(table)[0] == "+0.0000 (+0.0000 to +0.1000)"


def test_an_algorithm_without_lists_gets_a_warning():
    everyone_has_all = rf.Interactions.from_pairs(list("aabb"), list("xyxy"))
    with pytest.warns(UserWarning, match="Every list of popular is empty"):
        rf.experiment(None, [rf.Split(everyone_has_all, everyone_has_all)], ["popular"])


@pytest.mark.parametrize("installed", [True, False])
def test_names_in_any_script_are_drawn_or_the_lack_of_a_font_is_said_once(
    installed, monkeypatch, tmp_path
):
    if not installed:
        monkeypatch.setattr(font_manager, "get_font_names", list)
    elif "Noto Sans CJK JP" not in font_manager.get_font_names():
        pytest.skip("Noto Sans CJK is not installed")
    said = []
    with warnings.catch_warnings():
        show_warnings(said.append)
        figure, ((ax,),) = style.panels(1, 1)
        ax.set_title("牛奶 おにぎり 김치")
        images.render(figure, tmp_path / "figure.png")
    assert len(said) == (not installed)


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (["1/likes.csv", "/home/ann/export"], ["likes.csv", "export"]),
        ("theirs=/data/day=1/lists-{split}.csv", "theirs=lists-{split}.csv"),
        ("/data/day=1/likes.csv", "likes.csv"),
        ({"mmr.base": "few=~/code/mine.py:Mine"}, {"mmr.base": "few=mine.py:Mine"}),
        (r"C:\Users\Ann B\likes.csv", "likes.csv"),
        *((same, same) for same in ("%d/%m/%Y", "catalog_coverage_pct>=50", "1/5", 0.5)),
    ],
)
def test_a_file_is_shown_without_its_folders(value, shown):
    assert without_folders(value) == shown


def test_a_manifest_keeps_no_examples_of_ids_and_no_folders_of_a_command():
    warning = "Some ids are alike.\nAn example is ann."
    record = Record(
        name="mine",
        warnings=[warning],
        whole_warnings=[warning],
        data={"likes": {"sha256": "", "notes": [warning]}},
        commands={"likes": "recfolio recommend '/home/ann b/my likes.csv' -p k 5"},
    )
    stored = Manifest.of([record]).to_text()
    assert "ann" not in stored and "are alike" in stored and "recommend 'my likes.csv' -p" in stored
    assert warning in summary([record])

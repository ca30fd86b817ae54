"""A report can be mailed alone: it answers the question, and says nothing about one person."""

import base64
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager

import recfolio as rf
from helpers import planted, read_csv, recfolio, write_notebook
from recfolio.errors import show_warnings
from recfolio.evaluation.groups import by_group, user_groups
from recfolio.io.tasks import divided_task
from recfolio.notebook.files import shipped_notebooks
from recfolio.report import decision, images, study, style
from recfolio.report.record import Record
from recfolio.report.tables import View, interval

NDCG = rf.METRICS["ndcg"]


def readable(path):
    """The page without its pictures, and with the tables that can be saved from it."""
    page = path.read_text()
    tables = re.findall(r'data:text/csv;base64,([^"]*)', page)
    return re.sub('"data:[^"]*"', "", page) + "".join(base64.b64decode(t).decode() for t in tables)


@pytest.mark.long
def test_no_notebook_puts_a_user_or_a_local_path_into_the_page(tmp_path):
    table = planted().assign(user=lambda rows: "secret-" + rows["user"])
    table.replace({"secret-u1": "SECRET-u0"}).to_csv(tmp_path / "likes.csv", index=False)
    users = pd.DataFrame({"user": table["user"].unique(), "income": 731_013 + 1009 * np.arange(90)})
    users.assign(email=users["user"] + "@x", club=["secret-club", *"A" * 89]).to_csv(
        tmp_path / "users.csv", index=False
    )
    titles = "".join(f"i{at},Film {at} (1999),{'AB'[at % 2]}\n" for at in range(120))
    (tmp_path / "items.csv").write_text(f"item,title,genres\n{titles}")
    flags = (
        f"--data {tmp_path}/likes.csv -p users_file {tmp_path}/users.csv -p user secret-u5 "
        f"-p items_file {tmp_path}/items.csv -p tune false -p splits 2 -p k_values 10 "
        "-p protocol as_run -p movie i3 -p favourites i4 -p factors 4 -p wmf_iterations 2"
    )
    names = (path.stem for path in shipped_notebooks())
    assert "SECRET-u0" in recfolio("run", *names, *flags.split(), cwd=tmp_path).stderr
    page = readable(tmp_path / "results/index.html")
    drawn = read_csv(tmp_path / "results/tables/study_groups.csv")
    assert "count as two users" in page and "income “under " in page and drawn["users"].min() >= 10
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


def test_the_first_screen_gives_the_numbers_of_the_lists(dataset):
    task = divided_task(rf.apply_filters(dataset, [rf.Likes()]), [rf.RandomSplit()], rf.Settings())
    named = {"iknn": rf.IKNN(30), "twin": rf.IKNN(31), "popular": rf.Popular()}
    results = rf.experiment(None, task.splits, named)
    weighed = decision.weigh(results, "iknn", "popular", [NDCG], 10, 0.05)
    hits = (100 * results.table().set_index("algorithm")["hit_rate"]).round().astype(int)
    assert f"{hits['iknn']} rather than {hits['popular']} get" in decision.gains_and_costs(weighed)
    assert weighed.at["ndcg", "reason"] == "clearly better (p < 0.001), by enough to matter"
    assert not decision.weigh(results, "iknn", "popular", [NDCG], 10, 9).at["ndcg", "matters"]

    def groups(*pair):
        return decision.winners_and_losers(decision.weigh_groups(task, results, *pair, NDCG, 10))

    assert "Most Popular in place of IKNN, every group of users clearly loses" in groups(
        "popular", "iknn"
    )
    assert "IKNN in place of twin, no group of users clearly loses" in groups("iknn", "twin")


def test_advice_where_lower_is_better_names_the_objective_and_each_rival(dataset):
    task = divided_task(rf.apply_filters(dataset, [rf.Likes()]), [rf.RandomSplit()], rf.Settings())
    goal, page = rf.METRICS["popularity_pct"], Record({})
    results = rf.experiment(None, task.splits, {"popular": rf.Popular(), "iknn": rf.IKNN(5)})
    tables = (table(results).assign(dataset=task.name) for table in (rf.intervals, rf.comparisons))
    advice = rf.Advice(page, [goal, NDCG], 10, 0.05)
    advice.on_study(task, results, study.standings(*tables, [goal]))
    advice.show()
    pick, gain, cost, losers = page._record["advice"]
    means = results.table().set_index("algorithm")["popularity_pct"]
    assert pick.startswith("Pick IKNN") and "better in popularity than Most Popular" in pick
    assert f"popularity is {1 - means['iknn'] / means['popular']:.0%} lower" in gain
    assert "popularity is" not in cost and losers.endswith("clearly loses in popularity.")
    assert all("Compared with Most Popular" in line for line in (gain, cost, losers))
    assert page._record["report_title"] == "Recommenders for stars, from 2001-09-09 to 2002-01-02"


def test_a_dataset_is_not_taken_for_the_algorithm_of_its_name():
    assert (rf.dataset_name("purchases"), style.name_of("purchases")) == (
        "purchases",
        "Most Bought",
    )


def test_a_loss_that_could_be_chance_is_named_as_such():
    groups = pd.DataFrame({"group": ["light", "heavy"], "may_lose": [True, False]}).assign(
        verdict="no clear difference", significant=False, difference=-0.1, rival_mean=0.5
    )
    assert "could be chance: light." in decision.winners_and_losers(groups)


def test_the_page_says_when_repeats_count():
    data = rf.Interactions.from_pairs(
        list("aabbaabc"), list("xyxzxzxx"), None, np.arange(8) * 86400
    )
    prepared = rf.apply_filters(rf.load(data), [])
    task = divided_task(prepared, [rf.TimeSplit("1970-01-05", repeats="allow")], rf.Settings())
    said = decision.situation(task, "two", 10)
    assert "from 1970-01-01 to 1970-01-07" in said and "count too, and are 67%" in said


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

"""The same content gives the same result in every format, and no convention passes unchecked."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import recfolio as rf
from helpers import ROOT, planted, read_csv, recfolio
from recfolio.errors import RecfolioWarning
from recfolio.io import code
from recfolio.io.parameter_file import read_parameters
from recfolio.report import html, style
from recfolio.run.plan import plan

QUICK = ("--data", "shop-likes.csv", "-p", "tune", "false", "-p", "splits", "1")
OWN = """\
from dataclasses import dataclass
import recfolio as rf
{imports}

@dataclass(frozen=True)
class Mine(rf.Algorithm):
    cacheable = True
    {fields}

    def scorer(self, train, seed):
        likes = train.binary().matrix
        return lambda users: {sign} * (likes[users] @ (likes.T @ likes)).toarray()
"""


@pytest.fixture(autouse=True)
def among_the_cases(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests" / "cases", tmp_path / "cases"))


def write_own(name, sign="1", imports="", fields=""):
    Path(name).write_text(OWN.format(sign=sign, imports=imports, fields=fields))
    return f"{name}:Mine"


def precision_of(reference):
    likes = rf.apply_filters(rf.load(planted()), [rf.Likes()]).interactions
    results = rf.experiment(likes, [rf.RandomSplit()], [code.resolve(reference)])
    return results.summary.at[0, "precision"]


def test_two_classes_of_one_name_do_not_share_results(tmp_path, monkeypatch):
    references = write_own("v1.py"), write_own("v2.py", "-1")
    uncached = [precision_of(one) for one in references]
    monkeypatch.setenv("RECFOLIO_CACHE", str(tmp_path / "cache"))
    assert [precision_of(one) for one in references * 2] == uncached * 2
    assert uncached[0] > uncached[1] and len(list((tmp_path / "cache").iterdir())) == 2


@pytest.mark.parametrize("has_init", [True, False])
def test_an_edit_to_a_helper_in_a_package_is_noticed(tmp_path, monkeypatch, has_init):
    monkeypatch.setenv("RECFOLIO_CACHE", str(tmp_path / "cache"))
    Path("pkg").mkdir()
    if has_init:
        Path("pkg/__init__.py").touch()
    Path("pkg/helper.py").write_text("from .deeper import SIGN")
    reference, found = write_own("own.py", "SIGN", "from pkg.helper import SIGN"), []
    for sign in ("+1", "-1"):
        Path("pkg/deeper.py").write_text(f"SIGN = {sign}")
        found.append(precision_of(reference))
    assert found[0] > found[1]


def test_a_folder_keeps_the_modules_that_are_imported_and_no_others(tmp_path):
    from recfolio.run._rerun import keep_for_rerun

    Path("pkg").mkdir()
    for name in ("pkg/helper.py", "credentials.py", "train.py"):
        Path(name).write_text("SIGN = 1")
    reference = write_own("own.py", "SIGN", "from pkg.helper import SIGN  # no credentials")
    keep_for_rerun(plan(["07"], {"algorithms": reference})[0], tmp_path / "out")
    assert {path.name for path in (tmp_path / "out").rglob("*.py")} == {"own.py", "helper.py"}


def test_tied_scores_give_the_same_in_every_format(cli):
    files = "--train ties-train.csv --test ties-test.csv -n 1"
    done = cli("evaluate", *files.split(), "--lists", "json=ties-run.json", "csv=ties-run.csv")
    in_json, in_csv = read_csv(done.stdout)["precision"]
    assert in_json == in_csv < 0.2 and "tie" in done.stderr


@pytest.mark.parametrize("test", ["graded-qrels.json", "graded-qrels.txt"])
def test_a_grade_of_zero_is_no_hit_and_other_grades_count_alike(test):
    worst = rf.evaluate("graded-train.csv", test, {"m": "graded-run.json"}, n=1)
    assert worst.summary.at[0, "precision"] == 0
    best = rf.evaluate("graded-train.csv", test, {"m": "graded-run-b.txt"}, n=2)
    assert best.summary.at[0, "ndcg"] == 1 and "binary" in " ".join(best.notes)


def test_no_parameter_is_ignored(cli):
    found = rf.evaluate(
        "train.csv", "test.csv", {"x": "lists.csv"}, metrics=["map"], cutoffs=[1, 2]
    ).summary
    assert found["cutoff"].tolist() == [1, 2] and "map" in found and "ndcg" not in found
    flags = "--train train.csv --test test.csv --lists x=lists.csv -p metrics map"
    assert "map" in read_csv(cli("evaluate", *flags.split()).stdout)
    for call in (
        lambda: rf.evaluate("train.csv", "test.csv", {"x": "lists.csv"}, trials=3),
        lambda: rf.load("likes.csv", core=5),
        lambda: rf.bias_analysis("likes.csv", cutoffs=[5]),
    ):
        with pytest.raises(rf.RecfolioError, match="has no effect here"):
            call()


def test_a_set_is_searched_in_one_order():
    fields = "mode: str = 'a'\n    search_space = {'mode': set('edcba')}"
    own = rf.entrants([write_own("own.py", fields=fields)])
    likes = rf.load("shop-likes.csv").interactions
    for search in (rf.GridSearch(), rf.OptunaSearch(9)):
        choices = rf.choose(likes, rf.folds(rf.RandomSplit(), 2), own, search)
        assert tuple(choices.tunings["mine"][-1].grid["mode"]) == tuple("abcde")


def test_a_parameter_file_means_what_the_command_line_means():
    fields = "w: tuple[float, ...] = ()\n    mode: str = ''\n    k: int = 1"
    Path("a.yml").write_text(
        f"algorithms: [a={write_own('own.py', fields=fields)}]\n"
        "a.w: [1e-3, 0.5]\na.mode: no\na.k: 010\n"
    )
    settings = plan(["07"], read_parameters(Path("a.yml")))[0].settings
    own = rf.entrants(settings.algorithms, settings.fixed)["a"].algorithm
    assert (own.w, own.mode, own.k) == ((0.001, 0.5), "no", 10)


def test_an_offset_from_gmt_has_its_usual_sign():
    times = rf.load("zone-gmt-offset.csv").interactions.to_frame().set_index("item")["timestamp"]
    assert pd.to_datetime(times["jam"], unit="s") == pd.Timestamp("2024-02-29 11:00")


def test_a_zone_in_letters_is_asked_about():
    with pytest.raises(rf.RecfolioError, match="EST"):
        rf.load("zone-letters.csv")


def test_several_items_in_a_cell_are_asked_about_and_the_remedy_works():
    given = {"user_column": 2, "item_column": 4, "feedback": "likes"}
    with pytest.raises(rf.RecfolioError, match="user_per_line"):
        rf.load("history-in-a-cell.tsv", **given)
    data = rf.load("history-in-a-cell.tsv", **given, layout="user_per_line").interactions
    assert data.size() == {"users": 3, "items": 5, "interactions": 8}


@pytest.mark.parametrize(
    ("file", "said"),
    [
        ("day-and-exact-time.csv", "time_ms"),
        ("watch-ratio.csv", "watch_ratio"),
        ("far.csv", "2100"),
    ],
)
def test_a_doubt_about_a_file_is_a_warning(file, said):
    rows = "".join(f"u{at % 9},i{at},2024-03-{1 + at % 28:02}\n" for at in range(200))
    Path("far.csv").write_text(f"user,item,date\n{rows}u1,z,2100-01-01\n")
    with pytest.warns(RecfolioWarning, match=f"(?s){said}"):
        rf.load(file)


def test_plain_ascii_gets_no_advice_about_its_encoding():
    assert "1252" not in " ".join(rf.load("shop-likes.csv").notes)


@pytest.mark.parametrize(
    ("flags", "said"),
    [("-p baseline nope", "'nope'"), ("-p algorithms popular,iknn=ease", "iknn")],
)
def test_a_mistake_in_a_study_is_refused_before_any_notebook(cli, flags, said):
    error = cli("run", "01", "07", *QUICK, *flags.split(), code=2).stderr
    assert said in error.partition("Error:")[2] and "[1/2]" not in error


def test_advice_names_another_objective_and_groups_use_the_margin():
    flags = "-p algorithms ease,iknn,random -p objective popularity_pct -p margin 0.2"
    recfolio("run", "07", *QUICK, *flags.split())
    record = json.loads(Path("results/manifest.json").read_text())["notebooks"]["07_your_study"]
    pick, gain, cost, losers = record["advice"]
    assert "in popularity" in pick and "more accurate" not in pick and "Pick Random" not in pick
    assert pick.startswith("Keep EASE") and "of 100 users" in gain
    assert re.search(r"Compared with EASE, popularity is \d+% higher", cost)
    assert "in popularity" in losers
    groups = read_csv(Path("results/tables/study_decision_groups.csv"))
    smaller = groups["rival_mean"] + groups["difference"].clip(upper=0)
    assert groups["margin"].tolist() == pytest.approx((0.2 * smaller).tolist())


@pytest.mark.long
def test_five_users_get_a_report_without_groups():
    recfolio("run", "07", "08", "--data", "five-users.csv", "-p", "tune", "false")
    assert "too few users" in Path("results/index.html").read_text()


@pytest.mark.parametrize("folder", ["1", "a"])
def test_only_the_folders_of_files_are_taken_out_of_the_report(folder):
    said = f"It held out a random 1/5 of {folder}/likes.csv, and has data/time columns."
    record = {"parameters": {"data": [f"{folder}/likes.csv"]}, "findings": [said]}
    assert html._without_folders(record)["findings"] == [said.replace(f"{folder}/l", "l")]


def test_a_colour_does_not_depend_on_earlier_notebooks():
    rf.Page({})
    first = style.look("mine")
    rf.Page({})
    style.look("other")
    rf.Page({})
    assert style.look("mine") == first == style.look("mine") != style.look("other")


@pytest.mark.parametrize(
    ("parameters", "iknn", "said"),
    [
        ({}, 300, ""),
        ({"seed": 3, "min_user_items": 12}, 300, ""),
        ({"n": 5}, 300, "n is 5 where the paper has 10"),
        ({"test_fraction": 0.1}, 300, "test_fraction is 0.1 where the paper has 0.2"),
        ({"core": 5}, 300, "core is 5 where the paper has none"),
        ({}, 20, "iknn.k is 20 where the paper has 300"),
    ],
)
def test_only_the_papers_parameters_are_compared_with_it(real, parameters, iknn, said):
    page = rf.Page(dict(parameters))
    found = page.unlike_paper(page.prepare(real("lastfm")), {"iknn": rf.IKNN(iknn)})
    assert found == (said and f"This is not compared with the paper, because {said}.")

"""Studies on little data, with mistakes and with unusual aims."""

import json
import re
import shutil
from pathlib import Path

import pytest

import recfolio as rf
from helpers import ROOT, read_csv, recfolio
from recfolio.report import style

QUICK = ("--data", "shop-likes.csv", "-p", "tune", "false", "-p", "splits", "1")


@pytest.fixture(autouse=True)
def among_the_cases(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests" / "cases", tmp_path / "cases"))


@pytest.mark.parametrize(
    ("flags", "said"),
    [("-p baseline nope", "'nope'"), ("-p algorithms popular,iknn=ease", "iknn")],
)
def test_a_mistake_in_a_study_is_refused_before_any_notebook(cli, flags, said):
    error = cli("run", "01", "07", *QUICK, *flags.split(), code=2).stderr
    assert said in error.partition("Error:")[2] and "[1/2]" not in error


@pytest.mark.long
def test_advice_names_another_objective_and_groups_use_the_margin():
    flags = "-p algorithms ease,iknn,random -p objective popularity_pct -p margin 0.2"
    recfolio("run", "07", *QUICK, *flags.split())
    record = json.loads(Path("results/manifest.json").read_text())["notebooks"]["07_your_study"]
    pick, tested, gain, cost, losers = record["advice"]
    assert "random" in tested
    assert "in popularity" in pick and "more accurate" not in pick and "Pick Random" not in pick
    assert pick.startswith("Pick EASE") and "of 100 users" in gain
    assert re.search(r"Compared with EASE, popularity is \d+% higher", cost)
    assert "in popularity" in losers
    groups = read_csv(Path("results/tables/study_decision_groups.csv"))
    smaller = groups["rival_mean"] + groups["difference"].clip(upper=0)
    assert groups["margin"].tolist() == pytest.approx((0.2 * smaller).tolist())


@pytest.mark.long
def test_five_users_get_a_report_without_groups():
    recfolio("run", "07", "08", "--data", "five-users.csv", "-p", "tune", "false")
    assert "too few users" in Path("results/index.html").read_text()


def test_a_colour_does_not_depend_on_earlier_notebooks():
    rf.Page({})
    first = style.look("mine")
    rf.Page({})
    style.look("other")
    rf.Page({})
    assert style.look("mine") == first == style.look("mine") != style.look("other")

"""Notebook 08: the choice, and the command that it prints."""

import json
import re
import shlex

import pandas as pd
import pytest

import recfolio as rf
from helpers import printed, read_csv, recfolio, write_documented_algorithm

pytestmark = pytest.mark.long


@pytest.fixture
def files(ratings_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"user": [f"u{at}" for at in range(90)], "camp": list("ABC") * 30}).to_csv(
        "users.csv", index=False
    )
    items = "".join(f"i{at},Film {at},{'XYZ'[at % 3]}\n" for at in range(120))
    (tmp_path / "items.csv").write_text(f"item,name,category\n{items}")
    (tmp_path / "strangers.csv").write_text("user,camp\nnobody,A\nnoone,B\n")
    return "--data", ratings_file, "-p", "items_file", "items.csv", "-p", "tune", "false"


def record(out):
    return json.loads((out / "manifest.json").read_text())["notebooks"]["08_trade_offs"]


def test_the_choice_meets_its_requirement_and_its_command_works(files, tmp_path, cli):
    flags = (
        "-p",
        "algorithms",
        write_documented_algorithm(tmp_path),
        "-p",
        "users_file",
        "users.csv",
    )
    recfolio("run", "08", *files, *flags, "-p", "require", "miscalibration<=0.1", "-p", "n", 5)
    tables = tmp_path / "results/tables"
    curves, choice = (read_csv(tables / f"trade_off_{name}.csv") for name in ("curves", "choice"))
    assert (
        list(curves)[:4] == ["dataset", "algorithm", "reranker", "strength"] and len(curves) == 30
    )
    assert curves.query("strength == 0")["ndcg"].nunique() == 1
    assert choice.at[1, "on_validation"] <= 0.1 and "Calibration" in choice.at[1, "setting"]
    assert choice.at[1, "met"] == (choice.at[1, "mean"] <= 0.1)
    assert set(read_csv(tables / "trade_off_exposure.csv")["category"]) == set("XYZ")
    assert {"A", "light", "niche"} <= set(read_csv(tables / "trade_off_groups.csv")["group"])
    page = (tmp_path / "results/index.html").read_text()
    assert page.index("ick secondlook with Calibration") < page.index("Of 100 users")
    assert page.index("Each point is one setting") < page.index("Contents")
    assert page.index("Contents") < page.index("recfolio recommend") and str(tmp_path) not in page
    assert "our default" not in page and "a miscalibration of at most 0.1" in page

    shown = printed(tmp_path / "results/notebooks/08_trade_offs.ipynb")
    (command,) = re.findall("for all users: (recfolio recommend .*)", shown)
    words = shlex.split(command)[1:]
    strength = float(words[words.index("strength") + 1])
    data = rf.apply_filters(
        rf.load(files[1], items_file="items.csv"), [rf.Likes(), rf.ItemsWith(2)]
    )
    base = rf.entrants([flags[2]])["secondlook"].algorithm
    expected = rf.Calibration(base, strength).fit(data.interactions).recommend(5).to_frame()
    assert read_csv(cli(*words).stdout)["item"].tolist() == expected["item"].tolist()


def test_a_requirement_out_of_reach_shows_the_nearest(files, tmp_path):
    recfolio("run", "08", *files, "-p", "algorithms", "popular", "-p", "require", "novelty>99")
    advice = record(tmp_path / "results")["advice"]
    assert "no setting reached a novelty of over 99" in advice[0]
    assert "not compared with the system" in " ".join(record(tmp_path / "results")["summary"])
    choice = read_csv(tmp_path / "results/tables/trade_off_choice.csv")
    assert "Popularity penalty" in choice.at[1, "setting"] and not choice.at[1, "met"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("require catalog_coverage>=20", "Did you mean 'catalog_coverage_pct'"),
        ("require diversity=0.5", ">= or <="),
        ("require diversity>=0,5", "decimal point"),
        ("require diversity>=50%", "no percentage"),
        ("users_file strangers.csv", "none of the users"),
    ],
)
def test_a_mistake_is_refused_before_any_work(files, cli, flags, message):
    said = cli("run", "08", *files, "-p", *flags.split(), code=2).stderr
    assert message in said and "[1/1]" not in said

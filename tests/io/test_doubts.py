"""What a file leaves open is asked about."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import recfolio as rf
from helpers import ROOT
from recfolio.errors import RecfolioWarning


@pytest.fixture(autouse=True)
def among_the_cases(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests" / "cases", tmp_path / "cases"))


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

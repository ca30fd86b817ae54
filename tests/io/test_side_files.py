"""Files about users and items, and files of parameters, mean what was typed."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import recfolio as rf
from helpers import ROOT
from recfolio.data.categories import item_mix
from recfolio.evaluation.groups import user_groups
from recfolio.io.parameter_file import read_parameters

CASES = ROOT / "tests" / "cases"


def groups(path):
    dataset = rf.load(CASES / "likes.csv", users_file=path)
    sizes = user_groups(dataset.interactions, dataset.users).iloc[:, 2].value_counts(sort=False)
    return sizes[sizes > 0]


def test_one_missing_age_is_one_unknown_user():
    sizes = groups(CASES / "users-age-with-na.csv")
    assert len(sizes) == 5 and sizes["(unknown)"] == 1 and sizes[:4].between(35, 65).all()
    ages = pd.read_csv(CASES / "users-age-with-na.csv")["age"]
    assert sizes.iloc[0] == (ages < int(sizes.index[0].removeprefix("under "))).sum()


@pytest.mark.parametrize("form", ["%Y%m%d", "%Y-%m-%d", "%d/%m/%Y", "%d %b %Y 10:00"])
def test_dates_of_joining_give_ranges_of_dates(form, tmp_path):
    users = pd.read_csv(CASES / "users-joined.csv", parse_dates=["joined"])
    users.to_csv(tmp_path / "users.csv", index=False, date_format=form)
    sizes = groups(tmp_path / "users.csv")
    cut = sizes.index[0].removeprefix("under ")
    assert len(sizes) == 4 and sizes.iloc[0] == (users["joined"] < cut).sum()
    assert len(cut) == (8 if form == "%Y%m%d" else 10)


@pytest.mark.parametrize("write", ["{:,}".format, lambda value: f"{value},00"])
def test_amounts_with_commas_are_numbers(write, tmp_path):
    users = pd.DataFrame({"user": [f"u{at}" for at in range(200)], "spend": 17 * np.arange(200)})
    users.to_csv(tmp_path / "plain.csv", index=False)
    users.assign(spend=users["spend"].map(write)).to_csv(tmp_path / "typed.csv", index=False)
    assert groups(tmp_path / "typed.csv").equals(groups(tmp_path / "plain.csv"))


def test_a_label_that_is_spelt_otherwise_once_stays_in_its_group(tmp_path):
    cities = ["KÖLN", "Ko\u0308ln", "Köln.", *["Köln"] * 97, *["Oslo"] * 100]
    users = pd.DataFrame({"user": [f"u{at}" for at in range(200)], "city": cities})
    users.to_csv(tmp_path / "users.csv", index=False)
    assert groups(tmp_path / "users.csv").to_dict() == {"Köln": 100, "Oslo": 100}


def test_recboles_genres_are_read():
    dataset = rf.load(CASES / "likes.csv", items_file=CASES / "items-token-seq.item")
    assert len(item_mix(dataset.interactions).names) == 5 and dataset.item_names("2") == [
        "Film number 2"
    ]


def test_names_are_not_codes_and_can_be_chosen():
    files = {"source": CASES / "likes.csv", "items_file": CASES / "items-several-names.csv"}
    usual = rf.load(**files)
    assert usual.item_names("1") == ["Garment 1"] and "column 'prod_name'" in usual.notes[-1]
    chosen = rf.load(**files, name_column="product_code", category_column="product_type_name")
    assert chosen.item_names("1") == ["5001"] and "Coat" in item_mix(chosen.interactions).names


def test_a_user_on_each_line_under_a_header():
    data = rf.load(CASES / "per-line-with-header.txt", layout="user_per_line").interactions
    assert data.size() == {"users": 3, "items": 5, "interactions": 9}
    with pytest.raises(rf.RecfolioError, match="user_per_line"):
        rf.load(CASES / "per-line-with-header.txt")


def test_a_key_that_is_given_twice_is_refused(cli, tmp_path):
    assert "seed is given twice" in cli("run", "-f", CASES / "twice.yml", code=2).stderr
    (tmp_path / "inner.yml").write_text("hyperparameters: {iknn.k: 1, iknn.k: 2}")
    assert "iknn.k is given twice" in cli("run", "-f", tmp_path / "inner.yml", code=2).stderr


def test_hyperparameters_in_a_file_keep_their_types(tmp_path):
    @dataclass(frozen=True)
    class Net(rf.Algorithm):
        layers: tuple = (1,)
        limit: int | None = 5
        rate: float = 1.0

    (path := tmp_path / "p.yml").write_text(
        "hyperparameters: {net.layers: [64, 32], net.limit: null, net.rate: 1e-3}"
    )
    fixed = json.loads(json.dumps(rf.Settings(**read_parameters(path)).fixed))
    assert rf.entrants([Net], fixed)["net"].algorithm == Net((64, 32), None, 0.001)


@pytest.mark.parametrize("cut", [888_000_000, np.int64(5), -0.1, "next week"])
def test_a_cut_in_time_that_is_no_share_and_no_date_is_explained(dataset, cut):
    with pytest.raises(rf.RecfolioError, match="a share of the rows from 0 to 1, or a date"):
        rf.TimeSplit(cut)(dataset.interactions)


@pytest.mark.parametrize(
    "search", [rf.OptunaSearch(2, "diversity"), rf.GridSearch({}, "diversity")]
)
def test_an_undefined_objective_is_explained(dataset, search):
    with pytest.raises(rf.RecfolioError, match="diversity is undefined"):
        rf.choose(dataset.interactions, rf.folds(None, 2), rf.entrants(["ease"]), search, n=1)

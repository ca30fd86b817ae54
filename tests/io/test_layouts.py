"""Typed sources keep their values, and the layouts of other tools are read as they are meant."""

import json
import shutil
import uuid
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from scipy import sparse

import recfolio as rf
from helpers import ROOT, planted, read_csv, recfolio
from recfolio.data.categories import item_mix

BIG = [2**53, 2**53 + 1, 2**63 + 1]


@pytest.fixture(autouse=True)
def among_the_cases(tmp_path, monkeypatch):
    for folder in ("numbers", "files"):
        shutil.copytree(ROOT / "tests" / "cases" / folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def written(text, name="new"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def users_of(source):
    return rf.load(source, skip_incomplete=True).interactions.users.tolist()


def test_long_ids_beside_an_empty_cell_stay_apart():
    assert len(users_of("long-ids.parquet")) == 3
    column = [*BIG, None]
    lines = "".join(json.dumps({"user": user, "item": 1}) + "\n" for user in column)
    frames = (
        pd.DataFrame({"user": pd.Series(column, dtype=kind), "item": 1})
        for kind in (object, "UInt64")
    )
    for source in (written(lines), *frames, {"user": column, "item": [1] * 4}):
        assert users_of(source) == list(map(str, BIG))


@pytest.mark.parametrize(
    ("ids", "right"),
    [
        (pa.array([Decimal(10**20), Decimal(10**20 + 1)]), [10**20, 10**20 + 1]),
        (pa.array(["007", "7"]).dictionary_encode(), ["007", "7"]),
        (pa.array([7.0, 7.5]), ["7", "7.5"]),
        (pa.array([b"\n\xff", b"\xff "]), ["0aff", "ff20"]),
        (
            pa.array([uuid.UUID(int=n).bytes for n in (17, 18)], pa.uuid()),
            [uuid.UUID(int=17), uuid.UUID(int=18)],
        ),
    ],
)
def test_ids_of_any_type_keep_their_value(ids, right):
    pyarrow.parquet.write_table(pa.table({"user": ids, "item": [1, 2]}), "new")
    assert users_of("new") == list(map(str, right))


def test_ids_that_a_float_or_a_spreadsheet_cannot_hold_are_refused():
    pd.DataFrame({"user": [10**15 + 10, 5], "item": 1}).to_excel("new.xlsx", index=False)
    frames = (pd.DataFrame({"user": ids, "item": 1}) for ids in ([2.0**53], np.float32([2**24])))
    for source in ("new.xlsx", *frames):
        with pytest.raises(rf.RecfolioError, match="rounded"):
            rf.load(source)


@pytest.mark.parametrize("odd", ["007", "0x7", "+7", "00"])
def test_an_id_far_down_a_column_of_numbers_keeps_its_spelling(odd):
    rows = "".join(f"{at % 50},{at}\n" for at in range(3000))
    users = rf.load(written(f"user,item\n{rows}{odd},1\n")).interactions.users
    assert len(users) == 51 and odd in users


def test_typed_times_and_amounts_are_not_parsed_again():
    when = pd.to_datetime(["2024-01-02 09:00:00.25", "2024-02-01 09:00:00.00"]).tz_localize(
        "Asia/Tokyo"
    )
    frame = pd.DataFrame({"user": "a", "item": [1, 2], "plays": [1.234, 5], "time": when})
    data = rf.load(frame).interactions
    assert data.times.tolist() == [1704153600.25, 1706745600]
    assert data.matrix.data.tolist() == pytest.approx([1.234, 5])


def test_a_typed_length_of_time_is_in_seconds():
    lengths = pd.to_timedelta([4.5, 90_000], unit="s")
    frame = pd.DataFrame({"user": "a", "item": [1, 2], "watched": lengths})
    data = rf.load(frame, rating_column="watched", min_rating=60).interactions
    assert data.matrix.data.tolist() == [4.5, 90_000]


def test_titles_with_semicolons_do_not_divide_the_columns():
    headless = written(Path("items-semicolons.csv").read_text().partition("\n")[2])
    for file in ("items-semicolons.csv", headless):
        dataset = rf.load("train.csv", items_file=file)
        assert dataset.item_names(["11"]) == ["Book 11 / by A. Writer ; drawn by B. Painter"]
        assert dataset.interactions.items.isin(dataset.items.index).sum() == 12


def test_the_separator_can_be_named():
    file = written("a,b;x;4\nc,d;y;5\n")
    with pytest.raises(rf.RecfolioError, match="Name the separator"):
        rf.load(file)
    dataset = rf.load(file, separator=";", items_file=written("item,name\nx,Ex\n", "names"))
    assert list(dataset.interactions.users) == ["a,b", "c,d"] and dataset.item_names("x") == ["Ex"]
    for mark, name in (("^", "^"), ("\t", "tab"), ("\t", "\\t"), ("§", "§"), ("||", "||")):
        assert len(rf.load(written(f"a{mark}x\nb{mark}y\n"), separator=name).interactions) == 2


@pytest.mark.parametrize("form", ["{}, {}", "{};{}", "{} | {}", "['{}', '{}']"])
def test_genres_are_divided_by_whichever_mark(form):
    items = pd.read_csv("items-commas.csv")
    items["genres"] = [form.format(*text.split(", ")) for text in items["genres"]]
    items.to_csv("new", index=False)
    items.assign(genres=pd.read_csv("items-commas.csv")["genres"].str.split(", ")).to_parquet("p")
    for file in ("new", "p"):
        mix = item_mix(rf.load("train.csv", items_file=file).interactions)
        assert list(mix.names) == ["Action", "Comedy", "Drama"] and mix.shares.nnz == 24


def test_a_category_may_have_a_comma_in_its_name():
    file = written('item,category\n11,"Home, Garden & Tools"\n12,Toys\n')
    assert (
        "Home, Garden & Tools" in item_mix(rf.load("train.csv", items_file=file).interactions).names
    )


def test_an_items_file_about_other_items_is_refused():
    with pytest.raises(rf.RecfolioError, match="none of the items.*'SKU-101'"):
        rf.load("train.csv", items_file="items-other-ids.csv")


@pytest.fixture
def evaluate(cli):
    def run(lists, flags="", code=0):
        given = f"--train train.csv --test test.csv -n 3 --lists m={lists} {flags}"
        result = cli("evaluate", *given.split(), code=code)
        return result.stderr if code else read_csv(result.stdout).loc[0]

    return run


def test_evaluate_takes_its_genres_from_the_items_file(evaluate):
    row = evaluate("lists.csv", "-p items_file items.csv -p extra_metrics miscalibration")
    assert row["miscalibration"] == pytest.approx(3.554, abs=5e-4)


def each_users_pairs():
    """The worst first, so that only the scores can put the hit in third place."""
    rows = pd.read_csv("lists.csv")[::-1]
    return {
        u: [(i, 1 / r) for i, r in zip(own["item"], own["rank"], strict=True)]
        for u, own in rows.groupby("user")
    }


@pytest.mark.parametrize(
    ("whole", "pair"),
    [
        ("[{}]", "[{}, {}]"),
        ("[{}]", "('{}', {})"),
        ("{{{}}}", '"{}": {}'),
        ("{}", "{}:{}"),
        ("[{}]", "{{{}, {}}}"),
        ("[{}]", "(np.int64({}), np.float32({}))"),
        ("[{}]", "Row(item={}, rating={})"),
        ("[{}]", '{{"item_id": {}, "score": {}}}'),
    ],
)
def test_pairs_of_item_and_score_in_a_cell(evaluate, whole, pair):
    cells = {
        u: whole.format(", ".join(pair.format(*one) for one in own))
        for u, own in each_users_pairs().items()
    }
    pd.Series(cells, name="recommendations").rename_axis("user").to_csv("new")
    assert evaluate("new")["ndcg"] == 0.5


def test_nested_lists(evaluate):
    assert evaluate("lists-pairs.csv")["ndcg"] == evaluate("lists-nested.jsonl")["ndcg"] == 0.5
    named = "-p user_column input.userId -p item_column recommendedItems"
    assert evaluate("lists-nested.jsonl", named)["ndcg"] == 0.5
    pairs = each_users_pairs()
    for shape in (list, dict, lambda own: [{"id": item, "score": score} for item, score in own]):
        records = [{"user": user, "recs": shape(own)} for user, own in pairs.items()]
        assert evaluate(written("\n".join(map(json.dumps, records))))["ndcg"] == 0.5
        assert evaluate(written(json.dumps({"page": 1, "data": records})))["ndcg"] == 0.5
    assert rf.evaluate("train.csv", "test.csv", {"m": pairs}, n=3).summary.ndcg[0] == 0.5
    assert "line 2" in evaluate(written('user,recs\n1,"[[17, 0.9, 1]]"\n'), code=2)


def test_nested_interactions():
    records = ({"user": {"id": 1, "name": "Al"}, "what": {"item": {"id": at}}} for at in range(3))
    data = rf.load(written("\n".join(map(json.dumps, records)))).interactions
    assert (list(data.users), list(data.items)) == (["1"], ["0", "1", "2"])


def test_a_column_that_no_file_of_lists_has_is_refused(evaluate):
    assert "no file of lists" in evaluate("lists.csv", "-p score_column mine", code=2)


def test_arrays_for_some_of_the_users_are_not_given_to_others():
    def matrix(rows):
        return sparse.csr_matrix((np.ones(len(rows)), (rows.user - 1, rows.item - 11)), (6, 12))

    train, test, lists = (pd.read_csv(f"{name}.csv") for name in ("train", "test", "lists"))
    sets = matrix(train), matrix(test[test.user > 3])
    items = lists["item"].to_numpy().reshape(6, -1)[3:] - 11
    with pytest.raises(rf.RecfolioError, match=r"whose lists.*dict\(zip"):
        rf.evaluate(*sets, {"m": (items, -np.indices(items.shape)[1])}, n=3)
    named = dict(zip([3, 4, 5], items, strict=True))
    assert rf.evaluate(*sets, {"m": named}, n=3).summary.ndcg[0] == 0.5


def test_a_folder_of_parts_is_one_table():
    whole = rf.load("train.csv").interactions
    assert rf.load("parts").interactions.size() == {"users": 6, "items": 12, "interactions": 24}
    rows = pd.read_csv("train.csv")
    rows.to_parquet("by-user", partition_cols=["user"])
    for folder, header in (("headed", True), ("bare", False)):
        Path(folder).mkdir()
        written("", f"{folder}/_SUCCESS")
        written("\0", f"{folder}/.part-0.csv.crc")
        for at, part in enumerate((rows[:10], rows[:0], rows[10:])):
            part.to_csv(f"{folder}/part-{at}.csv.gz", index=False, header=header)
    for folder in ("by-user", "headed", "bare"):
        assert rf.load(folder).interactions.fingerprint == whole.fingerprint


@pytest.mark.parametrize("files", [(), ("train.csv", "test.csv"), ("items.csv", "lists.csv")])
def test_any_other_folder_is_refused(files):
    Path("folder").mkdir()
    for file in files:
        shutil.copy(file, "folder")
    with pytest.raises(rf.RecfolioError, match="Name the file"):
        rf.load("folder")


@pytest.mark.long
def test_a_run_on_a_folder_is_private_and_verified_as_one_on_a_file():
    rows = planted()
    rows.assign(part=rows.index % 2).to_parquet("log", partition_cols=["part"])
    part = next(Path("log").rglob("*.parquet"))
    part.chmod(0o600)
    recfolio("run", "01", "--data", "log", "--out", "out")
    assert not Path("out/tables").stat().st_mode & 0o077
    assert "Tables that differ: 0" in recfolio("verify", "out").stdout
    part.unlink()
    assert "is not the data that the run used" in recfolio("verify", "out", code=2).stderr

"""Small files that are easy to misread. Each stands for a kind, and has one right value."""

import gzip
import io
import json
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
from scipy import sparse

import recfolio as rf
from helpers import ROOT, items_for, peak_megabytes, read_csv
from recfolio.io import limits

CASES = ROOT / "tests" / "cases"
BASE = {"precision": 0.5, "recall": 1}


@pytest.fixture(autouse=True)
def among_the_cases(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(CASES, tmp_path / "cases"))


def file(content):
    """A case by its name, or a new file with this content."""
    if "\n" not in content:
        return content
    with open(name := f"new{abs(hash(content))}", "w", encoding="utf-8") as new:  # noqa: PTH123
        new.write(content)
    return name


@pytest.fixture
def evaluate(cli):
    def run(flags="", code=0, train="train.csv", test="test.csv", lists="lists.csv"):
        files = "--train", file(train), "--test", file(test), "--lists", f"x={file(lists)}"
        return cli("evaluate", *files, "-n", 2, *flags.split(), code=code)

    return run


ITEM_FIRST = {part: f"item-first-{part}.csv" for part in ("train", "test", "lists")}
STARS = "user,item,rating\n1,12,5\n1,13,1\n2,13,4\n2,14,2\n"
VARIANTS = "variant,user,item,rank\na,1,12,1\na,2,13,1\nb,1,14,1\nb,2,11,1\n"
TRUTH = "user,item,rating,mine\n1,12,5,1\n1,13,1,4\n2,13,5,1\n2,14,2,3\n"


@pytest.mark.parametrize(
    ("files", "flags", "right", "said"),
    [
        ({}, "", BASE, "ordered by column 'rank'"),
        ({"lists": "lists-truth-and-estimate.csv"}, "-n 1", {"precision": 0}, "column 'est'"),
        ({"lists": TRUTH}, "-n 1 -p score_column mine", {"precision": 0}, "column 'mine'"),
        ({"lists": "lists-three-decimals.csv"}, "-n 1", {"precision": 1}, ""),
        ({"lists": "lists-padded.csv"}, "", BASE, "padding"),
        ({"lists": "user,item,rank\n1,12,1\n1,-1,2\n2,13,1\n"}, "", BASE, "padding"),
        ({"lists": "lists-minus-inf.csv"}, "", BASE, "no items: 2"),
        ({"lists": "lists-kaggle.csv"}, "", BASE | {"mrr": 1}, "in which they stand"),
        ({"lists": "Id,prediction\n1,13 12\n2,14 13\n"}, "", BASE | {"mrr": 0.5}, ""),
        ({"lists": 'user,items\n1,"[13, 12]"\n2,"[14, 13]"\n'}, "", BASE | {"mrr": 0.5}, ""),
        ({"lists": "1 13 12\n2 14 13\n"}, "-p layout user_per_line", BASE | {"mrr": 0.5}, ""),
        ({"lists": "lists-arrays.jsonl"}, "", BASE | {"mrr": 1}, ""),
        ({"lists": "run-nested.json"}, "", BASE | {"mrr": 1}, ""),
        ({"lists": "lists-whole-scores.tsv"}, "", BASE | {"mrr": 1}, "column 3, highest"),
        ({"test": "test-float-ids.csv"}, "", BASE, "their final '.0'"),
        ({"lists": "user,item,rank\n1.0,12.0,1.0\n2.0,14.0,1.0\n"}, "", {"precision": 0.25}, ""),
        ({"test": "test-with-negatives.csv"}, "", BASE, "no hit"),
        ({"test": "1\t12\t1\n1\t13\t0\n2\t13\t1\n2\t14\t0\n"}, "", BASE, "no hit"),
        ({"test": '{"1": {"12": 1, "13": 0}, "2": {"13": 1}}\n'}, "", BASE, "no hit"),
        ({"test": STARS}, "", BASE, "a value under 4 is no like"),
        ({"test": STARS}, "-p min_rating 1", {"precision": 1}, ""),
        ({"test": "user,item,event\n1,12,buy\n1,13,view\n2,13,buy\n"}, "-p events buy", BASE, ""),
        ({"test": "user,item\n1,12\n,13\n2,13\n"}, "-p skip_incomplete true", BASE, "left out: 1"),
        (ITEM_FIRST, "-p user_column 2 -p item_column 1", {"recall": 1}, ""),
        (
            {"test": "adjacency-even-test.txt"},
            "-p layout user_per_line",
            {"precision": 1, "recall": 2 / 3},
            "",
        ),
        (
            {"test": "qrels-iterations.txt", "lists": "run-tied.trec"},
            "",
            {"ndcg": 0.8155, "mrr": 0.75},
            "trec_eval",
        ),
        ({"test": "user,item\n1,12\n1,10\n2,13\n"}, "-p repeats exclude", BASE, "left out"),
    ],
)
def test_evaluate_gives_the_right_value(evaluate, files, flags, right, said):
    result = evaluate(flags, **files)
    assert read_csv(result.stdout).loc[0, list(right)].to_dict() == pytest.approx(right, abs=5e-5)
    assert said in result.stderr


@pytest.mark.parametrize(
    ("lists", "flags"),
    [("lists-two-algorithms.csv", ""), (VARIANTS, "-p algorithm_column variant")],
)
def test_two_algorithms_in_one_file_are_two_rows(evaluate, lists, flags):
    assert read_csv(evaluate(flags, lists=lists).stdout)["recall"].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"test": "adjacency-even-test.txt"}, "user_per_line"),
        ({"test": "test.negative"}, "not one interaction a row"),
        ({"lists": VARIANTS}, "algorithm_column"),
        ({"lists": TRUTH}, "score_column"),
        ({"test": "user,item\n1,012\n2,013\n"}, "'012'"),
        (
            {"test": "user,item\nu1,12\nu2,13\n2,13\n"},
            "Most user ids in the test set (such as 'u1')",
        ),
        ({"lists": "user,item,rank\n1,i12,1\n1,i13,2\n2,13,1\n"}, "'i12') are unknown to"),
        ({"test": "user,item,y\n1,12,1\n1,13,0\n"}, "rating_column"),
    ],
)
def test_evaluate_asks(evaluate, files, message):
    assert message in evaluate(code=2, **files).stderr


def test_evaluate_and_fit_take_matrices_and_dataframes():
    train, test = (pd.read_csv(f"{part}.csv") for part in ("train", "test"))
    matrices = [
        sparse.csr_matrix((np.ones(len(t)), (t.user, t.item)), (4, 15)) for t in (train, test)
    ]
    ranked = np.array([[-1, -1], [12, 13], [13, 14], [-1, -1]])
    for lists in (ranked, (ranked, np.array([[0.9, 0.1]] * 4)), {1: [12, 13], 2: [13, 14]}):
        row = rf.evaluate(*matrices, {"x": lists}, n=2).summary.loc[0]
        assert row[["precision", "recall", "mrr"]].tolist() == [0.5, 1, 1]
    stars = pd.read_csv(io.StringIO(STARS))
    assert rf.evaluate(train, stars, {"x": "lists.csv"}, n=2).summary.precision[0] == 0.5
    for source in (train, matrices[0]):
        assert items_for(rf.UKNN(1).fit(source).recommend(3), "1") == ["12"]
        assert len(items_for(rf.Popular().fit(source).recommend(9), "1")) == 3


def test_lenskits_parquet_has_a_list_of_records_for_each_user():
    items = [
        [{"item_id": i, "score": s} for i, s in own]
        for own in ([(13, 0.1), (12, 0.9)], [(13, 0.5)])
    ]
    pd.DataFrame({"user_id": [1, 2], "items": items}).to_parquet("recs")
    assert rf.evaluate("train.csv", "test.csv", {"x": "recs"}, n=1).summary.precision[0] == 1


@pytest.fixture
def describe(cli):
    return lambda name, flags="": json.loads(
        cli("describe", file(name), "--json", *flags.split()).stdout
    )


THUMBS = "user,item,reaction\na,x,like\na,y,dislike\nb,x,like\n"


@pytest.mark.parametrize(
    ("name", "flags", "liked", "said"),
    [
        ("events.csv", "-p event_column none", (2, 3, 4), ""),
        ("events.csv", "-p events purchase", (2, 2, 2), "'event_time' is the time"),
        ("a,x,pv,1511544070\na,y,buy,1511544071\n", "-p events buy", (1, 1, 1), ""),
        (THUMBS, "-p events like", (2, 1, 2), ""),
        ("quantities.csv", "", (3, 3, 5), "take no like away: 2"),
        ("guest-orders.csv", "-p skip_incomplete true", (2, 3, 3), "left out: 2"),
        ("votes.csv", "", (3, 3, 3), ""),
        ("feedback-minus-one.tsv", "-p rating_column Feedback -p min_rating 7", (2, 2, 2), ""),
        ("score-0-100.csv", "-p rating_column user_score -p min_rating 50", (2, 1, 2), ""),
        (
            "rating-with-blank.csv",
            "-p rating_column my_rating -p skip_incomplete true",
            (2, 1, 2),
            "",
        ),
        ("adjacency-ragged.txt", "-p layout user_per_line", (5, 9, 14), ""),
        ("a x1 x2 x3\nb x2\nc\n", "-p layout user_per_line", (2, 3, 4), ""),
        ("1 14 12 13\n2 11 13 14\n", "-p layout rows -p feedback likes", (2, 2, 2), ""),
        ("item-first-ratings.csv", "", (3, 18, 18), "may be swapped"),
        ("item-first-ratings.csv", "-p user_column 2 -p item_column 1", (18, 3, 18), ""),
        ("pandas-header.csv", "", (2, 2, 3), ""),
        (",0,1\n0,5,7\n1,6,7\n", "", (2, 1, 2), ""),
        ("user,item,price\na,x,12.5\nb,x,80\n", "", (2, 1, 2), ""),
    ],
)
def test_describe_finds_the_likes(describe, name, flags, liked, said):
    facts = describe(name, flags)
    assert tuple(facts["liked"].values()) == liked and said in " ".join(facts["notes"])


@pytest.mark.parametrize("name", ["matrix.mtx", "matrix.npz"])
def test_a_matrix_file_is_read(describe, name):
    assert describe(name)["read"] == {"users": 3, "items": 3, "interactions": 5}


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("guest-orders.csv", "", "skip_incomplete"),
        ("feedback-minus-one.tsv", "", "rating_column"),
        ("score-0-100.csv", "", "rating_column"),
        ("rating-with-blank.csv", "", "rating_column"),
        ("rating-with-blank.csv", "-p rating_column my_rating", "skip_incomplete"),
        (THUMBS, "", "no likes (like 2, dislike 1). Set events"),
        ("events.csv", "-p events purchse", "Did you mean 'purchase'"),
        ("votes.csv", "-p events purchase", "event_column"),
        ("adjacency-ragged.txt", "", "user_per_line"),
        ("lists-kaggle.csv", "", "user_per_line"),
        ("dates-ambiguous.csv", "", "'%d-%m-%y' or '%y-%m-%d'"),
        ("dates-ambiguous.csv", "-p date_format %Q", "is no format"),
        ("dates-ambiguous.csv", "-p date_format %d%d", "date_format"),
        ("cp1251.csv", "-p encoding klingon", "No such encoding"),
        ("cp1251.csv", "-p encoding utf-8", "line 2"),
        *(
            (name, flags, "not one interaction a row")
            for name in (
                "count-first.dat",
                "count-first-single.dat",
                "blocks.txt",
                "blocks-after-remedy.txt",
            )
            for flags in ("", "-p layout user_per_line", "-p feedback likes")
        ),
        ("wide-ratings.csv", "", "not one interaction a row"),
        ("wide-ratings.csv", "-p rating_column 3 -p min_rating 0", "not one interaction a row"),
        ("user,Up,Heat,Jaws\na,5,,3\nb,,4,1\n", "", "not one interaction a row"),
    ],
)
def test_describe_asks(cli, name, flags, message):
    assert message in cli("describe", file(name), *flags.split(), code=2).stderr


def test_describe_shows_the_first_rows_the_span_and_the_repeats(cli):
    shown = " ".join(cli("describe", "quantities.csv").stdout.split())
    assert "2024-01-01 00:00:00 to 2024-02-01" in shown and "Pairs that repeat: 1." in shown
    assert "2 a milk 5.0 2024-01-01T00:00:00" in shown


def values_of(name, **parameters):
    return rf.load(file(name), **parameters).interactions.to_frame()["rating"].tolist()


def test_amounts():
    assert values_of("quantities.csv") == [9, 1, 50, 2, 2]
    assert values_of("plays-thousands.csv") == [1234, 5, 3, 2500]
    assert values_of("user;item;plays\na;x;1.234\na;y;1.234.567\nb;x;3\n") == [1234, 1234567, 3]
    assert values_of("user,item,rating\na,x,10\na,y,9.875\n", min_rating=7) == [10, 9.875]


@pytest.mark.parametrize(
    ("name", "parameters", "times"),
    [
        ("dates-month-name.csv", {}, ["2022-05-23", "2022-04-29"]),
        ("dates-12-hour.csv", {}, ["2021-01-15 15:05", "2021-12-03 11:00"]),
        ("dates-two-digit-year.csv", {}, ["2021-01-15", "2021-03-02", "2021-12-30"]),
        ("dates-compact.csv", {}, ["2021-01-02 10:00", "2022-12-31 23:59:59"]),
        (
            "dates-ambiguous.csv",
            {"date_format": "%y-%m-%d"},
            ["2021-01-15", "2022-02-14", "2021-03-20"],
        ),
        (
            "user,item,date\na,x,9999-12-31\nb,x,2021/1/5 10:00+01:00\n",
            {},
            ["9999-12-31", "2021-01-05 09:00"],
        ),
        ('user,item,date\na,x,"May 3rd, 2020"\nb,x,15-Jan-21\n', {}, ["2020-05-03", "2021-01-15"]),
    ],
)
def test_dates_are_read_in_any_row_order(name, parameters, times):
    table = pd.read_csv(file(name), dtype=str)
    for rows in (table, table[::-1]):
        read = rf.load(rows, **parameters).interactions.times
        assert read.tolist() == np.array(times, "datetime64[s]").astype(int).tolist()


def test_names_and_encodings():
    dataset = rf.load(file("a,1\na,2\nb,3\nb,4\n"), items_file="items-no-header.dat")
    assert dataset.item_names("1234") == ["Toy Story", "Heat", "Time", "Up"]
    typed = (CASES / "cp1251.csv").read_bytes().decode("cp1251").split()[1].split(",")[0]
    assert typed in rf.load("cp1251.csv", encoding="cp1251").interactions.users
    assert "set encoding" in " ".join(rf.load("cp1251.csv").notes)


@pytest.mark.parametrize("name", ["far-cell.xlsx", "expands-to-10gb.parquet"])
def test_a_small_file_is_not_expanded_past_the_limits(name):
    code = f"try: rf.load({name!r})\nexcept rf.RecfolioError as e: assert 'damaged' not in str(e)"
    assert peak_megabytes(code) < 700


@pytest.mark.parametrize("form", ["list", "prefix", "xlsx"])
def test_a_text_that_is_stored_once_counts_in_every_row(monkeypatch, form):
    monkeypatch.setattr(limits, "MAX_BYTES", 1_000_000)
    table = pd.DataFrame({"user": range(200), "item": "x" * 30_000})
    if form == "xlsx":
        table.to_excel("small.xlsx")
        assert zipfile.is_zipfile("small.xlsx")
    elif form == "list":
        table.assign(item=table["item"].str.split()).to_parquet("small.xlsx")
    else:
        how = {"use_dictionary": False, "column_encoding": {"item": "DELTA_BYTE_ARRAY"}}
        pyarrow.parquet.write_table(pyarrow.table(table), "small.xlsx", **how)
    with pytest.raises(rf.RecfolioError, match="beyond the limit"):
        rf.load("small.xlsx")


def test_a_binary_column_does_no_harm():
    pd.DataFrame({"user": [b"a", b"b"], "item": [1, 2], "photo": [b"\xff\xfe", None]}).to_parquet(
        "p"
    )
    assert rf.load("p").interactions.users.tolist() == ["a", "b"]


SWELLING = {
    "line ends": lambda: gzip.compress(b"u,a\n" + b"\n" * 151_000_000, 1),
    "short rows": lambda: b"user,item" + b",x" * 1900 + b"\n" * 3_000_000 + b"u,a\n",
    "new keys": lambda: json.dumps([{"user": 1, f"k{at}": 1} for at in range(30_000)]).encode(),
    "long user": lambda: json.dumps({"u" * 100_000: list(range(100_000))}).encode(),
}


@pytest.mark.long
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap")
@pytest.mark.parametrize("kind", SWELLING)
def test_the_limits_hold_under_a_cap_on_memory(kind):
    Path("small").write_bytes(SWELLING[kind]())
    code = (
        "rf.load('train.csv'); resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30,) * 2)\n"
        "try: rf.load('small'); sys.exit(1)\n"
        "except rf.RecfolioError as error: assert 'beyond the limit' in str(error), error"
    )
    assert peak_megabytes(code) < 800

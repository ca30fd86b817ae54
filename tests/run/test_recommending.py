"""From a log to a decision to the lists, in two commands."""

import json
import shutil

import pandas as pd
import pytest

import recfolio as rf
from helpers import ROOT, read_csv, recfolio
from recfolio.errors import RecfolioError
from recfolio.report.record import Pick, Record
from recfolio.run import recommending
from recfolio.run.manifest import read_records
from recfolio.study.delivery import full_lists

ORDERS = ROOT / "examples/orders.csv"
LOG = pd.read_csv(ORDERS, dtype={"customer": str}, parse_dates=["date"])


def test_short_and_missing_lists_are_filled_with_the_recent_bestsellers():
    day = 86_400
    rows = [("ann", item, 0) for item in "abc"] + [("bo", "a", 0), ("cy", "a", 0)]
    rows += [("bo", "e", 99 * day), ("cy", "e", 99 * day), ("di", "d", 99 * day)]
    users, items, times = zip(*rows, strict=True)
    likes = rf.Interactions.from_pairs(users, items, times=times)
    model = rf.UKNN(1).fit(likes)
    table = full_lists(model, likes, 2, ["new", "ann", "bo"])
    assert table[["user", "item", "rank", "source"]].to_numpy().tolist()[:5] == [
        ["new", "e", 1, "bestsellers"],
        ["new", "d", 2, "bestsellers"],
        ["ann", "e", 1, "model"],
        ["ann", "d", 2, "bestsellers"],
        ["bo", "d", 1, "bestsellers"],
    ]
    assert list(full_lists(model.without("e"), likes, 2, ["new"])["item"]) == ["d", "a"]


@pytest.mark.parametrize(
    "text", ["P10\nP11\n", "product\r\nP10\r\nP11", "P10,P11\n", "stock;product\n0;P10\n0;P11\n"]
)
def test_a_file_of_excluded_items_as_people_type_it(cli, tmp_path, text):
    (file := tmp_path / "out.csv").write_text(text)
    given = ORDERS, "--algorithm", "popular", "-n", 80, "-p", "repeats", "allow"
    items = set(read_csv(cli("recommend", *given, "-p", "exclude_items", file).stdout)["item"])
    assert set(LOG["product"]) - items == {"P10", "P11"}


def test_excluded_items_may_be_none_but_not_all_unknown(cli, tmp_path):
    given = "recommend", ORDERS, "--algorithm", "popular", "-p", "exclude_items", tmp_path / "out"
    for text in ("", "product\n"):
        (tmp_path / "out").write_text(text)
        assert "names 0 items" in cli(*given).stderr
    (tmp_path / "out").write_text("10\n11\n")
    assert "none of the items" in cli(*given, code=2).stderr


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    home = tmp_path_factory.mktemp("shop")
    data = shutil.copy(ORDERS, home / "purchases.csv")
    recfolio("run", "--data", data, "-p", "trials", 3, "--out", home / "results")
    return home / "results"


@pytest.mark.long
def test_the_two_commands(shop, cli, tmp_path):
    (record,) = read_records(shop).values()
    pick, test, gain, *_ = record.advice
    assert record.name == "07_your_study" and pick.startswith("Pick ") and "“purchases”" in pick
    assert "last 20%" in test and "repeats count" in test and "go on to buy" in gain
    assert ("Buy Again" in pick) == ("never offers anything that is new" in record.advice[3])
    assert "Keep" not in (shop / "index.html").read_text()
    assert (
        "picks" not in json.loads((shop / "manifest.json").read_bytes())["notebooks"][record.name]
    )
    both = pd.read_csv(shop / "tables/study_new_items.csv").set_index(["metric", "algorithm"])
    assert both.loc["ndcg"]["new_mean"].isna().pipe(lambda gaps: list(gaps.index[gaps])) == [
        "buy_again"
    ]
    assert (shop / "lists/purchases-study/0/recent.csv").exists()

    def lists(*flags):
        return read_csv(cli("recommend", shop, *flags).stdout).astype({"user": str})

    usual = lists()
    assert usual.groupby("user")["item"].nunique().to_dict() == dict.fromkeys(LOG["customer"], 10)
    assert usual["name"].notna().all()
    few = LOG.groupby("customer")["product"].nunique().pipe(lambda count: count.index[count < 3])
    assert set(usual.query("rank == 1 and source == 'bestsellers'")["user"]) == set(few)

    sold_out = usual["item"].value_counts().index[:20]
    (tmp_path / "out.csv").write_text("\n".join(sold_out))
    for row in record.picks["purchases"].rows:
        found = lists("--algorithm", row, "-p", "exclude_items", tmp_path / "out.csv")
        assert len(found) == 1500 and not found["item"].isin(sold_out).any()

    tuned = record.picks["purchases"].rows["iknn"].values
    flags = [word for pair in tuned.items() for word in ("-p", *pair)]
    flags += ["-p", "repeats", "allow", "-p", "min_item_users", "2", "--user", "1001"]
    by_hand = read_csv(cli("recommend", ORDERS, "--algorithm", "iknn", *flags).stdout)
    assert list(lists("--algorithm", "iknn", "--user", 1001)["item"]) == list(by_hand["item"])

    assert set(lists("--user", "stranger")["source"]) == {"bestsellers"}
    assert "no customer with the id stranger" in cli("recommend", shop, "--user", "stranger").stderr
    pd.concat([LOG, LOG.tail(30).assign(customer="2000")]).to_csv(
        tmp_path / "newer.csv", index=False
    )
    assert lists("--data", tmp_path / "newer.csv", "--user", 2000)["source"][0] == "model"
    assert "Did you mean 'ease'" in cli("recommend", shop, "--algorithm", "eas", code=2).stderr


@pytest.mark.long
def test_a_trade_off_is_delivered_with_its_reranker_and_own_code_needs_trust(cli, tmp_path):
    shutil.copy(ROOT / "examples/second_look.py", tmp_path / "mine.py")
    flags = f"-p algorithms {tmp_path}/mine.py:SecondLook -p tune false -p repeats exclude".split()
    out = tmp_path / "results"
    recfolio(
        "run", "08", "--data", ORDERS, *flags, "-p", "require", "popularity_pct<=30", "--out", out
    )
    (tmp_path / "mine.py").unlink()
    recipe = read_records(out)["08_trade_offs"].picks["orders"].rows["choice"]
    assert recipe.algorithm in ("popularity", "mmr", "calibration") and recipe.values != {
        "strength": 0
    }
    assert "--trust" in cli("recommend", out, code=2).stderr
    chosen, plain = (
        cli("recommend", out, "--trust", *more).stdout
        for more in ((), ("--algorithm", "secondlook"))
    )
    assert len(read_csv(chosen)) == 1500 and chosen != plain


@pytest.mark.long
def test_the_papers_analysis_says_that_it_ignores_the_times(tmp_path):
    recfolio("run", "03", "--data", ORDERS, "-p", "tune", "false", "--out", tmp_path)
    page = (tmp_path / "index.html").read_text()
    assert "has times, but we follow the paper" in page and "the most accurate is" not in page
    assert "has no pick" in recfolio("recommend", tmp_path, code=2).stderr


def test_a_study_of_your_own_data_comes_before_what_a_plain_run_left(tmp_path, monkeypatch):
    def record(name, dataset, given):
        pick = Pick(source=dataset, row="popular", rows={}, n=10, repeatable=False)
        return Record(name=name, given=given, picks={dataset: pick})

    records = {
        "07": record("07", "orders", {"data": ["orders.csv"]}),
        "08": record("08", "ml-1m", {}),
    }
    monkeypatch.setattr(recommending, "read_records", lambda _: records)
    assert recommending.Study.of(tmp_path, None, None).dataset == "orders"
    assert recommending.Study.of(tmp_path, None, "newer.csv").dataset == "orders"
    assert recommending.Study.of(tmp_path, None, "ml-1m").dataset == "ml-1m"

    records["08"] = record("08", "other", {"data": ["other.csv"]})
    with pytest.raises(RecfolioError, match="has picks for other and orders"):
        recommending.Study.of(tmp_path, None, None)

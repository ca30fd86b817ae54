"""A doubt that would change the numbers is refused, and the remedy in the message works."""

import io
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import recfolio as rf
from helpers import ROOT

pytestmark = pytest.mark.filterwarnings("error::recfolio.errors.RecfolioWarning")


@pytest.fixture(autouse=True)
def among_the_cases(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests" / "cases", tmp_path / "cases"))


def load(content, **parameters):
    if "\n" in content:
        Path("new.csv").write_text(content, encoding="utf-8")
    return rf.load("new.csv" if "\n" in content else content, **parameters).interactions


def log(name, *values):
    """Twelve rows, each a pair of its own, and a column that takes these values in turn."""
    rows = (f"u{at % 3},i{at},{values[at % len(values)]}\n" for at in range(12))
    return f"user,item,{name}\n{''.join(rows)}"


def with_guest(guest, first=1001):
    rows = [f"{first + at % 12},p{at}\n" for at in range(36)]
    return "customer,product\n" + "".join(rows + [f"{guest},p{at}\n" for at in range(30)])


def shop(rows=240, **columns):
    """Each row is a pair of its own. A column is a function of the row's number."""
    usual = {"customer": lambda at: 1001 + at % 24, "product": lambda at: f"p{at % 25}"}
    table = {name: [*map(cell, range(rows))] for name, cell in (usual | columns).items() if cell}
    return pd.DataFrame(table).to_csv(index=False)


def one_in_four(odd, usual):
    return lambda at: usual if at % 4 else odd


def day(at):
    return f"2024-03-{1 + at % 28:02}"


def joining_day(at):
    return day(at % 24)


DATED = "user,item,date\n" + "".join(
    f"u{at % 9},i{at},2024-03-{1 + at % 28:02}\n" for at in range(200)
)
GUESTS = "NULL", "0", "(not set)", "guest", "-1", "\\N", "00000000-0000-0000-0000-000000000000"
GUESTS += "Walk-in Customer", "guest@example.com", "[deleted]", "#REF!"
SKIP = {"skip_incomplete": True}
TRUST = {"trust_ids": True}
LIKES = {"feedback": "likes"}
REFUNDS = "-$22.45", "(1,061.43)", "22.45-", "-22,45 €"


@pytest.mark.parametrize(
    ("content", "message", "remedy", "likes"),
    [
        ("files/orders-status.csv", "such as completed.", {"events": "completed"}, 8),
        ("files/orders-status.csv", "event_column to none", {"event_column": "none"}, 20),
        ("files/events-impressions.csv", "such as click.", {"events": "click"}, 6),
        ("events.csv", "view 3, purchase 2, cart 1", {"events": "purchase"}, 2),
        (log("x", "OK", "OK", "Cancelled"), "such as ok.", {"events": "ok"}, 8),
        (log("x", "Impression", "Click"), "such as click.", {"events": "click"}, 6),
        (
            log("status", "shipped", "Paid", "Partly refunded"),
            "paid",
            {"events": "shipped,paid"},
            8,
        ),
        (log("order_status", "fertig", "storniert"), "events", {"events": "fertig"}, 6),
        (log("is_refunded", 0, 0, 0, 1), "3 of 12 rows", {"events": "no"}, 9),
        (log("is_refunded", 0, 1), "undone", {"event_column": "is_refunded", "events": "0"}, 6),
        (log("status,refunded", "1,0", "1,1", "0,0"), "such as 1.", {"events": "1,no"}, 4),
        (shop(cancelled_at=one_in_four("", "2024-01-05")), "180 of", {"events": "no"}, 60),
        (shop(date_read=day), "'date_read' may say when", {"time_column": "date_read"}, 240),
        (shop(borrowed=day, return_date=day), "'borrowed'", {"time_column": "borrowed"}, 240),
        (log("action,state", "buy,paid", "buy,failed", "view,"), "buy", {"events": "buy,paid"}, 4),
        (log("amount", 9.5, 20, -9.5), "refund", {"rating_column": 3, "feedback": "counts"}, 8),
        ("files/orders-guest-zero.csv", "'0', which looks like a placeholder", SKIP, 36),
        ("files/orders-guest-zero.csv", "trust_ids", TRUST, 56),
        ("guests-as-na.csv", "skip_incomplete", SKIP, 3),
        *((with_guest(guest), "30 of 66 rows", SKIP, 36) for guest in GUESTS),
        (with_guest("0", first=1), "placeholder", SKIP, 36),
        ("files/isbn-rounded.csv", "spreadsheet", TRUST, 18),
        ("user;isbn\na;9,78014E+12\nb;9,78015E+12\n", "rounded", TRUST, 2),
        ("user,item\nAnn,x\nann,y\n", "count as two users", TRUST, 2),
        ("user,item\n7,x\n7.0,y\n", "count as two users", TRUST, 2),
        ("user,item\na,Zo\xeb\nb,Zoe\u0308\n", "count as two items", TRUST, 2),
        ("watch-ratio.csv", "watch_ratio", {"rating_column": "watch_ratio", "min_rating": 2}, 18),
        (log("dwell_ms", 300, 41_000), "feedback to likes", {"feedback": "likes"}, 12),
        ("day-and-exact-time.csv", "time_ms", {"time_column": "time_ms"}, 48),
        (log("date,hour_time", "2024-01-01,10:15"), "Join the two", {"time_column": "date"}, 12),
        (DATED + "u1,z,2100-01-01\n", "line 202: its date, 2100", {"time_column": "date"}, 201),
        (log("InvoiceDate", "1/2/2011"), "day first or month", {"date_format": "%d/%m/%Y"}, 12),
        ("zone-letters.csv", "EST", {"time_column": "none"}, 4),
        ("0,1,2\n5,7,4\n6,7,5\n", "number the columns", {"layout": "rows"}, 3),
        *(
            (
                shop(quantity=lambda at: 1, amount=one_in_four(refund, "$9.50")),
                "refund",
                {"rating_column": "amount", "feedback": "counts"},
                180,
            )
            for refund in REFUNDS
        ),
        (shop(product_qty=one_in_four(-1, 2)), "refund", LIKES, 240),
        (
            shop(cancelled_at=one_in_four("2024-01-05", "")),
            "set events to no.",
            {"events": "no"},
            180,
        ),
        (shop(amount_refunded=one_in_four(9.5, 0.0)), "set events to no.", {"events": "no"}, 180),
        (shop(refunds=one_in_four("[17]", "[]")), "60 of 240", {"events": "no"}, 180),
        (shop(skipped=one_in_four(True, False)), "60 of 240", {"events": "no"}, 180),
        (shop(order_status_id=one_in_four(7, 5)), "5 180, 7 60", {"events": "5"}, 180),
        (shop(kind=one_in_four("Credit Memo", "Invoice")), "invoice.", {"events": "invoice"}, 180),
        (shop(order_status=one_in_four("paid", "")), "first line", {"events": "paid,empty"}, 240),
        (shop(400, customer=lambda at: at if at % 2 else "CASH"), "a tenth", TRUST, 225),
        (shop(customer=lambda at: f"{7 * 10**14 + at % 24}0"), "rounded", TRUST, 240),
        (shop(customer=lambda at: 2**60 + 256 * (at % 24)), "rounded", TRUST, 240),
        (shop(item_id=lambda at: at), "item_column", {"item_column": "product"}, 240),
        (
            shop(customer=None, user_id=lambda at: at % 2, customer_id=lambda at: at % 24),
            "user_column",
            {"user_column": "customer_id"},
            240,
        ),
        (shop(rating=lambda at: 3 + at % 25 / 20), "average", LIKES, 240),
        (shop(sold_at=day, shipped_at=day), "time_column", {"time_column": "sold_at"}, 240),
        (shop(created_at=joining_day, paid_on=day), "'paid_on'", {"time_column": "paid_on"}, 240),
        (shop(Date=day, Time=lambda at: "10:15"), "Join the two", {"time_column": "Date"}, 240),
        (shop(date=day, clock=lambda at: "10:15+01:00"), "Join", {"time_column": "date"}, 240),
        (shop(date=lambda at: "57:27.0"), "not a time", {"time_column": "none"}, 240),
        (shop(date=one_in_four("0000-00-00", "2024-03-01")), "0000", SKIP, 180),
        (
            shop(views=lambda at: 1 + at % 7, liked=one_in_four(0, 1)),
            "'liked' or column 'views'",
            {"rating_column": "liked"},
            180,
        ),
        *(
            (
                shop(**{name: one_in_four(low, high)}),
                name,
                {"rating_column": name, "min_rating": least},
                180,
            )
            for name, low, high, least in (
                ("watch_time", "00:00:59", "00:01:00", 60),
                ("progress", "7%", "95%", 50),
                ("review", "★★☆☆☆", "★★★★☆", 4),
                ("review", "2.0 out of 5 stars", "4.0 out of 5 stars", 4),
            )
        ),
    ],
    ids=lambda value: repr(value)[-24:],
)
def test_a_doubt_is_refused_until_it_is_settled(content, message, remedy, likes):
    with pytest.raises(rf.RecfolioError, match=re.escape(message)):
        load(content)
    data = load(content, **remedy)
    assert (data.matrix.data >= remedy.get("min_rating", 0.1)).sum() == likes


@pytest.mark.parametrize(
    "content",
    [
        log("price", 1.99, 4.5, 3),
        log("country", "NO", "NA", "DE"),
        log("state", "CA", "NY"),
        log("status", "gold", "silver"),
        log("order_status", "shipped", "delivered"),
        log("event", "view"),
        log("title", "Up", "Return", "Cancelled Flight", "Play"),
        log("category", "Noise cancelling headphones", "Impressionism"),
        log("store_id", 1, 2, 3),
        log("discount_pct", 0, 5, 10),
        log("duration", 95, 121),
        log("date,length", "2024-01-01,3:45"),
        log("date,shipped_at", "2024-01-01,2024-01-05 10:00", "2024-01-01,2024-01-07 11:00"),
        "user,item\n" + "".join(f"{at // 5},{at}\n" for at in range(12)),
        "user,item\n" + "".join(f"{['007', '7', 'NA'][at % 3]},{at}\n" for at in range(12)),
    ],
    ids=lambda value: repr(value[10:30]),
)
def test_an_ordinary_file_is_read_with_no_question(content):
    assert len(load(content)) == len(load(content, **SKIP)) + 4 * ("007" in content) == 12


@pytest.mark.parametrize(
    "columns",
    [
        {"newsletter": lambda at: at % 24 % 2},
        {"in_stock": lambda at: at % 25 % 2},
        {"imdb_score": lambda at: at % 25 / 3},
        {"Lineitem quantity": one_in_four(2, 1)},
        {"net_profit": one_in_four(-4.5, 3)},
        {"quantity": lambda at: 1, "discount_amount": one_in_four(-4.5, 0)},
        {"refund_policy": one_in_four("30 days", ""), "return_customer": one_in_four("Y", "N")},
        {"quantity": lambda at: 1, "units_in_stock": lambda at: at - 3, "fraud_score": float},
        {"payment": one_in_four("card", "invoice"), "watch_quality": one_in_four("4K", "720p")},
        {"customer": lambda at: at % 199, "account_created": lambda at: day(at % 199)},
        {"status": one_in_four("gold", "silver")},
        {"signup_date": joining_day, "born_on": joining_day},
        {"app_version": lambda at: f"1.2.{at % 7}", "candidate_phone": lambda at: 4 * 10**9 + at},
        {"customer": lambda at: 2**60 + 255 * (at % 24)},
    ],
    ids=",".join,
)
def test_facts_about_the_order_the_user_or_the_item_are_passed_over(columns):
    data = load(shop(**columns))
    assert len(data) == 240 and data.times is None


@pytest.mark.parametrize("name", ["date_created", "Checkout Date", "occurred_at", "Datum"])
def test_a_name_that_is_made_of_words_for_an_event_marks_the_time(name):
    usual = load(shop(date=day))
    assert load(shop(member_since=joining_day, **{name: day})).fingerprint == usual.fingerprint


def test_customers_with_one_order_each_keep_its_date():
    for name in ("order_date", "date_of_purchase"):
        assert load(shop(**{name: joining_day}, shipped_at=joining_day)).times is not None


def test_a_return_with_a_negative_quantity_needs_no_question():
    assert len(load(shop(quantity=one_in_four(-1, 1), total=one_in_four(-5, 5)))) == 240


def test_an_outsized_user_is_not_left_out_with_the_guests():
    with pytest.raises(rf.RecfolioError, match="a tenth"):
        load(shop(400, customer=lambda at: at if at % 2 else 14), **SKIP)


def test_the_second_question_keeps_the_answer_to_the_first(cli):
    content = shop(order_status=one_in_four("failed", "paid"), cancel_reason=lambda at: "x"[at:])
    with pytest.raises(rf.RecfolioError, match=r"such as no,paid\."):
        load(content, events="no")
    assert "180 rows" in cli("describe", "new.csv", "-p", "events", "no,paid").stdout


@pytest.mark.parametrize(("marks", "message"), [((1,), "no likes"), ((1, 1, 0), "such as 0")])
def test_refunds_are_no_likes_in_a_column_that_is_named(marks, message):
    with pytest.raises(rf.RecfolioError, match=message):
        load(log("is_refunded", *marks), event_column="is_refunded")


def test_what_stands_for_no_time_may_be_an_id():
    assert len(load("user,item\nNaT,a\nAnn,0000-00-00-1\n", **SKIP)) == 2


def test_impressions_in_a_cell_are_no_likes():
    with pytest.raises(rf.RecfolioError, match="shown and not clicked"):
        load("user,items\nU1,N1-0 N2-1\nU2,N2-0 N3-1\n", layout="user_per_line")


def test_a_doubt_is_the_same_in_a_typed_source():
    for content, message in (
        (with_guest(0), "placeholder"),
        (log("x", "paid", "refund"), "events"),
    ):
        pd.read_csv(io.StringIO(content)).to_parquet("new")
        with pytest.raises(rf.RecfolioError, match=message):
            rf.load("new")


def test_an_offset_from_gmt_has_its_usual_sign():
    times = load("zone-gmt-offset.csv").to_frame().set_index("item")["timestamp"]
    assert pd.to_datetime(times["jam"], unit="s") == pd.Timestamp("2024-02-29 11:00")


def test_several_items_in_a_cell_are_asked_about_and_the_remedy_works():
    given = {"user_column": 2, "item_column": 4, "feedback": "likes"}
    with pytest.raises(rf.RecfolioError, match="user_per_line"):
        load("history-in-a-cell.tsv", **given)
    data = load("history-in-a-cell.tsv", **given, layout="user_per_line")
    assert data.size() == {"users": 3, "items": 5, "interactions": 8}


def test_plain_ascii_gets_no_advice_about_its_encoding():
    assert "1252" not in " ".join(rf.load("shop-likes.csv").notes)

"""A study of one's own data is tested as that data calls for, unless the user says otherwise."""

import numpy as np
import pandas as pd
import pytest

import recfolio as rf
from helpers import ROOT, read_csv
from recfolio.paper.protocols import study_task
from recfolio.report.advice_text import left_out

LOG = pd.read_csv(ROOT / "examples/orders.csv", parse_dates=["date"])
CUT = LOG["date"].quantile(0.8, interpolation="lower")
PAIR = ["customer", "product"]


def task_of(rows, **parameters):
    return study_task(rf.load(rows), rf.Settings(**parameters), 3)


def kind_of(task):
    return len(task.splits), task.splits[0].by_time, task.splits[0].train.repeatable


def test_a_log_with_repeats_is_tested_on_its_future_with_them():
    task = task_of(LOG)
    share = LOG[LOG["date"] <= CUT].duplicated(PAIR).mean()
    assert kind_of(task) == (1, True, True) and task.rivals == ("recent", "buy_again")
    assert f"{share:.0%} of the earlier purchases" in task.why
    train, test = task.splits[0]
    assert train.times.max() == CUT.timestamp() < test.times.min()
    assert len(task.new_items.test) == (~test.among(train)).sum() > 0


def test_repeats_after_the_cut_or_in_one_basket_decide_nothing():
    first = LOG.drop_duplicates(PAIR)
    later = first.sample(len(first) // 8, random_state=0).assign(date=pd.Timestamp("2026-01-05"))
    for rows in (pd.concat([first, later]), pd.concat([first, first])):
        task = task_of(rows)
        assert kind_of(task) == (1, True, False) and not task.rivals


@pytest.mark.parametrize(
    ("parameters", "kind"),
    [
        ({"split": "random"}, (3, False, False)),
        ({"repeats": "exclude"}, (1, True, False)),
        ({"repeats": "allow"}, (1, True, True)),
        ({"test_from": "2025-11-01"}, (1, True, True)),
        ({"split": "last"}, (1, False, True)),
    ],
)
def test_what_the_user_sets_stands(parameters, kind):
    assert kind_of(task_of(LOG, **parameters)) == kind


def test_the_split_is_random_without_times_or_without_a_future():
    assert "it has no times" in task_of(LOG.drop(columns="date")).why
    one_visit = LOG.assign(date=pd.Timestamp("2025") + pd.to_timedelta(LOG["customer"], "D"))
    few_return = one_visit["date"].mask(
        (LOG["customer"] < 1010) & (LOG["date"] > CUT), one_visit["date"].max()
    )
    for rows in (one_visit, one_visit.assign(date=few_return), LOG.assign(date=CUT)):
        task = task_of(rows)
        assert kind_of(task) == (3, False, False) and "too few" in task.why


def test_named_data_keeps_the_papers_split(real):
    task = study_task(real("ml-100k"), rf.Settings(), 2)
    assert kind_of(task) == (2, False, False) and not task.why


def test_who_is_left_out_is_counted():
    task = task_of(LOG)
    past, future = LOG[LOG["date"] <= CUT], LOG[LOG["date"] > CUT]
    items = past.groupby("customer")["product"].nunique()
    dropped = LOG["customer"].isin(items.index[items < 12])
    is_new = ~future["customer"].isin(past["customer"])
    out = task.left_out
    assert (out.users, out.dropped_users) == (150, (items < 12).sum())
    assert out.new_users == future["customer"][is_new].nunique() > 0
    assert np.allclose([out.dropped_share, out.new_share], [dropped.mean(), is_new.mean()])
    assert f"{out.dropped_users} of the 150 customers" in left_out(task)


def test_the_split_command_follows_the_data(cli, tmp_path):
    cli("split", "--data", ROOT / "examples/orders.csv", "--out", tmp_path)
    (folder,) = (tmp_path / "splits/orders-study").iterdir()
    assert read_csv((folder / "test.csv").read_text())["timestamp"].min() > CUT.timestamp()


def test_names_in_the_log_are_the_items_and_never_the_customers():
    assert rf.load(LOG).item_names(["P10"]) == ["Assam tea"]
    people = LOG.drop(columns="description").assign(name="Person " + LOG["customer"].astype(str))
    for rows in (people, people.drop_duplicates("product")):
        assert rf.load(rows).item_names(["P10"]) == ["P10"]

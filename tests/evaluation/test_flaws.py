"""Lists and files whose scores would mean nothing are refused, and the rest get one rule."""

import numpy as np
import pandas as pd
import pytest

import recfolio as rf
from helpers import ROOT, planted, random_interactions, read_csv


@pytest.fixture
def evaluate(cli, monkeypatch):
    monkeypatch.chdir(ROOT / "tests/cases/numbers")

    def run(test, *lists, flags="", code=0):
        files = "--train", "train.csv", "--test", test, "--lists", *lists
        result = cli("evaluate", *files, "-n", 3, *flags.split(), code=code)
        return result.stderr if code else read_csv(result.stdout)

    return run


def test_a_list_of_its_first_item_alone_is_no_better(evaluate):
    table = evaluate("test.csv", "lists-first-is-hit.csv", "lists-first-only.csv", flags="-n 4")
    assert table["precision"].tolist() == [0.25, 0.25]
    assert table[["f1", "f1_per_user"]].to_numpy() == pytest.approx(0.4)


def test_one_star_is_no_hit(evaluate):
    assert evaluate("test.csv", "lists.csv")["ndcg"].item() == 0.5
    assert evaluate("test-stars.csv", "lists.csv")["ndcg"].item() == 0
    assert evaluate("test-stars.csv", "lists-first-only.csv")["ndcg"].item() == 0


@pytest.mark.parametrize(
    ("test", "lists", "flags", "message"),
    [
        ("test-overlaps.csv", "lists-of-seen.csv", "", "set repeats to allow"),
        ("test.csv", "lists-other-split.csv", "", "another split: 12 of their 18"),
        ("test.csv", "lists-other-split.csv", "-p repeats exclude", "another split"),
        ("test-stars.csv", "lists-of-test-pairs.csv", "-p min_rating 4", "predictions"),
    ],
)
def test_what_cannot_be_scored_is_refused(evaluate, test, lists, flags, message):
    assert message in evaluate(test, lists, flags=flags, code=2)


def test_repeats_settles_an_overlap(evaluate):
    table = evaluate("test-overlaps.csv", "lists-of-seen.csv", flags="-p repeats allow")
    assert table["ndcg"].item() == 1


def test_ready_files_have_the_likes_that_a_run_would_find():
    rows = planted()
    train, test = rows[rows.index % 5 > 0], rows[::5]
    lists = rf.Popular().fit(train).recommend()
    split = rf.evaluate(train, test, {"x": lists}).split
    for part, table in ((split.train, train), (split.test, test)):
        likes = rf.apply_filters(rf.load(table), [rf.Likes()]).interactions
        assert part.to_frame().equals(likes.to_frame())
    for scale in (test.assign(rating=2 * test["rating"]), {"u0": {"i1": 5, "i2": 1}}):
        with pytest.raises(rf.RecfolioError, match="min_rating"):
            rf.evaluate(train, scale, {"x": lists})


def test_an_experiment_refuses_the_same_lists():
    data = random_interactions(0, 400, 600, 0.03)
    split, other = (rf.RandomSplit(0.2, seed)(data) for seed in range(2))
    random = np.random.default_rng(0)
    answers = split.test.to_frame()[["user", "item"]]
    negatives = answers.assign(item=random.choice(data.items, len(answers)))
    made = {
        "another split": rf.Popular().fit(other.train).recommend(),
        "all the data": rf.Popular().fit(data).recommend(),
        "predictions": answers.assign(score=random.random(len(answers))),
        "among a sample": pd.concat([answers, negatives]).assign(score=1),
    }
    for cause, lists in made.items():
        with pytest.raises(rf.RecfolioError, match=cause):
            rf.experiment(None, [split], {"x": lists})
    for algorithm in (rf.Popular(), rf.Random()):
        fair = algorithm.fit(split.train).recommend(len(data.items))
        assert rf.experiment(None, [split], {"x": fair}).summary["ndcg"].item() > 0


def test_a_small_shops_lists_from_all_its_data_are_refused():
    data = rf.apply_filters(rf.load(planted(150)), [rf.Likes()]).interactions
    with pytest.raises(rf.RecfolioError, match="all the data"):
        rf.experiment(data, [rf.LastSplit()], {"now": rf.IKNN().fit(data).recommend()})


def test_allowing_repeats_does_not_hide_another_split(cli, monkeypatch):
    monkeypatch.chdir(ROOT / "tests/cases/numbers")
    flags = "--train train.csv --test test.csv --lists lists-other-split.csv -p repeats allow"
    assert "may be from another split" in cli("evaluate", *flags.split()).stderr

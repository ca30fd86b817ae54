"""Tuning, the two analyses, and what goes beyond them, on data with planted structure."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import recfolio as rf
from helpers import likes, python_blocks, read_csv, write_documented_algorithm
from recfolio.core.splits import Fold
from recfolio.paper import with_presets
from recfolio.tuning.choice import cross_validate

SMALL = {"uknn_k": 10, "wmf_factors": 3, "wmf_iterations": 5}


@pytest.fixture(scope="module")
def analysis(dataset):
    return rf.bias_analysis(dataset, extra_algorithms="random,ease,rp3beta,ensemble", **SMALL)


def test_personalised_algorithms_find_the_planted_camps(analysis):
    f1 = analysis.table2.set_index("algorithm")["f1"]
    assert (f1.drop(["popular", "random"]) > 2 * f1["popular"]).all() and f1["popular"] > f1[
        "random"
    ]
    assert set(analysis.table2["source"]) == {"not the paper's data"}


def test_figure1_counts_the_users_who_are_offered_an_item(analysis):
    train, offered = analysis.evaluation.split.train, analysis.evaluation.lists["uknn"].to_frame()
    rows = analysis.figure1.query("algorithm == 'uknn'")
    assert train.to_frame()["item"].value_counts()[rows["item"]].is_monotonic_decreasing
    expected = [(offered["item"] == item).sum() / len(train.users) for item in rows["item"]]
    assert len(rows) == 60 and rows["frequency"].tolist() == expected


def test_cross_validation_equals_a_plain_loop(dataset):
    prepared = rf.prepare(dataset, folds=3)
    data, outer = prepared.interactions, prepared.splitter
    grid = {"side": ("source", "candidate"), "k": (1, 20)}
    tuning = cross_validate(data, rf.folds(outer, 3), rf.IKNN(), grid)
    for row in tuning.curve.itertuples():
        folds = [Fold(outer, at, 3, 0)(data) for at in range(3)]
        lists = [rf.IKNN(row.k, side=row.side).fit(fold.train).recommend() for fold in folds]
        assert row.f1 == pytest.approx(
            np.mean([f1 for f1, _ in map(rf.METRICS["f1"].measure, lists, folds)])
        )
    assert len(tuning.curve) == 4 and tuning.best.k == 20


def test_no_algorithm_ever_sees_a_test_interaction(dataset):
    seen = []

    @dataclass(frozen=True)
    class Spy(rf.Algorithm):
        setting: int = 1
        grid = {"setting": (1, 2)}

        def scorer(self, train, seed):
            seen.append(train.matrix)
            return rf.Popular().scorer(train, seed)

    result = rf.bias_analysis(dataset, algorithms=[Spy, "popular", "ensemble"], fair=True)
    assert len(seen) > 10
    assert all(train.multiply(result.evaluation.split.test.matrix).nnz == 0 for train in seen)


def test_where_settings_come_from(dataset):
    def chosen(data, **parameters):
        settings = rf.Settings(**{"algorithms": "uknn,iknn"} | parameters)
        prepared, search = rf.prepare(data), None if settings.tune is False else rf.GridSearch()
        untuned = rf.entrants(settings.algorithms, settings.fixed)
        untuned = with_presets(untuned, prepared, settings.tune)
        choices = rf.choose(prepared.interactions, rf.folds(rf.RandomSplit()), untuned, search)
        return [f"{choices.algorithms[key].k} {choices.origins[key]}" for key in ("uknn", "iknn")]

    papers = replace(dataset, name="hetrec-ml", named=True)
    assert chosen(papers) == ["140 the paper", "300 the paper"]
    assert chosen(papers, tune=True) == chosen(dataset)
    assert chosen(dataset)[0].endswith("cross-validation") and chosen(dataset)[1] == "300 the paper"
    assert chosen(dataset, tune=False)[0] == "140 the paper, for hetrec-ml"
    assert chosen(dataset, uknn_k=7, iknn_k=8) == ["7 given", "8 given"]
    assert chosen(dataset, algorithms=[rf.UKNN(3), rf.IKNN(4)]) == ["3 given", "4 given"]


def test_ease_is_skipped_with_a_reason_beyond_its_limit(dataset):
    result = rf.bias_analysis(dataset, algorithms=["popular", rf.EASE(max_items=5)])
    assert (
        list(result.table2["algorithm"]) == ["popular"]
        and "limit of 5" in result.choices.skipped["ease"]
    )
    with pytest.raises(rf.RecfolioError, match="dense in items"):
        rf.EASE(max_items=5).fit(dataset.interactions)


def test_the_parts_of_a_list_add_up(dataset):
    curves = rf.comparative_analysis(dataset, k_values=[5, 40], extra_algorithms="popular").figure2
    assert curves["k"].tolist() == [5, 40] and not curves["short_lists"].any()
    assert np.allclose(curves["unique_items"] + curves["common_items"], 10)
    assert np.allclose(
        curves["unique_precision"] + curves["common_precision"], curves["uknn_precision"]
    )
    assert curves["iknn_precision"].nunique() == curves["popular_precision"].nunique() == 1


def test_the_documented_examples_run(dataset, ratings_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "likes.csv").write_bytes(ratings_file.read_bytes())
    write_documented_algorithm(tmp_path)
    names = {}
    exec("\n".join(python_blocks("own-algorithm.md")[1:]), names)
    f1 = names["results"].summary.set_index("algorithm")["f1"]
    assert f1["mine"] > f1["popular"]
    exec("\n".join(python_blocks("library.md")), names)
    assert names["results"].summary["precision"].gt(0).all() and names["choices"].tunings


def table(out, name):
    return read_csv(out / "tables" / f"{name}.csv")


def test_replication_repeats_the_single_run_and_labels_its_verdicts(course_run, dataset):
    second = table(course_run, "table2_splits").query("split == 1 and protocol == 'as_run'")
    alone = rf.bias_analysis(dataset, seed=1, tune=False).table2
    assert second["f1"].tolist() == pytest.approx(alone["f1"].tolist())
    cell = table(course_run, "table2_spread").query("metric == 'f1'").iloc[0]
    assert cell["mean"] == pytest.approx((cell["min"] + cell["max"]) / 2) and cell["std"] > 0

    claims = table(course_run, "claims")
    own, absent = claims[claims["dataset"] == "stars"], claims[claims["dataset"] != "stars"]
    assert len(own) == 30 and set(absent["verdict"]) == {"cannot be tested here"}
    judged = own[own["verdict"] != "cannot be tested here"]
    assert len(judged) >= 14 and judged["evidence"].str.startswith("On other data").all()


def test_sensitivity_changes_one_thing(course_run, dataset):
    effects = table(course_run, "sensitivity")
    assert effects["choice"].nunique() == 5
    row = effects.query("variant == 'alpha = 40' and metric == 'diversity'").iloc[0]
    for column, alpha in (("baseline", 1), ("value", 40)):
        runs = [
            rf.bias_analysis(dataset, algorithms=[rf.WMF(25, 40, alpha)], seed=s) for s in (0, 1)
        ]
        assert row[column] == pytest.approx(np.mean([r.table2["diversity"] for r in runs]))


def test_members_are_chosen_by_uniqueness_among_the_accurate():
    offers = {"best": "abcdw", "twin": "abcdx", "near": "abcfx", "novel": "fghiy", "noise": "vwxyz"}
    tables = {
        k: pd.DataFrame({"user": "u", "item": list(v), "rank": range(5)}) for k, v in offers.items()
    }
    validation = rf.evaluate(likes(v="v w x y z"), likes(u="a b c d e f g h i"), tables, n=5)
    f1 = validation.summary.set_index("algorithm")["f1"]
    assert rf.pick_members(f1, validation.uniqueness) == ["best", "novel", "near"]


def test_user_groups_are_thirds_by_taste(course_run):
    groups = table(course_run, "user_groups").query("algorithm == 'popular'")
    assert groups["group"].tolist() == ["niche", "middle", "mainstream"]
    assert groups["own_popularity_pct"].is_monotonic_increasing and np.ptp(groups["users"]) <= 3
    overall = np.average(groups["precision"], weights=groups["users"])
    assert overall == pytest.approx(table(course_run, "beyond")["precision"].iloc[0])


def test_the_iknn_sweep_passes_through_table2(course_run):
    at_300 = table(course_run, "iknn_sweep").set_index("k").at[300, "f1"]
    assert at_300 == table(course_run, "table2").set_index("algorithm").at["iknn", "f1"]


def test_the_cut_in_time_moves_forward(course_run):
    windows = table(course_run, "over_time").query("algorithm == 'popular'")
    assert len(windows) == 5 and windows["cut"].is_monotonic_increasing
    assert (windows["popularity_lift"] > 1).all()

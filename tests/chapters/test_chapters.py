"""The arithmetic behind the notebooks' figures, on cases worked by hand."""

import numpy as np
import pandas as pd
import pytest

import recfolio as rf
from recfolio import paper
from recfolio.chapters import bias, character, ranks, relevance, timing, trade_offs


def test_a_shortfall_is_from_the_best_of_the_same_algorithm_and_dataset():
    trials = pd.DataFrame(
        {"dataset": list("aaab"), "algorithm": list("xxyx"), "score": [0.2, 0.15, 0.1, 0.4]}
    )
    shortfalls = character.shortfalls(trials, rf.METRICS["ndcg"])
    assert shortfalls.tolist() == pytest.approx([0, 0.25, 0, 0])
    lower_is_better = character.shortfalls(trials, rf.METRICS["popularity_pct"])
    assert lower_is_better.tolist() == pytest.approx([1 / 3, 0, 0, 0])


def test_a_small_k_is_set_against_the_best_reranking_that_does_as_well():
    rows = pd.DataFrame(
        [["k", 10, 0.2, 30], ["mmr", 0.1, 0.3, 20], ["mmr", 0.3, 0.25, 30], ["mmr", 1, 0.1, 90]],
        columns=["reranker", "strength", "ndcg", "catalog_coverage_pct"],
    )
    found = trade_offs.bargains(rows, rf.METRICS["ndcg"], [rf.METRICS["catalog_coverage_pct"]])
    assert found.to_numpy().tolist() == [["Catalog coverage (%)", 10, 30, 0.2, 0.25]]


def test_mean_ranks_follow_the_direction_of_the_metric():
    values = pd.DataFrame({"a": [3, 3, 2], "b": [2, 1, 3], "c": [1, 2, 1]})
    assert ranks.mean_ranks(values)["mean_rank"].tolist() == pytest.approx([4 / 3, 2, 8 / 3])
    assert ranks.mean_ranks(values, False)["mean_rank"].tolist() == pytest.approx([8 / 3, 2, 4 / 3])
    assert not ranks.can_be_ranked(values.head(2)) and not ranks.can_be_ranked(values * 0)


def test_the_top_lasts_for_as_long_as_its_items_are_chosen():
    times = np.arange(240)
    assert timing.still_on_top(pd.Series(times % 20), times).eq(20).all()
    assert timing.still_on_top(pd.Series(times), times).eq(0).all()


def test_with_few_items_the_sample_is_the_whole_catalog():
    train = rf.Interactions.from_pairs(list("abbccc"), list("xxyxyz"))
    split = rf.Split.of(train, rf.Interactions.from_pairs(["a"], ["z"]))
    results = rf.experiment(None, [split], ["popular"], [2], ["ndcg"])
    assert timing.among_sampled(results, 0).at["a", "popular"] == pytest.approx(1 / np.log2(3))


def test_an_empty_place_has_no_rating():
    assert relevance.of_listed(np.array([[4, 0, 3]]), np.array([[2, -1]])).tolist() == [[3, 0]]


def test_an_invented_taste_gets_the_list_of_a_user_with_those_items(dataset):
    prepared = paper.prepare(dataset, "bias", None, [rf.Likes()])
    results = rf.experiment(prepared.interactions, [rf.RandomSplit()], {"iknn": rf.IKNN(20)}, [5])
    train = results.split().train.to_frame()
    own = train["item"][train["user"] == "u3"].tolist()
    lists = bias.lists_for_tastes(prepared, results, {"As u3": own})
    theirs = results.lists("iknn").to_frame().query("user == 'u3'")["item"]
    assert lists["name"].tolist() == theirs.tolist()
    assert lists["fans"].tolist() == train["item"].value_counts()[theirs].tolist()
    with pytest.raises(rf.RecfolioError, match="Unknown item 'nobody'"):
        bias.lists_for_tastes(prepared, results, {"Odd": ["nobody"]})

"""Metrics by hand, against loops over sets, and against independent libraries."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import pytrec_eval
from scipy import sparse

import recfolio as rf
import reference
from helpers import likes, random_interactions
from recfolio.core.splits import RandomSplit
from recfolio.evaluation.scored import Evaluation


def ranked(**users):
    rows = [(u, item, at) for u, items in users.items() for at, item in enumerate(items.split(), 1)]
    return pd.DataFrame(rows, columns=["user", "item", "rank"])


def summary(test, lists, **options):
    train = likes(other="a b c d e f g h i j")
    return rf.evaluate(train, test, {"tool": lists}, **options).summary.iloc[0]


def test_one_hit_in_ten():
    row = summary(likes(u="c"), ranked(u="a b c d e f g h i j"))
    assert (row["precision"], row["recall"], row["mrr"], row["ndcg"]) == (0.1, 1, 1 / 3, 0.5)


def test_an_empty_place_is_a_miss():
    row = summary(likes(u="c"), ranked(u="c"))
    assert (row["precision"], row["short_lists"]) == (0.1, 1)
    assert row[["f1", "f1_per_user"]].tolist() == pytest.approx([2 / 11] * 2)


def test_a_repeated_test_row_counts_once():
    row = summary(pd.DataFrame({"user": "u", "item": ["a", "a"]}), ranked(u="a b c"), n=3)
    assert (row["precision"], row["recall"]) == (1 / 3, 1)


def test_a_user_without_a_list_stays_in_the_mean():
    row = summary(likes(u="a", v="b"), ranked(u="a"), n=1)
    assert (row["precision"], row["recall"], row["users"]) == (0.5, 0.5, 2)
    assert np.isnan(row["diversity"]) and np.isnan(row["user_item_coverage_pct"])


def test_the_two_kinds_of_f1():
    row = summary(likes(u="a", v="a b c d"), ranked(u="a b", v="a b"), n=2)
    assert row["f1"] == pytest.approx(0.75)  # of mean precision 3/4 and mean recall 3/4
    assert row["f1_per_user"] == pytest.approx(2 / 3)


@pytest.fixture(params=range(4))
def evaluation(request):
    split = RandomSplit(0.3, request.param)(random_interactions(request.param, 60, 45, stars=True))
    algorithms = {"uknn": rf.UKNN(1), "iknn": rf.IKNN(9), "popular": rf.Popular()}
    return Evaluation(rf.experiment(None, [split], algorithms, [6]))


def test_per_user_metrics_equal_loops_over_sets(evaluation):
    train, test = (p.matrix.toarray() > 0 for p in (evaluation.split.train, evaluation.split.test))
    counts, cosines = train.sum(axis=0), reference.cosines(train.T * 1.0)
    head = np.sort(counts)[::-1][int(np.ceil((counts > 0).sum() / 5)) - 1]
    assert len(evaluation.per_user) == 3 * test.any(axis=1).sum()
    for row in evaluation.per_user.to_dict("records"):
        lists = evaluation.lists[row["algorithm"]]
        user = lists.users.get_loc(row["user"])
        items = [item for item in lists.ranked[user] if item >= 0]
        hits = [item for item in items if test[user, item]]
        obvious = np.sort(counts[~train[user]])[::-1][5]

        def mean(values):
            return np.mean(values) if len(values) else np.nan

        expected = {
            "precision": len(hits) / lists.n,
            "recall": len(hits) / test[user].sum(),
            "f1": 2 * len(hits) / (lists.n + test[user].sum()),
            "diversity": mean([1 - cosines[pair] for pair in combinations(items, 2)]),
            "popularity_pct": mean(100 * counts[items] / train.sum()),
            "user_item_coverage_pct": 100 * lists.candidates[user] / len(counts),
            "novelty": mean(np.log2(train.any(axis=1).sum() / counts[items])),
            "serendipity": (counts[hits] < obvious).sum() / lists.n,
            "long_tail_share": mean(counts[items] < head),
        }
        assert {name: row[name] for name in expected} == pytest.approx(expected, nan_ok=True)


def test_catalog_metrics_equal_their_definitions(evaluation):
    for row in evaluation.summary.to_dict("records"):
        lists = evaluation.lists[row["algorithm"]]
        counts = lists.to_frame()["item"].value_counts().reindex(lists.items, fill_value=0).values
        assert row["catalog_coverage_pct"] == pytest.approx(100 * (counts > 0).mean())
        assert row["gini"] == pytest.approx(
            abs(counts[:, None] - counts).mean() / 2 / counts.mean()
        )
    assert evaluation.summary.set_index("algorithm").at["popular", "serendipity"] == 0


def test_uniqueness_by_hand():
    lists = {"A": ranked(u="a b c d e"), "B": ranked(u="a b x y z")}
    row = rf.evaluate(likes(v="a b c d e x y z"), likes(u="a c q"), lists, n=5).uniqueness.iloc[0]
    assert row.drop(["algorithm_a", "algorithm_b"]).to_dict() == {
        **{"unique_items": 3, "unique_precision": 0.2, "unique_hit_share": 1 / 3},
        **{"common_items": 2, "common_precision": 0.2, "common_hit_share": 0.5},
    }


def test_accuracy_agrees_with_trec_eval(evaluation):
    test = evaluation.split.test.to_frame()
    qrels = {user: dict.fromkeys(rows["item"], 1) for user, rows in test.groupby("user")}
    names = {"P_6": "precision", "recall_6": "recall", "ndcg_cut_6": "ndcg"}
    names |= {"recip_rank": "mrr", "success_6": "hit_rate"}
    judge = pytrec_eval.RelevanceEvaluator(qrels, set(names))
    for name, lists in evaluation.lists.items():
        frame = lists.to_frame().set_index("item")
        run = {user: (-1.0 * rows["rank"]).to_dict() for user, rows in frame.groupby("user")}
        theirs = pd.DataFrame(judge.evaluate(run)).T.rename(columns=names)
        ours = evaluation.per_user.set_index(["algorithm", "user"]).loc[name].query("length == 6")
        assert len(ours) > 3
        np.testing.assert_allclose(ours[theirs.columns], theirs.loc[ours.index])


def test_gini_agrees_with_irspack():
    irspack = pytest.importorskip("irspack", reason="it comes with the bench extra")
    split = RandomSplit(0.5, 0)(random_interactions(0, 60, 45, density=0.5))
    assert split.test.user_counts.all()
    train, test = (sparse.csr_matrix(part.matrix.copy()) for part in (split.train, split.test))
    theirs = irspack.Evaluator(test, cutoff=5).get_score(
        irspack.DenseSLIMRecommender(train, 4).learn()
    )
    ours = rf.experiment(None, [split], [rf.EASE(4)], [5]).summary.iloc[0]
    assert ours["gini"] == pytest.approx(theirs["gini_index"])
    assert ours["ndcg"] == pytest.approx(theirs["ndcg"])


def test_novelty_and_popularity_agree_with_rectools():
    # Recorded from RecTools 0.19.0, which cannot be installed beside pandas 3:
    # MeanInvUserFreq(k=2) and AvgRecPopularity(k=2, normalize=True), for the users a, b, e and g.
    train = likes(a="p q r", b="p q", c="p s", d="p q t", e="r", f="p t", g="q")
    lists = ranked(a="s t", b="r z", e="p q", g="t p")
    ours = rf.evaluate(train, likes(a="z", b="z", e="z", g="z"), {"tool": lists}).per_user
    assert ours["novelty"].tolist() == pytest.approx([2.3073549, 2.3073549, 0.6463909, 1.1463909])
    assert ours["popularity_pct"].tolist() == pytest.approx([10.714286, 7.142857, 32.142857, 25])

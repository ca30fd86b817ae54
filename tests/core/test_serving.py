"""A fitted model in use: stored, asked about newcomers, and kept from some items."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import recfolio as rf
from helpers import items_for, planted, random_interactions
from recfolio.engine import progress

TALL, WIDE = random_interactions(0, 60, 40, 0.3), random_interactions(1, 30, 70, 0.3)
FROM_HISTORY = [
    rf.IKNN(20),
    rf.RP3beta(20),
    rf.EASE(10),
    rf.SLIM(alpha=0.01),
    rf.WMF(4, 300, regularization=1),
]
RERANKED = [kind(rf.EASE(10), 0.4) for kind in (rf.MMR, rf.Calibration, rf.PopularityPenalty)]
ALL = [
    *FROM_HISTORY,
    *RERANKED,
    rf.UKNN(5),
    rf.Popular(),
    rf.Random(),
    rf.BuyAgain(),
    rf.BPR(iterations=2),
    rf.Ensemble((rf.IKNN(), rf.EASE())),
]


def history(data, row):
    return data.items[data.matrix[[row]].indices]


@pytest.mark.parametrize("data", [TALL, WIDE], ids=["tall", "wide"])
@pytest.mark.parametrize(
    "algorithm",
    [*FROM_HISTORY, *RERANKED, rf.Ensemble((rf.EASE(), rf.EASE(9)))],
    ids=lambda one: one.key,
)
def test_a_newcomer_with_a_users_history_gets_that_users_scores(algorithm, data):
    model = algorithm.fit(data)
    new = model.recommend_for([*history(data, 3), "unknown"], 5)
    assert new.scores[0] == pytest.approx(model.recommend(5, [data.users[3]]).scores[0], abs=5e-3)
    assert not set(new.to_frame()["item"]) & set(history(data, 3))


def test_uknn_finds_a_newcomers_neighbours():
    others = TALL.select(TALL.rows != 3).compact()
    scores = rf.UKNN(100).fit(others).recommend_for(history(TALL, 3), 5).scores
    assert scores == pytest.approx(
        rf.UKNN(100).fit(TALL).recommend(5, [TALL.users[3]]).scores, abs=1e-5
    )


def test_a_history_that_cannot_be_scored_is_explained():
    with pytest.raises(rf.RecfolioError, match="Fit it again"):
        rf.BPR(iterations=1).fit(TALL).recommend_for(history(TALL, 0))
    with pytest.raises(rf.RecfolioError, match="No item of this history"):
        rf.IKNN().fit(TALL).recommend_for(["nothing"])
    assert rf.Popular().fit(TALL).recommend_for([], 3).lengths.tolist() == [3]


@pytest.mark.parametrize("algorithm", ALL, ids=lambda one: one.key)
def test_an_excluded_item_gives_way_to_the_next(algorithm):
    model = algorithm.fit(TALL)
    longer = items_for(model.recommend(8), TALL.users[0])
    left = items_for(model.without(longer[:3]).recommend(5), TALL.users[0])
    assert len(left) == 5 and not set(left) & set(longer[:3])
    assert left == longer[3:] or algorithm in RERANKED or algorithm == rf.Popular()


def test_every_model_works_in_another_process(tmp_path):
    class Own(rf.Algorithm):
        def scorer(self, train, seed):
            return lambda users: np.tile(np.arange(len(train.items)), (len(users), 1))

    models = [algorithm.fit(data) for algorithm in (*ALL, Own()) for data in (TALL, WIDE)]
    stored = [(model, model.recommend(5).ranked) for model in models]
    (tmp_path / "models").write_bytes(pickle.dumps(stored))
    code = (
        "import pickle; stored = pickle.load(open('models', 'rb'))\n"
        "print(sum((model.recommend(5).ranked == lists).all() for model, lists in stored))"
    )
    assert int(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)) == len(models)


def test_an_experiment_takes_a_dataset_or_a_table_and_shows_itself():
    rows = planted()
    likes = rf.apply_filters(rf.load(rows), [rf.Likes()]).interactions
    given = rf.RandomSplit(), {"<b>": "popular", "iknn": "iknn"}
    results, *others = (rf.experiment(data, *given) for data in (likes, rf.load(rows), rows))
    assert all(results.summary.equals(other.summary) for other in others)
    train, test = results.split()
    assert len(train) + len(test) == len(likes)
    assert "<table" in results._repr_html_() and "<b>" not in results._repr_html_()

    (ax,) = results.plot("diversity").axes
    right = rf.intervals(results).query("algorithm == 'iknn'").set_index("metric")
    across, up, _ = ax.lines[3:]
    assert list(across.get_xdata()) == list(right.loc["diversity", ["low", "high"]])
    assert list(up.get_ydata()) == list(right.loc["ndcg", ["low", "high"]])
    with pytest.raises(rf.RecfolioError, match="Did you mean 'novelty'"):
        results.plot("novelti")


def test_progress_in_a_log_is_a_line_now_and_then(capsys, monkeypatch):
    clock = iter(range(1000))
    monkeypatch.setattr(progress.time, "monotonic", lambda: next(clock))
    monkeypatch.setattr(progress, "_last_line", 0)
    assert list(progress.progress(range(70), "Fitting", 70)) == list(range(70))
    assert (
        capsys.readouterr().err
        == "Fitting: 31 of 70 jobs are done.\nFitting: 62 of 70 jobs are done.\n"
    )

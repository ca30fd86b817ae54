"""Tuning by Optuna, and the intervals and tests of a study."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import recfolio as rf
from recfolio.algorithms.space import at_edge
from recfolio.evaluation.summaries import comparisons, intervals
from recfolio.study.tasks import Task
from recfolio.tuning.journal import Journal


@pytest.fixture(scope="module")
def data(dataset):
    return rf.apply_filters(dataset, [rf.Likes()]).interactions


def search(data, algorithms, fixed=None, **options):
    inner = [rf.validation(rf.RandomSplit())]
    return rf.choose(data, inner, rf.entrants(algorithms, fixed), rf.OptunaSearch(**options))


def test_every_algorithm_gets_the_same_trials_and_keeps_its_best(data):
    choices = search(data, ["popular", "uknn", "ease"], {"uknn.k": 7}, trials=15)
    assert choices.curves["algorithm"].value_counts().to_dict() == {"uknn": 15, "ease": 15}
    assert choices.algorithms["uknn"].k == 7 and "k" not in choices.curves
    again = rf.experiment(data, [rf.validation(rf.RandomSplit())], choices.algorithms).summary
    best = choices.curves.groupby("algorithm", sort=False)["score"].max()
    assert again["ndcg"].tolist()[1:] == best.tolist()


def test_a_search_depends_on_its_seed_alone(data, monkeypatch):
    def curve(algorithms, threads, seed):
        monkeypatch.setenv("RECFOLIO_THREADS", threads)
        return search(data, algorithms, trials=16, seed=seed).tunings["iknn"][0].curve

    assert curve(["iknn"], "1", 0).equals(curve(["ease", "iknn"], "3", 0))
    assert not curve(["iknn"], "1", 0).equals(curve(["iknn"], "1", 1))


def test_an_objective_may_be_one_to_lower(data):
    curve = search(data, ["rp3beta"], trials=5, objective="gini").curves
    assert curve["best_score"].tolist() == curve["score"].cummin().tolist()


def test_a_released_grid_is_tried_whole_and_a_search_space_also_serves_as_a_grid(data):
    @dataclass(frozen=True)
    class Old(rf.IKNN):
        grid = {"k": (1, 2, 3)}

    @dataclass(frozen=True)
    class New(rf.IKNN):
        search_space = {"k": rf.Range(1, 100, log=True)}

    choices = search(data, [Old, New], trials=6)
    (old,), (new,) = choices.tunings.values()
    assert old.curve["k"].tolist() == [300, 1, 2, 3] and old.edges == ["k"]
    assert len(new.curve) == 6 and New.grid == {"k": (1, 10, 100)}


def test_edges():
    assert [at_edge(rf.Range(1, 101), value) for value in (1, 6, 7, 96)] == [1, 1, 0, 1]
    assert not at_edge(rf.Range(0, 9), 0) and not at_edge(("a", "b", "c"), "a")


def test_a_ready_split_is_validated_as_it_was_made(data):
    for splitter in (rf.TimeSplit(0.8), rf.LastSplit(), rf.RandomSplit()):
        assert rf.validation(splitter(data)) == rf.validation(splitter)


def test_intervals_and_tests_count_each_user_once(data):
    named = {"a": rf.IKNN(5), "b": rf.IKNN(50), "c": rf.Popular()}
    results = rf.experiment(data, [rf.RandomSplit(0.2, s) for s in range(3)], named, [5], ["ndcg"])
    values = results.summary.query("algorithm == 'a'")["ndcg"]
    by_user = results.per_user.query("algorithm == 'a'").groupby("user")["ndcg"].mean()
    half = stats.norm.ppf(0.975) * np.hypot(by_user.sem(), values.sem())
    expected = [values.mean() - half, values.mean() + half]
    assert intervals(results).loc[0, ["low", "high"]].tolist() == pytest.approx(expected, rel=0.05)

    tests = comparisons(results)
    assert set(tests["users"]) == {90}
    assert tests["holm_p"].min() == pytest.approx(3 * tests["p"].min())
    thrice = rf.experiment(data, [rf.RandomSplit()] * 3, named, [5], ["ndcg"])
    once = replace(thrice, measured={k: v for k, v in thrice.measured.items() if k[0] == 0})
    pd.testing.assert_frame_equal(comparisons(thrice), comparisons(once))


def test_intervals_over_users_agree_with_a_bootstrap(data):
    results = rf.experiment(data, [rf.RandomSplit()], ["iknn"])
    table, users = intervals(results).set_index("metric"), results.per_user
    drawn = np.random.default_rng(0).integers(len(users), size=(4000, len(users)))
    p, r = (users[name].to_numpy()[drawn].mean(axis=1) for name in ("precision", "recall"))
    for name, values in (("precision", p), ("f1", 2 * p * r / (p + r))):
        expected = np.quantile(values, [0.025, 0.975])
        assert table.loc[name, ["low", "high"]].tolist() == pytest.approx(expected, abs=0.003)


def test_the_interval_of_coverage_on_one_split_matches_its_spread_over_new_users():
    random, found = np.random.default_rng(0), []
    appeal = 1 / np.arange(1, 2001)
    catalog = rf.Interactions.from_pairs(np.arange(2000) % 200, np.arange(2000))
    split = rf.Split(catalog, catalog)
    for _ in range(40):
        items = random.choice(2000, 1000, p=appeal / appeal.sum())
        lists = pd.DataFrame({"user": np.arange(1000) % 200, "item": items, "score": 1.0})
        results = rf.experiment(None, [split], {"a": lists}, metrics=["catalog_coverage_pct"])
        found.append(intervals(results))
    found = pd.concat(found)
    half = (found["high"] - found["mean"]).mean()
    assert 0.8 < half / (2 * found["mean"].std()) < 1.6


@pytest.mark.parametrize("method", [rf.OptunaSearch(6), rf.GridSearch()])
def test_a_trial_that_raises_is_recorded_and_the_search_goes_on(data, method):
    @dataclass(frozen=True)
    class Fragile(rf.Algorithm):
        value: int = 1
        worst: int = 1
        grid = {"value": (1, 2, 3)}

        def scorer(self, train, seed):
            assert self.value > self.worst, "too small"
            return rf.Popular().scorer(train, seed)

    inner = [rf.validation(rf.RandomSplit())]
    with pytest.warns(
        UserWarning, match=r"1 of the 3 trials of fragile .*'value': 1}.\n.*too small"
    ):
        assert (
            rf.choose(data, inner, rf.entrants([Fragile]), method).algorithms["fragile"].value == 2
        )
    with pytest.raises(rf.RecfolioError, match="3 of the 3 trials of fragile"):
        rf.choose(data, inner, rf.entrants([Fragile], {"fragile.worst": 3}), method)


@pytest.mark.parametrize(
    ("values", "trials", "count", "words"),
    [
        (rf.Range(1, 6), 20, 6, "trials that covered every setting"),
        ((1, 2, 2, 3), 20, 3, "trials that covered every setting"),
        (rf.Range(1, 22, log=True), 20, 20, "trials by Optuna's tree-structured"),
        (rf.Range(1, 22), 5, 5, "trials drawn at random"),
        (rf.Range(1.0, 1.02), 20, 3, "trials drawn at random"),
    ],
)
def test_no_setting_is_tried_twice_and_the_method_says_what_ran(data, values, trials, count, words):
    fits = []

    @dataclass(frozen=True)
    class Counting(rf.Popular):
        value: float = 1
        search_space = {"value": values}

        def scorer(self, train, seed):
            fits.append(self.value)
            return super().scorer(train, seed)

    choices = search(data, [Counting], trials=trials)
    assert len(fits) == len(set(fits)) == count
    assert ("Optuna" in choices.origins["counting"]) == ("every" not in words)
    split = rf.RandomSplit()(data)
    task = Task(rf.load(data), [split], [rf.validation(split)], "", [], "some rows", [])
    page, spaces = rf.Page({}), pd.DataFrame(columns=list("abcd"))
    aim = {"goal": rf.METRICS["ndcg"], "cutoff": 10}
    rf.write_method(page, {task: [choices]}, spaces, **aim, trials=trials, seed=0, fits=1)
    assert f"The others were {words}" in page.record.blocks[-1].paragraphs[0]


@pytest.mark.parametrize("trials", [1, 2, 14])
def test_the_defaults_are_the_first_trial(data, trials):
    choices = search(data, ["wmf", "rp3beta"], {"rp3beta.k": 20}, trials=trials)
    untuned = rf.experiment(data, [rf.validation(rf.RandomSplit())], [rf.WMF(), rf.RP3beta(20)])
    curves = choices.curves.groupby("algorithm", sort=False)
    assert curves["score"].first().tolist() == untuned.summary["ndcg"].tolist()
    assert curves.size().tolist() == [trials] * 2


def test_a_stored_search_gives_its_settings_again_and_fits_nothing(data, tmp_path, monkeypatch):
    monkeypatch.setattr(Journal, "current", None)
    Journal.begin(tmp_path, None)
    first = [search(data, ["uknn", "ease"], trials=14, seed=seed) for seed in range(2)]
    Journal.begin(tmp_path / "again", str(tmp_path / "searches.json"))
    monkeypatch.setattr("recfolio.tuning.search.run_experiment", None)
    for seed, choices in enumerate(first):
        again = search(data, ["uknn", "ease"], trials=14, seed=seed)
        assert again.algorithms == choices.algorithms and again.origins == choices.origins
        pd.testing.assert_frame_equal(again.curves, choices.curves)

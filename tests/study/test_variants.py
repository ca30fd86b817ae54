"""What a submission needs of notebook 07: variants, outside models, and a folder that reruns."""

import json
import shutil

import numpy as np
import pytest

import recfolio as rf
from helpers import ROOT, planted, read_csv, recfolio
from recfolio.study.tasks import divided_task

SPLITS = [rf.RandomSplit(0.2, seed) for seed in range(2)]
COUNTING = """
import recfolio as rf
from helper import POWER
class Mine(rf.Popular):
    cacheable = {}
    def scorer(self, train, seed):
        print("fit")
        return lambda users: [train.item_counts ** POWER] * len(users)
"""


@pytest.fixture
def likes(dataset):
    return rf.apply_filters(dataset, [rf.Likes()])


def write_lists(folder, data):
    for at, splitter in enumerate(SPLITS):
        top = rf.IKNN(9).fit(splitter(data).train, seed=at).recommend(20)
        top.to_frame().to_csv(folder / f"lists-{at}.csv", index=False)


def test_variants_of_one_algorithm_have_their_own_names_and_values():
    names = rf.Settings(algorithms=["iknn", {"few": "iknn"}, "many=iknn"]).algorithms
    found = rf.entrants(names, {"few.k": 3, "iknn.k": 7})
    assert {key: one.algorithm.k for key, one in found.items()} == {
        "iknn": 7,
        "few": 3,
        "many": 300,
    }
    assert "k" not in found["few"].open_space and "k" in found["many"].open_space
    with pytest.raises(rf.RecfolioError, match="Two algorithms are called 'A'"):
        rf.entrants(["a=iknn", "A=uknn"])


def test_lists_from_another_split_are_refused(likes, tmp_path):
    write_lists(tmp_path, likes.interactions)
    settings = rf.Settings(lists=f"theirs={tmp_path}/lists-{{split}}.csv")
    assert "theirs from lists-{split}.csv" in divided_task(likes, SPLITS, settings).method
    with pytest.raises(rf.RecfolioError, match="split 0: .*from another split"):
        divided_task(likes, SPLITS[::-1], settings)


@pytest.mark.parametrize(("opts_in", "fits"), [(True, [1, 0, 1]), (False, [1, 1, 1])])
def test_a_class_that_opts_in_is_cached_by_its_source(
    likes, tmp_path, monkeypatch, capsys, opts_in, fits
):
    monkeypatch.setenv("RECFOLIO_CACHE", str(tmp_path / "cache"))
    (tmp_path / "mine.py").write_text(COUNTING.format(opts_in))
    counts, times = [], []
    for power in ("1", "1", "0.5"):
        (tmp_path / "helper.py").write_text(f"POWER = {power}")
        results = rf.experiment(likes.interactions, SPLITS[:1], [f"{tmp_path}/mine.py:Mine"])
        counts.append(capsys.readouterr().out.count("fit"))
        times += results.measured[0, "mine"].seconds
    assert counts == fits and min(times) > 0


def test_map_is_trec_evals(likes):
    pytrec_eval = pytest.importorskip("pytrec_eval")
    results = rf.experiment(likes.interactions, SPLITS[:1], ["iknn"], [5], ["map"])
    truth = {
        u: dict.fromkeys(t["item"], 1) for u, t in results.split().test.to_frame().groupby("user")
    }
    lists = results.lists("iknn").to_frame().groupby("user")
    run = {u: dict(zip(t["item"], -1.0 * t["rank"], strict=True)) for u, t in lists}
    theirs = pytrec_eval.RelevanceEvaluator(truth, {"map_cut.5"}).evaluate(run)
    assert results.summary.at[0, "map"] == pytest.approx(
        np.mean([v["map_cut_5"] for v in theirs.values()])
    )


def test_popularity_by_purchases_counts_a_repeat_again():
    data = rf.Interactions.from_pairs(list("aaabcd"), list("xxxyyz"))
    for key, first in {"popular": "y", "purchases": "x"}.items():
        model = rf.entrants([key])[key].algorithm.fit(data)
        assert model.recommend(1, ["d"]).to_frame()["item"][0] == first


def test_mult_vae_learns_and_gives_the_same_lists_for_the_same_seed(likes):
    pytest.importorskip("torch")
    (vae,) = rf.entrants([f"{ROOT}/examples/mult_vae.py:MultVAE"], {"multvae.hidden": 64}).values()
    named = {"one": vae.algorithm, "two": vae.algorithm, "popular": "popular"}
    results = rf.experiment(likes.interactions, SPLITS[:1], named)
    assert np.array_equal(results.lists("one").ranked, results.lists("two").ranked)
    assert results.summary["ndcg"][0] > results.summary["ndcg"][2]


@pytest.mark.long
def test_a_folder_reruns_after_it_is_moved_and_fails_once_a_number_is_changed(tmp_path):
    (work := tmp_path / "work").mkdir()
    # In an order of its own, or verify would find the same file in another test's folder.
    planted().sample(frac=1, random_state=77).to_csv(tmp_path / "likes.csv", index=False)
    write_lists(work, rf.prepare(rf.load(tmp_path / "likes.csv")).interactions)
    (work / "mine.py").write_text(COUNTING.format(True))
    (work / "helper.py").write_text("POWER = 1")
    flags = "-p algorithms a=iknn,b=iknn,mine=mine.py:Mine -p lists t=lists-{split}.csv -p a.k 9"
    more = "-p split random -p splits 2 -p tune false -p per_user true"
    recfolio("run", "07", "--data", "../likes.csv", *flags.split(), *more.split(), cwd=work)
    out = (work / "results").rename(tmp_path / "moved")
    shutil.rmtree(work)

    means = read_csv(out / "tables/study.csv").query("metric == 'ndcg'").set_index("algorithm")
    assert means.at["a", "mean"] == means.at["t", "mean"] != means.at["b", "mean"]
    assert read_csv(out / "tables/study_times.csv")["fit_seconds"].gt(0).sum() == 6
    assert len(read_csv(out / "tables/study_per_user.csv")) > 4 * 2 * 80
    assert (out / "splits/likes-study/1/validation/test.csv").exists()
    assert r"\label{tab:study-10}" in (out / "tables/study.tex").read_text()
    record = json.loads((out / "manifest.json").read_text())["notebooks"]["07_your_study"]
    assert record["given"]["lists"][0].startswith("t=")

    table = out / "tables/study.csv"
    table.write_text(table.read_text().replace(repr(float(means.at["b", "mean"])), "0.9"))
    done = recfolio("verify", out, "--trust", code=1)
    assert "study.csv differs: this many cells have changed: 1 in mean" in done.stdout
    assert "Tables that differ: 1." in done.stdout
    (tmp_path / "likes.csv").write_text("user,item\na,b\n")
    assert "is not the data that the run used" in recfolio("verify", out, "--trust", code=2).stderr


@pytest.mark.long
def test_three_datasets_get_friedmans_test(tmp_path):
    for seed in range(3):
        planted(seed=seed).to_csv(tmp_path / f"{seed}.csv", index=False)
    flags = "-p data 0.csv,1.csv,2.csv -p algorithms popular,random,ease -p splits 1 -p tune false"
    recfolio("run", "07", *flags.split(), cwd=tmp_path)
    ranks = read_csv(tmp_path / "results/tables/study_friedman.csv").set_index("algorithm")
    assert ranks.at["ease", "mean_rank"] == 1 and 0.04 < ranks["p"].iloc[0] < 0.1
    assert (tmp_path / "results/figures/study_critical_difference.pdf").exists()

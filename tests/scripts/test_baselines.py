"""`make baselines`, on small files that stand in for the published splits."""

import runpy
import sys

import pytest

import recfolio as rf
from helpers import ROOT, planted, read_csv

SCRIPT = runpy.run_path(str(ROOT / "scripts/check_baselines.py"))


@pytest.mark.long
def test_every_published_setting_runs_and_is_set_beside_its_number(tmp_path, monkeypatch):
    data = rf.Interactions.of(planted().drop(columns="timestamp"))
    for dataset in SCRIPT["HYPERPARAMETERS"]:
        for at in range(5):
            (folder := tmp_path / f"anelli2022/{dataset}/{at}").mkdir(parents=True)
            for part in ("train", "test"):
                rows = getattr(rf.RandomSplit(seed=at)(data), part).to_frame()
                rows.to_csv(folder / f"{part}.tsv", sep="\t", header=False, index=False)
    monkeypatch.setenv("RECFOLIO_DATA", str(tmp_path))
    monkeypatch.setattr(sys, "argv", ["check_baselines.py", str(tmp_path / "out")])
    monkeypatch.setitem(SCRIPT["main"].__globals__, "BPR_TRIALS", 2)
    SCRIPT["main"]()
    table = read_csv(tmp_path / "out/comparison.csv").query("metric == 'ndcg'")
    ran = table.groupby("dataset")["algorithm"].agg(set).to_dict()
    assert ran == {name: {*fixed, "bpr"} for name, fixed in SCRIPT["HYPERPARAMETERS"].items()}
    assert table["published"].gt(0).all() and table["mean"].gt(0).all()


@pytest.mark.long
def test_slim_agrees_with_the_published_result_on_movielens():
    from conftest import REAL_DATA

    files = [REAL_DATA / f"anelli2022/movielens_1m/0/{part}.tsv.gz" for part in ("train", "test")]
    if not files[0].exists():
        pytest.skip("the splits of Anelli et al. are not in the data folder")
    split = rf.Split.of(
        *(rf.load(f, feedback="likes", time_column="none").interactions for f in files)
    )
    slim = rf.SLIM(**SCRIPT["HYPERPARAMETERS"]["movielens_1m"]["slim"])
    ndcg = rf.experiment(None, [split], [slim], metrics=["ndcg"]).summary["ndcg"].item()
    assert ndcg == pytest.approx(0.335, rel=0.02)  # theirs is the mean of five splits

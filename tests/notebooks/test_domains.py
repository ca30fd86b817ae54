"""Notebook 10, and what it needs of the library."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import recfolio as rf
from helpers import planted, read_csv, recfolio
from recfolio.chapters import variance
from recfolio.chapters.timing import parts_of_lead
from recfolio.chapters.variance import algorithm_share, shares_among, variance_parts
from recfolio.paper.repeated import _family
from recfolio.run.plan import plan


def test_a_plain_run_leaves_the_long_notebooks_out_and_says_so(capsys):
    assert [step.path.name[:2] for step in plan([], {})] == [f"0{at}" for at in range(10)]
    assert "recfolio run 10 11 12" in capsys.readouterr().err
    assert [step.path.stem for step in plan(["10"], {})] == ["10_across_domains"]


def test_the_limit_of_ease_follows_the_smaller_side():
    wide = rf.Interactions.from_pairs(list("aabbcc"), list("uvwxyz"))
    tall = rf.Interactions.from_pairs(list("uvwxyz"), list("aabbcc"))
    for likes in (wide, tall):
        assert rf.EASE(max_items=3).skip_reason(likes) is None
        assert "more than its limit of 2" in rf.EASE(max_items=2).skip_reason(likes)


def test_only_movielens_is_judged_by_the_claim_about_movielens(dataset):
    names = ["ml-1m", "sample", "lastfm", "anime", "movietweetings"]
    families = [_family(replace(dataset, name=name, named=True)) for name in names]
    assert families == ["movielens", "movielens", "lastfm", "other", "other"]


def test_the_share_gives_each_algorithm_the_same_weight():
    # The means 2, 6 and 4 have the variance 8/3. The first two have unbiased variances of 2 and 4,
    # and the third gets their mean. Chance adds 2/3 · (2/2 + 4/3 + 3/1) / 3 = 32/27.
    assert variance_parts([1.0, 3, 4, 6, 8, 4], list("AABBBC")) == pytest.approx((40 / 27, 3))
    assert algorithm_share([2.0, 4, 3, 5], list("AABB")) == 0
    assert algorithm_share(pd.Series([1.0, 1, 2, 2]), list("AABB")) == 1
    assert np.isnan(algorithm_share(pd.Series([1.0, 2]), list("AB")))


def test_the_part_between_the_algorithms_is_unbiased():
    names, true = list("AAABBBBBBBBCC"), {"A": -3, "B": 0, "C": 3}
    noise = np.random.default_rng(0).normal(size=(20_000, len(names)))
    between, within = variance_parts(noise + [true[name] for name in names], names)
    assert (between.mean(), within.mean()) == pytest.approx((6, 1), abs=0.04)  # biased, it is 6.2


def test_a_share_beats_chance_once_in_twenty_if_the_algorithms_are_alike(monkeypatch):
    monkeypatch.setattr(variance, "SHUFFLES", 200)
    values = np.random.default_rng(0).lognormal(size=(12 * 100, len(variance.TRAITS)))
    settings = pd.DataFrame(values, columns=variance.TRAITS)
    settings = settings.assign(algorithm=list("AAAABBBBBCCC") * 100, dataset=settings.index // 12)
    shares = shares_among(settings, 0)
    assert 0.03 < (shares["algorithm_share"] > shares["chance"]).mean() < 0.08


def test_the_interval_of_a_lead_agrees_with_a_bootstrap():
    random = np.random.default_rng(0)
    easy = random.random(2000)
    users = pd.DataFrame({key: easy * random.random(2000) ** at for at, key in enumerate("ab", 1)})
    found = rf.mean_intervals(parts_of_lead(users, "b")).loc["a"]
    means = users.to_numpy()[random.integers(2000, size=(2000, 2000))].mean(axis=1)
    assert np.exp(found["mean"]) == pytest.approx(users["a"].mean() / users["b"].mean())
    ends = np.quantile(np.log(means[:, 0] / means[:, 1]), [0.025, 0.975])
    assert found[["low", "high"]].tolist() == pytest.approx(ends, abs=0.005)


def test_the_tables_of_a_run(course_run):
    settings = read_csv(course_run / "tables/domains_settings.csv")
    best = settings.groupby("algorithm")["validation_ndcg"].transform("max")
    assert settings["near_best"].equals(settings["validation_ndcg"] >= 0.95 * best)
    for ours, usual in (("domains_table2", "table2"), ("domains_claims", "claims")):
        columns = [set(read_csv(course_run / f"tables/{name}.csv")) for name in (ours, usual)]
        assert columns[0] == columns[1]


@pytest.mark.long
def test_an_algorithm_that_is_left_out_is_named_wherever_it_is_missing(tmp_path):
    files = []
    for name, users in {"few": 30, "some": 60, "all": 1000}.items():
        table = planted()
        table[table["user"].isin(table["user"].unique()[:users])].to_csv(
            tmp_path / f"{name}.csv", index=False
        )
        files += ["--data", f"{name}.csv"]
    flags = ["-p", "tune", "false", "-p", "splits", "2", "-p", "ease.max_items", "50"]
    recfolio("run", "07", "10", *files, *flags, cwd=tmp_path)
    out = tmp_path / "results"
    records = json.loads((out / "manifest.json").read_text())["notebooks"].values()
    blocks = {block["files"][0]: block for record in records for block in record["blocks"]}
    for name in ("study_differences", "domains_ranges", "domains_critical_difference"):
        assert "EASE is left out on all." in blocks[f"figures/{name}.png"]["caption"]
    for name in ("study", "domains_accuracy"):
        assert "EASE is left out on some." in blocks[f"tables/{name}.csv"]["view"]["caption"]
    assert "EASE is left out on some." in (out / "tables/study.tex").read_text()
    left_out = read_csv(out / "tables/domains_settings.csv").groupby("dataset")["left_out"].first()
    assert left_out.fillna("").to_dict() == {"all": "ease", "few": "", "some": "ease"}

"""The hand-written discussion agrees with the published tables, and appears only with them.

Each notebook's function lists the figures of its discussion in the order in which they stand,
and asserts its rankings. A figure is a number with a point, a thousands mark or a percent sign.
"""

import re
from functools import cache

import pandas as pd
import pytest

from helpers import ROOT
from recfolio import paper
from recfolio.notebook import files as notebooks
from recfolio.run import discussion

FIGURE = re.compile(r"(?<![\w.])(?:\d+(?:,\d{3})+|\d+\.\d+%?|\d+%)")
QUOTED = None  # a figure from elsewhere, such as the first author's thesis
THREE = ["uknn", "iknn", "wmf"]


@cache
def table(name):
    return pd.read_csv(ROOT / "docs" / "tables" / f"{name}.csv")


def rows(name, where="", by="algorithm"):
    return (table(name).query(where) if where else table(name)).set_index(by)


def both(name, by="algorithm"):
    return [rows(name, f"dataset == '{dataset}'", by) for dataset in ("lastfm", "ml-1m")]


def under(value, bound):
    """For "within 2%": the value is under the bound, which is then the figure."""
    assert value < bound
    return bound


def cost(values, key):
    return 100 - 100 * values[key] / values.max()


def tutorial(text):
    t = rows("tutorial_evaluation", by="predictor")
    assert t["rmse"].idxmax() == t["precision"].idxmax() == "Plain SVD"
    rest = t["precision"].drop("Plain SVD").max()
    return [*t["rmse"][["Plain SVD", "Item kNN"]], t["precision"].max(), under(rest, 0.07)]


def data(text):
    t = rows("table1_comparison", by=["dataset", "study", "protocol"])
    sizes = [
        [
            t.loc[(*which, protocol), "interactions"]
            for which in (("lastfm", "bias"), ("ml-1m", "comparative"))
        ]
        for protocol in ("as_run", "as_written", "the paper")
    ]
    sparse, dense = (t.loc[name, "bias", "as_run"] for name in ("lastfm", "ml-1m"))
    assert sizes[0] == sizes[2]
    assert (
        f"{sparse.per_item_mean:.0f} listeners" in text
        and f"{dense.per_item_mean:.0f} fans" in text
    )
    liked = rows("preparation", "study == 'bias'", "step").at["ratings ≥ 4", "interactions"]
    return [*sizes[0], *sizes[1], liked, 100 - 100 * sparse.sparsity, 100 - 100 * dense.sparsity]


def algorithms(text):
    music, movies = both("tuning")
    assert (music.at["uknn", "best"], movies.at["iknn", "best"]) == ("k=40", "k=10")
    assert music.at["uknn", "best_f1"] - music.at["uknn", "paper_f1"] < 0.001
    gap = 100 * (1 - music["paper_f1"] / music["best_f1"]).max()
    return [under(gap, 1), *movies.loc["iknn", ["best_f1", "paper_f1"]]]


def bias_analysis(text):
    music, movies = both("table2")
    reach, beside = "catalog_coverage_pct", rows("table2_comparison", by=["metric", "algorithm"])
    assert music["diversity"].idxmax() == "wmf" and music.f1[THREE].min() > 2 * music.f1["popular"]
    assert {*movies[["f1", "diversity", reach]].idxmax(), movies.popularity_pct.idxmin()} == {"wmf"}
    assert movies[reach][THREE].idxmin() == "iknn" and len(beside) == 4 * 7
    assert round(beside.at[(reach, "popular"), "difference"] * 69.45) == 2
    same = paper.pairs_of(table("significance").query("dataset == 'lastfm' and not significant"))
    assert same == paper.printed_not_different("lastfm")
    close = beside.loc[["precision", "recall", "f1", "diversity"], "difference_pct"].abs().max()
    popular = beside.loc["popularity_pct"]
    places = both("figure1")[0].groupby("algorithm")["frequency"].sum()
    return [
        *music.f1[["iknn", "wmf", "uknn"]], *music[reach][["iknn", "wmf"]], movies[reach]["iknn"],
        under(close, 2), *popular.difference_pct.agg(["min", "max"]),
        *[QUOTED] * 3, *popular.ours[["popular", "iknn", "wmf"]],
        *[QUOTED] * 4, *popular.paper[["popular", "uknn", "iknn"]],
        *beside.loc[(reach, "uknn"), ["ours", "paper"]], table("table1")["items"][0],
        *places[THREE],
    ]  # fmt: skip


def comparative_analysis(text):
    t, steps = rows("figure2", by="k"), table("protocol_steps")["precision"]
    precision, at = t["uknn_precision"], t.loc[100]
    assert precision.max() < 1.01 * precision[100] and t.uknn_popularity_pct.is_monotonic_increasing
    assert steps[3] == pytest.approx(precision[100])
    return [
        *precision[[10, 100]], at.common_items,
        *100 * at[["common_hit_share", "unique_hit_share"]].astype(float),
        100 * precision[50] / precision.max(), *t.uknn_popularity_pct[[50, 100]],
        *t.uknn_diversity[[50, 100]], steps[3], steps[0], *steps[:3], steps[3] - steps[2],
    ]  # fmt: skip


def replication(text):
    claims = table("claims").query("splits > 0")
    own = claims[claims["source"] == paper.Source.PAPER].query("protocol == 'as_written'")
    failing = own.groupby("finding")["claim"].agg(list).drop("holds").to_dict()
    assert failing == {"contradicted": [3], "number missed": [5, 7, 8, 12, 14]} and len(own) == 15
    music, movies = (t.query("protocol == 'as_written'") for t in both("claims", "claim"))
    assert movies.query("finding == 'contradicted'").index.tolist() == [1, 5, 15]
    assert music.finding[8] == "contradicted"
    assert set(claims.query("claim in (2, 13)")["finding"]) == {"holds"}

    def facts(evidence):
        return [abs(float(number)) for number in re.findall(r": (-?\d+(?:\.\d+)?)", evidence)]

    cells, points = (
        table(f"{name}_spread").dropna(subset="paper") for name in ("table2", "figure2")
    )
    inside = cells.groupby("protocol")["paper_in_range"].sum()
    assert (
        f"for {inside['as_run']} of the 28" in text and f"is {inside['as_written']} of 28" in text
    )
    outside = 200 - points.groupby("protocol")["paper_in_range"].sum()
    assert f"at {outside['as_run']} of the 200" in text and outside["as_written"] == 200
    curves = points.query("protocol == 'as_run'").groupby("metric")
    assert (curves["paper_in_range"].sum().filter(like="iknn") == 0).sum() == 2
    odd = cells.query("algorithm == 'uknn' and metric == 'catalog_coverage_pct'")["difference_pct"]
    assert abs(odd.iloc[1]) < 1
    moved = rows("sensitivity", "study == 'bias'", ["dataset", "variant", "algorithm", "metric"])[
        "change_pct"
    ].sort_index()
    other_side = moved["ml-1m", "candidate's side", "iknn"]
    pairs = rows(
        "paired_tests",
        "dataset == 'lastfm' and protocol == 'as_written' and metric == 'f1'",
        ["algorithm_a", "algorithm_b"],
    )
    uknn, iknn = pairs.loc["uknn", "wmf"], pairs.loc["iknn", "wmf"]
    assert uknn.high < 0 and iknn.low < 0 < iknn.high
    gap = facts(music.evidence[3])
    return [
        gap[1], QUOTED, *gap[2:4], 100 * movies.margin[8], facts(music.evidence[5])[-1], QUOTED,
        -music.margin[14], *facts(movies.evidence[1])[1:], -100 * movies.margin[15], odd.iloc[0],
        curves["difference_pct"].mean().abs().max(),
        moved["lastfm", "alpha = 40", "wmf", "catalog_coverage_pct"],
        *other_side[["catalog_coverage_pct", "f1"]], uknn.p, -uknn.difference,
        under(max(-iknn.low, iknn.high), 0.007),
    ]  # fmt: skip


def beyond_the_paper(text):
    (music, movies), (near, far), reach = (
        both("beyond"),
        both("iknn_sweep", "k"),
        "catalog_coverage_pct",
    )
    assert set(movies.drop("random")[["diversity", "novelty"]].idxmax()) == {"wmf"}
    assert (music.ndcg.idxmax(), movies.ndcg.idxmax()) == ("wmf", "ease")
    assert all("side=reverse" in t.settings["uknn"] for t in (music, movies))
    assert "side=candidate" in movies.settings["iknn"]
    groups, film_groups = both("user_groups", ["group", "algorithm"])
    assert groups.loc["niche"].drop("popular")["popularity_lift"].idxmax() == "ease"
    assert (film_groups.ndcg["niche"] > film_groups.ndcg["mainstream"]).drop("popular").all()
    (sparse, dense), teams = both("ensembles"), ["ensemble by uniqueness", "ensemble by accuracy"]
    assert (sparse.low[teams] < 0).all() and (sparse.high[teams] > 0).all()
    assert dense.high[teams[0]] < 0 < dense.low[teams[1]]
    apart = table("beyond_uniqueness").query("algorithm_a not in ['popular', 'random']")
    assert round(apart.query("algorithm_b not in ['popular', 'random']").unique_items.mean()) == 4
    timed = table("over_time").groupby("algorithm")["ndcg"].mean()
    assert timed.idxmax() == "ease"
    return [
        *music.ndcg[["wmf", "ease"]], *movies.ndcg[["ease", "wmf"]],
        both("table2")[0].at["wmf", reach], music.at["wmf", reach],
        near.f1[300], *far.f1[[10, 300]], movies.f1["iknn"], cost(movies.ndcg, "wmf"),
        *music[reach][["rp3beta", "wmf"]], cost(music.ndcg, "rp3beta"),
        groups.ndcg["niche", "wmf"], groups.ndcg["mainstream", "wmf"],
        groups.popularity_lift["niche", "ease"], -dense.difference[teams[0]],
        *timed[["popular", "ease", "wmf"]],
    ]  # fmt: skip


def your_study(text):
    ndcg, reach = (
        rows("study", f"metric == '{m}'")["mean"] for m in ("ndcg", "catalog_coverage_pct")
    )
    pairs = rows("study_tests", "metric == 'ndcg'", ["algorithm_a", "algorithm_b"])
    assert ndcg.idxmax() == "wmf" and not pairs.significant["ease", "wmf"] and len(pairs) == 15
    assert all(
        pairs.significant[a, b] for a in ("uknn", "iknn", "rp3beta") for b in ("ease", "wmf")
    )
    assert rows("study_settings").at_edge["iknn"].tolist() == ["k"] * 3
    niche = rows("study_groups", "group == 'niche'")["mean"]
    tail = rows("study_exposure", "category == 'tail'")["mean"]
    assert niche.idxmax() == "iknn" and tail["wmf"] < 0.5
    light, heavy = (rows("study_groups", f"group == '{g}'")["mean"] for g in ("light", "heavy"))
    assert (light < heavy).all()
    return [
        *ndcg[["wmf", "ease"]], *pairs.loc[("ease", "wmf"), ["p", "holm_p"]],
        *reach[["rp3beta", "wmf"]], cost(ndcg, "rp3beta"), *niche[["iknn", "wmf"]], tail["rp3beta"],
    ]  # fmt: skip


def trade_offs(text):
    t, reach = (
        rows("trade_off_curves", by=["algorithm", "reranker", "strength"]),
        "catalog_coverage_pct",
    )
    walk, wmf = (
        t.loc[[("rp3beta", "mmr", s) for s in (0, 0.3)]],
        t.loc[[("wmf", "calibration", s) for s in (0, 0.2)]],
    )
    dial = rows("trade_off_dials", "dial == 'beta'", "value").loc[0.6]
    assert dial.ndcg == pytest.approx(walk.ndcg.iloc[1], abs=0.002)
    assert t.query("algorithm == 'wmf' and ndcg > 0.25")[reach].max() < 45
    small, choice = (
        rows("trade_off_small_k", by=["aim", "k"]),
        rows("trade_off_choice", by="metric"),
    )
    assert (small.accuracy_if_reranked > small.accuracy_with_small_k).all() and choice.met[reach]
    assert choice.setting["ndcg"] == "RP3beta with MMR at strength 0.4"
    change = rows("trade_off_groups", "algorithm == 'Change'", "group")
    assert (change.high < 0).all() and round(change["mean"]["light"] / change["mean"]["heavy"]) == 3
    shares = rows("trade_off_exposure", by=["algorithm", "category"])["mean"]
    moved = shares["The choice"] - shares["Most accurate"]
    losers, own = ["Action", "Sci-Fi"], rows("trade_off_exposure", by="category").own_pct
    assert moved["Horror"] > 0 and (moved[losers] < 0).all()
    assert all(shares["The choice", genre] > own[genre].max() for genre in losers)
    ndcg = choice.loc["ndcg", ["mean", "most_accurate"]].astype(float)
    return [
        0.3, *walk[reach], *walk.ndcg, dial[reach], 0.2, *wmf.miscalibration,
        cost(wmf.ndcg, wmf.index[1]), *small.loc["Catalog coverage (%)", 10].iloc[1:],
        cost(ndcg, "mean"), *ndcg, choice["mean"][reach], 0.3,
        rows("trade_off_validation", by=t.index.names)[reach]["rp3beta", "mmr", 0.3],
        100 - 100 * walk.ndcg.iloc[1] / ndcg["most_accurate"],
        *-change["mean"][["mainstream", "niche"]],
    ]  # fmt: skip


def assert_figures(text, values):
    written = FIGURE.findall(text)
    assert len(written) == len(values), (written, values)
    wrong = []
    for figure, value in zip(written, values, strict=True):
        digits = figure.replace(",", "").rstrip("%")
        if value is not QUOTED and f"{value:.{len(digits.partition('.')[2])}f}" != digits:
            wrong.append((figure, value))
    assert not wrong


@pytest.mark.parametrize("path", notebooks.shipped_notebooks(), ids=lambda path: path.stem)
def test_the_discussion_agrees_with_the_published_tables(path):
    cells = [c.source for c in notebooks.read(path).cells if notebooks.has_tag(c, discussion.TAG)]
    assert cells and all(cell.startswith("> **In the published run**") for cell in cells)
    assert_figures(" ".join(cells), globals()[path.stem[3:]](" ".join(cells)))


def test_the_readme_agrees_with_the_published_tables():
    text = (ROOT / "README.md").read_text(encoding="utf-8").partition("**")[2].partition("![")[0]
    assert_figures(text, both("table2")[0]["catalog_coverage_pct"][["iknn", "wmf"]])
    assert "9 of the 15" in text and "9 of the 15" in notebooks.find("05").read_text(
        encoding="utf-8"
    )


def test_only_a_repeat_of_the_published_run_keeps_the_discussion():
    notebook, whole = notebooks.read(notebooks.find("03")), {"skipped": {"hetrec-ml": ""}}
    assert discussion.repeats_published_run(notebook, {"seed": 0}, whole)
    assert not discussion.repeats_published_run(notebook, {"seed": 1}, whole)
    assert not discussion.repeats_published_run(notebook, {"data": ["lastfm"]}, whole)
    assert not discussion.repeats_published_run(notebook, {}, {"skipped": {"lastfm": ""}})
    assert not discussion.repeats_published_run(notebook, {}, whole | {"data": {"hetrec-ml": {}}})
    notebook.cells[1].source = notebook.cells[1].source.replace("n = 10", "n = 5")
    assert not discussion.repeats_published_run(notebook, {}, whole)

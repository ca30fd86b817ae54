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
    rest = t["precision"].drop(["Plain SVD", "Most Popular"]).max()
    precisions = t["precision"].max(), under(rest, 0.07), t["precision"]["Most Popular"]
    return [*t["rmse"][["Plain SVD", "Item kNN"]], *precisions]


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
    curve = rows("tuning_curves", "dataset == 'ml-1m' and algorithm == 'iknn'", "k")
    assert curve.f1.idxmin() == 100
    gap = 100 * (1 - music["paper_f1"] / music["best_f1"]).max()
    return [under(gap, 1), *movies.loc["iknn", ["best_f1", "paper_f1"]], *curve.f1[[100, 500]]]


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
    thin, guess = rows("thinning", by=["algorithm", "kept_pct"])[reach], rows("popularity_guess")
    places = both("figure1")[0].groupby("algorithm")["frequency"].sum()
    return [
        *music.f1[["iknn", "wmf", "uknn"]], *music[reach][["iknn", "wmf"]], movies[reach]["iknn"],
        *thin["IKNN, k = 300"][[100, 50]], *thin["WMF"][[100, 50]], thin["IKNN, k = 300", 20],
        rows("thinning", "kept_pct == 20").f1["IKNN, k = 300"], music.f1["iknn"],
        thin["IKNN, k = 10", 100],
        under(close, 2), *popular.difference_pct.agg(["min", "max"]),
        *[QUOTED] * 3, *popular.ours[["popular", "iknn", "wmf"]],
        guess.denominator["uknn"], *guess.guess[["popular", "uknn", "iknn"]],
        *popular.paper[["popular", "uknn", "iknn"]],
        *beside.loc[(reach, "uknn"), ["ours", "paper"]], table("table1")["items"][0],
        *places[THREE],
    ]  # fmt: skip


def comparative_analysis(text):
    t, steps = rows("figure2", by="k"), table("protocol_steps")["precision"]
    small, plain = rows("figure2_smaller", by="k"), table("protocol_steps")["popular_precision"]
    precision, at = t["uknn_precision"], t.loc[100]
    assert precision.max() < 1.01 * precision[100] and t.uknn_popularity_pct.is_monotonic_increasing
    assert steps[3] == pytest.approx(precision[100])
    return [
        *precision[[10, 100]], at.common_items,
        *100 * at[["common_hit_share", "unique_hit_share"]].astype(float),
        100 * precision[50] / precision.max(), *t.uknn_popularity_pct[[50, 100]],
        *t.uknn_diversity[[50, 100]], *small.uknn_precision[[10, 100, 200]],
        small.iknn_precision[200],
        steps[3], steps[0], *steps[:2], *plain[:2], steps[2], plain[2], steps[3] - steps[2],
    ]  # fmt: skip


def replication(text):
    claims = table("claims").query("splits > 0")
    own = claims[claims["source"] == paper.Source.PAPER].query("protocol == 'as_written'")
    failing = own.groupby("finding")["claim"].agg(list).drop("holds").to_dict()
    assert failing == {"contradicted": [8], "number missed": [5, 7, 12]} and len(own) == 15
    music, movies = (t.query("protocol == 'as_written'") for t in both("claims", "claim"))
    assert movies.query("finding == 'contradicted'").index.tolist() == [1, 5, 8, 15]
    assert music.query("finding == 'contradicted'").index.tolist() == [8, 10]
    assert set(claims.query("claim in (2, 9, 13) and protocol == 'as_written'").finding) == {
        "holds"
    }
    assert set(
        claims[claims.source == paper.Source.PAPER].query("protocol == 'as_run'").finding
    ) == {"holds"}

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
    assert other_side["popularity_pct"] < 100 * movies.margin[1] < 0
    assert both("table2")[1].user_item_coverage_pct.idxmin() == "uknn"
    where, pair = "dataset == 'lastfm' and protocol == 'as_written'", ["algorithm_a", "algorithm_b"]
    decided = rows("decisions", where, pair)
    uknn, iknn = decided.loc["uknn", "wmf"], decided.loc["iknn", "wmf"]
    assert uknn.verdict == decided.verdict["uknn", "iknn"] == "worse" and iknn.tie
    assert "by k = 45" in text and round(movies.margin[7]) == 45
    return [
        facts(music.evidence[5])[-1], QUOTED, 100 - 100 * facts(movies.evidence[7])[-1],
        100 * movies.margin[8], -100 * movies.margin[15],
        100 - 100 * facts(music.evidence[7])[-1], -music.margin[14],
        odd.iloc[0], curves["difference_pct"].mean().abs().max(),
        moved["lastfm", "alpha = 40", "wmf", "catalog_coverage_pct"],
        *other_side[["catalog_coverage_pct", "f1"]],
        rows("paired_tests", f"{where} and metric == 'f1'", pair).p["uknn", "wmf"],
        -uknn.difference, under(max(-iknn.low, iknn.high), 0.004),
    ]  # fmt: skip


def worst_loss():
    """How much less accurate than the chosen setting a nearly best one is on the test set."""
    keys = ["dataset", "algorithm"]
    ends, chosen = (rows(name, by=keys).ndcg for name in ("character", "beyond"))
    return 100 - 100 * (ends.groupby(keys).min() / chosen).min()


def beyond_the_paper(text):
    (music, movies), reach, two = both("beyond"), "catalog_coverage_pct", ["iknn", "wmf"]
    assert (music.ndcg.idxmax(), movies.ndcg.idxmax()) == ("wmf", "ease")
    assert round(movies[reach]["iknn"]) == round(movies[reach]["wmf"])
    ends, film_ends = both("character", ["algorithm", "end"])
    for t in (ends, film_ends):
        factors = t[reach].xs("widest", level=1) / t[reach].xs("narrowest", level=1)
        assert factors[["uknn", "iknn", "ease"]].between(1.9, 3.1).all()
    assert ends.within_2_pct["iknn"].min() > ends.within_2_pct["wmf"].max()
    assert (
        film_ends[reach].xs("narrowest", level=1).max()
        < film_ends[reach].xs("widest", level=1).min()
    )
    assert film_ends.near_best.min() == film_ends.near_best["wmf"].max() == 2
    groups, films = (t.drop("random", level=1) for t in both("user_groups", ["group", "algorithm"]))
    assert (groups.loc["niche"] < groups.loc["mainstream"])[["ndcg", "recall"]].all(axis=None)
    assert (films.ndcg["niche"] > films.ndcg["mainstream"]).drop("popular").all()
    assert (films.recall["niche"] < films.recall["mainstream"]).all()
    (sparse, dense), unique, accurate = (
        both("ensembles"),
        "ensemble by uniqueness",
        "ensemble by accuracy",
    )
    assert sparse.verdict[accurate] == dense.verdict[accurate] == "better"
    assert not table("ensembles")["matters"].dropna().any()
    assert music.popularity_pct["uknn"] < music.popularity_pct["iknn"]
    by_k = both("iknn_sweep", "k")
    assert [t[reach].idxmax() for t in by_k] == [5, 5] and by_k[0].f1.is_monotonic_increasing
    assert by_k[1].f1.agg(["idxmax", "idxmin"]).tolist() == [10, 100]
    return [
        *music.ndcg[["wmf", "iknn"]], ends.ndcg["wmf"].max(), *movies.ndcg[["ease", "wmf"]],
        *both("table2")[0][reach][two], *music[reach][two], movies[reach]["wmf"],
        *ends[reach][two], *film_ends[reach][two], *ends.popularity_pct["iknn"],
        worst_loss(), *ends.within_2_pct["iknn"],
        ends[reach]["rp3beta"].min(), groups.ndcg["niche", "wmf"], groups.ndcg["mainstream", "wmf"],
        groups.popularity_lift["niche", "wmf"], sparse.difference[accurate],
        dense.difference[accurate], -dense.difference[unique], QUOTED,
    ]  # fmt: skip


def your_study(text):
    ndcg, reach = (
        rows("study", f"metric == '{m}'")["mean"] for m in ("ndcg", "catalog_coverage_pct")
    )
    pairs = rows("study_tests", "metric == 'ndcg'", ["algorithm_a", "algorithm_b"])
    assert ndcg.idxmax() == "wmf" and pairs.tie["ease", "wmf"] and len(pairs) == 28
    assert pairs.significant.drop(("ease", "wmf")).filter(regex="ease|wmf").all()
    assert rows("study_settings").at_edge["iknn"].tolist() == ["k"] * 3
    niche = rows("study_groups", "group == 'niche'")["mean"]
    tail = rows("study_exposure", "category == 'tail'")["mean"]
    assert niche.idxmax() == "iknn" and tail["wmf"] < 0.5
    light, heavy = (rows("study_groups", f"group == '{g}'")["mean"] for g in ("light", "heavy"))
    assert (light < heavy).all()
    return [
        *ndcg[["wmf", "ease", "no_damping", "second_look"]], *reach[["rp3beta", "wmf"]],
        *niche[["iknn", "wmf"]], tail["rp3beta"],
    ]  # fmt: skip


def trade_offs(text):
    t, reach = (
        rows("trade_off_curves", by=["algorithm", "reranker", "strength"]),
        "catalog_coverage_pct",
    )
    walk = t.loc[[("rp3beta", "mmr", s) for s in (0, 0.3)]]
    wmf = t.loc[[("wmf", "calibration", s) for s in (0, 0.2)]]
    small = rows("trade_off_small_k", by=["aim", "k"])
    choice = rows("trade_off_choice", by="metric")
    assert (small.accuracy_if_reranked > small.accuracy_with_small_k).all() and choice.met[reach]
    assert choice.setting["ndcg"] == "RP3beta with MMR at strength 0.4"
    assert rows("trade_off_validation", by=t.index.names)[reach]["rp3beta", "mmr", 0.3] < 50
    change, alone = (
        rows("trade_off_groups", f"algorithm == '{name}'", "group")
        for name in ("Change", "Re-ranking")
    )
    assert (change.high < 0).all()
    places = rows("trade_off_exposure", by=["algorithm", "category"])["mean"]
    gained = (places["The choice"] - places["Most accurate"]).sort_values().index
    assert gained[-1] == "Horror" and set(gained[:2]) == {"Action", "Sci-Fi"}
    ndcg = choice.loc["ndcg", ["mean", "most_accurate"]].astype(float)
    return [
        0.3, *walk[reach], *walk.ndcg, *walk.gini, 0.2, *wmf.miscalibration,
        cost(wmf.ndcg, wmf.index[1]), *t.loc[("wmf", "mmr", 0.7), ["ndcg", reach]],
        *small.loc["Catalog coverage (%)", 10].iloc[1:], 0.4, choice["mean"][reach], *ndcg,
        cost(ndcg, "mean"), 0.3,
        *(-alone["mean"][["light", "medium", "heavy"]]).agg(["min", "max"]),
        *-change["mean"][["light", "heavy", "mainstream", "niche"]],
    ]  # fmt: skip


def open_questions(text):
    t, second = rows("relevance", by=["judged_by", "algorithm"]), rows("relevance_among_rated")
    known, few, many = t.dropna(), "UKNN, k = 10", "UKNN, k = 200"
    assert known.published.between(known.low, known.high).sum() == 8
    tests = rows("relevance_tests", by=["judged_by", "algorithm_a", "algorithm_b"])
    assert tests.significant["observed"].all() and tests.significant["true"].sum() == 1
    gap, unseen = tests.loc["observed", few, many], tests.loc["true", few, many]
    kept = rows("turnover", "periods_later == 6", "dataset")[["real times", "shuffled users"]]
    ways, same = (
        rows(name, "dataset == 'ml-100k'", ["tested_by", "algorithm"])
        for name in ("ways_of_testing", "ways_on_the_same_users")
    )
    assert f"only {ways.users['time'].max()} users" in text
    assert ways.ndcg["last", "ease"] > ways.ndcg["last", "recent"]
    pooled = rows("over_time_tests", by=["dataset", "algorithm_a"])
    better = pooled.query("significant").index.tolist()
    assert better == [("ml-100k", "recent"), ("ml-latest-small", "uknn")]
    assert "With {} and {} users".format(*pooled.users.unique()) in text
    return [
        *t.ndcg["observed"][["popular", "average"]],
        *t.ndcg["true"][["popular", "average", "random"]],
        *100 * second.liked[["popular", "average", "random"]],
        *second.rated[["popular", "average"]],
        -gap.difference, under(max(-unseen.low, unseen.high), 0.003), 0.003,
        *100 * second.liked[[few, many]],
        *kept.loc["ml-latest-small"], *kept.loc["ml-100k"],
        *ways.ndcg["random"][["ease", "popular"]],
        *ways.ndcg["time"][["ease", "popular", "recent"]], ways.ndcg["last", "ease"],
        ways.ndcg["sampled", "ease"], *same.ndcg["random"][["ease", "popular"]],
        *same.ndcg["last"][["ease", "recent"]],
        pooled.difference["ml-100k", "recent"], pooled.high["ml-latest-small", "ease"],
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
    reach, two = "catalog_coverage_pct", ["iknn", "wmf"]
    ends = both("character", ["algorithm", "end"])[0][reach]
    tuned = both("beyond")[0][reach][two]
    assert_figures(text, [*both("table2")[0][reach][two], *tuned, QUOTED, *ends[two], worst_loss()])
    assert "10 of the 13" in text and "10 of the 13" in notebooks.find("05").read_text("utf-8")


@pytest.mark.parametrize("path", notebooks.shipped_notebooks(), ids=lambda path: path.stem)
def test_a_default_run_keeps_the_discussion(path):
    assert discussion.repeats_published_run(notebooks.read(path), {}, {"skipped": {}})


def test_only_a_repeat_of_the_published_run_keeps_the_discussion():
    notebook, whole = notebooks.read(notebooks.find("03")), {"skipped": {"hetrec-ml": ""}}
    assert discussion.repeats_published_run(notebook, {"seed": 0}, whole)
    assert not discussion.repeats_published_run(notebook, {"seed": 1}, whole)
    assert not discussion.repeats_published_run(notebook, {"data": ["lastfm"]}, whole)
    assert not discussion.repeats_published_run(notebook, {}, {"skipped": {"lastfm": ""}})
    assert not discussion.repeats_published_run(notebook, {}, whole | {"data": {"hetrec-ml": {}}})
    notebook.cells[1].source = notebook.cells[1].source.replace("n = 10", "n = 5")
    assert not discussion.repeats_published_run(notebook, {}, whole)

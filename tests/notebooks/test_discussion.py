"""The hand-written discussion agrees with the published tables, and appears only with them.

Each notebook's function asserts its rankings, and yields each phrase that holds a figure, with the
values for its {}. A phrase is found wherever it stands, so sentences can move. A figure is a
number with a point, a thousands mark or a percent sign, and none may be left unchecked.
"""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from helpers import ROOT
from recfolio import paper
from recfolio.notebook import files as notebooks
from recfolio.paper.printed import pairs_of, printed_not_different
from recfolio.report.record import Record
from recfolio.run import discussion

FIGURE = re.compile(r"(?<![\w./])(?:\d+(?:,\d{3})+|\d+\.\d+%?|\d+%)")
NUMBER = r"(\d+(?:,\d{3})*(?:\.\d+)?)"
THREE = ["uknn", "iknn", "wmf"]
REACH = "catalog_coverage_pct"
STRICTER = ["effective_catalog", "hit_coverage_pct"]
ENDS = ["low", "high"]
MARGIN = 5
PAIR = ["algorithm_a", "algorithm_b"]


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


def loss(before, after):
    return 100 - 100 * after / before


def tutorial(text):
    t = rows("tutorial_evaluation", by="predictor")
    assert t.rmse.idxmax() == t.precision.idxmax() == "Plain SVD" and t.rmse.idxmin() == "Item kNN"
    assert t.precision.drop(["Plain SVD", "Most Popular"]).max() < t.precision["Most Popular"]
    hits = 100 * t.precision
    yield "{} of every", hits["Plain SVD"]
    yield "predictor of stars manages {}, and simply", hits["Item kNN"]
    yield "most rated movies manages {}", hits["Most Popular"]
    yield (
        "SVD is off by {} stars, against item kNN's {}, because taking",
        t.rmse["Plain SVD"],
        t.rmse["Item kNN"],
    )
    yield (
        "Yet its precision is {}, against {}, and it",
        t.precision["Plain SVD"],
        t.precision["Item kNN"],
    )
    assert t.fame["Most Popular"] > t.fame["Plain SVD"]
    yield "pick has {} ratings, and item kNN's has {}", t.fame["Plain SVD"], t.fame["Item kNN"]
    yield (
        "explains {}% of the masked",
        100 - 100 * (t.rmse["Bias baseline"] / t.rmse["Global mean"]) ** 2,
    )


def data(text):
    t = rows("table1_comparison", by=["dataset", "study", "protocol"]).sort_index()
    music, movies = t.loc["lastfm", "bias"], t.loc["ml-1m", "comparative"]
    sizes = ["users", "items", "interactions"]
    assert all(
        (one.loc["as_run", sizes] == one.loc["the paper", sizes]).all() for one in (music, movies)
    )
    sparse, dense = music.loc["as_run"], t.loc["ml-1m", "bias", "as_run"]
    liked = rows("preparation", "study == 'bias'", "step").at["ratings ≥ 4", "interactions"]
    head = rows("long_tail", by="dataset").head_pct
    yield "MovieLens 1M has {} of those", liked
    yield "yet the authors count {} rows", movies.interactions["the paper"]
    yield (
        "by a little, with {} interactions against {}",
        music.interactions["as_written"],
        music.interactions["the paper"],
    )
    yield (
        "MovieLens 1M it gives {} users where the paper has {}, and yet",
        movies.users["as_written"],
        movies.users["the paper"],
    )
    left = rows("preparation", "dataset == 'lastfm'", "step")["items"]
    yield (
        "Last.fm from {} artists to {}",
        left["users with ≥ 12 items"],
        left["items with ≥ 2 users"],
    )
    assert sparse.sparsity > 0.99 > dense.sparsity
    yield "density is under {}%", 1
    yield "of the items holds {}% of the", head["lastfm"]
    yield "likes on Last.fm and {}% on MovieLens", head["ml-1m"]
    yield (
        "An average artist has {} listeners, and an average movie {} likes",
        sparse.per_item_mean,
        dense.per_item_mean,
    )


def algorithms(text):
    music, movies = both("tuning")
    assert (music.at["uknn", "best"], movies.at["iknn", "best"]) == ("k=40", "k=10")
    curve = rows("tuning_curves", "dataset == 'ml-1m' and algorithm == 'iknn'", "k")
    assert curve.f1.idxmin() == 100
    gap = loss(music.best_f1, music.paper_f1).max()
    yield "reproduce come within {}% of the", under(gap, 1)
    yield "loses as much as {}% of F-1", under(gap, 1)
    yield "k = 10 scores {} against {} at k", curve.f1[10], curve.f1[300]


def bias_analysis(text):
    music, movies = both("table2")
    beside = rows("table2_comparison", by=["metric", "algorithm"])
    assert music.diversity.idxmax() == "wmf" and music.f1[THREE].min() > 2 * music.f1["popular"]
    assert {*movies[["f1", "diversity", REACH]].idxmax(), movies.popularity_pct.idxmin()} == {"wmf"}
    assert movies[REACH][THREE].idxmin() == "iknn" and len(beside) == 4 * 7
    assert round(beside.at[(REACH, "popular"), "difference"] * 69.45) == 2
    same = pairs_of(table("significance").query("dataset == 'lastfm' and not significant"))
    assert same == printed_not_different("lastfm")
    close = beside.loc[["precision", "recall", "f1", "diversity"], "difference_pct"].abs().max()
    popular, odd = beside.loc["popularity_pct"], beside.loc[REACH, "uknn"]
    thin, guess = rows("thinning", by=["algorithm", "kept_pct"]), rows("popularity_guess")
    iknn, wmf = thin.loc["IKNN, k = 300"], thin.loc["WMF"]
    assert wmf[REACH][50] < wmf[REACH][100] and (guess.guess / guess.paper - 1).abs().max() < 0.02
    places = both("figure1")[0].groupby("algorithm")["frequency"].sum()
    thesis = {"popular": 0.537, "iknn": 0.253, "wmf": 0.249}
    assert all(abs(popular.ours[key] - value) < 0.0015 for key, value in thesis.items())
    shown = both("reach")[0]
    jazz = rows("tastes", "taste == 'Three jazz musicians'", ["algorithm", "rank"])
    assert jazz.fans["iknn"].max() < 10
    assert all(
        jazz.name[key].tolist()[:2] == ["The Beatles", "Radiohead"] for key in ("uknn", "wmf")
    )
    assert both("table2_paired", PAIR)[0].tie["iknn", "wmf"]
    common = rows("uniqueness", "dataset == 'lastfm'", ["algorithm_a", "algorithm_b"]).common_items
    assert (
        shown.in_five["iknn"] - shown.in_five["wmf"]
        < (shown.in_one["iknn"] - shown.in_one["wmf"]) / 2
    )
    yield "IKNN shows {} artists and WMF {}", shown.in_one["iknn"], shown.in_one["wmf"]
    yield "only {} of IKNN's are in five lists or more, against {}", *shown.in_five[["iknn", "wmf"]]
    found, effective = music.hit_coverage_pct, music.effective_catalog
    assert effective["wmf"] > effective["iknn"]
    yield "IKNN has {} times WMF's catalog", music[REACH]["iknn"] / music[REACH]["wmf"]
    yield "but only {} times its hit", found["iknn"] / found["wmf"]
    yield "with {} artists against {}", *effective[["iknn", "wmf"]]
    yield "gets only {} of the same ten", common["iknn", "wmf"]
    yield "At k = 10, IKNN covers {}%", thin[REACH]["IKNN, k = 10", 100]
    yield (
        "IKNN shows {}% of the catalog and WMF {}%",
        music[REACH]["iknn"],
        music[REACH]["wmf"],
    )
    yield "accuracy we match within {}%", under(close, 2)
    yield "have an F-1 of {} and {}, which", music.f1["iknn"], music.f1["wmf"]
    yield (
        "these 60 of the {} artists fill {} of UKNN's ten places, {} of IKNN's and {} of WMF's",
        table("table1")["items"][0],
        places["uknn"],
        places["iknn"],
        places["wmf"],
    )
    yield "diversity all agree within {}%, and the", under(close, 2)
    yield (
        "Our popularity is {}% to {}% higher for",
        popular.difference_pct.min(),
        popular.difference_pct.max(),
    )
    yield "And UKNN covers {}% of the", odd.ours
    yield "catalog against the paper's {}%, for a", odd.paper
    yield "by a factor of {} in how", music[REACH]["iknn"] / music[REACH]["wmf"]
    yield "MovieLens 1M, IKNN covers {}% and WMF {}%", movies[REACH]["iknn"], movies[REACH]["wmf"]
    yield (
        "IKNN's coverage rises from {}% to {}%, but WMF's also rises, from {}% to {}%",
        iknn[REACH][100],
        iknn[REACH][10],
        wmf[REACH][100],
        wmf[REACH][10],
    )
    assert abs(loss(iknn.f1[50], wmf.f1[50])) < MARGIN
    yield "doubled to {}% while WMF's has fallen to {}%", iknn[REACH][50], wmf[REACH][50]
    yield "It prints {}, {} and {} for Most", thesis["popular"], thesis["iknn"], thesis["wmf"]


def comparative_analysis(text):
    t, small = rows("figure2", by="k"), rows("figure2_smaller", by="k")
    steps = table("protocol_steps").precision
    precision, popularity = t.uknn_precision, t.uknn_popularity_pct
    assert precision.idxmax() == 100 and popularity.is_monotonic_increasing
    assert steps[3] == pytest.approx(precision[100])
    text_says = rows("figure2_protocols", "protocol == 'as_written'", "k")
    written, plain = text_says.uknn_precision, text_says.uknn_popularity_pct
    assert written.idxmax() <= 60
    assert (written > text_says.iknn_precision).all()
    assert plain.is_monotonic_increasing
    struck = table("striking_out").precision[0]
    yield "30 costs under {}% of the", under(loss(written[100], written[30]), 1)
    yield "the same cut costs {}%", loss(precision[100], precision[30])
    yield "30 makes the lists {}% less popular", loss(plain[100], plain[30])
    yield "100 to 10 costs {}% of the", loss(written[100], written[10])
    yield "precision, or {}% under", loss(precision[100], precision[10])
    costs = table("protocol_steps").cost_pct
    yield (
        "comes within {}% of the best",
        under(max(loss(t.max(), t[50]) for t in (precision, written)), 5),
    )
    yield "It is {}% once the low ratings are kept, and {}% once", costs[1], costs[2]
    yield "and {}% of that gain", 100 * (struck - steps[0]) / (steps[1] - steps[0])
    yield "the two algorithms share {} of their", t.common_items[100]
    yield (
        "{}% of them are hits, against {}% of those",
        100 * t.common_hit_share[100],
        100 * t.unique_hit_share[100],
    )
    yield (
        "gives a precision of {} where the paper has {}",
        steps[0],
        paper.published("figure2").set_index("k").uknn_precision[100],
    )
    yield "they keep only {}% of the", 100 * precision[30] / precision[100]
    yield "precision falls back to {} at k", small.uknn_precision[200]
    yield "longer ahead of IKNN's {}", small.iknn_precision[200]


def replication(text):
    stricter = table("sensitivity").query("choice == 'WMF confidence' and metric in @STRICTER")
    assert len(stricter) and (stricter.change > 0).all()
    claims = table("claims").query("splits > 0")
    own = claims[claims["source"] == paper.Source.PAPER]
    written = own.query("protocol == 'as_written' and claim not in (6, 12)")
    failing = written.groupby("finding")["claim"].agg(list).drop("holds").to_dict()
    assert failing == {"contradicted": [8], "number missed": [5, 7]} and len(written) == 13
    assert set(own.query("protocol == 'as_run'").finding) == {"holds"}
    music, movies = (t.query("protocol == 'as_written'") for t in both("claims", "claim"))
    assert movies.query("finding == 'contradicted'").index.tolist() == [1, 5, 8, 15]
    assert music.query("finding == 'contradicted'").index.tolist() == [8, 10]
    assert all(set(t.finding[[2, 9, 13]]) == {"holds"} for t in (music, movies))

    def last_fact(evidence):
        return float(re.findall(r": (\d+(?:\.\d+)?)", evidence)[-1])

    inside = table("table2_spread").dropna(subset="paper").groupby("protocol").paper_in_range.sum()
    curves = table("figure2_spread").dropna(subset="paper").query("protocol == 'as_run'")
    worst_curve = curves.groupby("metric").difference_pct.mean().abs().max()
    keys = ["dataset", "variant", "algorithm", "metric"]
    moved = rows("sensitivity", "study == 'bias'", keys).change_pct.sort_index()
    confident, other_side = (
        moved["lastfm", "alpha = 40", "wmf"],
        moved["ml-1m", "candidate's side", "iknn"],
    )
    widened = rows("sensitivity", "study == 'bias'", keys).loc["lastfm", "alpha = 40", "wmf", REACH]
    assert confident["f1"] < 0 and 2.8 < widened.value / widened.baseline < 3
    where, pair = "dataset == 'lastfm' and protocol == 'as_written'", ["algorithm_a", "algorithm_b"]
    decided = rows("decisions", where, pair)
    assert (
        decided.verdict["uknn", "wmf"] == decided.verdict["uknn", "iknn"] == "worse"
        and decided.tie["iknn", "wmf"]
    )
    papers_p = rows("paired_tests", f"{where} and metric == 'f1'", pair).p["uknn", "wmf"]
    yield (
        "WMF can score {}% of the items and not {}%, because the",
        last_fact(music.evidence[5]),
        98,
    )
    yield "best by k = {} and not", movies.margin[7]
    yield "it then sinks by {}% where the", 100 - 100 * last_fact(movies.evidence[7])
    yield "10 it is already {}% ahead of", 100 * movies.margin[8]
    yield (
        "has gone from {}% to {}%, for {}% of the",
        widened.baseline,
        widened.value,
        -confident["f1"],
    )
    better = rows("sensitivity", "study == 'bias'", keys).value["lastfm", "alpha = 10", "wmf"]
    assert (
        better["f1"] > both("table2")[0].f1["iknn"] and 1.7 < better[REACH] / widened.baseline < 2
    )
    spread = rows("table2_spread", f"{where} and metric == '{REACH}'")
    assert spread.paper_in_range["uknn"]
    yield "its F-1 of {} passes", better["f1"]
    yield "IKNN's is then {}% too low", -spread.difference_pct["iknn"]
    yield "MovieLens 1M it costs {}% of the", -moved["ml-1m", "alpha = 40", "wmf", "f1"]
    yield "raises IKNN's coverage by {}% and its F-1 by {}%", other_side[REACH], other_side["f1"]
    yield "within our range for {} of the", inside["as_run"]
    yield "within our range for {} cells", inside["as_written"]
    yield "off by more than {}% on average", worst_curve
    yield "from WMF (p = {}), which is", papers_p
    yield "is clearly worse, by {} in F-1", -decided.difference["uknn", "wmf"]


def beyond_the_paper(text):
    ends = both("near_best")[0].query("kind != 'paper'").groupby("algorithm")[STRICTER]
    least, most = ends.min(), ends.max()
    assert least.effective_catalog["wmf"] > most.effective_catalog["iknn"]
    assert least.hit_coverage_pct["wmf"] < most.hit_coverage_pct["iknn"]
    music, movies = both("beyond")
    assert (music.ndcg.idxmax(), movies.ndcg.idxmax()) == ("wmf", "ease")
    assert round(movies[REACH]["iknn"]) == round(movies[REACH]["wmf"])
    before = both("table2")[0][REACH]
    least_gini = min(t.gini.drop("random").min() for t in (music, movies))
    near, films = (t.query("kind != 'paper'") for t in both("near_best"))
    low, high = (near.groupby("algorithm")[REACH].agg(end) for end in ("min", "max"))
    spans = [
        t.groupby("algorithm")[REACH].max() / t.groupby("algorithm")[REACH].min()
        for t in (near, films)
    ]
    assert all(one[["uknn", "iknn", "ease", "rp3beta"]].between(1.8, 3.2).all() for one in spans)
    overlapping = near.loc["iknn"].query(f"{REACH} <= {high['wmf']}").ndcg.max()
    assert overlapping < near.ndcg["wmf"].min()
    ends = both("character", ["algorithm", "end"])[0]
    assert ends.within_2_pct["iknn"].min() > ends.within_2_pct["wmf"].max()
    strict = table("character").groupby(["dataset", "algorithm"]).within_2_pct
    assert (strict.max() < 2 * strict.min()).all()
    assert (
        films.groupby("algorithm")[REACH].min().max()
        < films.groupby("algorithm")[REACH].max().min()
    )
    groups, viewers = (
        t.drop("random", level=1) for t in both("user_groups", ["group", "algorithm"])
    )
    assert (groups.loc["niche"] < groups.loc["mainstream"])[["ndcg", "recall"]].all(axis=None)
    assert (viewers.ndcg["niche"] > viewers.ndcg["mainstream"]).drop("popular").all()
    assert (viewers.recall["niche"] < viewers.recall["mainstream"]).all()
    lift = groups.popularity_lift["niche"].drop("popular")
    (sparse, dense), unique, accurate = (
        both("ensembles"),
        "ensemble by uniqueness",
        "ensemble by accuracy",
    )
    assert (sparse.verdict[accurate], dense.verdict[accurate]) == ("no clear difference", "better")
    assert sparse.verdict[unique] == dense.verdict[unique] == "worse"
    assert not table("ensembles")["matters"].dropna().any()
    by_k = both("iknn_sweep", "k")
    assert [t[REACH].idxmax() for t in by_k] == [5, 5] and by_k[0].f1.is_monotonic_increasing
    assert by_k[1].f1.idxmax() == 10
    yield "nearest neighbours (IKNN) show {}% of the", before["iknn"]
    yield "and matrix factorisation (WMF) {}%", before["wmf"]
    yield (
        "accuracy narrows that to {}% against {}%",
        music[REACH]["iknn"],
        music[REACH]["wmf"],
    )
    assert high["wmf"] < music[REACH]["iknn"] and spans[1]["wmf"] < 1.8 < spans[0]["wmf"]
    assert near.loc["iknn"].nsmallest(5, REACH)["settings"].str.contains("shrink").all()
    passed_over = near.loc["rp3beta"].sort_values("ndcg").iloc[-1]
    yield "to have an nDCG of {}, and to show {}%", passed_over["ndcg"], passed_over[REACH]
    yield (
        "RP3beta shows {}% of Last.fm's catalog on average, and here {}%",
        rows("study", f"metric == '{REACH}'")["mean"]["rp3beta"],
        music[REACH]["rp3beta"],
    )
    yield "WMF both show {}%", movies[REACH]["wmf"]
    yield "those within {}% of one", MARGIN
    yield (
        "personalised algorithms lie within {}% of each",
        loss(music.ndcg.max(), music.ndcg["rp3beta"]),
    )
    yield "on Last.fm, and within {}% on MovieLens", loss(movies.ndcg.max(), movies.ndcg["iknn"])
    yield "On Last.fm, {}% of IKNN's", 100 * music.long_tail_share["iknn"]
    yield "the long tail, and {}% of WMF's", 100 * music.long_tail_share["wmf"]
    yield "but Random's is above {}, so all", -under(-least_gini, -0.9)
    yield "Last.fm cover anything from {}% to {}% of the", low["iknn"], high["iknn"]
    yield "catalog, and WMF's from {}% to {}%", low["wmf"], high["wmf"]
    yield "have an nDCG of {} at best", overlapping
    yield "where WMF's worst has {}", near.ndcg["wmf"].min()
    yield "the factor of {} between IKNN", before["iknn"] / before["wmf"]
    yield "settings shrinks to {} when both", music[REACH]["iknn"] / music[REACH]["wmf"]
    yield "accurate settings, and only {} of RP3beta's", len(near.loc["rp3beta"])
    yield "Within {}% of the", 2
    yield "them artists that are {} to {} times as", lift.min(), lift.max()


def your_study(text):
    stricter = rows("study", "metric in @STRICTER", ["metric", "algorithm"]).sort_index()
    found = stricter.loc["hit_coverage_pct"]
    assert stricter["mean"]["effective_catalog"].idxmax() == "wmf"
    assert found.low["rp3beta"] < found["mean"]["wmf"] < found.high["rp3beta"]
    ndcg, reach = (rows("study", f"metric == '{m}'")["mean"] for m in ("ndcg", REACH))
    pairs = rows("study_tests", "metric == 'ndcg'", ["algorithm_a", "algorithm_b"])
    assert ndcg.idxmax() == "wmf"
    assert not rows("study_tests", f"metric == '{REACH}'", PAIR).significant["rp3beta", "wmf"]
    assert pairs.significant[
        [("popular", "second_look"), ("wmf", "second_look"), ("second_look", "no_damping")]
    ].all()
    assert ndcg[["uknn", "iknn", "rp3beta", "ease", "wmf"]].min() > ndcg["second_look"]
    assert sum(pairs.significant[key, "second_look"] for key in (*THREE, "ease", "rp3beta")) == 5
    assert rows("study_settings").settings["iknn"].str.match(r"k=[5-8]\d\d ").all()
    assert rows("study_settings").settings["wmf"].str.contains("factors=256").sum() == 3
    niche = rows("study_groups", "group == 'niche'")["mean"]
    tail = rows("study_exposure", "category == 'tail'")["mean"]
    assert niche.idxmax() == "iknn" and tail["wmf"] < 0.5
    yield "On Last.fm it is {} times as", ndcg["second_look"] / ndcg["popular"]
    yield "(WMF), by {}%", loss(ndcg["wmf"], ndcg["second_look"])
    yield "from an nDCG of {} to {}", ndcg["no_damping"], ndcg["second_look"]
    yield (
        "coverage, although RP3beta shows {}% of the catalog against WMF's {}%",
        reach["rp3beta"],
        reach["wmf"],
    )
    yield (
        "has an nDCG of {}, against {} for Most Popular and {} for tuned",
        ndcg["second_look"],
        ndcg["popular"],
        ndcg["wmf"],
    )
    yield "has the highest mean, {} against WMF's {}, although we", niche["iknn"], niche["wmf"]
    yield "The tail gets {}% of RP3beta's", tail["rp3beta"]


def trade_offs(text):
    t = rows("trade_off_curves", by=["algorithm", "reranker", "strength"]).sort_index()
    mmr, wmf = t.loc["rp3beta", "mmr"], t.loc["wmf", "mmr"]
    calibrated = t.loc["rp3beta", "calibration"]
    small = rows("trade_off_small_k", by=["aim", "k"])
    few = small.loc["Catalog coverage (%)", 10]
    choice = rows("trade_off_choice", by="metric")
    assert (small.accuracy_if_reranked > small.accuracy_with_small_k).all() and choice.met[REACH]
    assert choice.setting["ndcg"] == "RP3beta with MMR at strength 0.4"
    assert rows("trade_off_validation", by=t.index.names)[REACH]["rp3beta", "mmr", 0.3] < 50
    groups = rows("trade_off_groups", by=["algorithm", "group"]).sort_index()
    assert (groups.high["Re-ranking"] < 0).all()
    alone = loss(groups["mean"]["Its base"], groups["mean"]["The choice"])
    assert alone["light"] > 2 * alone["heavy"]
    in_all = loss(groups["mean"]["Most accurate"], groups["mean"]["The choice"])
    places = rows("trade_off_exposure", by=["algorithm", "category"])["mean"]
    gained = (places["The choice"] - places["Most accurate"]).sort_values().index
    assert gained[-1] == "Horror" and set(gained[:2]) == {"Action", "Sci-Fi"}
    cost = loss(choice.most_accurate["ndcg"], choice["mean"]["ndcg"])
    yield (
        "that they show from {}% to {}%, for {}% of its",
        mmr[REACH][0],
        mmr[REACH][0.3],
        loss(mmr.ndcg[0], mmr.ndcg[0.3]),
    )
    yield "overshot to {}%, for {}%", mmr[REACH][0.4], loss(mmr.ndcg[0], mmr.ndcg[0.4])
    control = table("trade_off_control").pivot(index="algorithm", columns="metric", values="mean")
    base, trick, real = (control.loc[row] for row in ("The base", "The control", "MMR at 0.3"))
    assert round(trick[REACH]) == round(real[REACH]) and trick.ndcg > real.ndcg
    assert round(trick.hit_coverage_pct - base.hit_coverage_pct, 1) == 0
    yield "same {}% as MMR, and gives up only {}%", trick[REACH], loss(base.ndcg, trick.ndcg)
    yield "hit coverage at {}% and the effective catalog at {}", *trick[STRICTER[::-1]]
    yield "against the base's {}", base.effective_catalog
    yield "raises them to {}% and {}", *real[STRICTER[::-1]]
    yield "At strength {} it takes", 0.3
    yield "up to strength {}, and our advance choice was {}", 0.3, 0.4
    yield "RP3beta's nDCG only from {} to {}", mmr.ndcg[0], mmr.ndcg[0.3]
    yield "often, falls only from {} to {}", mmr.gini[0], mmr.gini[0.3]
    yield "It covers {}% of the", choice["mean"][REACH]
    yield "catalog, with an nDCG of {}. That", choice["mean"]["ndcg"]
    yield "is {}% below its own base", loss(mmr.ndcg[0], mmr.ndcg[0.4])
    yield "It is {}% below the {} of the setting", cost, choice.most_accurate["ndcg"]
    yield "alone costs light users {}% of their", alone["light"]
    yield "accuracy and heavy users {}%", alone["heavy"]
    yield "start from {} and heavy users from {}", *groups["mean"]["Its base"][["light", "heavy"]]
    yield "WMF, light users lose {}% and heavy users {}%", in_all["light"], in_all["heavy"]
    yield (
        "Mainstream users lose {}% in all, and niche users {}%",
        in_all["mainstream"],
        in_all["niche"],
    )
    yield (
        "it takes miscalibration from {} to {} for {}% of the",
        calibrated.miscalibration[0],
        calibrated.miscalibration[0.2],
        loss(calibrated.ndcg[0], calibrated.ndcg[0.2]),
    )
    yield "does it cover more than {}% of the", wmf[REACH].max()
    yield "Ten neighbours cover {}% of the", few.aim_reached
    yield "with an nDCG of {}, and a", few.accuracy_with_small_k
    yield "covers as much with {}", few.accuracy_if_reranked


def open_questions(text):
    t, second = rows("relevance", by=["judged_by", "algorithm"]), rows("relevance_among_rated")
    known, few, many = t.dropna(), "UKNN, k = 10", "UKNN, k = 200"
    assert known.published.between(known.low, known.high).sum() == 8
    observed, true = t.ndcg["observed"], t.ndcg["true"]
    tests = rows("relevance_tests", by=["judged_by", "algorithm_a", "algorithm_b"])
    assert tests.significant["observed"].all() and tests.significant["true"].sum() == 1
    assert second.rated.max() < 1
    coats = rows("relevance_coat").verdict.dropna()
    assert coats.pop("random") == "worse" and set(coats) == {"no clear difference"}
    yield (
        "(nDCG) of {}, and offering the best-rated tracks has {}",
        *observed[["popular", "average"]],
    )
    yield "reversed, with {} against {}, as", true["popular"], true["average"]
    yield "the average rating, with {} against {}", observed["popular"], observed["average"]
    yield "order is reversed, with {} against {}, and Most", true["popular"], true["average"]
    yield (
        "People like {}% of its rated tracks, {}% of the average rating's and {}% of Random's",
        100 * second.liked["popular"],
        100 * second.liked["average"],
        100 * second.liked["random"],
    )
    yield "trail two hundred by {}% on the", loss(observed[many], observed[few])
    yield "test set, and by {}% on the", loss(true[many], true[few])
    yield (
        "k stays behind, with {}% liked against {}%",
        100 * second.liked[few],
        100 * second.liked[many],
    )


def time(text):
    ways, same = (
        rows(name, by=["dataset", "tested_by", "algorithm"]).sort_index()
        for name in ("ways_of_testing", "ways_on_the_same_users")
    )
    tweets, toys, small = (ways.loc[name] for name in ("movietweetings", "amazon-toys", "ml-100k"))
    assert tweets.ndcg["time"].nlargest(2).index.tolist() == ["recent", "ease_decay"]
    assert small.ndcg["time"].idxmax() == "recent" and tweets.ndcg["last"].idxmax() == "ease_decay"
    assert tweets.settings["time", "recent"] == "days=7" and small.lead["time", "ease"] < 1
    assert toys.lead["sampled", "wmf"] > toys.lead["sampled", "ease"]
    ease = same.lead.xs("ease", level="algorithm")
    yield "where {} users are tested", tweets.users["time"].max()
    yield "nDCG of {} against Most Popular's {}", *tweets.ndcg["time"][["recent", "popular"]]
    yield "comes second, with {}", tweets.ndcg["time", "ease_decay"]
    yield "toys, with {} users", toys.users["time"].max()
    yield "EASE's lead from {} to {}", *ease["amazon-toys"][["random", "time"]]
    yield "has only {} such users", small.users["time"].max()
    yield "EASE's lead of {} is gone", ease["ml-100k", "random"]
    yield "which is {} times as accurate when", toys.lead["last", "ease"] / toys.lead["last", "wmf"]
    yield "toys is {}, and not {}", toys.lead["random", "ease"], ease["amazon-toys", "random"]

    winners = rows("over_time_winners", by="dataset")
    assert winners.algorithm.tolist() == ["recent", "ease_decay", "ease_decay"]
    assert winners.comes_first.eq(5).tolist() == [True, False, False]
    assert not winners.clearly_beaten.any()
    overall = rows("over_time_leads", by=["dataset", "algorithm"])[["lead", *ENDS]]
    pooled = rows("over_time_tests", by=["dataset", "algorithm_a"]).holm_p
    assert 0.05 < pooled["movietweetings", "recent"] < 0.1
    yield "lead of {}, whose interval is {} to {}", *overall.loc["movietweetings", "recent"]
    pairs = rows("over_time_pairs", by=[*PAIR, "dataset"]).sort_index()
    is_clear = (pairs.low > 1) | (pairs.high < 1)  # on the toys, MovieLens and MovieTweetings
    assert not is_clear["iknn_decay", "iknn"].any()
    assert is_clear["ease_decay", "ease"].tolist() == [False, True, True]
    assert is_clear["ease_decay", "recent"].tolist() == [False, False, True]
    decayed = pairs.loc["ease_decay"].xs("movietweetings", level="dataset")
    yield "EASE {} times as accurate, with an interval of {} to {}", *decayed.loc["ease"]
    yield "has {} of their accuracy, with an interval of {} to {}", *decayed.loc["recent"]

    delays = rows("peaks_lateness", by=["measure", "dataset", "algorithm"]).sort_index()
    late, faded = delays.loc["periods_late"], delays.value["after_fading_pct"]
    movies, gifts = late.loc["movietweetings"], late.loc["amazon-toys"]
    undated = ["popular", "ease", *THREE]
    assert (
        set(movies.value[undated].round()) == {2} and gifts.value[undated].between(2.4, 3.1).all()
    )
    assert gifts.low["recent"] < 0 < gifts.high["recent"]
    assert abs(movies.value["ease"] - movies.value["ease_decay"]) < 0.3
    assert {own.value.drop("likes").idxmin() for own in (movies, gifts)} == {"recent"}
    yield (
        "on average {} weeks late, with an interval of {} to {}",
        *movies.loc["wmf", ["value", *ENDS]],
    )
    yield "is {} weeks late on the movies", movies.value["recent"]
    yield "with an interval of {} to {}, and on average", *movies.loc["recent", ENDS]
    yield "from {} periods to {}", *gifts.value[["ease", "ease_decay"]]
    yield "give a movie {}% to {}% of", *faded["movietweetings"][undated].agg(["min", "max"])
    after = delays.loc["after_fading_pct", "movietweetings"]
    assert after.low[undated].min() > 2 * after.high["likes"]
    assert overall.low["ml-100k", "recent"] < 1
    assert overall.lead["amazon-toys", "recent"] > 2 * toys.lead["time", "recent"]
    yield "gives a movie {}% of its", faded["movietweetings", "wmf"]
    yield "gets only {}% of its likes", faded["movietweetings", "likes"]
    yield "they give it {}% to {}%", *faded["amazon-toys"][undated].agg(["min", "max"])
    yield "against {}% of the likes", faded["amazon-toys", "likes"]
    known = rows("peaks", "offset == 0 and algorithm == 'likes'", "dataset").known_pct
    yield "Only {}% of them were", known["amazon-toys"]

    kept = rows("turnover", "periods_later == 6", "dataset")
    tweeted = kept.loc["movietweetings", "real times":]
    yield "only {} are left six parts later, against {}", *tweeted
    yield "alone keeps only {}", kept["shuffled users"]["amazon-toys"]


def across_domains(text):
    order = table("domains").sort_values("density_pct").dataset.tolist()
    found = table("domains_claims").pivot(index="dataset", columns="claim", values="finding")
    holds = found.loc[order, [1, 2, 4, 5, 13, 15]].eq("holds")
    assert holds.columns[holds.all()].tolist() == [5] and not holds.iloc[:3][[2, 13]].any(axis=None)
    assert holds[13].iloc[-3:].all() and not holds[2]["bookcrossing"] and holds[2].sum() == 6
    assert set(found.loc[[*order[-3:], "bookcrossing"], 15]) == {"contradicted"}
    assert found[4].value_counts()[["holds", "number missed"]].tolist() == [3, 5]
    new = holds.drop(["lastfm", "ml-1m"]).to_numpy()
    yield "hold in {} of those {} tests", new.sum(), new.size
    yield "if that ratio is under {}", 1 + MARGIN / 100
    portraits = rows("domains_portraits", by=["tuning", "claim"]).sort_index()
    theirs, equal = portraits.loc["The paper's tuning"], portraits.loc["Equal tuning"]
    widest, diverse = "IKNN has the widest catalog coverage", "WMF's lists are the most diverse"
    assert set(equal.query("low > 1").index) == {diverse}
    assert set(theirs.query("low > 1").index) <= {diverse, widest}
    assert equal.high["IKNN has the largest effective catalog"] < 1
    yield "IKNN has {} times the coverage", theirs.ratio[widest]
    yield "rival, with an interval of {} to {}", *theirs.loc[widest, ENDS]
    yield "that falls to {}, and", equal.ratio[widest]
    yield "most diverse, by about {}%", 100 * equal.ratio[diverse] - 100
    by_k = table("domains_k").query("algorithm == 'uknn'").pivot(index="k", columns="dataset")
    assert (by_k.popularity_pct.diff().iloc[1:] > 0).all(axis=None)
    assert (by_k[[REACH, "effective_catalog"]].diff().iloc[1:] < 0).all(axis=None)
    yield "and runs from {} to {}", by_k.f1.idxmax().min(), by_k.f1.idxmax().max()
    means = table("domains_table2").pivot(index="dataset", columns="algorithm").loc[order]
    assert means.popularity_pct.idxmin(axis=1).iloc[:7].eq("iknn").sum() == 6
    leads = rows("domains_leads", by="dataset").loc[order]
    assert leads.lead.iloc[-2:].max() < 1.1 and (leads.query("density_pct < 1").lead > 1).sum() == 7
    assert stats.spearmanr(leads.density_pct, leads.lead).pvalue > 0.05
    shares = table("domains_character").pivot(index="dataset", columns="metric").algorithm_share
    share = 100 * shares[REACH]
    assert (share > 50).sum() == 4 and share.idxmax() == "allrecipes"
    assert round(3 * leads.hit_lead["allrecipes"]) == 1
    kept = table("domains_settings").query("near_best").groupby(["dataset", "algorithm"])[REACH]
    typical, few = kept.median().unstack(), kept.size().unstack()[["wmf", "rp3beta"]].to_numpy()
    assert typical[THREE].idxmin(axis=1).eq("wmf").sum() == 3
    wins = table("domains_accuracy").best.value_counts().to_dict()
    ndcg = rows("domains_accuracy", by="dataset").drop(columns="best")
    assert len(wins) == 4 and (loss(ndcg.max(axis=1), ndcg.ease) <= MARGIN).sum() == 7
    yield "is within {}% of the best on", MARGIN
    ranks = rows("domains_ranks")
    assert ranks.mean_rank.idxmin() == "ease" and ranks.p.max() < 0.05
    assert ranks.mean_rank.max() - ranks.mean_rank.min() < ranks.critical_difference.min()
    typical = rows("domains_character_medians", by=["measure", "metric"]).sort_index()
    above, typical = typical.above_chance["algorithm_share"], typical[["median", *ENDS]]
    assert above[[REACH, *STRICTER]].tolist() == [4, 8, 6]
    checks = table("domains_character_checks").query("measure == 'algorithm_share'")
    assert checks.iloc[-1][["above_chance", "datasets"]].tolist() == [1, 8]
    _, strict, level = 100 * checks["median"]
    over_uknn = rows("domains_wins").loc["uknn"]
    assert over_uknn.wins == 9
    top = table("domains_figure1").groupby("algorithm").frequency
    yield "a density under {}%", 1
    yield "UKNN already covers {}% and {}%", *means[REACH].uknn.iloc[:2]
    yield "IKNN has only {}% of the best", 100 * leads.relative_f1["allrecipes"]
    yield "by a factor of {}, with an interval of {} to {}", *typical.loc["algorithm_factor", REACH]
    yield "settings by {}, with an interval of {} to {}", *typical.loc["settings_factor", REACH]
    yield "a share of {}%, but the share runs from {}% to {}%", *share.agg(["median", "min", "max"])
    yield "between {} and {} on each", few.min(), few.max()
    yield "a lead of {} on dense Steam, and has only {}", *leads.lead[["steam", "citeulike-a"]]
    yield "for coverage rises to {}%", strict
    yield "any algorithm it falls to {}%", level
    yield "by a factor of {} with an interval of {} to {}", *over_uknn[["ratio", *ENDS]]
    yield "to {}% of the users, IKNN to {}% and WMF to {}%", *100 * top.first()[THREE]
    yield "still fill {} of its", top.sum()["wmf"]


def long_tail(text):
    means, five = rows("shown_and_found_means"), [*THREE, "rp3beta", "ease"]
    found = means.found_of_shown[five]
    assert ((means.tail_hit_coverage_pct / means.tail_coverage_pct)[five] < found / 100).all()
    yield "{}% to {}% of the items that they show", found.min(), found.max()
    yield "algorithms it is {}% to {}%", found.min(), found.max()
    yield "shows, {}% are a hit", found["iknn"]
    yield "anybody, with an interval of {}% to {}%", *means.loc["iknn", ENDS]
    yield "the ceiling of {}%", means.hit_ceiling_pct["iknn"]
    yield "shows {}% of the catalog and gets {}%", *means.loc["random", [REACH, "hit_coverage_pct"]]
    each = table("shown_and_found").pivot(index="dataset", columns="algorithm")
    shares = each.hit_coverage_pct[five] / each[REACH][five]
    assert shares.loc[["anime", "ml-1m"]].min(axis=None) > 1 / 2
    assert shares.loc["amazon-toys"].max() < 1 / 6
    assert (each.hit_coverage_pct[five].min(axis=1) > each.hit_coverage_pct["random"]).all()

    ratios = rows("shown_and_found_ratios", by="measure")
    two = ratios.loc[[REACH, "hit_coverage_pct"]]
    assert two.ahead_on.tolist() == [7, 2] and two.low.max() < 1 < two.high.min()
    assert ratios.high["effective_catalog"] < 1 and means.high[["wmf", "ease"]].min() > 50
    assert each.tail_coverage_pct.wmf["allrecipes"] == 0
    yield "show {} times as many items as matrix factorisation (WMF) and get {} times", *two.ratio
    yield "or {} times within the long tail", ratios.ratio["tail_hit_coverage_pct"]
    yield "it gets {} times as many found, with an interval of {} to {}", *two.iloc[1][:3]
    yield "IKNN shows {} times as many items, and", ratios.ratio["tail_coverage_pct"]
    tail = ratios.loc["tail_hit_coverage_pct"][:3]
    yield "gets {} times as many found, but that interval runs from {} to {}", *tail
    order = rows("shown_and_found_correlations", by="measure")
    assert order.low["ndcg"] < 0 < order.low[REACH]
    assert order.high[REACH] > order.low["in_five_lists_pct"]
    yield "rank correlation of {} with", order.correlation[REACH]
    yield "in five lists has {}", order.correlation["in_five_lists_pct"]
    yield "That of accuracy is {}", order.correlation["ndcg"]

    keys = ["metric", "choice", "dataset", "algorithm"]
    last = rows("feedback_loop_effects", "round == 10", keys).sort_index()
    personalised = last.drop("popular", level="algorithm")
    variety, tail = 100 * personalised.ratio["effective_new_likes"], last.loc["new_likes_in_tail"]
    assert last.high["effective_new_likes"].max() < 1
    assert last.high["new_likes_diversity"].max() < 1 and personalised.high["ndcg"].max() < 1
    yield "algorithms leave {}% to {}% of the", *variety["taste"].agg(["min", "max"])
    yield "blindly they leave {}% to {}%", *variety["blind"].agg(["min", "max"])
    yield "same variety, {}% and {}%", *variety["taste", "lastfm"][["iknn", "wmf"]]
    yield "leave {}% against WMF's {}%", *variety["taste", "citeulike-a"][["iknn", "wmf"]]
    start = rows("feedback_loop", "round == 0 and choice == 'control'", keys[2:])
    assert start.effective_catalog["ml-1m"].idxmax() == variety["taste", "ml-1m"].idxmax() == "wmf"
    yield "starts with {} times", start[REACH]["lastfm", "iknn"] / start[REACH]["lastfm", "wmf"]
    assert {row[1:] for row in tail.query("ratio >= 1").index} == {("citeulike-a", "iknn")}
    by_algorithm = tail.ratio.unstack()
    assert (by_algorithm.iknn > by_algorithm.wmf).all()
    assert by_algorithm.wmf["blind", "lastfm"] < 0.01
    yield "there is {} times the control's by taste", by_algorithm.iknn["taste", "citeulike-a"]
    blind = tail.loc["blind", "citeulike-a", "iknn"][["ratio", *ENDS]]
    yield "and {} times when people choose blindly, with an interval of {} to {}", *blind
    yield "it keeps {}% of its share", 100 * by_algorithm.iknn["blind", "lastfm"]
    width = last.loc["effective_catalog"].unstack("algorithm")
    wider = width.low.drop("citeulike-a", level="dataset")
    assert wider[["wmf", "popular"]].min(axis=None) > 1 and set(wider.idxmax(axis=1)) == {
        "uknn_mmr"
    }
    assert set(by_algorithm.loc["taste"].idxmin(axis=1)) == {"uknn_mmr"}
    gains = variety.xs("uknn_mmr", level="algorithm") > variety.xs("uknn", level="algorithm")
    assert gains.tolist() == [False, True, True] * 2
    assert width.high.uknn[:, "citeulike-a"].max() < 1 and width.high.iknn[:, "ml-1m"].max() < 1


def readme(text):
    paper_settings = both("table2")[0][REACH]
    tests = rows("key_figures_10", by="figure").value
    found = rows("shown_and_found_means").found_of_shown.drop(["popular", "random"])
    control = rows("trade_off_control", by=["metric", "algorithm"])["mean"]
    two = ["The base", "MMR at 0.3"]
    yield "IKNN shows {}% of the artists and WMF {}%", *paper_settings[["iknn", "wmf"]]
    yield "hold in {} of {} tests", tests["Tests in which the claim holds"], tests.iloc[0]
    yield "only {}% to {}% of those", found.min(), found.max()
    yield "is shown from {}% to {}%", *control[REACH][two]
    yield "is found from {}% to {}%", *control["hit_coverage_pct"][two]


def assert_figures(text, phrases):
    unchecked = text
    for phrase, *values in phrases:
        pattern = NUMBER.join(map(re.escape, phrase.split("{}")))
        assert (found := list(re.finditer(pattern, text))), f"No sentence says: {phrase}"
        for match in found:
            for figure, value in zip(match.groups(), values, strict=True):
                decimals = len(figure.partition(".")[2])
                assert f"{value:.{decimals}f}" == figure.replace(",", ""), (match[0], value)
            unchecked = unchecked[: match.start()] + " " * len(match[0]) + unchecked[match.end() :]
    assert not FIGURE.findall(unchecked.replace("95% interval", ""))


def test_a_figure_is_found_by_its_phrase_and_none_goes_unchecked():
    phrases = [("A has {}%", 31.2), ("B has {}", 0.051)]
    assert_figures("A has 31%. B has 0.05.", phrases)
    assert_figures("B has 0.05. A has 31%.", phrases)
    for wrong in ("A has 5%. B has 0.31.", "A has 31%.", "A has 31%. B has 0.05, and C 1,000."):
        with pytest.raises(AssertionError):
            assert_figures(wrong, phrases)


@pytest.mark.parametrize("path", notebooks.shipped_notebooks(), ids=lambda path: path.stem)
def test_the_discussion_agrees_with_the_published_tables(path):
    cells = [c.source for c in notebooks.read(path).cells if notebooks.has_tag(c, discussion.TAG)]
    text = "\n".join(cells)
    assert text.count("published run") == 1
    assert_figures(text, globals()[path.stem[3:]](text))


# Numbers that say what was run, and not what came out.
SETTINGS = {"00": {100}, "01": {4, 5, 13}, "04": {30, 50, 100}, "06": {5}, "08": {100}}


@pytest.mark.parametrize("path", notebooks.shipped_notebooks(), ids=lambda path: path.stem)
def test_each_number_of_the_answer_stands_in_the_table_of_key_figures(path):
    answer = notebooks.read(path).cells[1].source.partition("\n")[0]
    answer = re.sub(r"\(20\d\d\)|\[notebook \d+\]\(.*?\)", "", answer)
    values = table(f"key_figures_{path.name[:2]}")["value"]
    for bound, text in re.findall(rf"(within |under )?(?<![\w.]){NUMBER}(?!\w)", answer):
        quoted, decimals = float(text.replace(",", "")), len(text.partition(".")[2])
        stands = (np.ceil(values) if bound else values.round(decimals)).eq(quoted).any()
        assert stands or quoted in SETTINGS.get(path.name[:2], ()), text


def test_the_readme_agrees_with_the_published_tables():
    text = (ROOT / "README.md").read_text(encoding="utf-8")
    text = text.partition("## Findings")[2].partition("\n## ")[0]
    assert_figures(text, readme(text))


@pytest.mark.parametrize("path", notebooks.shipped_notebooks(), ids=lambda path: path.stem)
def test_a_default_run_keeps_the_discussion(path):
    assert discussion.repeats_published_run(notebooks.read(path), {}, Record(name=""))


def test_only_a_repeat_of_the_published_run_keeps_the_discussion():
    notebook, whole = (
        notebooks.read(notebooks.find("03")),
        Record(name="", skipped={"hetrec-ml": ""}),
    )
    assert discussion.repeats_published_run(notebook, {"seed": 0}, whole)
    assert not discussion.repeats_published_run(notebook, {"seed": 1}, whole)
    assert not discussion.repeats_published_run(notebook, {"data": ["lastfm"]}, whole)
    assert not discussion.repeats_published_run(
        notebook, {}, Record(name="", skipped={"lastfm": ""})
    )
    assert not discussion.repeats_published_run(
        notebook, {}, Record(name="", data={"hetrec-ml": {"sha256": ""}})
    )
    for usual, edited in (("n = 10", "n = 5"), ("folds = 5", "folds = 3")):
        notebook = notebooks.read(notebooks.find("03"))
        for cell in notebook.cells:
            cell.source = cell.source.replace(usual, edited)
        assert not discussion.repeats_published_run(notebook, {}, whole)

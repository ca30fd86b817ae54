"""Each claim's verdict must flip between made-up results for it and against it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from recfolio.paper.claims import CLAIMS, FAILS, HOLDS, UNRESOLVED, UNTESTABLE, Evidence
from recfolio.paper.verdicts import MISSED, REVERSED, judge

K = np.arange(10, 201, 10)
RISING = np.linspace(0, 1, len(K))


def undivided(*pairs):
    rows = [pair.split() for pair in pairs]
    return pd.DataFrame(rows, columns=["metric", "algorithm_a", "algorithm_b"]).assign(
        significant=False
    )


def peaked(rank, fall):
    ranks = np.arange(1, 61)
    frequency = np.where(ranks <= rank, 0.7 + 0.01 * ranks, 0.7 * fall ** (ranks - rank * 1.0))
    return pd.DataFrame({"algorithm": "popular", "rank": ranks, "frequency": frequency})


AGREEING = Evidence(
    dataset="lastfm",
    family="lastfm",
    density=0.005,
    n=10,
    table2=pd.DataFrame(
        {
            "algorithm": ["popular", "uknn", "iknn", "wmf"],
            "popularity_pct": [0.5, 0.3, 0.2, 0.1],
            "diversity": [0.5, 0.6, 0.7, 0.8],
            "f1_per_user": [0.1, 0.2, 0.2, 0.2],
            "catalog_coverage_pct": [1, 8, 30, 5],
            "user_item_coverage_pct": [99, 10, 40, 99],
        }
    ),
    significance=undivided("user_item_coverage_pct wmf popular", "f1 uknn wmf", "f1 iknn wmf"),
    figure1=peaked(10, 0.5),
    iknn_curve=pd.DataFrame(
        {
            "algorithm": [10, 100, 300],
            "f1": [1, 2, 3],
            "popularity_pct": [1, 2, 3],
            "diversity": [3, 2, 1],
        }
    ),
    figure2=pd.DataFrame(
        {
            "k": K,
            "uknn_precision": 0.1 + np.minimum(K, 90) / 1000,
            "iknn_precision": 0.115,
            "uknn_popularity_pct": RISING,
            "uknn_diversity": 1 - RISING,
            "unique_items": 6 - 3 * RISING,
            "common_items": 4 + 3 * RISING,
            "unique_precision": 0.05,
            "common_precision": 0.15,
        }
    ),
)


def iknn(**columns):
    return replace(AGREEING, iknn_curve=AGREEING.iknn_curve.assign(**columns))


MOVIELENS = replace(
    AGREEING,
    family="movielens",
    density=0.03,
    table2=AGREEING.table2.assign(f1_per_user=[0.1, 0.2, 0.2, 0.3]),
    significance=undivided("f1 uknn iknn"),
)


def table2(base=AGREEING, **columns):
    return replace(base, table2=base.table2.assign(**columns))


def figure2(**columns):
    return replace(AGREEING, figure2=AGREEING.figure2.assign(**columns))


CASES = [
    (1, AGREEING, table2(popularity_pct=[0.5, 0.3, 0.31, 0.1])),
    (1, AGREEING, table2(popularity_pct=[0.5, 0.3, 0.2, 0.31])),
    (2, AGREEING, table2(diversity=[0.9, 0.6, 0.7, 0.8])),
    (
        3,
        AGREEING,
        replace(AGREEING, significance=undivided("f1 iknn wmf")),
    ),
    (3, MOVIELENS, replace(MOVIELENS, significance=undivided("f1 uknn wmf"))),
    (3, MOVIELENS, table2(MOVIELENS, f1_per_user=[0.1, 0.4, 0.2, 0.3])),
    (13, AGREEING, table2(popularity_pct=[0.5, 0.3, 0.2, 0.21])),
    (14, AGREEING, iknn(diversity=[3, 1, 2])),
    (15, AGREEING, iknn(f1=[1, 3, 2])),
    (4, AGREEING, table2(catalog_coverage_pct=[1, 4, 30, 5])),
    (4, AGREEING, table2(catalog_coverage_pct=[1, 20, 30, 5])),
    (4, AGREEING, table2(catalog_coverage_pct=[1, 8, 30, 4])),
    (4, table2(MOVIELENS, catalog_coverage_pct=[1, 2, 3, 9]), MOVIELENS),
    (5, AGREEING, table2(user_item_coverage_pct=[99, 50, 40, 99])),
    (5, AGREEING, table2(user_item_coverage_pct=[97, 10, 40, 97])),
    (6, AGREEING, replace(AGREEING, figure1=peaked(3, 0.5))),
    (6, AGREEING, replace(AGREEING, figure1=peaked(10, 0.99))),
    (7, AGREEING, figure2(uknn_precision=0.1 + K / 1000)),
    (7, AGREEING, figure2(uknn_precision=0.1 + np.minimum(K, 30) / 1000)),
    (7, AGREEING, figure2(uknn_precision=0.2 - abs(K - 90) / 1000)),
    (8, AGREEING, figure2(iknn_precision=0.1)),
    (8, AGREEING, figure2(iknn_precision=0.15)),
    (9, AGREEING, figure2(uknn_diversity=RISING)),
    (9, AGREEING, figure2(uknn_popularity_pct=1 - RISING, uknn_diversity=RISING)),
    (10, AGREEING, figure2(unique_items=RISING)),
    (10, AGREEING, figure2(common_items=4.9)),
    (11, AGREEING, figure2(unique_precision=0.16)),
    (12, AGREEING, replace(AGREEING, significance=AGREEING.significance[1:])),
    (
        12,
        AGREEING,
        replace(
            AGREEING, significance=pd.concat([AGREEING.significance, undivided("f1 uknn iknn")])
        ),
    ),
]


def verdict(number, *splits):
    return judge(CLAIMS[number - 1], splits)["verdict"]


@pytest.mark.parametrize(("number", "for_it", "against"), CASES, ids=[case[0] for case in CASES])
def test_the_verdict_flips(number, for_it, against):
    assert verdict(number, *[for_it] * 8, *[against] * 2) == HOLDS
    assert verdict(number, *[for_it] * 2, *[against] * 8) == FAILS
    assert verdict(number, *[for_it] * 7, *[against] * 3) == UNRESOLVED


@pytest.mark.parametrize(
    ("iknn_precision", "finding", "margin"),
    [(0.1, REVERSED, "+10%"), (0.125, MISSED, "−12%"), (0.22, REVERSED, "−50%")],
)
def test_a_missed_number_is_told_from_a_contradiction(iknn_precision, finding, margin):
    judged = judge(CLAIMS[7], [figure2(iknn_precision=iknn_precision)])
    assert (judged["verdict"], judged["finding"]) == (FAILS, finding) and margin in judged[
        "margin_text"
    ]


def test_no_trend_is_a_failure_of_direction():
    dipping = figure2(unique_items=np.where(K == 10, 9, 3 + RISING))
    assert judge(CLAIMS[9], [dipping])["finding"] == REVERSED


def test_an_undefined_number_is_no_verdict():
    assert verdict(2, table2(diversity=np.nan)) == UNTESTABLE
    assert verdict(8, figure2(uknn_precision=0.0, iknn_precision=0.0)) == UNTESTABLE


def test_every_claim_has_a_case():
    assert {case[0] for case in CASES} == {claim.number for claim in CLAIMS} == set(range(1, 16))


@pytest.mark.parametrize(
    ("number", "change"),
    [(3, {"family": "other"}), (6, {"n": 5}), (7, {"figure2": None}), (12, {"dataset": "mine"}),
     (8, {"figure2": AGREEING.figure2[1:]}), (10, {"n": 20})],
)  # fmt: skip
def test_claims_that_cannot_be_tested(number, change):
    assert verdict(number, replace(AGREEING, **change)) == UNTESTABLE

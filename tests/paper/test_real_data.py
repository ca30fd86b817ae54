"""The reproduction itself. These skip where the real datasets are absent."""

import numpy as np
import pytest

import recfolio as rf
from recfolio.paper import METRICS as PAPER_METRICS
from recfolio.paper import figure2_beside

# Mean and standard deviation over 12 splits of Last.fm, from an independent dense implementation.
REFERENCE = {
    "popular": ([.535, .384, 98.50, .665, .070, .075, .072],
                [.003, .011, .16, .016, .002, .002, .002]),
    "uknn": ([.300, 8.80, 9.81, .734, .168, .186, .177],
             [.002, .16, .02, .001, .002, .003, .002]),
    "iknn": ([.253, 30.19, 38.80, .716, .180, .202, .190],
             [.002, .37, .06, .001, .002, .002, .002]),
    "wmf": ([.250, 5.33, 98.50, .791, .179, .196, .187],
             [.001, .04, .16, .001, .002, .002, .002]),
}  # fmt: skip


@pytest.mark.parametrize(
    ("name", "study", "protocol", "size"),
    [
        ("lastfm", "bias", "as_run", (1864, 6945, 82_037)),
        ("lastfm", "bias", "as_written", (1852, 7162, 78_878)),
        ("ml-1m", "comparative", "as_run", (4335, 3561, 918_139)),
        ("ml-1m", "comparative", "as_written", (5872, 3529, 573_788)),
    ],
)
def test_table1(real, name, study, protocol, size):
    assert (
        tuple(rf.prepare(real(name), study, protocol=protocol).interactions.size().values()) == size
    )


@pytest.mark.parametrize(
    ("name", "size", "ndcg"),
    [
        ("movietweetings", (789, 2128, 16_653), 0.101),
        ("amazon-toys", (2053, 7268, 39_614), 0.009),
        ("citeulike-a", (4809, 16_770, 197_063), 0.013),
        ("steam", (1271, 2438, 48_334), 0.176),
        ("anime", (3353, 4605, 246_559), 0.139),
        ("bookcrossing", (2946, 17_235, 272_529), 0.039),
        ("allrecipes", (2578, 8123, 72_609), 0.019),
    ],
)
def test_the_other_domains_agree_with_independent_readers(real, name, size, ndcg):
    likes = rf.prepare(real(name)).interactions
    assert tuple(likes.size().values()) == size and rf.EASE().skip_reason(likes) is None
    splitters = [rf.RandomSplit(0.2, seed) for seed in range(3)]
    found = rf.experiment(likes, splitters, ["popular"], metrics=["ndcg"]).summary["ndcg"]
    assert found.mean() == pytest.approx(ndcg, abs=0.001)


def test_facebook_and_coat_are_read_whole(real):
    assert len(real("facebook-music").interactions.users) == 52_072
    rated = real("coat").table
    assert rated["known"].sum() == 290 * 24 and (~rated["known"]).sum() == 290 * 16 - 366
    assert rated.query("not known and rating >= 4")["user"].nunique() == 225


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_table2_agrees_with_the_reference(real, seed):
    table = rf.bias_analysis(real("lastfm"), seed=seed).table2.set_index("algorithm")
    for algorithm, (mean, deviation) in REFERENCE.items():
        gaps = abs(table.loc[algorithm, list(PAPER_METRICS)].to_numpy(float) - mean)
        # Four deviations, and the rounding of the reference's last digit.
        assert (gaps <= 4 * np.array(deviation) + 0.001).all(), (algorithm, gaps)


@pytest.mark.parametrize("seed", [0, 1])
def test_figure2_is_near_the_papers(real, seed):
    beside = figure2_beside(rf.comparative_analysis(real("ml-1m"), seed=seed).figure2)
    allowed = np.where(beside["metric"] == "unique_precision", 9, 5)
    assert len(beside) == 200 and (beside["difference_pct"].abs() <= allowed).all()


@pytest.mark.parametrize("name", ["lastfm", "ml-100k"])
def test_both_wmf_solvers_recommend_the_same_items(real, name):
    train = rf.prepare(real(name)).split().train
    ours, theirs = (rf.WMF(solver=s).fit(train).recommend().ranked for s in ("numba", "implicit"))
    assert (ours[:, :, None] == theirs[:, None]).any(axis=2).mean() >= 0.99


def test_names_are_decoded(real):
    assert "Björk" in set(real("lastfm").items["name"])
    assert real("ml-100k").item_names(["543"]) == ["Misérables, Les (1995)"]
    assert real("ml-1m").item_names(["73"]) == ["Misérables, Les (1995)"]

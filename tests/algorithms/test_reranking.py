"""Re-rankers against a slow, obvious loop; explanations; groups."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import recfolio as rf
import reference
from helpers import likes, random_interactions, read_csv
from recfolio.data.categories import item_mix
from recfolio.engine import item_cosines
from recfolio.evaluation.groups import by_group, exposure, user_groups

every_reranker = pytest.mark.parametrize("kind", [rf.PopularityPenalty, rf.MMR, rf.Calibration])


def with_genres(data):
    random = np.random.default_rng(0)
    genres = ["|".join(random.choice(list("ABCD"), at % 3, False)) for at in range(len(data.items))]
    return replace(data, categories=pd.Series(genres, data.items))


def divergence(data, own, listed):
    def mix(items):
        kinds = [(data.categories.iloc[item] or "?").split("|") for item in items]
        return {g: np.mean([(g in one) / len(one) for one in kinds]) for g in "ABCD?"}

    p, q = mix(own), mix(listed)
    return sum(p[g] * np.log(p[g] / (0.99 * q[g] + 0.01 * p[g])) for g in p if p[g])


@every_reranker
@pytest.mark.parametrize("strength", [0.2, 0.7, 1])
def test_every_pick_is_the_best_that_is_left(kind, strength, monkeypatch):
    monkeypatch.setattr(item_cosines, "REMEMBERED", 5)  # so that every way of counting is used
    monkeypatch.setattr(item_cosines, "MOST_BITS", 400)
    data, base = with_genres(random_interactions(1, 20, 40)), rf.UKNN(3)
    dense = data.matrix.toarray().astype(float)
    cosines, counts = reference.cosines(dense.T), dense.sum(axis=0)
    gain = {
        rf.PopularityPenalty: lambda own, item, _: -counts[item] / counts.max(),
        rf.MMR: lambda own, item, chosen: -max(cosines[item, chosen], default=0),
        rf.Calibration: lambda own, item, chosen: -divergence(data, own, [*chosen, item]),
    }[kind]
    offered, lists = base.fit(data).recommend(12), kind(base, strength, 12).fit(data).recommend(5)
    assert (lists.lengths == np.minimum(offered.lengths, 5)).all()
    assert (lists.ranked != offered.ranked[:, :5]).any()
    for row, candidates, picked in zip(dense, offered.ranked, lists.ranked, strict=True):
        for place, pick in enumerate(picked[picked >= 0]):
            chosen, own = list(picked[:place]), np.flatnonzero(row)
            merit = {
                item: (1 - strength) / np.log2(1 + rank) + strength * gain(own, item, chosen)
                for rank, item in enumerate(candidates, 1)
                if item >= 0 and item not in chosen
            }
            assert merit[pick] == pytest.approx(max(merit.values()), abs=1e-6)


@every_reranker
@pytest.mark.parametrize("base", [rf.Popular(), rf.UKNN(2), rf.WMF(3, 2)], ids=lambda a: a.key)
def test_strength_zero_is_the_base_and_a_sweep_equals_separate_fits(kind, base):
    data = random_interactions(2)
    zero, half = kind(base, depth=5).sweep(data, [0, 0.5], 7, 4)
    assert zero.to_frame().equals(base.fit(data, 4).recommend(7).to_frame())
    assert half.to_frame().equals(kind(base, 0.5, 5).fit(data, 4).recommend(7).to_frame())


@every_reranker
def test_another_tools_lists_are_reranked_alike_whatever_their_scores(kind, tmp_path, cli):
    split = rf.RandomSplit()(random_interactions(3))
    theirs = rf.IKNN().fit(split.train).recommend(15)
    table = theirs.to_frame().eval("score = 1000 / rank").drop(columns="rank")
    table.to_csv(file := tmp_path / "theirs.csv", index=False)
    bases = {"ours": rf.IKNN(), "top": theirs, "table": table, "file": file}
    results = rf.experiment(None, [split], {k: kind(base, 0.4, 15) for k, base in bases.items()})
    assert all((results.lists(k).ranked == results.lists("ours").ranked).all() for k in bases)

    split.train.to_frame().drop(columns="rating").to_csv(tmp_path / "train.csv", index=False)
    flags = "--algorithm", kind().key, "-p", "base", file, "-p", "strength", 0.4
    printed = read_csv(cli("recommend", tmp_path / "train.csv", *flags).stdout)
    assert printed["item"].tolist() == results.lists("ours").to_frame()["item"].tolist()


def test_miscalibration_equals_its_formula_and_follows_the_categories(tmp_path, monkeypatch):
    monkeypatch.setenv("RECFOLIO_CACHE", str(tmp_path))
    plain = random_interactions(4)
    data = with_genres(plain)
    tiers, genres = (
        rf.experiment(one, [rf.RandomSplit()], ["popular"], [4], ["miscalibration"])
        for one in (plain, data)
    )
    split, ranked = genres.split(), genres.lists("popular").ranked
    own = [np.flatnonzero(row) for row in split.train.matrix.toarray()]
    slow = [
        divergence(data, own[u], ranked[u]) for u in np.flatnonzero(split.tested) if len(own[u])
    ]
    assert genres.summary.at[0, "miscalibration"] == pytest.approx(np.mean(slow))
    assert tiers.summary.at[0, "miscalibration"] != pytest.approx(np.mean(slow))


def test_categories_survive_filters_and_splits():
    data = rf.apply_filters(rf.load("sample"), [rf.Likes(), rf.Core(5)]).interactions
    for splitter in (rf.RandomSplit(), rf.TimeSplit(0.8), rf.LastSplit()):
        assert "Comedy" in item_mix(splitter(data).train).names


def test_tiers_by_hand():
    mix = item_mix(likes(u="a b c d", v="a b c e", w="a b"))  # counts 3, 3, 2, 1, 1
    assert mix.names[mix.shares.indices].tolist() == ["head", "head", "middle", "tail", "tail"]


@pytest.mark.parametrize("shape", [(40, 25), (25, 40)])
@pytest.mark.parametrize("repeatable", [False, True])
@pytest.mark.parametrize(
    "algorithm",
    [
        rf.UKNN(6),
        rf.UKNN(6, side="reverse"),
        rf.IKNN(6, side="candidate"),
        rf.EASE(3),
        rf.RP3beta(6),
        rf.MMR(rf.EASE(3)),
    ],
    ids=lambda one: one.key,
)
def test_contributions_add_up_to_the_score(shape, repeatable, algorithm):
    data = replace(random_interactions(5, *shape, stars=True), repeatable=repeatable)
    model = algorithm.fit(data)
    lists = model.recommend(4)
    why, table = model.explain_lists(lists, top=2), lists.to_frame()
    totals = why.groupby(["user", "item"], sort=False)["contribution"].sum()
    np.testing.assert_allclose(totals, table["score"], rtol=1e-5, atol=1e-9)
    whole = model.explain(*table.loc[0, ["user", "item"]])
    assert whole["contribution"].is_monotonic_decreasing and "rest" not in set(whole["kind"])
    assert whole["contribution"].sum() == pytest.approx(table.at[0, "score"], rel=1e-5)


def test_explanations_by_hand(cli, tmp_path):
    (file := tmp_path / "likes.csv").write_text("user,item\nann,a\nann,b\nbo,a\nbo,c\n")
    printed = cli("recommend", file, "--algorithm", "uknn", "--user", "ann", "--explain").stdout
    assert (
        printed == "user,item,rank,score,kind,because,contribution\nann,c,1,0.5,neighbour,bo,0.5\n"
    )
    model = rf.IKNN().fit(likes(ann="a b", bo="a c"))
    assert model.explain("ann", "c")["because"].tolist() == ["a"]
    assert (
        "can be explained"
        in cli("recommend", file, "--algorithm", "wmf", "--explain", code=2).stderr
    )


def test_groups_have_sizes_intervals_and_flags():
    data = random_interactions(6, 100, 40, 0.4)
    given = {
        "size": ["10", "2", ""] * 33,
        "age": list(map(str, range(99))),
        "name": list(map(hex, range(99))),
    }
    groups = user_groups(data, pd.DataFrame(given, data.users[:99]))
    values = pd.DataFrame({"x": data.user_counts}, data.users)
    table = by_group(values, groups).set_index(["grouping", "group"])
    assert table.loc["size", "users"].to_dict() == {"2": 33, "10": 33, "(unknown)": 34}
    assert list(table.loc["name"].index) == ["(other)"]
    assert table.loc["age"].index[0] == "under 27" and table.loc["age", "too_small"].all()
    assert table.loc["activity", "mean"].is_monotonic_increasing
    some = values["x"][groups["size"] == "2"]
    expected = stats.t.interval(0.95, 32, some.mean(), some.sem())
    assert table.loc[("size", "2"), ["low", "high"]].tolist() == pytest.approx(expected, rel=0.03)


def test_exposure_by_hand():
    data = replace(
        likes(u="a", v="a b", w="a b c"), categories=pd.Series({"a": "X", "b": "X|Y", "c": "Y"})
    )
    table = exposure(rf.Popular().fit(data).recommend(1), data)  # u gets b, and v gets c
    assert table[["category", "items", "own_pct", "mean"]].values.tolist() == [
        ["X", 2, 87.5, 25],
        ["Y", 2, 12.5, 75],
    ]


def test_a_reranker_with_no_spare_candidates_says_so():
    data = random_interactions(0, density=0.4)
    split = rf.RandomSplit()(data)
    short = rf.IKNN().fit(split.train).recommend(5)
    with pytest.warns(UserWarning, match="no spare candidates.*at most 5.*longer lists"):
        rf.experiment(None, [split], [rf.MMR(short)], [5])
    with pytest.warns(UserWarning, match="no spare candidates.*Raise its depth"):
        rf.MMR(depth=5).fit(data).recommend(5)
    assert rf.MMR(short).lack_of_choice(4) is None

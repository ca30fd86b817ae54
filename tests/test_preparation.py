"""Settings, filters and splits."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import recfolio as rf
from helpers import likes, random_interactions
from recfolio.data.dataset import Dataset
from recfolio.data.preparation import run_filters
from recfolio.data.splits import Fold, PerUserSplit, RandomSplit, TimeSplit


def pairs(data):
    frame = data if isinstance(data, pd.DataFrame) else data.to_frame()
    return set(zip(frame["user"], frame["item"], strict=True))


def at_least(frame, column, least):
    return frame[frame.groupby(column)[column].transform("size") >= least]


@pytest.fixture(params=range(3))
def uneven(request):
    return Dataset(
        "uneven", random_interactions(request.param, 25, 900, 0.035, stars=True), "stars"
    )


def test_the_bias_recipes_equal_plain_pandas(uneven):
    liked = uneven.interactions.to_frame().query("rating >= 4")
    run = at_least(at_least(at_least(liked, "user", 9), "item", 2), "user", 9)
    wide = replace(uneven, items=pd.DataFrame({"tags": np.arange(900) % 20}, map(str, range(900))))
    tagged = at_least(liked[liked["item"].astype(int) % 20 >= 5], "user", 12)
    assert pairs(rf.prepare(wide, protocol="as_written").interactions) == pairs(tagged)
    assert pairs(run_filters(uneven, "bias", rf.Settings(min_user_items=9)).interactions) == pairs(
        run
    )
    assert "no tags" in rf.prepare(uneven, protocol="as_written").notes[0]


def test_the_comparative_recipes_equal_plain_pandas(uneven):
    frame = uneven.interactions.to_frame()
    fans = at_least(frame.query("rating == 5"), "user", 6)["user"]
    run = rf.prepare(uneven, "comparative", protocol="as_run", test_items=3)
    assert pairs(run.interactions) == pairs(at_least(frame[frame["user"].isin(fans)], "item", 2))
    assert set(run.split().test.matrix.data) == {5} and len(set(run.interactions.matrix.data)) == 5
    written = rf.prepare(uneven, "comparative")
    assert written.protocol == "as_written" and set(written.interactions.matrix.data) == {1}
    assert pairs(written.interactions) == pairs(at_least(frame.query("rating >= 4"), "user", 12))


@pytest.mark.parametrize(
    ("change", "step"),
    [({"min_rating": 6}, "ratings ≥ 6"), ({"min_user_items": 99}, "users with ≥ 99"),
     ({"min_item_users": 99}, "items with ≥ 99")],
)  # fmt: skip
def test_too_little_data_names_the_filter_and_its_parameter(dataset, change, step):
    with pytest.raises(rf.RecfolioError, match=f"{step}.*Lower {next(iter(change))}"):
        rf.prepare(dataset, **change)


@pytest.mark.parametrize("make", [lambda s: RandomSplit(0.2, s), lambda s: PerUserSplit(10, s, 4)])
def test_a_split_divides_the_data_and_follows_its_seed(dataset, make):
    data = dataset.interactions
    split = make(1)(data)
    assert pairs(split.train) | pairs(split.test) == pairs(data)
    assert not pairs(split.train) & pairs(split.test)
    assert pairs(split.test) == pairs(make(1)(data).test) != pairs(make(2)(data).test)


def test_the_sizes_of_the_test_sets(dataset):
    data = dataset.interactions
    assert len(RandomSplit(0.2, 0)(data).test) == round(0.2 * len(data))
    held = PerUserSplit(10, 0, liked_from=4)(data).test
    assert set(held.user_counts) == {10} and held.matrix.data.min() == 4
    assert PerUserSplit(5, 0)(likes(u="a b c", v="a")).test.user_counts.tolist() == [2, 0]


def test_folds_divide_the_training_set_alone(dataset):
    outer = RandomSplit(0.2, 0)
    train = pairs(outer(dataset.interactions).train)
    folds = [Fold(outer, at, 5, 0)(dataset.interactions) for at in range(5)]
    assert all(pairs(fold.train) | pairs(fold.test) == train for fold in folds)
    assert sorted(pair for fold in folds for pair in pairs(fold.test)) == sorted(train)


def test_a_split_by_time_never_trains_on_the_future():
    data = rf.Interactions.from_pairs(list("uuuvuw"), list("abcdef"), times=[1, 2, 2, 2, 3, 4])
    split = TimeSplit(0.4)(data)
    assert len(split.train) == 4 and pairs(split.test) == {("u", "e")}
    with pytest.raises(rf.RecfolioError, match="needs timestamps"):
        TimeSplit(0.5)(likes(u="a b"))


def test_interactions_cannot_be_changed():
    with pytest.raises(ValueError, match="read-only"):
        likes(u="a").matrix.data[0] = 2


def test_settings_convert_the_text_of_command_lines():
    given = rf.Settings(k_values="[20,10]", tune="false", algorithms="uknn, wmf", seed="7", user=5)
    assert (given.k_values, given.tune, given.seed, given.user) == ((10, 20), False, 7, "5")
    assert given.algorithms == ("uknn", "wmf")
    assert rf.Settings(favourites="Matrix, The; 300").favourites == ("Matrix, The", "300")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"sed": 1}, "Did you mean 'seed'"),
        ({"n": 0}, "n = 0"),
        ({"n": True}, "n = True"),
        ({"seed": -1}, "seed = -1"),
        ({"protocol": "asrun"}, "as_run"),
        ({"k_values": "10,x"}, "k_values"),
        ({"min_rating": "nan"}, "finite"),
        ({"test_fraction": 1}, "less than 1"),
    ],
)
def test_bad_settings_are_refused(values, message):
    with pytest.raises(rf.RecfolioError, match=message):
        rf.Settings(**values)

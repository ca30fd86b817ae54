"""Training and test sets."""

import pandas as pd
import pytest

import recfolio as rf
from helpers import likes, random_interactions
from recfolio.core.filters import Dataset
from recfolio.core.splits import Fold, PerUserSplit, RandomSplit
from recfolio.data.splits import TimeSplit


def pairs(data):
    frame = data if isinstance(data, pd.DataFrame) else data.to_frame()
    return set(zip(frame["user"], frame["item"], strict=True))


@pytest.fixture(params=range(3))
def uneven(request):
    return Dataset(
        "uneven", random_interactions(request.param, 25, 900, 0.035, stars=True), "stars"
    )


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

"""The filters of the paper's two protocols."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import recfolio as rf
from helpers import random_interactions
from recfolio.core.filters import Dataset
from recfolio.paper.protocols import prepare_by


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
    assert pairs(
        prepare_by(uneven, "bias", rf.Settings(min_user_items=9), strict=False).interactions
    ) == pairs(run)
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

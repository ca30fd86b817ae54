"""Parameters are converted and checked."""

import pytest

import recfolio as rf
from helpers import random_interactions
from recfolio.core.filters import Dataset


@pytest.fixture(params=range(3))
def uneven(request):
    return Dataset(
        "uneven", random_interactions(request.param, 25, 900, 0.035, stars=True), "stars"
    )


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


def test_the_parameters_of_a_study_are_checked_and_converted_like_any_other():
    given = {"per_user": "false", "most_bought": "no", "seeds": "2", "ours": 7}
    settings = rf.Settings(**given, labels="{'a': 'Ours, undamped'}", with_example="None")
    assert [getattr(settings, name) for name in given] == [False, False, 2, "7"]
    assert settings.labels == {"a": "Ours, undamped"} and settings.with_example is None
    for name, value in {"seeds": 0, "labels": "text", "per_user": "maybe"}.items():
        with pytest.raises(rf.RecfolioError, match=f"Parameter {name} ="):
            rf.Settings(**{name: value})

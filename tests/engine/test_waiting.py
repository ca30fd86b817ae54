"""A long fit is announced, starts first, and has its share of the progress bar."""

import io
from dataclasses import dataclass

import pytest

import recfolio as rf
from helpers import random_interactions
from recfolio.engine import gram, progress
from recfolio.notebook.files import PROGRESS

DATA = random_interactions(0)
STARTED = []


@dataclass(frozen=True)
class Slow(rf.Algorithm):
    seconds: float = 0

    def seconds_needed(self, data):
        return self.seconds

    def scorer(self, train, seed):
        STARTED.append(self.seconds)
        return rf.Popular().scorer(train, seed)


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    monkeypatch.setenv("RECFOLIO_THREADS", "1")
    STARTED.clear()


@pytest.mark.parametrize(
    ("seconds", "wait"), [(29, None), (50, "a minute"), (290, "5 minutes"), (10_000, "3 hours")]
)
def test_a_long_fit_is_announced_once_however_it_is_wrapped(capsys, seconds, wait):
    rf.MMR(Slow(seconds)).fit(DATA)
    said = capsys.readouterr().err
    assert said == f"One fit of Slow is likely to take about {wait} on this machine.\n" * bool(wait)
    assert not PROGRESS.sub("", said)  # a saved notebook keeps none of it


def test_an_experiment_announces_all_its_fits_and_starts_with_the_longest(capsys, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 1e9)
    rf.experiment(DATA, [rf.RandomSplit()], {at: Slow(at) for at in (1, 120, 59)})
    said = capsys.readouterr().err
    assert said == "3 fits of Slow are likely to take about 3 minutes on this machine.\n"
    assert STARTED == [120, 59, 1]


def test_the_bar_follows_the_work(monkeypatch):
    shown = io.StringIO()
    for name, value in {"file": shown, "delay": 0, "mininterval": 0}.items():
        monkeypatch.setitem(progress.BAR, name, value)
    rf.experiment(DATA, [rf.RandomSplit()], {at: Slow(at) for at in (2, 18)})
    (after_one,) = (line for line in shown.getvalue().split("\r") if "1 of 2 jobs" in line)
    assert "90%" in after_one


def test_the_time_of_ease_grows_with_the_cube_of_its_smaller_side():
    small, large = (gram.seconds_for_inverse((size, size), size) for size in (20_000, 40_000))
    assert large / small == pytest.approx(8, rel=0.01)
    assert rf.EASE().for_trial().seconds_needed(DATA) < rf.EASE().seconds_needed(DATA)

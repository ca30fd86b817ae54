"""Splits and slow fits are made once, and give what they would give if they were made again."""

from dataclasses import dataclass

import pytest

import recfolio as rf
from helpers import random_interactions
from recfolio.core import wmf
from recfolio.engine import als, cache, reuse
from recfolio.tuning.choice import cross_validate

DATA = random_interactions(0)
SPLITS = [rf.RandomSplit()]
BASE = rf.WMF(4, 3)


@pytest.fixture
def fits(tmp_path, monkeypatch):
    """A list that grows with each fit of WMF, of which each seems to take 100 seconds."""
    made = []

    def counted(*arguments):
        made.append(arguments)
        reuse._this_job.seconds_saved += 100
        return als.factorise(*arguments)

    monkeypatch.setenv("RECFOLIO_CACHE", str(tmp_path))
    monkeypatch.setitem(wmf.SOLVERS, "numba", counted)
    return made


def measured(algorithm, seed=0, splits=SPLITS):
    (found,) = rf.experiment(DATA, splits, {"it": algorithm}, seed=seed).measured.values()
    return found


def test_wrappers_share_the_fit_of_their_base_and_still_report_its_time(fits, monkeypatch):
    algorithms = BASE, rf.MMR(BASE), rf.Ensemble((BASE, rf.Popular()))
    shared = list(map(measured, algorithms))
    assert len(fits) == 1
    assert all(100 <= found.seconds[0] < 200 for found in shared)
    monkeypatch.setenv("RECFOLIO_CACHE", "off")
    for found, again in zip(shared, map(measured, algorithms), strict=True):
        assert found.lists.to_frame().equals(again.lists.to_frame())
    assert len(fits) == 4


def test_another_seed_split_setting_or_class_is_another_fit(fits):
    @dataclass(frozen=True)
    class Own(rf.WMF):
        pass

    measured(BASE)
    measured(BASE, seed=1)
    measured(BASE, splits=[rf.RandomSplit(seed=1)])
    measured(rf.WMF(4, 3, alpha=2))
    measured(Own(4, 3))
    measured(Own(4, 3))
    assert len(fits) == 6


def test_neither_a_trial_nor_a_plain_fit_is_kept(fits, tmp_path):
    BASE.fit(DATA)
    cross_validate(DATA, SPLITS, BASE, {"alpha": (1, 2)})
    assert len(fits) == 3 and not list(tmp_path.glob("*.fit"))


def test_fits_push_no_result_out_of_the_cache(fits, tmp_path, monkeypatch):
    monkeypatch.setitem(cache.MAX_BYTES, "fit", 1)
    measured(BASE)
    assert [path.suffix for path in tmp_path.iterdir()] == [".result"]


def test_a_split_is_shared_only_for_the_same_data_and_one_of_our_splitters():
    first = reuse.split_once(rf.RandomSplit(), DATA)
    assert reuse.split_once(rf.RandomSplit(), DATA) is first
    assert reuse.split_once(rf.RandomSplit(seed=1), DATA) is not first
    assert reuse.split_once(rf.RandomSplit(), random_interactions(1)) is not first
    seeds = iter(range(2))

    def own(data):
        return rf.RandomSplit(seed=next(seeds))(data)

    one, other = (reuse.split_once(own, DATA).test.fingerprint for _ in range(2))
    assert one != other

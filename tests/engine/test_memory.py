"""Only as many fits run at once as the memory holds."""

import threading
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

import recfolio as rf
from helpers import random_interactions
from recfolio.engine import threads
from recfolio.errors import RecfolioError, RecfolioWarning

DATA = random_interactions(0)
RUNNING, MOST, LOCK = set(), [], threading.Lock()


@dataclass(frozen=True)
class Hungry(rf.Algorithm):
    gigabytes: float = 1
    number: int = 0

    def memory_needed(self, data):
        return int(self.gigabytes * 1e9)

    def scorer(self, train, seed):
        with LOCK:
            RUNNING.add(self.number)
            MOST.append((len(RUNNING), threads.budget()))
        time.sleep(0.05)
        RUNNING.discard(self.number)
        return rf.Popular().scorer(train, seed)


@pytest.fixture(autouse=True)
def small_machine(monkeypatch):
    monkeypatch.setenv("RECFOLIO_THREADS", "8")
    monkeypatch.setattr(threads, "free_bytes", lambda: 2_500_000_000)
    MOST.clear()


@pytest.mark.parametrize(("gigabytes", "at_once"), [(1, 2), (2, 1)])
def test_fits_take_turns_and_share_the_idle_threads(gigabytes, at_once):
    rf.experiment(DATA, [rf.RandomSplit()], {at: Hungry(gigabytes, at) for at in range(8)})
    assert len(MOST) == 8 and max(MOST)[0] <= at_once
    assert {budget for _, budget in MOST} == {8 // at_once}


def test_one_large_fit_among_small_ones_gets_every_thread():
    entered = {"large": Hungry(1.2), "iknn": rf.IKNN(), "popular": rf.Popular()}
    rf.experiment(DATA, [rf.RandomSplit()], entered)
    assert MOST == [(1, 8)]


@pytest.mark.parametrize("large", [Hungry(3), rf.MMR(Hungry(3)), rf.Ensemble((Hungry(3),))])
def test_a_fit_that_cannot_fit_is_refused_before_it_starts(large):
    figures = "needs 3.0 GB of memory, and 2.5 GB is free"
    with pytest.raises(RecfolioError, match=figures):
        large.fit(DATA)
    with pytest.warns(RecfolioWarning, match=figures):
        results = rf.experiment(DATA, [rf.RandomSplit()], {"large": large, "small": rf.Popular()})
    assert results.names == ["small"] and figures in results.skipped["large"] and not MOST


def test_ease_asks_for_its_smaller_side_once_however_deep_it_is_wrapped():
    own = rf.EASE().memory_needed(DATA)
    assert own == 11 * min(DATA.matrix.shape) ** 2
    assert rf.MMR(rf.Ensemble((rf.EASE(), rf.Popular()))).memory_needed(DATA) == own


@dataclass(frozen=True)
class HungryOnCluster(Hungry):
    """It counts in a folder, since a worker gets its own copy of the class."""

    folder: str = ""

    def scorer(self, train, seed):
        (running := Path(self.folder, f"{self.number}.running")).touch()
        time.sleep(0.3)
        at_once = len(list(Path(self.folder).glob("*.running")))
        running.rename(running.with_suffix(f".{at_once}"))
        return rf.Popular().scorer(train, seed)


@pytest.fixture
def local_cluster(monkeypatch):
    distributed = pytest.importorskip("distributed", reason="it comes with the cluster extra")
    monkeypatch.setattr(threads, "free_bytes", lambda: 10**12)
    where = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    worker = {"n_workers": 1, "threads_per_worker": 4, "memory_limit": "6GB", "processes": False}
    with distributed.LocalCluster(**where, **worker) as local:
        monkeypatch.setenv("RECFOLIO_SCHEDULER", local.scheduler_address)
        yield local


def run_hungry(gigabytes, folder):
    """The most fits that ran at once."""
    entered = {at: HungryOnCluster(gigabytes, at, str(folder)) for at in range(4)}
    assert len(rf.experiment(DATA, [rf.RandomSplit()], entered).names) == 4
    return max(int(path.suffix[1:]) for path in folder.iterdir() if path.suffix != ".running")


@pytest.mark.parametrize(("gigabytes", "at_once"), [(2, 2), (5.5, 1)])
def test_a_worker_runs_only_what_its_memory_holds(local_cluster, tmp_path, gigabytes, at_once):
    assert run_hungry(gigabytes, tmp_path) <= at_once


def test_a_fit_that_no_worker_can_hold_is_refused(local_cluster, tmp_path):
    with pytest.raises(RecfolioError, match=r"needs 7\.0 GB .* largest Dask worker has 6\.0 GB"):
        run_hungry(7, tmp_path)


def test_a_new_worker_takes_over_the_jobs_that_need_memory(local_cluster, tmp_path):
    def replace_the_worker():
        while not list(tmp_path.iterdir()):
            time.sleep(0.01)
        local_cluster.scale(0)
        while local_cluster.scheduler.workers:
            time.sleep(0.01)
        local_cluster.scale(1)

    (before,) = local_cluster.scheduler.workers
    threading.Thread(target=replace_the_worker, daemon=True).start()
    run_hungry(4, tmp_path)
    assert before not in local_cluster.scheduler.workers

"""The cache, the thread budget, and a real Dask cluster on loopback."""

import os
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import recfolio as rf
from helpers import likes, write_documented_algorithm
from recfolio.engine import cache, cluster, threads
from recfolio.engine.executor import run_jobs
from recfolio.engine.job import Job

DATA = likes(u="a b")


@pytest.fixture
def counted(tmp_path, monkeypatch):
    monkeypatch.setenv("RECFOLIO_CACHE", str(tmp_path))

    def work(data, factor):
        work.calls.append(factor)
        if factor in work.failing:
            raise KeyboardInterrupt
        return len(data) * factor

    work.calls, work.failing = [], ()
    return work


def test_results_are_cached_by_data_settings_and_source(counted, monkeypatch):
    jobs = [Job(counted, DATA, (factor,)) for factor in (1, 2)]
    assert run_jobs(jobs, "") == run_jobs(jobs, "") == [2, 4] and len(counted.calls) == 2
    assert run_jobs([Job(counted, likes(u="a"), (1,))], "") == [1]
    run_jobs([Job(counted, DATA, (np.ones(1),))], "")  # no text tells one array from another
    monkeypatch.setattr(cache, "library_hash", lambda: "edited")
    run_jobs(jobs, "")
    assert len(counted.calls) == 6


def test_an_interrupted_run_resumes(counted, monkeypatch):
    monkeypatch.setenv("RECFOLIO_THREADS", "1")
    jobs, counted.failing = [Job(counted, DATA, (factor,)) for factor in (1, 2, 3)], (3,)
    with pytest.raises(KeyboardInterrupt):
        run_jobs(jobs, "")
    counted.failing = ()
    assert run_jobs(jobs, "") == [2, 4, 6] and counted.calls == [1, 2, 3, 3]


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-1], lambda b: b[:-2] + b"\x09."])
def test_a_damaged_entry_is_recomputed(counted, tmp_path, damage):
    jobs = [Job(counted, DATA, (3,))]
    run_jobs(jobs, "")
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert run_jobs(jobs, "") == run_jobs(jobs, "") == [6] and len(counted.calls) == 2


def test_runs_at_once_share_a_cache(counted, tmp_path):
    jobs = [Job(counted, DATA, (factor,)) for factor in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run_jobs, [jobs] * 4, "abcd")) == [list(range(0, 80, 2))] * 4
    assert len(list(tmp_path.iterdir())) == 40


def test_the_cache_is_pruned_and_may_be_unwritable(counted, tmp_path, monkeypatch):
    monkeypatch.setitem(cache.MAX_BYTES, "result", 100)
    run_jobs([Job(counted, DATA, (factor,)) for factor in range(9)], "")
    assert 0 < sum(path.stat().st_size for path in tmp_path.iterdir()) <= 100
    monkeypatch.setenv("RECFOLIO_CACHE", str(next(tmp_path.iterdir()) / "below a file"))
    assert run_jobs([Job(counted, DATA, (5,))], "") == [10]


def test_an_edited_algorithm_is_never_served_from_the_cache(dataset, counted, tmp_path):
    reference = write_documented_algorithm(tmp_path)
    before = rf.bias_analysis(dataset, algorithms=[reference], tune=False).table2
    file = tmp_path / "mine.py"
    file.write_text(file.read_text().replace("lambda users: ", "lambda users: -"))
    assert not rf.bias_analysis(dataset, algorithms=[reference], tune=False).table2.equals(before)


@pytest.mark.parametrize(("jobs", "each"), [(1, 4), (2, 2), (9, 1)])
def test_jobs_share_the_cores(monkeypatch, jobs, each):
    monkeypatch.setenv("RECFOLIO_THREADS", "4")
    assert run_jobs([Job(lambda _: threads.budget(), DATA, ())] * jobs, "") == [each] * jobs


def tables(dataset, own):
    bias = rf.bias_analysis(dataset, extra_algorithms=[own, "ease"], folds=3)
    return bias.table2.to_csv(), rf.comparative_analysis(dataset).figure2.to_csv()


@pytest.mark.long
def test_a_cluster_gives_the_same_tables_even_if_a_worker_is_killed(dataset, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed", reason="it comes with the cluster extra")
    own = write_documented_algorithm(tmp_path)
    expected = tables(dataset, own)
    monkeypatch.setenv("RECFOLIO_THREADS", "1")
    assert tables(dataset, own) == expected

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with distributed.LocalCluster(dashboard_address="127.0.0.1:0", **options) as local:
        monkeypatch.setenv("RECFOLIO_SCHEDULER", local.scheduler_address)
        client = cluster.connect(local.scheduler_address)
        assert tables(dataset, own) == expected
        sent = [key for key in local.scheduler.tasks if key.startswith("data-")]
        assert len(sent) == 2  # one for each study, which dozens of jobs share

        pids, killed = client.run(os.getpid), []

        def kill_a_busy_worker():
            deadline = time.monotonic() + 60
            while not killed and time.monotonic() < deadline:
                for address, worker in list(local.scheduler.workers.items()):
                    if len(worker.processing) > 1 and not killed:
                        os.kill(pids[address], signal.SIGKILL)
                        killed.append(address)
                time.sleep(0.001)

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        assert tables(dataset, own) == expected
        killer.join()
        assert killed and killed[0] not in local.scheduler.workers

        monkeypatch.setattr(cluster, "library_hash", lambda: "another")
        with pytest.raises(rf.RecfolioError, match="another version"):
            rf.comparative_analysis(dataset)
        client.close()


def test_a_scheduler_that_restarts_is_found_again(dataset, monkeypatch):
    distributed = pytest.importorskip("distributed", reason="it comes with the cluster extra")
    options = {"n_workers": 1, "processes": False, "protocol": "tcp", "host": "127.0.0.1"}
    port, found = 0, []
    for _ in range(2):
        with distributed.LocalCluster(
            scheduler_port=port, dashboard_address="127.0.0.1:0", **options
        ) as local:
            port = local.scheduler.port
            monkeypatch.setenv("RECFOLIO_SCHEDULER", local.scheduler_address)
            found.append(
                rf.experiment(dataset.interactions, [rf.RandomSplit()], ["popular"]).summary
            )
    assert found[0].equals(found[1])


def test_an_unreachable_scheduler_is_a_clear_error(cli, tmp_path, monkeypatch):
    pytest.importorskip("distributed", reason="it comes with the cluster extra")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        result = cli("run", "--scheduler", address, "--out", tmp_path / "out", code=2)
    assert f"Cannot reach a Dask scheduler at {address}" in result.stderr


def test_blas_stays_serial_until_the_last_thread_leaves():
    def blas_threads():
        return {one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"}

    before, first, second = blas_threads(), threads.serial_blas(), threads.serial_blas()
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        one.submit(first.__enter__).result()
        other.submit(second.__enter__).result()
        one.submit(first.__exit__, None, None, None).result()
        assert other.submit(blas_threads).result() == {1}
        other.submit(second.__exit__, None, None, None).result()
    assert blas_threads() == before

"""Independent jobs, run on local cores or on a Dask cluster, and cached."""

import os
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import replace
from typing import Any

from recfolio.engine import cache, threads
from recfolio.engine.cluster import run_on_cluster
from recfolio.engine.job import Job
from recfolio.engine.progress import announce, progress
from recfolio.engine.reuse import reusing_fits
from recfolio.errors import RecfolioError

LARGE_BYTES = 1e9  # such a job outlasts the others, and so shares the cores only with its like


def _run_locally(jobs: dict[int, Job]) -> Generator[tuple[int, Any], None, None]:
    # Threads suffice, since the kernel and the solvers release the GIL, and they share the data.
    cores = threads.budget()
    largest = max(1, *(job.memory for job in jobs.values()))
    workers = min(cores, len(jobs), max(1, threads.free_bytes() // largest))
    large_at_once = min(workers, sum(job.memory > LARGE_BYTES for job in jobs.values()))

    def run(job: Job) -> Any:
        sharing = large_at_once if job.memory > LARGE_BYTES else workers
        own_cores = threads.limited_to(cores // sharing)
        with own_cores, threads.serial_blas(), reusing_fits(job.reuses_fits):
            return job.function(job.data, *job.arguments)

    for name in dict.fromkeys(job.name for job in jobs.values()):
        announce(name, [job.seconds / cores for job in jobs.values() if job.name == name])
    pool = ThreadPoolExecutor(workers)
    try:
        futures = {pool.submit(run, job): position for position, job in jobs.items()}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _attempt(data: object, function: Callable[..., Any], *arguments: object) -> Any:
    """The result of the function, or else its error, in a form that can leave a cluster."""
    try:
        return function(data, *arguments)
    except Exception as error:
        return RecfolioError(f"{type(error).__name__}: {error}")


def run_jobs(jobs: Sequence[Job], label: str, may_fail: bool = False) -> list[Any]:
    """The jobs' results in order. Each is stored as it arrives, so an interrupted run resumes.

    If they ``may_fail``, a job that raises gives its error as its result.
    """
    if may_fail:
        jobs = [
            replace(job, function=_attempt, arguments=(job.function, *job.arguments))
            for job in jobs
        ]
    results = [cache.fetch(job.key) if job.key else None for job in jobs]
    # The longest start first, so that no core waits for one of them at the end.
    by_length = sorted(enumerate(jobs), key=lambda entry: -entry[1].weight)
    pending = {position: job for position, job in by_length if results[position] is None}
    if not pending:
        return results
    if address := os.environ.get("RECFOLIO_SCHEDULER"):
        finished = run_on_cluster(address, pending)
    else:
        finished = _run_locally(pending)
    weight = sum(job.weight for job in pending.values())
    shown = progress(finished, label, len(pending), lambda done: jobs[done[0]].weight / weight)
    with closing(finished):
        for position, result in shown:
            results[position] = result
            if (key := jobs[position].key) and not isinstance(result, Exception):
                cache.store(key, result)
    cache.prune()
    return results

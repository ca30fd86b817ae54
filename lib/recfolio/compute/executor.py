"""Independent jobs, run on local cores or on a Dask cluster, and cached."""

import os
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from typing import Any

from tqdm import tqdm

from recfolio.compute import cache, threads
from recfolio.compute.cluster import run_on_cluster
from recfolio.compute.job import Job

_BAR: dict[str, Any] = {"leave": False, "delay": 1, "mininterval": 1, "unit": "job"}


def _run_locally(jobs: dict[int, Job]) -> Generator[tuple[int, Any], None, None]:
    # Threads suffice, since the kernel and the solvers release the GIL, and they share the data.
    cores, largest = threads.budget(), max(1, *(job.memory for job in jobs.values()))
    workers = min(cores, len(jobs), max(1, threads._free_bytes() // largest))
    large = min(workers, sum(job.memory > 1e9 for job in jobs.values()))  # they outlast the others

    def run(job: Job) -> Any:
        sharing = large if job.memory > 1e9 else workers
        with threads.limited_to(cores // sharing), threads.serial_blas():
            return job.function(job.data, *job.arguments)

    pool = ThreadPoolExecutor(workers)
    try:
        futures = {pool.submit(run, job): position for position, job in jobs.items()}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def run_jobs(jobs: Sequence[Job], label: str) -> list[Any]:
    """The jobs' results in order. Each is stored as it arrives, so an interrupted run resumes."""
    results = [cache.fetch(job.key) if job.cacheable else None for job in jobs]
    pending = {position: job for position, job in enumerate(jobs) if results[position] is None}
    if not pending:
        return results
    if address := os.environ.get("RECFOLIO_SCHEDULER"):
        finished = run_on_cluster(address, pending)
    else:
        finished = _run_locally(pending)
    with closing(finished):
        for position, result in tqdm(finished, label, len(pending), **_BAR):
            results[position] = result
            if jobs[position].cacheable and not isinstance(result, Exception):
                cache.store(jobs[position].key, result)
    cache.prune()
    return results

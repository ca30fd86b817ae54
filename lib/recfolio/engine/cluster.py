"""The executor's jobs on an existing Dask cluster."""

import warnings
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from typing import Any

import psutil

from recfolio.engine import threads
from recfolio.engine.cache import library_hash
from recfolio.engine.job import Data, Job
from recfolio.errors import RecfolioError

CONNECT_SECONDS = 5
WORKER_SECONDS = 20
MEMORY = "recfolio-memory"  # the resource that workers offer and that jobs take up, in bytes
USABLE = 0.8  # Dask pauses a worker that has used this share of its memory

_sent: dict[tuple[str, str], Any] = {}
_clients: dict[str, Any] = {}


def _is_alive(client: Any, scheduler: str) -> bool:
    try:
        identity = client.sync(client.scheduler.identity, callback_timeout=CONNECT_SECONDS)
        return identity["id"] == scheduler and client.status == "running"
    except Exception:  # a closed client fails in many ways
        return False


def connect(address: str) -> Any:
    """A client for the scheduler, once it has a worker. After a restart it is a new one."""
    if address in _clients:
        if _is_alive(*_clients[address]):
            return _clients[address][0]
        with suppress(Exception):
            _clients.pop(address)[0].close(timeout=CONNECT_SECONDS)
        _sent.clear()
    try:
        from distributed import Client
    except ImportError:
        raise RecfolioError(
            "A Dask scheduler needs the cluster extra: pip install '.[cluster]' in the checkout."
        ) from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise RecfolioError(
            f"Cannot reach a Dask scheduler at {address} ({error}). Check the address, or start "
            "one with 'dask scheduler'."
        ) from None
    _require_workers(client, address)
    _clients[address] = client, client.scheduler_info()["id"]
    return client


def _require_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except (TimeoutError, OSError, RuntimeError):
        raise RecfolioError(
            f"The Dask scheduler at {address} has no workers, or has gone. Start a worker with "
            f"'dask worker {address}' and run again: finished jobs are kept."
        ) from None


def _work(library: str, function: Callable[..., Any], data: Any, arguments: bytes) -> Any:
    import cloudpickle

    if library != library_hash():
        raise RecfolioError(
            "A Dask worker has another version of recfolio or of its numeric packages. "
            "Install the same versions on every machine, and restart the workers."
        )
    # Dask runs one job on each of a worker's threads.
    with threads.limited_to(1), threads.serial_blas():
        return function(data, *cloudpickle.loads(arguments))


def _send_once(client: Any, address: str, data: Data) -> Any:
    # As a task and not by `scatter`: the scheduler then keeps a copy that outlives any worker.
    sent = _sent.get((address, data.cache_key))
    if sent is None or sent.cancelled():
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            key = f"data-{data.cache_key}"
            _sent[address, data.cache_key] = client.submit(lambda held: held, data, key=key)
    return _sent[address, data.cache_key]


async def _offer_memory(dask_worker: Any) -> int:
    """On a worker: make its memory a resource, so that nobody has to start it with an option."""
    from distributed import Status

    limit = dask_worker.memory_manager.memory_limit or psutil.virtual_memory().total
    if MEMORY not in dask_worker.state.total_resources:
        await dask_worker.set_resources(**{MEMORY: limit})
        if dask_worker.status == Status.running:
            # The scheduler looks at its waiting jobs again only when a worker resumes.
            dask_worker.status = Status.paused
            dask_worker.status = Status.running
    return limit


def _most_memory(client: Any, jobs: Iterable[Job]) -> int:
    """The largest worker's bytes, or 0 if no job needs any. A job that needs more is refused."""
    largest = max(jobs, key=lambda job: job.memory)
    if not largest.memory:
        return 0
    limits = client.run(_offer_memory, on_error="ignore", callback_timeout=WORKER_SECONDS)
    most = max(limits.values(), default=0)
    if 0 < most < largest.memory:
        raise RecfolioError(
            f"{largest.name} needs {largest.memory / 1e9:.1f} GB of memory, and the largest Dask "
            f"worker has {most / 1e9:.1f} GB. Start a worker with a higher --memory-limit and run "
            "again: finished jobs are kept."
        )
    return most


def run_on_cluster(address: str, jobs: dict[int, Job]) -> Generator[tuple[int, Any], None, None]:
    client = connect(address)
    import cloudpickle
    from distributed import KilledWorker, wait
    from distributed.client import FutureCancelledError, FuturesCancelledError

    pending = {}
    most = _most_memory(client, jobs.values())
    for position, job in jobs.items():
        data = _send_once(client, address, job.data)
        arguments = cloudpickle.dumps(job.arguments)
        needed = min(int(job.memory / USABLE), most)
        options = {"pure": False, "resources": {MEMORY: needed} if needed else None}
        future = client.submit(_work, library_hash(), job.function, data, arguments, **options)
        pending[future] = position
    try:
        while pending:
            with client.as_current(), suppress(TimeoutError):
                wait(list(pending), timeout=2, return_when="FIRST_COMPLETED")
            done = [future for future in pending if future.done()]
            if not done:
                _require_workers(client, address)
                with suppress(TimeoutError):  # workers may have come and gone
                    _most_memory(client, [jobs[position] for position in pending.values()])
            for future in done:
                with suppress(TimeoutError):  # its worker died just now, and it will be redone
                    result = future.result(timeout=WORKER_SECONDS)
                    yield pending.pop(future), result
    except (KilledWorker, FutureCancelledError, FuturesCancelledError) as error:
        raise RecfolioError(f"The Dask cluster at {address} lost a job: {error}") from None
    finally:
        for future in pending:
            future.release()

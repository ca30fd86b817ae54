"""One budget of threads, shared by the jobs and the kernels inside them, and the free memory."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import joblib
import psutil
import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller sees it)
from threadpoolctl import ThreadpoolController

from recfolio.errors import RecfolioError

_this_thread = threading.local()
cores = cache(joblib.cpu_count)
_controller = cache(ThreadpoolController)
_blas_lock = threading.Lock()
_blas_users = 0
_process_limit = ExitStack()


def budget() -> int:
    """How many threads the calling code may keep busy."""
    chosen = os.environ.get("RECFOLIO_THREADS") or str(cores())
    if not chosen.isdecimal() or int(chosen) < 1:
        raise RecfolioError(f"RECFOLIO_THREADS must be a whole number from 1, not {chosen!r}.")
    return getattr(_this_thread, "budget", None) or int(chosen)


def free_bytes() -> int:
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # a container may have less than its machine
        limit = int(Path("/sys/fs/cgroup/memory.max").read_bytes())
        free = min(free, limit - psutil.Process().memory_info().rss)
    return free


def lack_of_memory(name: str, needed: int) -> str | None:
    """A sentence with both figures, if so many bytes are not free."""
    if not needed or needed <= (free := free_bytes()):
        return None
    return f"{name} needs {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free."


@contextmanager
def limited_to(count: int) -> Iterator[None]:
    before = getattr(_this_thread, "budget", None)
    _this_thread.budget = count
    try:
        yield
    finally:
        _this_thread.budget = before


def _limit_blas() -> Any:
    return _controller().limit(limits=1, user_api="blas")


@contextmanager
def _limit_held_aside() -> Iterator[None]:
    # Only the thread that set a limit can lift it, and the last job out need not be the first in.
    with ThreadPoolExecutor(1) as keeper:
        limit = keeper.submit(_limit_blas).result()
        try:
            yield
        finally:
            with suppress(RuntimeError):  # Python is shutting down
                keeper.submit(limit.__exit__, None, None, None)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS on one thread, because its rounding depends on its thread count.

    Most builds have one limit for the process, held here for as long as any thread needs it.
    Others have one for each thread.
    """
    global _blas_users
    with _blas_lock:
        if not _blas_users:
            _process_limit.enter_context(_limit_held_aside())
        _blas_users += 1
    try:
        with _limit_blas():
            yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _process_limit.close()


def take_in_turn(
    pool: ThreadPoolExecutor, work: Callable[[Any], Any], tasks: Sequence[Any]
) -> list[Any]:
    """This thread and the pool's take the tasks in turn."""
    results = [None] * len(tasks)
    waiting = iter(range(len(tasks)))

    def take_turns() -> None:
        for at in waiting:
            results[at] = work(tasks[at])

    started = [pool.submit(take_turns) for _ in range(min(budget(), len(tasks)) - 1)]
    try:
        take_turns()
    finally:
        deque(waiting, 0)  # after an error or Ctrl-C, the helpers start nothing new
    for future in started:
        future.result()
    return results


@contextmanager
def team() -> Iterator[Callable[..., list[Any]]]:
    """A ``map`` over the budget's threads, each with serial BLAS. Work should release the GIL."""
    with serial_blas(), ThreadPoolExecutor(max(1, budget() - 1), initializer=_limit_blas) as pool:
        yield partial(take_in_turn, pool)


def in_parts(work: Callable[[int, int], None], size: int) -> None:
    """Call ``work(start, stop)`` on parts of ``range(size)``. It should release the GIL."""
    # Several parts for each thread, since some rows cost far more than others.
    parts = 1 if size < 16 or budget() == 1 else 8 * budget()
    with ThreadPoolExecutor(max(1, budget() - 1)) as pool:
        take_in_turn(
            pool, lambda at: work(size * at // parts, size * (at + 1) // parts), range(parts)
        )

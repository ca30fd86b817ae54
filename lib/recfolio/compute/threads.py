"""One budget of threads, shared by the jobs and the kernels inside them."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import joblib
import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller sees it)
from threadpoolctl import ThreadpoolController

from recfolio.errors import RecfolioError

_this_thread = threading.local()
_cores = cache(joblib.cpu_count)
_controller = cache(ThreadpoolController)
_blas_lock = threading.Lock()
_blas_limits: list[Any] = []


def budget() -> int:
    """How many threads the calling code may keep busy."""
    chosen = os.environ.get("RECFOLIO_THREADS") or str(_cores())
    if not chosen.isdecimal() or int(chosen) < 1:
        raise RecfolioError(f"RECFOLIO_THREADS must be a whole number from 1, not {chosen!r}.")
    return getattr(_this_thread, "budget", None) or int(chosen)


@contextmanager
def limited_to(count: int) -> Iterator[None]:
    before, _this_thread.budget = getattr(_this_thread, "budget", None), count
    try:
        yield
    finally:
        _this_thread.budget = before


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS on one thread, because its rounding depends on its thread count."""
    # The limit is process-wide, so only the last thread to leave may lift it.
    with _blas_lock:
        _blas_limits.append(_controller().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _blas_lock:
            _blas_limits.pop().restore_original_limits()


def in_parts(work: Callable[[int, int], None], size: int) -> None:
    """Call ``work(start, stop)`` on parts of ``range(size)``. It should release the GIL."""
    threads = budget()
    if threads == 1 or size < 16:
        work(0, size)
        return
    # Several parts for each thread, since some rows cost far more than others.
    edges = [size * part // (8 * threads) for part in range(8 * threads + 1)]
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, edges[:-1], edges[1:]))

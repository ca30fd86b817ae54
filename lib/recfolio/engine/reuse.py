"""Slow fits that several jobs need, such as the base of three re-rankers, made only once."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from recfolio.engine import cache
from recfolio.engine.compiling import Array
from recfolio.engine.job import Data, identity

WORTHWHILE_SECONDS = 0.5
MOST_BYTES = 64 * 2**20


class _ThisJob(threading.local):
    reuses_fits = False
    seconds_saved = 0.0


_this_job = _ThisJob()


@contextmanager
def reusing_fits(is_wanted: bool) -> Iterator[None]:
    before, _this_job.reuses_fits = _this_job.reuses_fits, is_wanted
    try:
        yield
    finally:
        _this_job.reuses_fits = before


def clock() -> float:
    """Seconds, in which a reused fit takes as long as it first did. Reported times stay true."""
    return time.perf_counter() + _this_job.seconds_saved


def fitted_once(
    fit: Callable[[], tuple[Array, ...]], algorithm: object, train: Data, seed: int
) -> tuple[Array, ...]:
    """The arrays that ``fit()`` gives, which must depend on the other arguments alone."""
    if not (_this_job.reuses_fits and (known := identity(algorithm))):
        return fit()
    key = f"fit {known} {train.cache_key} {seed}"
    if found := cache.fetch(key):
        arrays, seconds = found
        _this_job.seconds_saved += seconds
        return arrays
    start = clock()
    arrays = fit()
    seconds = clock() - start
    if seconds >= WORTHWHILE_SECONDS and sum(array.nbytes for array in arrays) <= MOST_BYTES:
        cache.store(key, (arrays, seconds))
    return arrays

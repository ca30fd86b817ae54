"""What several jobs need, such as a split or the base of three re-rankers, made only once."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from recfolio.engine import cache
from recfolio.engine.compiling import Array
from recfolio.engine.job import Data, identity

WORTHWHILE_SECONDS = 0.2
MOST_BYTES = 64 * 2**20


class _ThisJob(threading.local):
    reuses_fits = False
    seconds_saved = 0.0


_this_job = _ThisJob()
_last_splits: deque[tuple[object, str, Any]] = deque(maxlen=2)


def split_once(splitter: Callable[[Any], Any], data: object) -> Any:
    """``splitter(data)``. The trials of a search all ask for the same, so the last are kept."""
    known = identity(splitter)
    for source, key, split in _last_splits.copy():
        if source is data and key == known:
            return split
    split = splitter(data)
    if known:
        _last_splits.append((data, known, split))
    return split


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
    key = f"{known} {train.cache_key} {seed}"
    if found := cache.fetch(key, "fit"):
        arrays, seconds = found
        _this_job.seconds_saved += seconds
        return arrays
    start = clock()
    arrays = fit()
    seconds = clock() - start
    if seconds >= WORTHWHILE_SECONDS and sum(array.nbytes for array in arrays) <= MOST_BYTES:
        cache.store(key, (arrays, seconds), "fit")
    return arrays

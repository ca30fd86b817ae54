"""Progress: a bar where somebody is watching, and a line now and then in a log."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from tqdm import tqdm

from recfolio.locations import WATCHED, is_on

Step = TypeVar("Step")
BAR: dict[str, Any] = {"leave": False, "delay": 1, "mininterval": 1, "unit": "job"}
SECONDS_BETWEEN_LINES = 30
_last_line = time.monotonic()


def is_watched() -> bool:
    """A run tells its kernels, whose own output is never a terminal."""
    return is_on(WATCHED) if WATCHED in os.environ else sys.stderr.isatty()


def progress(steps: Iterable[Step], label: str, total: int) -> Iterator[Step]:
    global _last_line
    if "file" in BAR or is_watched():  # the file is a line under a notebook's cell
        yield from tqdm(steps, label, total, **BAR)
        return
    start = time.monotonic()
    for done, step in enumerate(steps, 1):
        yield step
        if (now := time.monotonic()) > max(_last_line + SECONDS_BETWEEN_LINES, start + 1):
            _last_line = now
            print(
                f"{label}: {done} of {total} jobs are done.\n", end="", file=sys.stderr, flush=True
            )

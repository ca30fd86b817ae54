"""Progress: a bar where somebody is watching, a line now and then in a log, and a word before
a long wait.
"""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from tqdm import tqdm

from recfolio.locations import WATCHED, is_on

Step = TypeVar("Step")
BAR: dict[str, Any] = {
    "leave": False,
    "delay": 1,
    "mininterval": 1,
    "miniters": 0,
    "smoothing": 0,
    "bar_format": "{l_bar}{bar}| [{elapsed}<{remaining}{postfix}]",
}
SECONDS_BETWEEN_LINES = 30
LONG_SECONDS = 30
_last_line = time.monotonic()


def is_watched() -> bool:
    """A run tells its kernels, whose own output is never a terminal."""
    return is_on(WATCHED) if WATCHED in os.environ else sys.stderr.isatty()


def note(line: str) -> None:
    print(f"{line}\n", end="", file=sys.stderr, flush=True)  # one write, for several threads


def announce(name: str, seconds: list[float]) -> None:
    """Say how long these fits of one algorithm are likely to take, if any of them is long."""
    if max(seconds) < LONG_SECONDS:
        return
    minutes = max(1, round(sum(seconds) / 60))
    wait = "a minute" if minutes == 1 else f"{minutes} minutes"
    wait = wait if minutes < 120 else f"{round(minutes / 60)} hours"
    fits = f"One fit of {name} is" if len(seconds) == 1 else f"{len(seconds)} fits of {name} are"
    note(f"{fits} likely to take about {wait} on this machine.")


def progress(
    steps: Iterable[Step],
    label: str,
    total: int,
    share_of: Callable[[Step], float] | None = None,
) -> Iterator[Step]:
    """The ``total`` steps. Each fills its share of the bar, which by default is an equal one."""
    global _last_line
    if "file" in BAR or is_watched():  # the file is a line under a notebook's cell
        with tqdm(desc=label, total=1.0, **BAR) as bar:
            for done, step in enumerate(steps, 1):
                yield step
                bar.set_postfix_str(f"{done} of {total} jobs", refresh=False)
                bar.update(min(share_of(step) if share_of else 1 / total, 1 - bar.n))
        return
    start = time.monotonic()
    for done, step in enumerate(steps, 1):
        yield step
        if (now := time.monotonic()) > max(_last_line + SECONDS_BETWEEN_LINES, start + 1):
            _last_line = now
            note(f"{label}: {done} of {total} jobs are done.")

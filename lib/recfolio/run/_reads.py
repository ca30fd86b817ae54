"""Which files a user's own code reads in a kernel, so that a run can say what its folder lacks."""

import os
import sys
from functools import cache
from pathlib import Path
from traceback import walk_stack
from typing import Any

from recfolio.compute._imports import _is_own
from recfolio.locations import STAGING

READ = "read.txt"
# These open files for themselves, whoever calls them.
UNWATCHED = ("importlib", "_frozen_importlib", "recfolio", "matplotlib", "IPython", "ipykernel")


def _is_asked_for() -> bool:
    for frame, _ in walk_stack(sys._getframe(2)):
        if str(frame.f_globals.get("__name__")).startswith(UNWATCHED):
            break
        if _is_own(Path(file := frame.f_code.co_filename).resolve()) and not file.startswith("<"):
            return True
    return False


def _log(event: str, facts: tuple[Any, ...]) -> None:
    is_read = event == "open" and "r" in str(facts[1]) and not isinstance(facts[0], int)
    if event == "exec" or (is_read and _is_asked_for()):
        path = Path(os.fsdecode(getattr(facts[0], "co_filename", facts[0]))).resolve()
        if path.is_file() and _is_own(path):
            with Path(os.environ[STAGING], READ).open("a", encoding="utf-8") as log:
                print(path, file=log)


@cache
def watch() -> None:
    sys.addaudithook(_log)

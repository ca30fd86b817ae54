"""Progress, for a person at a running notebook."""

import time
from threading import Event, Thread
from typing import Any

from IPython.display import display
from numba.core import event

from recfolio.engine.progress import BAR


def is_live(shell: Any) -> bool:
    """Whether a person is running the cell. papermill and nbgrader allow it no keyboard."""
    return bool(getattr(shell, "parent_header", {}).get("content", {}).get("allow_stdin"))


class Progress(event.Listener):
    """A line under any cell that takes a while. Progress bars write to it as to a file."""

    def __init__(self) -> None:
        self.bar = ""
        self.compiling = 0
        self.done = Event()
        self.thread = Thread()

    def write(self, text: str) -> None:
        self.bar = text.strip("\r\n ") if text.strip("\r") else self.bar

    def on_start(self, _: Any) -> None:
        self.compiling += 1

    def on_end(self, _: Any) -> None:
        self.compiling -= 1

    def tick(self) -> None:
        start = time.monotonic()
        line = None
        while not self.done.wait(1 if line else 2):
            step = "Compiling the fast routines, which happens once." * bool(self.compiling)
            said = f"Working for {time.monotonic() - start:.0f} s. {step or self.bar}"
            line = line or display({"text/plain": ""}, raw=True, display_id=True)
            line.update({"text/plain": said}, raw=True)
        if line:
            line.update({"text/plain": ""}, raw=True)

    def pre_run_cell(self, _: Any) -> None:
        self.done = Event()
        self.thread = Thread(target=self.tick, daemon=True)
        self.thread.start()

    def post_run_cell(self, _: Any) -> None:
        self.done.set()
        if self.thread.is_alive():
            self.thread.join()


def show_progress(shell: Any) -> None:
    """Under every later cell, if a person is running them."""
    if is_live(shell) and "file" not in BAR:
        BAR["file"] = progress = Progress()
        event.register("numba:compile", progress)
        shell.events.register("pre_run_cell", progress.pre_run_cell)
        shell.events.register("post_run_cell", progress.post_run_cell)

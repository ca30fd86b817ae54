"""Help for a person at a running notebook: progress, and a warning of results that are stale."""

import ast
import sys
import time
from symtable import SymbolTable, symtable
from threading import Event, Thread
from typing import Any

from IPython.display import display
from numba.core import event

from recfolio.engine.progress import BAR
from recfolio.notebook.parameters import Parameters
from recfolio.report.words import listed

MADE_WITH = "_recfolio_made_with"
# The page's methods that read the parameters by themselves, and the parameters that they ignore.
READERS = {"datasets", "prepare", "task", "tasks", "algorithms", "entrants"}
ONLY_SHOWN = {"movie", "favourites", "distance", "factors", "user", "title", "out"}


def is_live(shell: Any) -> bool:
    """Whether a person is running the cell. papermill and nbgrader allow it no keyboard."""
    return bool(getattr(shell, "parent_header", {}).get("content", {}).get("allow_stdin"))


def globals_read(scope: SymbolTable) -> set[str]:
    own = {one.get_name() for one in scope.get_symbols() if one.is_global() and one.is_referenced()}
    return own.union(*map(globals_read, scope.get_children()))


class Staleness:
    """Remembers with which parameters each variable was made, and warns once they differ."""

    def __init__(self, shell: Any, parameters: Parameters) -> None:
        self.shell, self.parameters = shell, parameters
        self.stored: dict[str, dict[str, str]] = {}

    def pre_run_cell(self, info: Any) -> None:
        made_with = self.shell.user_ns.setdefault(MADE_WITH, {})
        self.stored = {}
        try:
            scope = symtable(source := self.shell.transform_cell(info.raw_cell), "cell", "exec")
        except SyntaxError:
            return
        stored = {one.get_name() for one in scope.get_symbols() if one.is_assigned()}
        read = globals_read(scope) - stored
        now = self.parameters.texts()
        called = {n.attr for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Attribute)}
        if "page" in read:
            read |= now.keys() - ONLY_SHOWN if called & READERS else called & {"user"}
        inherited = [pair for name in read for pair in made_with.get(name, {}).items()]
        old = {name: text for name, text in inherited if text != now.get(name, text)}
        if old:
            values = listed(f"{name} = {text}" for name, text in sorted(old.items()))
            print(
                f"This cell uses results that were made with {values}, which you have changed "
                "since. Run the cells above it again, from the top, to bring it up to date.",
                file=sys.stderr,
            )
        used = {name: now[name] for name in read & now.keys()} | dict(inherited) | old
        self.stored = dict.fromkeys(stored - now.keys(), used)

    def post_run_cell(self, result: Any) -> None:
        if result and result.success:
            self.shell.user_ns.get(MADE_WITH, {}).update(self.stored)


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


def watch(shell: Any, parameters: Parameters) -> None:
    """Follow every later cell, in place of an earlier page's helpers."""
    helpers: list[Any] = [Staleness(shell, parameters)]
    if is_live(shell) and "file" not in BAR:
        BAR["file"] = progress = Progress()
        event.register("numba:compile", progress)
        helpers.append(progress)
    for moment in ("pre_run_cell", "post_run_cell"):
        hooks = shell.events.callbacks[moment]
        hooks[:] = [hook for hook in hooks if type(getattr(hook, "__self__", 0)) is not Staleness]
        hooks += [getattr(helper, moment) for helper in helpers]

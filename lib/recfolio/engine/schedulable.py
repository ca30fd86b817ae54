"""What the executor and the cache need to know of an algorithm. None of it changes a result."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from threading import current_thread, main_thread
from typing import Any, ClassVar, Self, cast

from recfolio.engine.own_code import code_hash
from recfolio.engine.progress import announce
from recfolio.engine.threads import budget


@dataclass(frozen=True)
class Schedulable:
    cacheable: ClassVar[bool] = False  # for a user's class: whether its results may be kept
    code_hash: ClassVar[str | None] = None

    def __init_subclass__(cls) -> None:
        if cls.cacheable:  # read now, since the file may be edited while the class lives on
            frame = sys._getframe()
            while frame.f_back and frame.f_code.co_name == "__init_subclass__":
                frame = frame.f_back
            cls.code_hash = code_hash(cls, frame)

    def memory_needed(self, data: Any) -> int:
        """The bytes that one fit needs. Only as many fits run at once as the memory holds."""
        return max((part.memory_needed(data) for part in list(self.parts())[1:]), default=0)

    def seconds_needed(self, data: Any) -> float:
        """About how long a fit and its lists take on one core, or 0 if that is not known."""
        return max((part.seconds_needed(data) for part in list(self.parts())[1:]), default=0)

    def announce_fit(self, data: Any) -> None:
        """Warn of a long wait. An experiment, which runs on other threads, does that itself."""
        if current_thread() is main_thread() and len(list(self.parts())) == 1:
            announce(type(self).__name__, [self.seconds_needed(data) / budget()])

    def for_trial(self) -> Self:
        """Itself, or a quicker form that is exact enough to compare settings with."""
        return self

    def files_needed(self) -> Iterable[str | Path]:
        """The files that it reads, such as saved weights."""
        return ()

    def parts(self) -> Iterator[Self]:
        """Itself, and every algorithm that it wraps."""
        yield self
        for declared in fields(self):
            value = getattr(self, declared.name)
            for part in value if isinstance(value, tuple | list) else [value]:
                if isinstance(part, Schedulable):
                    yield from cast(Self, part).parts()

    @property
    def swept(self) -> str | None:
        """The hyperparameter, if any, whose values can all be served by one fit."""
        return None

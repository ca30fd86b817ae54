"""What the executor and the cache need to know of an algorithm. None of it changes a score."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, ClassVar, Self, cast

from recfolio.engine.own_code import code_hash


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

"""A unit of work that can be cached, and run anywhere."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Job:
    """``function(data, *arguments)``, which must depend on nothing else.

    The data has a ``cache_key``, and the arguments' ``repr`` tells them apart. Jobs that run
    a user's code are not ``cacheable``: the library's hash cannot see that code change.
    """

    function: Callable[..., Any]
    data: Any
    arguments: tuple[Any, ...]
    cacheable: bool = True
    own_code: str = ""  # a hash of the code of a user's class that has opted in
    memory: int = 0  # the bytes that it needs, if they are many

    @property
    def key(self) -> str:
        return (
            f"{self.function.__qualname__} {self.data.cache_key} {self.arguments!r}{self.own_code}"
        )

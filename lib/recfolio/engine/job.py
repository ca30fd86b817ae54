"""A unit of work that can be cached, and run anywhere."""

import pickle
from collections.abc import Callable, Hashable, Mapping, Sequence, Sized
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from inspect import isfunction
from numbers import Real
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

import joblib

from recfolio.engine.own_code import PLAIN, is_ours
from recfolio.engine.schedulable import Schedulable
from recfolio.storage.files import digest

USUAL_SECONDS = 1e-6  # for each interaction, which is about what neighbours and factors take


def identity(value: object) -> str | None:
    """Text that tells a job's argument from any other, or None if no text can."""
    if isinstance(value, PLAIN):
        return repr(value)
    if isinstance(value, tuple | list):
        parts = list(map(identity, value))
        return None if None in parts else repr(parts)
    if isfunction(value):
        return f"{value.__module__}.{value.__qualname__}" if is_ours(value) else None
    if is_ours(type(value)) and hasattr(value, "cache_key"):
        return value.cache_key
    if is_dataclass(value) and is_ours(type(value)):
        known = identity([getattr(value, field.name) for field in fields(value)])
        return known and f"{type(value).__qualname__}{known}"
    return _own_identity(value) if isinstance(value, Schedulable) and value.cacheable else None


def _own_identity(algorithm: Schedulable) -> str | None:
    """Of a user's algorithm that has opted in: its code, its values and its declared files."""
    wrapped = identity(list(algorithm.parts())[1:])
    try:
        files = [digest(Path(file)) for file in algorithm.files_needed()]
        values = joblib.hash(vars(algorithm))
    except (OSError, pickle.PicklingError, TypeError):
        return None
    return wrapped and algorithm.code_hash and f"{algorithm.code_hash} {values} {files} {wrapped}"


class Data(Protocol):
    @property
    def cache_key(self) -> str: ...


@dataclass(frozen=True)
class Job:
    """``function(data, *arguments)``, which must depend on nothing else."""

    function: Callable[..., Any]
    data: Data
    arguments: tuple[object, ...]
    memory: int = 0  # the bytes that it needs, if they are many
    seconds: float = 0  # about how long it takes on one core, if that is known
    weight: float = 1  # its part of a progress bar
    name: str = ""  # of the algorithm that it fits
    reuses_fits: bool = False  # see `reuse`

    def fitting(self, family: Sequence[Schedulable], train: Sized, times: int = 1) -> Self:
        """The same job, with what it needs to fit this family so many times."""
        seconds = times * max(one.seconds_needed(train) for one in family)
        return replace(
            self,
            memory=max(one.memory_needed(train) for one in family),
            seconds=seconds,
            weight=max(seconds, times * USUAL_SECONDS * (1 + len(train))),
            name=type(family[0]).__name__,
        )

    @cached_property
    def key(self) -> str | None:
        """What its result is cached under. None if it runs code whose changes we cannot see."""
        known = identity(self.arguments)
        return known and f"{self.function.__qualname__} {self.data.cache_key} {known}"


Member = TypeVar("Member", bound=Schedulable)


def _is_same(a: object, b: object) -> bool:
    return a is b or (isinstance(a, Real | str) and type(a) is type(b) and a == b)


def _can_share(one: Schedulable, other: Schedulable) -> bool:
    if not one.swept or type(one) is not type(other):
        return False
    names = (vars(one) | vars(other)).keys() - {one.swept}
    return all(_is_same(vars(one).get(name), vars(other).get(name)) for name in names)


def families(named: Mapping[Any, Member]) -> list[dict[Hashable, Member]]:
    """Groups whose members differ only in their ``swept`` value, so that one job does them all."""
    found: list[dict[Hashable, Member]] = []
    for name, member in named.items():
        for family in found:
            if _can_share(member, next(iter(family.values()))):
                family[name] = member
                break
        else:
            found.append({name: member})
    return found

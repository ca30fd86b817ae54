"""The built-in algorithms, found by looking through this package."""

import importlib
import pkgutil
from functools import cache
from pathlib import Path

from recfolio.algorithms.base import Algorithm


@cache
def built_in() -> dict[str, type[Algorithm]]:
    """Every class here that declares its ``label``, by key."""
    found = {}
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        for kind in vars(importlib.import_module(f"{__package__}.{module.name}")).values():
            if isinstance(kind, type) and issubclass(kind, Algorithm) and vars(kind).get("label"):
                found[kind().key] = kind
    return dict(sorted(found.items()))


def is_built_in(algorithm: Algorithm) -> bool:
    """Whether it runs only the library's own code, so that its results may be cached."""
    return all(type(part) in built_in().values() for part in algorithm.parts())

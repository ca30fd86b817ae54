"""Algorithms by name: the built-in keys, and users' own classes."""

import importlib
import re
import runpy
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, get_type_hints

import pydantic

from recfolio.algorithms.base import Algorithm
from recfolio.algorithms.baselines import Popular, Random
from recfolio.algorithms.ensemble import Ensemble
from recfolio.algorithms.factorisation import WMF
from recfolio.algorithms.graph import RP3beta
from recfolio.algorithms.linear import EASE
from recfolio.algorithms.neighbours import IKNN, UKNN
from recfolio.errors import RecfolioError, unknown

PAPER = ("popular", "uknn", "iknn", "wmf")
BUILT_IN: dict[str, type[Algorithm]] = {
    kind.__name__.lower(): kind
    for kind in (Popular, UKNN, IKNN, WMF, Random, EASE, RP3beta, Ensemble)
}


def is_built_in(algorithm: Algorithm) -> bool:
    members = algorithm.members if isinstance(algorithm, Ensemble) else ()
    return type(algorithm) in BUILT_IN.values() and all(map(is_built_in, members))


def _import(reference: str) -> Any:
    source, _, name = reference.rpartition(":")
    try:
        if source.endswith(".py"):
            # Not registered as a module, so the class travels to a cluster by value.
            names = runpy.run_path(str(Path(source).expanduser()), run_name="own_algorithm")
        else:
            names = vars(importlib.import_module(source))
    except Exception as error:
        raise RecfolioError(f"Cannot load {source}: {type(error).__name__}: {error}") from error
    if name not in names:
        classes = (key for key, value in names.items() if isinstance(value, type))
        raise unknown(f"class in {source}:", name, classes)
    return names[name]


def resolve(given: Any) -> Algorithm:
    """An algorithm from its key, from ``file.py:Class`` or ``module:Class``, or as it is."""
    found = given
    if isinstance(given, str):
        found = _import(given) if ":" in given else BUILT_IN.get(given.lower())
        if found is None:
            raise unknown("algorithm", given, [*BUILT_IN, "FILE.py:CLASS"])
    if isinstance(found, type) and issubclass(found, Algorithm):
        try:
            found = found()
        except TypeError as error:
            raise RecfolioError(f"Every setting of {given} needs a default: {error}") from error
    if not isinstance(found, Algorithm):
        raise RecfolioError(f"{given!r} is not a subclass of recfolio.Algorithm.")
    if not re.fullmatch(r"\w[\w.-]*", found.key):
        raise RecfolioError(f"The key {found.key!r} must be usable as a file name.")
    if strays := set(found.grid) - {field.name for field in fields(found)}:
        raise RecfolioError(f"The grid of {found.key} names {min(strays)!r}, which is no setting.")
    return found


def resolve_all(given: Iterable[Any]) -> list[Algorithm]:
    found: dict[str, Algorithm] = {}
    for algorithm in map(resolve, given):
        if found.setdefault(algorithm.key, algorithm) != algorithm:
            raise RecfolioError(
                f"Two algorithms are called {algorithm.key!r}. Give one a class of another name."
            )
    return list(found.values())


def configure(algorithm: Algorithm, values: Mapping[str, str]) -> Algorithm:
    """The algorithm with settings given as text, each converted to its declared type."""
    names = [field.name for field in fields(algorithm)]
    converted = {}
    for name, text in values.items():
        if name not in names:
            raise unknown(f"setting of {algorithm.key}:", name, names)
        if name == "members":
            converted[name] = tuple(resolve_all(text.split(",")))
            continue
        try:
            kind = get_type_hints(type(algorithm))[name]
        except NameError:  # postponed annotations in a file that is not an imported module
            kind = type(getattr(algorithm, name))
        try:
            converted[name] = pydantic.TypeAdapter(kind).validate_python(text)
        except pydantic.ValidationError as error:
            raise RecfolioError(f"{name} = {text!r}: {error.errors()[0]['msg']}.") from None
    return replace(algorithm, **converted)

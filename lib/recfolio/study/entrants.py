"""Algorithms from what the user typed, with the hyperparameters that they fixed."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, get_type_hints

from recfolio.algorithms.catalog import BUILT_IN
from recfolio.algorithms.reranking import Reranker
from recfolio.core.algorithm import Algorithm
from recfolio.errors import RecfolioError, unknown
from recfolio.hyperparameters import Range
from recfolio.io.lists import is_lists
from recfolio.settings import convert
from recfolio.study.own_files import load_reference
from recfolio.tuning.choice import Entrant, require_hyperparameters


def resolve(given: Any) -> Algorithm:
    """An algorithm from its key, from ``file.py:Class`` or ``module:Class``, or as it is."""
    found = given
    if isinstance(given, str):
        found = load_reference(given) if ":" in given else BUILT_IN.get(given.lower())
        if found is None:
            raise unknown("algorithm", given, [*BUILT_IN, "FILE.py:CLASS"])
    if isinstance(found, type) and issubclass(found, Algorithm):
        try:
            found = found()
        except TypeError as error:
            raise RecfolioError(
                f"Every hyperparameter of {given} needs a default: {error}"
            ) from error
    if isinstance(found, Reranker) and not (
        isinstance(found.base, Algorithm) or is_lists(found.base)
    ):
        found = replace(found, base=resolve(found.base))
    if not isinstance(found, Algorithm):
        raise RecfolioError(f"{given!r} is not a subclass of recfolio.Algorithm.")
    if not re.fullmatch(r"\w[\w.-]*", found.key):
        raise RecfolioError(f"The key {found.key!r} must be usable as a file name.")
    if strays := {*found.grid, *found.search_space} - {field.name for field in fields(found)}:
        raise RecfolioError(f"{found.key} would tune {min(strays)!r}, which is no field of it.")
    for name, values in found.search_space.items():
        is_list = isinstance(values, Collection) and not isinstance(values, str) and len(values)
        if not (is_list or isinstance(values, Range)):
            raise RecfolioError(f"{found.key} must give {name} a Range, or values to try.")
    return found


def name_and_source(given: Any) -> tuple[str | None, Any]:
    """The two sides of ``NAME=KEY``, of ``NAME=FILE.py:CLASS``, or of a pair."""
    if isinstance(given, str) and not Path(given.rpartition(":")[0]).is_file():
        given = found.groups() if (found := re.fullmatch(r"(.+?) *= *(.+)", given)) else given
    return given if isinstance(given, tuple) else (None, given)


def resolve_all(given: Iterable[Any]) -> list[Algorithm]:
    found: dict[str, Algorithm] = {}
    for algorithm in map(resolve, given):
        if found.setdefault(algorithm.key, algorithm) != algorithm:
            raise RecfolioError(
                f"Two algorithms are called {algorithm.key!r}. Name each, as NAME=KEY."
            )
    return list(found.values())


def configure(algorithm: Algorithm, values: Mapping[str, Any]) -> Algorithm:
    """The algorithm with these hyperparameters. Text is converted to each one's declared type."""
    names = [field.name for field in fields(algorithm)]
    wrapped = {k[5:]: v for k, v in values.items() if k.startswith("base.") and "base" in names}
    converted = {
        name: value for name, value in values.items() if name[5:] not in wrapped or name in names
    }
    require_hyperparameters(algorithm, converted)
    for name, text in converted.items():
        if name == "members":
            converted[name] = tuple(resolve_all(text.split(",") if isinstance(text, str) else text))
        elif name == "base" and isinstance(algorithm, Reranker):
            converted[name] = text if is_lists(text) else resolve(text)
        elif isinstance(text, str) or (
            isinstance(text, list) and isinstance(getattr(algorithm, name), tuple | list)
        ):
            try:
                kind = get_type_hints(type(algorithm))[name]
            except NameError:  # postponed annotations in a file that is not an imported module
                kind = type(getattr(algorithm, name))
            converted[name] = convert(f"{algorithm.key}.{name}", text, kind)
    if wrapped:
        converted["base"] = configure(
            resolve(converted.get("base", vars(algorithm)["base"])), wrapped
        )
    return replace(algorithm, **converted)


def _parted(name: str) -> tuple[str, str]:
    """The key and the hyperparameter of ``iknn.k``, or of ``mmr.base.k``."""
    key = re.sub(r"(\.base)*\.[^.]*$", "", name)
    return key.lower(), name[len(key) + 1 :]


def entrants(
    algorithms: Iterable[Any], hyperparameters: Mapping[str, Any] | None = None
) -> dict[str, Entrant]:
    """Algorithms ready for `choose`. A name or a class is open to tuning; an instance is not.

    ``hyperparameters`` such as ``{"iknn.k": 94}`` fix one value, and leave the rest open.
    ``NAME=KEY``, or a pair of a name and a class, gives a variant its own name.
    """
    found: dict[str, Entrant] = {}
    for typed in algorithms:
        name, given = name_and_source(typed)
        if name and isinstance(typed, str) and not re.fullmatch(r"\w[\w-]*", name):
            raise RecfolioError(
                f"The name {name!r} is not allowed: it may hold only letters, digits, _ and -. "
                "To print any other text, give the row a plain name and an entry in labels."
            )
        algorithm = resolve(given)
        name = name or algorithm.key
        if name != algorithm.key and not isinstance(algorithm, BUILT_IN.get(name.lower(), object)):
            raise RecfolioError(
                f"The name {name!r} belongs to another algorithm, so tables would mistake "
                f"{algorithm.key} for that one. Choose another name, such as my_{algorithm.key}."
            )
        parts = ((*_parted(dotted), value) for dotted, value in (hyperparameters or {}).items())
        own = {field: value for key, field, value in parts if key == name.lower()}
        origin = "given" if isinstance(given, Algorithm) else None
        entrant = Entrant(configure(algorithm, own), frozenset(own), origin)
        twins = [found[key].algorithm for key in found if key.lower() == name.lower()]
        if twins and (name not in found or twins[0] != entrant.algorithm):
            raise RecfolioError(f"Two algorithms are called {name!r}. Name each, as NAME=KEY.")
        found[name] = entrant
    return found


def refuse_unused(hyperparameters: Iterable[str], keys: Iterable[str]) -> None:
    keys = [key.lower() for key in keys]
    for name in hyperparameters:
        if (key := _parted(name)[0]) not in keys:
            raise RecfolioError(
                f"{name} names no algorithm of this run. {unknown('key', key, keys)}"
            )

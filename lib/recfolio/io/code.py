"""Algorithms and metrics by name: the built-in ones, and those in users' own files."""

import importlib
import re
import runpy
import sys
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, get_type_hints

import pydantic

from recfolio.algorithms.base import Algorithm
from recfolio.algorithms.catalog import built_in
from recfolio.algorithms.reranking import Reranker
from recfolio.algorithms.space import Range
from recfolio.errors import RecfolioError, unknown
from recfolio.evaluation.metric import Metric, as_metrics
from recfolio.evaluation.trade_offs import Requirement
from recfolio.io.lists import is_lists
from recfolio.settings import _as_list, _literal
from recfolio.tuning.choice import Entrant

_FOLDERS: set[str] = set()  # of the files that have been run


def _run_file(path: Path) -> dict[str, Any]:
    """Neither the file nor the helpers beside it stay registered as modules.

    So an edit takes effect, two folders may each have a helper.py, and the code travels to a
    cluster by value.
    """
    folder, known, before = path.parent, set(sys.modules), sys.path.copy()
    # Another file's package would win over one of this folder that has no __init__.py.
    sys.path[:] = [str(folder), *(one for one in before if one not in _FOLDERS)]
    importlib.invalidate_caches()
    # Bytecode passes for current after an edit of the same size within the same second.
    usual, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return runpy.run_path(str(path), run_name="own_code")
    finally:
        sys.dont_write_bytecode = usual
        sys.path[:] = [*before, *(one for one in sys.path if one not in [*before, str(folder)])]
        if str(folder) not in sys.path:  # for an import inside a function
            sys.path.append(str(folder))
            _FOLDERS.add(str(folder))
        for name in set(sys.modules) - known:
            top, spec = name.partition(".")[0], getattr(sys.modules[name], "__spec__", None)
            # A package without an __init__.py has no origin.
            place = Path(getattr(spec, "origin", "") or folder / top)
            is_beside = place == folder / f"{top}.py" or place.is_relative_to(folder / top)
            if spec and is_beside and place.exists() and top not in known:
                del sys.modules[name]


def _import(reference: str) -> Any:
    source, _, name = reference.rpartition(":")
    try:
        if source.endswith(".py"):
            names = _run_file(Path(source).expanduser().resolve())
        else:
            names = vars(importlib.import_module(source))
    except (Exception, SystemExit) as error:
        raise RecfolioError(f"Cannot load {source}: {type(error).__name__}: {error}") from error
    if name not in names:
        raise unknown(f"name in {source}:", name, (k for k, v in names.items() if callable(v)))
    return names[name]


def resolve_metrics(given: Iterable[Any]) -> tuple[Metric, ...]:
    """Metrics from their names, from ``file.py:function``, or as they are."""
    given = [given] if isinstance(given, str) or callable(given) else given
    return as_metrics(_import(m) if isinstance(m, str) and ":" in m else m for m in given)


def resolve(given: Any) -> Algorithm:
    """An algorithm from its key, from ``file.py:Class`` or ``module:Class``, or as it is."""
    found = given
    if isinstance(given, str):
        found = _import(given) if ":" in given else built_in().get(given.lower())
        if found is None:
            raise unknown("algorithm", given, [*built_in(), "FILE.py:CLASS"])
    if isinstance(found, type) and issubclass(found, Algorithm):
        try:
            found = found()
        except TypeError as error:
            raise RecfolioError(
                f"Every hyperparameter of {given} needs a default: {error}"
            ) from error
    if isinstance(found, Reranker) and not is_lists(found.base):
        found = (
            found if isinstance(found.base, Algorithm) else replace(found, base=resolve(found.base))
        )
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


def _with_name(given: Any) -> tuple[str | None, Any]:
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
    for name, text in converted.items():
        if name not in names:
            raise unknown(f"hyperparameter of {algorithm.key}:", name, names)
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


def convert(name: str, text: Any, kind: Any) -> Any:
    adapter = pydantic.TypeAdapter(kind)
    if kind in (Any, object):
        return _literal(text)
    try:
        return adapter.validate_python(text)
    except pydantic.ValidationError as error:
        for other in (_literal(text), _as_list(text)):  # a tuple or None, say
            with suppress(pydantic.ValidationError):
                return adapter.validate_python(other)
        raise RecfolioError(f"{name} = {text!r}: {error.errors()[0]['msg']}.") from None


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
        name, given = _with_name(typed)
        if name and isinstance(typed, str) and not re.fullmatch(r"\w[\w-]*", name):
            raise RecfolioError(
                f"The name {name!r} is not allowed: it may hold only letters, digits, _ and -. "
                "To print any other text, give the row a plain name and an entry in labels."
            )
        algorithm = resolve(given)
        name = name or algorithm.key
        if name != algorithm.key and not isinstance(
            algorithm, built_in().get(name.lower(), object)
        ):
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


def resolve_objective(objective: Any, cutoffs: Collection[int]) -> tuple[Metric, int]:
    """A metric and its cutoff, as in ``ndcg@5``. Without one it is 10, or else the largest."""
    named = re.fullmatch(r"(.+)@([1-9]\d{0,2})", objective) if isinstance(objective, str) else None
    (goal,) = resolve_metrics([named[1] if named else objective])
    return goal, int(named[2]) if named else 10 if 10 in cutoffs else max(cutoffs)


def resolve_requirements(given: Iterable[str], own: Iterable[Any] = ()) -> list[Requirement]:
    """From text such as ``catalog_coverage_pct>=20``. It may name one of the ``own`` metrics."""
    known, found = {metric.name: metric for metric in resolve_metrics(own)}, []
    for text in given:
        plain = text.replace("≥", ">=").replace("≤", "<=").strip()
        if not (
            parts := re.fullmatch(r"(.+?)\s*([<>]=?)\s*(-?\d*\.?\d+(?:e-?\d+)?)\s*(%?)", plain)
        ):
            raise RecfolioError(
                f"require has {text!r}. Write a metric, >= or <=, and a number with a decimal "
                "point, as in catalog_coverage_pct>=20. In a shell, put it in quotes."
            )
        (metric,) = resolve_metrics([known.get(parts[1], parts[1])])
        if parts[4] and not metric.name.endswith("_pct"):
            raise RecfolioError(f"require has {text!r}, but {metric.name} is no percentage.")
        found.append(Requirement(metric, parts[2], float(parts[3])))
    return found

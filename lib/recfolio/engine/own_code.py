"""Telling the library's code from a user's own, and noticing when a user's has changed."""

import hashlib
import linecache
import sys
from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from datetime import date
from inspect import isclass, isfunction, ismodule, unwrap
from numbers import Number
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from recfolio.engine.imports import own_imports
from recfolio.locations import PACKAGE
from recfolio.storage.files import digest

PLAIN = (type(None), str, Number, np.generic, date)


def is_ours(value: Any) -> bool:
    """Whether a class, a function or an object runs only the library's code, in all its parts."""
    if isinstance(value, tuple | list):
        return all(map(is_ours, value))
    if isclass(value) or isfunction(value):
        return str(value.__module__).partition(".")[0] == PACKAGE.name
    if is_dataclass(value):
        return is_ours([type(value), *(getattr(value, field.name) for field in fields(value))])
    return isinstance(value, PLAIN)


def _as_loaded(files: Iterable[Path]) -> list[str]:
    """A module that is still loaded runs as it was then, whatever its file says now."""
    modules = filter(ismodule, list(sys.modules.values()))
    specs = filter(None, (vars(module).get("__spec__") for module in modules))
    loaded = {spec.origin: vars(spec) for spec in specs}
    return [loaded.get(str(file), {}).setdefault("recfolio_hash", digest(file)) for file in files]


def code_hash(kind: type, frame: FrameType) -> str | None:
    """Of the code of a class that ``frame`` defines, and all that it imports. None if unknown."""
    linecache.checkcache()
    bases = (base for base in kind.__mro__ if not is_ours(base))
    methods = [unwrap(v).__code__ for base in bases for v in vars(base).values() if isfunction(v)]
    methods = [one for one in methods if linecache.getlines(one.co_filename)]  # not the generated
    names = dict.fromkeys(one.co_filename for one in (frame.f_code, *methods))
    texts = {name: "".join(linecache.getlines(name)) for name in names}
    # A notebook may have imported a module, or something of one, in another cell.
    known = (v for v in frame.f_globals.values() if ismodule(v) or isfunction(v) or isclass(v))
    modules = {one.__name__ if ismodule(one) else str(one.__module__) for one in known}
    earlier = [f"import {name}" for name in sorted(modules - {"__main__"})]
    found = [own_imports([text, *earlier], Path(name).parent) for name, text in texts.items()]

    uses_outer_variables = any(set(one.co_freevars) - {"__class__"} for one in methods)
    if not texts[frame.f_code.co_filename] or uses_outer_variables:
        return None
    if any(imports.may_be_more for imports in found):
        return None
    files = dict.fromkeys(file for imports in found for file in imports.files)
    code = [frame.f_lineno, *texts.values(), *_as_loaded(files)]
    return hashlib.sha256(repr(code).encode()).hexdigest()

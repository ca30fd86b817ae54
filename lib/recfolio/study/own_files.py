"""Classes and functions from users' own files."""

import importlib
import runpy
import sys
from pathlib import Path
from typing import Any

from recfolio.engine.imports import FOLDERS_OF_OWN_FILES
from recfolio.errors import RecfolioError, unknown


def _run_file(path: Path) -> dict[str, Any]:
    """Neither the file nor the helpers beside it stay registered as modules.

    So an edit takes effect, two folders may each have a helper.py, and the code travels to a
    cluster by value.
    """
    folder = path.parent
    known = set(sys.modules)
    before = sys.path.copy()
    # Another file's package would win over one of this folder that has no __init__.py.
    sys.path[:] = [str(folder), *(one for one in before if one not in FOLDERS_OF_OWN_FILES)]
    importlib.invalidate_caches()
    # Bytecode passes for current after an edit of the same size within the same second.
    usual = sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    try:
        return runpy.run_path(str(path), run_name="own_code")
    finally:
        sys.dont_write_bytecode = usual
        sys.path[:] = [*before, *(one for one in sys.path if one not in [*before, str(folder)])]
        if str(folder) not in sys.path:  # for an import inside a function
            sys.path.append(str(folder))
            FOLDERS_OF_OWN_FILES.add(str(folder))
        for name in set(sys.modules) - known:
            top = name.partition(".")[0]
            spec = getattr(sys.modules[name], "__spec__", None)
            # A package without an __init__.py has no origin.
            place = Path(getattr(spec, "origin", "") or folder / top)
            is_beside = place == folder / f"{top}.py" or place.is_relative_to(folder / top)
            if spec and is_beside and place.exists() and top not in known:
                del sys.modules[name]


def load_reference(reference: str) -> Any:
    """What ``file.py:name`` or ``module:name`` stands for."""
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

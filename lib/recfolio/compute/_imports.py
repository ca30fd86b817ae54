"""The files of a user's own code, found by what that code imports."""

import ast
import hashlib
import linecache
import re
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from inspect import isclass, isfunction, ismodule, unwrap
from itertools import takewhile
from pathlib import Path
from types import FrameType

LIBRARY = Path(__file__).resolve().parents[1]
INSTALLED = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
INSTALLED += [str(LIBRARY)]
ANY = "*"  # stands for a module whose name is only known while the code runs


def _is_own(path: Path) -> bool:
    return not any(path.is_relative_to(Path(folder).resolve()) for folder in INSTALLED)


def imported_names(source: str) -> Iterator[str]:
    """Also those inside functions. A relative one starts with its points."""
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(re.sub(r"(?m)^[%!].*", "", source))):  # a cell's magics
            if isinstance(node, ast.Import):
                yield from (one.name for one in node.names)
            elif isinstance(node, ast.ImportFrom):
                package = "." * node.level + (f"{node.module}." if node.module else "")
                yield from (package + one.name for one in node.names)
            elif isinstance(node, ast.Call) and node.args:
                called = getattr(node.func, "attr", getattr(node.func, "id", ""))
                if called in ("import_module", "__import__"):
                    name = node.args[0]
                    yield str(name.value) if isinstance(name, ast.Constant) else ANY


def _files(name: str, home: Path, roots: Iterable[Path]) -> list[Path]:
    """The module and the packages above it, which need no ``__init__.py``."""
    parts, level = name.lstrip(".").split("."), len(name) - len(name.lstrip("."))
    for root in [home, *home.parents][level - 1 : level] if level else roots:
        places = (root.joinpath(*parts[:depth]) for depth in range(not level, len(parts) + 1))
        files = (file for at in places for file in (at / "__init__.py", Path(f"{at}.py")))
        if found := [file for file in files if file.is_file()]:
            return found
    return []


def own_imports(sources: Iterable[str], home: Path) -> list[Path]:
    """The files that code in the folder ``home`` imports, and theirs, less other packages."""
    home = home.resolve()
    packages = list(takewhile(lambda at: (at / "__init__.py").is_file(), [home, *home.parents]))
    paths = filter(_is_own, (Path(one).resolve() for one in sys.path))
    roots = [home, *(top.parent for top in packages[-1:]), *paths]
    found, waiting = list[Path](), [(source, home) for source in sources]
    for source, folder in waiting:
        for name in imported_names(source):
            for file in _files(name, folder, roots):
                if file not in found and (
                    _is_own(file) or not set(packages).isdisjoint(file.parents)
                ):
                    found.append(file)
                    waiting.append((file.read_text("utf-8", "replace"), file.parent))
    return found


def _as_loaded(files: Iterable[Path]) -> list[str]:
    """A module that is still loaded runs as it was then, whatever its file says now."""
    specs = (
        vars(module).get("__spec__") for module in list(sys.modules.values()) if ismodule(module)
    )
    loaded = {spec.origin: vars(spec) for spec in specs if spec}
    texts = ((file, file.read_text("utf-8", "replace")) for file in files)
    return [loaded.get(str(file), {}).setdefault("recfolio_text", text) for file, text in texts]


def source_hash(kind: type, frame: FrameType) -> str:
    """Of the code of a class that ``frame`` defines, and all that it imports. Empty if unknown."""
    linecache.checkcache()
    bases = (base for base in kind.__mro__ if base.__module__.partition(".")[0] != "recfolio")
    methods = [unwrap(v).__code__ for base in bases for v in vars(base).values() if isfunction(v)]
    methods = [one for one in methods if linecache.getlines(one.co_filename)]  # not the generated
    names = dict.fromkeys(one.co_filename for one in (frame.f_code, *methods))
    texts = {Path(name): "".join(linecache.getlines(name)) for name in names}
    # A notebook may have imported a module, or something of one, in another cell.
    known = (v for v in frame.f_globals.values() if ismodule(v) or isfunction(v) or isclass(v))
    earlier = sorted(
        {f"import {v.__name__ if ismodule(v) else v.__module__}" for v in known}
        - {"import __main__"}
    )
    files = [f for path, text in texts.items() for f in own_imports([text, *earlier], path.parent)]
    code = [*texts.values(), *_as_loaded(dict.fromkeys(files))]
    is_unknown = not code[0] or any(ANY in imported_names(text) for text in code)
    if is_unknown or any(set(one.co_freevars) - {"__class__"} for one in methods):
        return ""  # it depends on a name or a variable that no text shows
    return hashlib.sha256(repr([frame.f_lineno, code]).encode()).hexdigest()

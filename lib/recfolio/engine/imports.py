"""The user's own modules that some code imports, as the standard library's modulefinder sees it."""

import re
import site
import sys
import sysconfig
from ast import PyCF_ALLOW_TOP_LEVEL_AWAIT
from collections.abc import Iterable
from contextlib import suppress
from importlib.machinery import PathFinder
from itertools import takewhile
from modulefinder import Module, ModuleFinder
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

from recfolio.locations import PACKAGE

INSTALLED = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
# These stay on the path after a file has run, but one file does not import from another's.
FOLDERS_OF_OWN_FILES: set[str] = set()


class Imports(NamedTuple):
    files: list[Path]
    may_be_more: bool  # a module is imported by a name that only the running code knows


class _Finder(ModuleFinder):
    may_be_more = False

    def import_module(self, partname: str, fqname: str, parent: Any) -> Module | None:
        """modulefinder fails on a package without an ``__init__.py``, so that is added here."""
        folders: Any = parent.__path__ if parent else self.path
        if fqname == PACKAGE.name or not folders:
            return None
        if fqname in self.modules:
            return self.modules[fqname]
        spec = PathFinder.find_spec(partname, folders)
        if spec is None or spec.origin:
            return super().import_module(partname, fqname, parent)
        package: Any = self.add_module(fqname)
        package.__path__ = [str(Path(folder, partname)) for folder in folders]
        return package

    def scan_code(self, co: CodeType, m: Module) -> None:
        if not {"import_module", "__import__"}.isdisjoint(co.co_names):
            self.may_be_more = True
            for text in co.co_consts:
                if isinstance(text, str) and re.fullmatch(r"\w[\w.]*", text):
                    with suppress(ImportError, SyntaxError):
                        self.import_hook(text, level=0)
        super().scan_code(co, m)


def own_imports(sources: Iterable[str], home: Path) -> Imports:
    """What code in the folder ``home`` imports, directly or not, less any installed package."""
    home = home.resolve()
    installed = [Path(folder).resolve() for folder in INSTALLED]
    on_path = (folder for folder in sys.path if folder not in FOLDERS_OF_OWN_FILES)
    folders = (Path(folder).resolve() for folder in (str(home), *on_path))
    finder = _Finder([str(one) for one in folders if not any(map(one.is_relative_to, installed))])
    # The packages that the code itself lies in count, even if they are installed.
    name = ""
    packages = list(takewhile(lambda at: (at / "__init__.py").is_file(), [home, *home.parents]))
    for package in reversed(packages):
        with suppress(ImportError, SyntaxError):
            finder.load_package(name + package.name, str(package))
        name += f"{package.name}."
    for source in sources:
        plain = re.sub(r"(?m)^( *)[%!].*", r"\1pass", source)  # a cell's magics
        with suppress(ImportError, SyntaxError, ValueError):
            code = compile(plain, "source", "exec", PyCF_ALLOW_TOP_LEVEL_AWAIT)
            finder.scan_code(code, Module(f"{name}__main__"))
    files = (vars(module)["__file__"] for module in finder.modules.values())
    return Imports([Path(file) for file in files if file], finder.may_be_more)

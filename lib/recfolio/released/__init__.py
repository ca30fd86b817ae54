"""What programs and notebook copies written against an earlier release import.

Each old path leads to the module that now does its job, or to a wrapper in this folder. Where
its names now lie in several modules, they are looked up in the order given.
"""

import importlib
import sys
import tomllib
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

MOVED = tomllib.loads(Path(__file__).with_name("moved.toml").read_text("utf-8"))
# The second release had a wrapper in this folder for each of the first one's paths.
MOVED |= {
    wrapper: new
    for old, new in MOVED.items()
    if (wrapper := f"released.{old.rpartition('.')[2]}") not in new and "released." in new
}


class OldPaths:
    """An import hook that answers for the paths in `MOVED`."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        new = MOVED.get(name.removeprefix("recfolio.")) if name.startswith("recfolio.") else None
        return None if new is None else ModuleSpec(name, self, is_package=not new)  # type: ignore[arg-type]

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        from recfolio.released._constants import RETIRED

        old = module.__name__.removeprefix("recfolio.")
        homes = [importlib.import_module(f"recfolio.{path}") for path in MOVED[old].split()]
        for home in reversed(homes):
            vars(module).update((k, v) for k, v in vars(home).items() if not k.startswith("_"))
        if len(homes) == 1:
            sys.modules[module.__name__] = module = homes[0]
        vars(module).update(RETIRED.get(old, {}))


def keep_old_paths() -> None:
    sys.meta_path.insert(0, OldPaths())

"""What is installed, and what the library needs."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from itertools import chain

from helpers import ROOT
from recfolio.notebook import files as notebooks


def test_every_package_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = [*project["dependencies"], *chain(*project["optional-dependencies"].values())]
    declared = {re.match(r"[\w-]+", one)[0] for one in wanted} | {"recfolio"}
    sources = [path.read_text("utf-8") for path in (ROOT / "lib").rglob("*.py")]
    for path in notebooks.shipped_notebooks():
        sources += [c.source for c in notebooks.read(path).cells if c.cell_type == "code"]
    imported = set()
    for node in (node for source in sources for node in ast.walk(ast.parse(source))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [node.module] if hasattr(node, "module") else [one.name for one in node.names]
            imported |= {name.partition(".")[0] for name in names}
    makers = packages_distributions()
    used = {makers.get(name, [name])[0] for name in imported - sys.stdlib_module_names}
    assert {name.lower().replace("_", "-") for name in used} <= declared

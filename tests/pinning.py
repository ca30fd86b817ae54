"""What a release promises, and the recording of it under tests/released/.

With the release on the path, run:  python tests/pinning.py tests/released/COMMIT
The tests check every folder that they find there.
"""

import ast
import importlib
import inspect
import json
import os
import pkgutil
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat

import recfolio as rf
from recfolio.cli import main

# Short, but with tuning, and with every k that a claim needs.
PARAMETERS = {
    **{"data": "sample", "seed": 3, "splits": 2, "folds": 2},
    **{"wmf_factors": 8, "wmf_iterations": 4, "k_values": "10,20,50,90,100,120,200"},
    "trials": 3,  # as few as these are drawn at random, in any Optuna
}
FLAGS = [str(part) for pair in PARAMETERS.items() for part in ("-p", *pair)]
# Classes whose instances the documented functions return.
RETURNED = (
    "recfolio.algorithms.base.Model",
    "recfolio.data.dataset.Dataset",
    "recfolio.data.preparation.Prepared",
    "recfolio.evaluation.external.CheckedEvaluation",
    "recfolio.evaluation.summary.Evaluation",
    "recfolio.studies.bias.BiasAnalysis",
    "recfolio.studies.choices.Choices",
    "recfolio.studies.comparative.ComparativeAnalysis",
    "recfolio.studies.replication.Replication",
)


def find(dotted):
    try:
        return importlib.import_module(dotted)
    except ImportError:
        owner, _, name = dotted.rpartition(".")
        return getattr(find(owner), name)


def imported_names(notebook):
    """The library's names that a notebook imports, or reads from an imported module."""
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    nodes, local = list(ast.walk(ast.parse(code))), {"rf": "recfolio"}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("recfolio"):
            local |= {alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    modules = {name for name, dotted in local.items() if inspect.ismodule(find(dotted))}
    return {dotted for name, dotted in local.items() if name not in modules} | {
        f"{local[node.value.id]}.{node.attr}"
        for node in nodes
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in modules
    }


def stable(value):
    return re.sub(" at 0x[0-9a-f]+", "", repr(value))


def arguments(function):
    """Each argument as [name, kind, default]. A required one has the default None."""
    return [
        [one.name, one.kind.name, None if one.default is one.empty else stable(one.default)]
        for one in inspect.signature(function).parameters.values()
    ]


def members(kind):
    own = (base for base in kind.__mro__ if base.__module__.startswith("recfolio"))
    names = {name for base in own for name in [*vars(base), *inspect.get_annotations(base)]}
    return sorted(name for name in names if not name.startswith(("_", "model_")))


def describe(dotted):
    found = find(dotted)
    if inspect.isfunction(found):
        return {"arguments": arguments(found)}
    if not inspect.isclass(found):
        return {"value": repr(found)}
    if issubclass(found, Exception):
        return {}
    methods = (name for name in members(found) if inspect.isroutine(getattr(found, name, None)))
    called = [name for name in methods if callable(getattr(found, name))]
    return {
        "arguments": [] if dotted in RETURNED else arguments(found),
        "members": members(found),
        "methods": {name: arguments(getattr(found, name)) for name in called},
    }


def assigned(module):
    """The names that a module assigns at its top level, which imports are not among."""
    for node in ast.parse(Path(module.__file__).read_bytes()).body:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            names = (part for part in ast.walk(node) if isinstance(part, ast.Name))
            yield from (name.id for name in names if isinstance(name.ctx, ast.Store))


def public_names():
    """Every public function, class and constant, in each module that defines or exports it."""
    found = (one.name for one in pkgutil.walk_packages(rf.__path__, "recfolio."))
    for module in map(importlib.import_module, ["recfolio", *(n for n in found if "._" not in n)]):
        names = {*getattr(module, "__all__", ()), *set(assigned(module)) & set(vars(module))}
        for name, value in vars(module).items():
            definition = getattr(value, "function", getattr(value, "callback", value))
            if callable(value) and getattr(definition, "__module__", None) == module.__name__:
                names.add(name)
        yield from (f"{module.__name__}.{name}" for name in names if not name.startswith("_"))


def is_plain(value):
    if isinstance(value, tuple | list):
        return all(map(is_plain, value))
    return type(value) in (str, int, float)


def signatures(dotted):
    """How a name is called, or the value of a plain constant. Anything else need only exist."""
    found = find(dotted)
    if is_plain(found):
        return {"value": repr(found)}
    if inspect.isclass(found) and found.__module__.startswith("recfolio"):
        return describe(dotted)
    function = getattr(found, "py_func", found)
    return {"arguments": arguments(function)} if inspect.isroutine(function) else {}


def write_entries(path, parts):
    """JSON with a line for each entry, so that a difference is easy to read."""
    lines = (
        f' "{part}": {{\n'
        + ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in entries.items())
        + "\n }"
        for part, entries in parts.items()
    )
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def record_public_names(folder):
    names = {name: signatures(name) for name in sorted(public_names())}
    write_entries(folder / "public.json", {"names": names})


def commands():
    return {
        name: sorted(flag for one in command.params for flag in one.opts)
        for name, command in main.commands.items()
    }


def record(folder):
    from recfolio.notebook import files as notebooks

    (folder / "notebooks").mkdir(parents=True)
    names, parameters = {*RETURNED, *(f"recfolio.{name}" for name in rf.__all__)}, {}
    for path in notebooks.shipped_notebooks():
        notebook, parameters[path.stem] = nbformat.read(path, 4), notebooks.parameters(path)
        names |= imported_names(notebook)
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.outputs, cell.execution_count = [], None
        nbformat.write(notebook, folder / "notebooks" / path.name)
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "recfolio", "run", *parameters, *FLAGS, "--out", out]
        as_in_tests = {"RECFOLIO_CACHE": "off", "RECFOLIO_OFFLINE": "1", "RECFOLIO_DATA": out}
        subprocess.run(command, check=True, env=os.environ | as_in_tests)
        shutil.copytree(Path(out, "tables"), folder / "tables", ignore=lambda _, files: [
            file for file in files if not file.endswith(".csv")
        ])  # fmt: skip
    interface = {
        "names": {name: describe(name) for name in sorted(names)},
        "commands": commands(),
        "parameters": parameters,
    }
    write_entries(folder / "interface.json", interface)
    (folder / "flags.txt").write_text(" ".join(FLAGS) + "\n")
    record_public_names(folder)


if __name__ == "__main__":
    record(Path(sys.argv[1]))

"""What a release promises, and the recording of it under tests/released/.

With the release on the path, run:  python tests/pinning.py FOLDER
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
}
FLAGS = [str(part) for pair in PARAMETERS.items() for part in ("-p", *pair)]
# From the second release on. Trials as few as these are drawn at random, in any Optuna.
TUNING_FLAGS = ["-p", "trials", "3"]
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


def public_names():
    """Every function and class with a public name, in every module that defines it."""
    for module in pkgutil.walk_packages(rf.__path__, "recfolio."):
        if "._" in module.name:
            continue
        for name, found in vars(importlib.import_module(module.name)).items():
            definition = getattr(found, "function", getattr(found, "callback", found))
            is_own = getattr(definition, "__module__", None) == module.name
            if is_own and callable(found) and not name.startswith("_"):
                yield f"{module.name}.{name}"


def signatures(dotted):
    """What can be called under a name. Compiled functions and metrics count as functions."""
    found = find(dotted)
    if inspect.isclass(found):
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
        flags = *FLAGS, *TUNING_FLAGS, "--out", out
        command = [sys.executable, "-m", "recfolio", "run", *parameters, *flags]
        subprocess.run(command, check=True, env=os.environ | {"RECFOLIO_CACHE": "off"})
        shutil.copytree(Path(out, "tables"), folder / "tables", ignore=lambda _, files: [
            file for file in files if not file.endswith(".csv")
        ])  # fmt: skip
    interface = {
        "names": {name: describe(name) for name in sorted(names)},
        "commands": commands(),
        "parameters": parameters,
    }
    write_entries(folder / "interface.json", interface)
    record_public_names(folder)


if __name__ == "__main__":
    record(Path(sys.argv[1]))

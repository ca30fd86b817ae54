"""The files that a run reads, and whether they have changed."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from recfolio.engine.cache import library_hash
from recfolio.engine.imports import own_imports
from recfolio.errors import RecfolioError
from recfolio.io.lists import named_files
from recfolio.io.loading import file_label
from recfolio.io.named import SOURCES
from recfolio.notebook import files as notebooks
from recfolio.run.plan import Step
from recfolio.storage.files import digest, parts_of
from recfolio.study.entrants import name_and_source
from recfolio.study.tasks import fill_in


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from (value, str(name_and_source(value)[1]).rpartition(":")[0])  # NAME=FILE.py:CLASS
    elif isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from texts_in(part)


def existing(names: Iterable[Any], folders: bool = False) -> list[Path]:
    """Those that are files, and with ``folders`` also those that are folders of parts."""
    is_there = os.path.exists if folders else os.path.isfile  # unlike Path, they take any text
    paths = (
        Path(name).expanduser() if str(name).startswith("~/") else Path(name) for name in names
    )
    return list(dict.fromkeys(path for path in paths if is_there(path)))


def each_file(file: str, step: Step) -> list[str]:
    """The file with every dataset's name for ``{dataset}``, and every split's for ``{split}``."""
    sources = step.settings.data or [name for reads in step.about.reads for name in reads.default]
    names = [*sources, *map(file_label, sources)] or [""]
    names += [f"{file_label(source)}-{at}" for at, source in enumerate(sources, 1)]  # namesakes
    splits = range(len(step.settings.train) or step.settings.splits)
    return [fill_in(file, name, at) for name in names for at in splits]


def tables_of(step: Step) -> list[str]:
    """The parameters' values that are read as tables, and so may be folders."""
    given = step.settings
    files = (*given.data, *given.train, *given.test, given.items_file, given.users_file)
    return [
        file
        for file in (*files, *named_files(given.lists).values())
        if file and file not in SOURCES
    ]


def files_of(step: Step) -> list[Path]:
    """Every file, or folder of parts, that one of its parameters names."""
    values = {**step.accepted, **step.parameters}
    tables = tables_of(step)
    found = (
        existing(each_file(name, step), name in tables) for name in (*texts_in(values), *tables)
    )
    return list(dict.fromkeys(chain.from_iterable(found)))


def own_files(steps: Iterable[Step]) -> list[Path]:
    """The user's notebooks, and the files that their parameters name."""
    files = (path for step in steps for path in (step.path, *files_of(step)))
    shipped = notebooks.shipped_notebooks()
    return [part for path in dict.fromkeys(files) if path not in shipped for part in parts_of(path)]


def imported_by(path: Path) -> list[Path]:
    """The user's own modules that a file of code, or a notebook, imports."""
    if path.suffix == ".ipynb":
        cells = notebooks.read(path).cells
        return own_imports((c.source for c in cells if c.cell_type == "code"), path.parent).files
    is_code = path.suffix == ".py"
    return own_imports([path.read_text("utf-8", "replace")] if is_code else [], path.parent).files


def modules_of(step: Step) -> set[Path]:
    """The user's own modules that the notebook, or any code that it names, imports."""
    is_shipped = step.path in notebooks.shipped_notebooks()
    code = files_of(step) if is_shipped else [step.path, *files_of(step)]
    return {module for path in code for module in imported_by(path)}


def digests(step: Step) -> dict[str, str]:
    return {str(path.resolve()): digest(path) for path in files_of(step)}


def watched(steps: Iterable[Step]) -> dict[Path, str]:
    """Not the files that a notebook's own parameters name, since it may write those."""
    known = (replace(step, accepted=dict(step.settings), parameters={}) for step in steps)
    return {path: digest(path) for path in {path for step in known for path in files_of(step)}}


def refuse_changed(read: dict[Path, str]) -> None:
    for name, then in read.items():
        if not name.exists() or digest(name) != then:
            raise RecfolioError(
                f"{name} changed during the run, so the results would mix two versions of it. "
                "Earlier results are as they were. Run the command again."
            )


def stamp(steps: Sequence[Step]) -> str:
    """A hash of all that a run depends on: parameters, files, and the code that they import."""
    files = [path for step in steps for path in (step.path, *files_of(step))]
    code = sorted({module for step in steps for module in modules_of(step)})
    facts = [step.parameters for step in steps], library_hash(), list(map(digest, files + code))
    return hashlib.sha256(json.dumps(facts, sort_keys=True, default=repr).encode()).hexdigest()

"""The command that makes an algorithm's lists for all users, and paths as a report shows them."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from recfolio.algorithms.catalog import BUILT_IN
from recfolio.core.algorithm import Algorithm
from recfolio.settings import PERSONAL_PARAMETERS, Reading, Settings

# Any NAME=, and then the folders of a path that is absolute or ends in a file's extension.
FOLDERS = re.compile(r"^([^=/\\]*=)?(?=[/~]|\w:[/\\]|.*\.\w+(?::\w+)?$).*[/\\](?=[^/\\]+$)")


def _reference(algorithm: Algorithm, settings: Settings) -> str:
    if type(algorithm) in BUILT_IN.values():
        return algorithm.key
    name = type(algorithm).__name__
    given = (*settings.algorithms, *settings.extra_algorithms)
    typed = (one for one in given if isinstance(one, str) and one.endswith(f":{name}"))
    return re.sub(r"^[\w-]+=", "", next(typed, f"FILE.py:{name}"))


def _hyperparameters(algorithm: Algorithm, settings: Settings) -> Iterator[tuple[str, Any]]:
    for field in fields(algorithm):
        value = getattr(algorithm, field.name)
        if isinstance(value, Algorithm):
            yield field.name, _reference(value, settings)
            yield from ((f"{field.name}.{k}", v) for k, v in _hyperparameters(value, settings))
        elif field.name == "members":
            yield field.name, ",".join(_reference(member, settings) for member in value)
        elif value != field.default:
            yield field.name, value


def recipe_of(algorithm: Algorithm, settings: Settings) -> dict[str, Any]:
    """What a `Recipe` holds."""
    values: dict[str, Any] = {}
    parts: dict[str, Any] = {}
    for field in fields(algorithm):
        value = getattr(algorithm, field.name)
        if isinstance(value, Algorithm):
            parts[field.name] = recipe_of(value, settings)
        elif field.name == "members":
            parts[field.name] = [recipe_of(member, settings) for member in value]
        elif field.init and repr(value) != repr(field.default):
            values[field.name] = value.item() if isinstance(value, np.generic) else value
    return {"algorithm": _reference(algorithm, settings), "values": values, "parts": parts}


def recommend_command(source: str, algorithm: Algorithm, settings: Settings) -> str:
    usual = Settings()
    names = (*Reading.model_fields, "repeats", "seed")
    changed = (name for name in names if getattr(settings, name) != getattr(usual, name))
    given = {name: getattr(settings, name) for name in changed if name != "users_file"}
    if settings.events:
        given["events"] = ",".join(settings.events)
    if settings.train:
        source = settings.train[0]
    else:  # the same catalog as in the study
        given["min_item_users"] = settings.min_item_users or settings.core or 2
    words = ["recfolio", "recommend", source or "DATA", "-n", str(settings.n)]
    words += ["--algorithm", _reference(algorithm, settings)]
    for name, value in (*_hyperparameters(algorithm, settings), *given.items()):
        words += ["-p", name, str(value)]
    return _quoted(words)


def _quoted(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def without_folders(value: Any) -> Any:
    """A parameter's value with each file by its name alone, also in NAME=FILE.py:CLASS."""
    if isinstance(value, dict):
        return {name: without_folders(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(without_folders, value))
    return FOLDERS.sub(r"\1", value) if isinstance(value, str) else value


def command_without_folders(command: str) -> str:
    try:
        words = shlex.split(command, posix=os.name != "nt")
    except ValueError:  # it was quoted on another system
        words = command.split()
    return _quoted([without_folders(word.strip('"')) for word in words])


def for_the_page(combinations: Sequence[Mapping[str, str]]) -> list[dict[str, str]]:
    """A sweep's values, with numbers for users' ids, and no folders where that is clear."""
    shown = pd.DataFrame(combinations)
    for name, values in shown.items():
        short = values.str.replace(r"[^=,\[]*[/\\](?=[^/\\]+\.\w)", "", regex=True).map(
            without_folders
        )
        if name in PERSONAL_PARAMETERS or short.nunique() < values.nunique():
            short = [f"no. {at + 1}" for at in pd.factorize(values)[0]]
        shown[name] = short
    return shown.to_dict("records")

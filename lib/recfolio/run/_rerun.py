"""What a run's folder keeps so that it can be run again, and the check that does so."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from recfolio.errors import RecfolioError
from recfolio.io.lists import named_files
from recfolio.io.loading import load
from recfolio.io.named import SOURCES
from recfolio.notebook import files as notebooks
from recfolio.run.inputs import _each, _imported_by, _texts, existing
from recfolio.run.manifest import Record, digest
from recfolio.run.plan import Step


def _with_paths(parameters: Any, paths: dict[str, Any]) -> Any:
    """The parameters with other paths, also inside NAME=FILE and FILE.py:CLASS."""
    new = {json.dumps(old)[1:-1]: json.dumps(str(path))[1:-1] for old, path in paths.items()}
    pattern = f'(?<=["=])({"|".join(map(re.escape, new))})(?=[":])'
    text = json.dumps(parameters)
    return json.loads(re.sub(pattern, lambda found: new[found[0]], text) if new else text)


def keep_for_rerun(step: Step, folder: Path) -> Record:
    """Copy the parameters, and the user's own code and lists. Data is kept only as a hash."""
    home, copies, data = Path("rerun", step.path.stem), dict[str, str](), dict[str, Any]()
    (folder / home).mkdir(parents=True)
    own = [] if step.path in notebooks.shipped_notebooks() else [str(step.path)]
    lists = named_files(step.settings.lists).values()
    for typed in dict.fromkeys([*own, *lists, *_texts(step.parameters)]):
        found, place = existing(_each(typed, step)), home / str(len(copies))
        if typed in lists:
            name = re.sub(r"^[^{]*[/\\]", "", typed)  # it keeps any folder such as {split}/
            pairs = zip(_each(name, step), _each(typed, step), strict=True)
            targets = {target: path for target, file in pairs for path in existing([file])}
        elif found and found[0].suffix in (".py", ".ipynb"):
            name, top = found[0].name, found[0].parent.resolve()
            helpers = (file for file in _imported_by(found[0]) if file.is_relative_to(top))
            targets = {name: found[0]} | {str(file.relative_to(top)): file for file in helpers}
        else:
            data.update((typed, [str(file.resolve()), digest(file)]) for file in found)
            continue
        copies[typed] = (place / name).as_posix()
        for target, file in targets.items():
            (folder / place / target).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / place / target)
    text = yaml.safe_dump(_with_paths(step.parameters, copies), allow_unicode=True)
    (folder / home / "parameters.yml").write_text(text, "utf-8")
    return {"copies": list(copies.values()), "data": data, "notebook": copies.get(str(step.path))}


def as_it_ran(record: Record, folder: Path) -> tuple[str, dict[str, Any]]:
    """The notebook and its parameters, once the data has been found to be the same."""
    name, kept = record["name"], record.get("rerun", {})
    paths = {copy: folder.absolute() / copy for copy in kept.get("copies", ())}
    older = {file: [file, then] for file, then in record.get("inputs", {}).items()}
    for typed, (place, then) in kept.get("data", older).items():
        found = existing([typed, place, folder.parent / typed, folder / Path(typed).name])
        if not (same := [path for path in found if digest(path) == then]):
            how = "is not the data that the run used" if found else "cannot be found"
            raise RecfolioError(f"{typed} {how}. Put the file with the SHA-256 {then} there.")
        paths[typed] = same[0]
    for dataset in record["data"].keys() & SOURCES.keys():
        if load(dataset).interactions.fingerprint != record["data"][dataset]["sha256"]:
            raise RecfolioError(f"This copy of {dataset} is not the data that the run used.")
    file = folder / "rerun" / name / "parameters.yml"
    parameters = yaml.safe_load(file.read_bytes()) if file.exists() else {}
    notebook = folder / (kept.get("notebook") or f"notebooks/{name}.ipynb")
    return str(notebook) if notebook.exists() else name, _with_paths(parameters, paths)


def difference(stored: Path, again: Path) -> str | None:
    """How two versions of a table differ, if they do. Measured times do not count."""
    if not (stored.exists() and again.exists()):
        return "it is missing from the " + ("rerun" if stored.exists() else "folder")
    if digest(stored) == digest(again):
        return None
    if stored.suffix != ".csv" or not stored.read_bytes().strip():
        return "its text has changed"
    then, now = (pd.read_csv(path, dtype=str, keep_default_na=False) for path in (stored, again))
    if len(then) != len(now) or set(then) - set(now):
        return f"it has {then.shape} rows and columns, and the rerun has {now.shape}"
    found = []
    for name in (name for name in then if not name.endswith("_seconds")):
        old, new = (pd.to_numeric(table[name], errors="coerce") for table in (then, now))
        if (changed := (then[name] != now[name]) & ~np.isclose(old, new, 1e-9, 1e-12)).any():
            gap = (old - new).abs().max()
            found.append(
                f"{changed.sum()} in {name}" + (f", by up to {gap:.3g}" if gap > 0 else "")
            )
    return f"this many cells have changed: {'; '.join(found)}" if found else None

"""What a run's folder keeps so that it can be run again."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

import yaml

from recfolio.errors import RecfolioError
from recfolio.io.lists import named_files
from recfolio.io.loading import load
from recfolio.io.named import SOURCES
from recfolio.notebook import files as notebooks
from recfolio.report._sentences import worded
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
    originals: dict[str, str] = {}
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
            originals[str(file.resolve())] = (place / target).as_posix()
    text = yaml.safe_dump(_with_paths(step.parameters, copies), allow_unicode=True)
    (folder / home / "parameters.yml").write_text(text, "utf-8")
    kept = {"copies": list(copies.values()), "data": data, "originals": originals}
    return kept | {"notebook": copies.get(str(step.path))}


def as_it_ran(record: Record, folder: Path, aside: Path) -> tuple[str, dict[str, Any]]:
    """The notebook and its parameters, once the data has been found to be the same.

    The kept code is copied ``aside``, so that running it writes nothing into the folder.
    """
    name, kept = record["name"], record.get("rerun", {})
    if (file := folder / "rerun" / name / "parameters.yml").exists():
        shutil.copytree(file.parent, aside / "rerun" / name)
        parameters = yaml.safe_load(file.read_bytes())
    else:  # the manifest has the parameters, and the hashes of the files that they name
        given: Any = record.get("given", record["parameters"])
        parameters = {key: value for key, value in given.items() if key != "out"}
        unhashed = dict.fromkeys(set(given.get("data") or ()) - SOURCES.keys())  # as in 0.1
        inputs = {Path(f).name: (f, then) for f, then in record.get("inputs", unhashed).items()}
        named = (text for text in _texts(parameters) if Path(text).name in inputs)
        kept = {"data": {text: inputs[Path(text).name] for text in named}}
    paths = {copy: aside / copy for copy in kept.get("copies", ())}
    for typed, (place, then) in kept.get("data", {}).items():
        found = existing([typed, place, folder.parent / typed, folder / Path(typed).name])
        if not (same := [path for path in found if then in (None, digest(path))]):
            raise RecfolioError(worded("data_not_found", typed, found, then))
        paths[typed] = same[0]
    for dataset in record["data"].keys() & SOURCES.keys():
        if load(dataset).interactions.fingerprint != record["data"][dataset]["sha256"]:
            raise RecfolioError(f"This copy of {dataset} is not the data that the run used.")
    notebook = paths.get(kept.get("notebook"), folder / f"notebooks/{name}.ipynb")
    return str(notebook) if notebook.exists() else name, _with_paths(parameters, paths)

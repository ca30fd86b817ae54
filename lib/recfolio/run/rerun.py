"""What a run's folder keeps so that it can be run again."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

import yaml

from recfolio.engine.cache import digest
from recfolio.errors import RecfolioError
from recfolio.io.lists import named_files
from recfolio.io.loading import load
from recfolio.io.named import SOURCES
from recfolio.notebook import files as notebooks
from recfolio.report.record import Record, Rerun
from recfolio.run.inputs import each_file, existing, imported_by, texts_in
from recfolio.run.plan import Step

OLDEST_THAT_RUNS = (0, 4)  # the version whose notebooks still run as they are


def _with_paths(parameters: Any, paths: dict[str, Any]) -> Any:
    """The parameters with other paths, also inside NAME=FILE and FILE.py:CLASS."""
    new = {json.dumps(old)[1:-1]: json.dumps(str(path))[1:-1] for old, path in paths.items()}
    pattern = f'(?<=["=])({"|".join(map(re.escape, new))})(?=[":])'
    text = json.dumps(parameters)
    return json.loads(re.sub(pattern, lambda found: new[found[0]], text) if new else text)


def keep_for_rerun(step: Step, folder: Path) -> Rerun:
    """Copy the parameters, and the user's own code and lists. Data is kept only as a hash."""
    home = Path("rerun", step.path.stem)
    kept = Rerun()
    copies: dict[str, str] = {}
    (folder / home).mkdir(parents=True)
    own = [] if step.path in notebooks.shipped_notebooks() else [str(step.path)]
    lists = named_files(step.settings.lists).values()
    for typed in dict.fromkeys([*own, *lists, *texts_in(step.parameters)]):
        found = existing(each_file(typed, step))
        place = home / str(len(copies))
        if typed in lists:
            name = re.sub(r"^[^{]*[/\\]", "", typed)  # it keeps any folder such as {split}/
            pairs = zip(each_file(name, step), each_file(typed, step), strict=True)
            targets = {target: path for target, file in pairs for path in existing([file])}
        elif found and found[0].suffix in (".py", ".ipynb"):
            name = found[0].name
            top = found[0].parent.resolve()
            helpers = (file for file in imported_by(found[0]) if file.is_relative_to(top))
            targets = {name: found[0]} | {str(file.relative_to(top)): file for file in helpers}
        else:
            kept.data.update((typed, (str(file.resolve()), digest(file))) for file in found)
            continue
        copies[typed] = (place / name).as_posix()
        for target, file in targets.items():
            (folder / place / target).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / place / target)
            kept.originals[str(file.resolve())] = (place / target).as_posix()
    text = yaml.safe_dump(_with_paths(step.parameters, copies), allow_unicode=True)
    (folder / home / "parameters.yml").write_text(text, "utf-8")
    kept.copies = list(copies.values())
    kept.notebook = copies.get(str(step.path))
    return kept


def needs_todays_notebook(record: Record) -> bool:
    """Whether it ran a shipped notebook that imports what the library no longer has."""
    made_with = tuple(map(int, re.findall(r"\d+", record.versions.get("recfolio", "0"))))
    is_shipped = record.name in (path.stem for path in notebooks.shipped_notebooks())
    return made_with < OLDEST_THAT_RUNS and is_shipped and not (record.rerun or Rerun()).notebook


def _from_manifest(record: Record) -> tuple[dict[str, Any], Rerun]:
    """For a folder without ``rerun/``: the parameters, and the files that they name."""
    given = record.parameters if record.given is None else record.given
    parameters = {key: value for key, value in given.items() if key != "out"}
    unhashed = dict.fromkeys(set(given.get("data") or ()) - SOURCES.keys())
    inputs = {Path(file).name: (file, then) for file, then in (record.inputs or unhashed).items()}
    named = (text for text in texts_in(parameters) if Path(text).name in inputs)
    return parameters, Rerun(data={text: inputs[Path(text).name] for text in named})


def _find_data(typed: str, place: str, sha256: str | None, folder: Path) -> Path:
    found = existing([typed, place, folder.parent / typed, folder / Path(typed).name])
    for path in found:
        if sha256 in (None, digest(path)):
            return path
    cause = "is not the data that the run used" if found else "cannot be found"
    which = f"the file with the SHA-256 {sha256}" if sha256 else "the file"
    raise RecfolioError(f"{typed} {cause}. Put {which} there, or beside the folder.")


def as_it_ran(record: Record, folder: Path, aside: Path) -> tuple[str, dict[str, Any]]:
    """The notebook and its parameters, once the data has been found to be the same.

    The kept code is copied ``aside``, so that running it writes nothing into the folder.
    """
    name = record.name
    if record.rerun and (file := folder / "rerun" / name / "parameters.yml").exists():
        shutil.copytree(file.parent, aside / "rerun" / name)
        parameters = yaml.safe_load(file.read_bytes())
        kept = record.rerun
    else:
        parameters, kept = _from_manifest(record)
    paths = {copy: aside / copy for copy in kept.copies}
    paths |= {typed: _find_data(typed, *where, folder) for typed, where in kept.data.items()}
    for dataset in record.data.keys() & SOURCES.keys():
        if load(dataset).interactions.fingerprint != record.data[dataset].sha256:
            raise RecfolioError(f"This copy of {dataset} is not the data that the run used.")
    parameters = _with_paths(parameters, paths)
    if needs_todays_notebook(record):
        accepted = notebooks.parameters(notebooks.find(name))
        return name, {key: value for key, value in parameters.items() if key in accepted}
    notebook = paths.get(kept.notebook or "", folder / f"notebooks/{name}.ipynb")
    return str(notebook) if notebook.exists() else name, parameters

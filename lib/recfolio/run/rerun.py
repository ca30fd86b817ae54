"""What a run's folder keeps so that it can be run again."""

import glob
import json
import os
import re
import shutil
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml

from recfolio.errors import RecfolioError
from recfolio.io.lists import named_files
from recfolio.io.loading import load
from recfolio.io.named import SOURCES
from recfolio.io.parameter_file import read_yaml
from recfolio.notebook import files as notebooks
from recfolio.report.record import Record, Rerun
from recfolio.run.inputs import each_file, existing, imported_by, tables_of, texts_in
from recfolio.run.plan import Step
from recfolio.storage.files import digest, parts_of, write
from recfolio.storage.transaction import is_inside

PARAMETERS = "parameters.yml"


def with_paths(parameters: Any, paths: dict[str, Any]) -> Any:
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
    own = [] if step.path in notebooks.shipped_notebooks() else [str(step.path)]
    lists = named_files(step.settings.lists).values()
    for typed in dict.fromkeys([*own, *lists, *texts_in(step.parameters)]):
        found = existing(each_file(typed, step), typed in tables_of(step))
        place = home / str(len(copies))
        if typed in lists:
            name = re.sub(r"^[^{]*[/\\]", "", typed)  # it keeps any folder such as {split}/
            pairs = zip(each_file(name, step), each_file(typed, step), strict=True)
            targets = {
                str(target / part.relative_to(path)): part
                for target, file in pairs
                for path in existing([file], folders=True)
                for part in parts_of(path)
            }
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
            write(folder / place / target, file.read_bytes())
            kept.originals[str(file.resolve())] = (place / target).as_posix()
    text = yaml.safe_dump(with_paths(step.parameters, copies), allow_unicode=True)
    write(folder / home / PARAMETERS, text)
    kept.copies = list(copies.values())
    kept.notebook = copies.get(str(step.path))
    return kept


def is_of_another_version(record: Record) -> bool:
    return record.versions.get("recfolio") != version("recfolio")


def needs_todays_notebook(record: Record) -> bool:
    """Whether it ran the shipped notebook of another version."""
    is_shipped = record.name in (path.stem for path in notebooks.shipped_notebooks())
    return is_of_another_version(record) and is_shipped and not (record.rerun or Rerun()).notebook


def require_inside(record: Record, folder: Path) -> None:
    """A stranger's manifest must not lead us to other files."""
    kept = record.rerun or Rerun()
    runs = [run.folder for run in record.runs or ()]
    for file in (record.name, *record.files, *kept.copies, *kept.withheld, *runs):
        if (
            not is_inside(folder / file, folder)
            or ".." in Path(file).parts
            or Path(file).anchor
            or not Path(file).parts
        ):
            raise RecfolioError(f"The manifest of {folder} names {file}, which lies outside it.")


def stored_parameters(record: Record, folder: Path) -> tuple[dict[str, Any], Rerun]:
    """The parameters that the user gave, and the files that they name."""
    if record.rerun and (file := folder / "rerun" / record.name / PARAMETERS).exists():
        (parameters,) = read_yaml(file, yaml.SafeLoader)
        if not isinstance(parameters, dict):
            raise RecfolioError(f"{file} is damaged: it must have a line for each parameter.")
        return parameters, record.rerun
    return _from_manifest(record)


def stored_notebook(record: Record, folder: Path) -> Path:
    """The notebook that made a record. If a shipped one has the same code, it is that one."""
    if needs_todays_notebook(record):
        return notebooks.find(record.name)
    own = record.rerun and record.rerun.notebook
    path = folder / (own or f"notebooks/{record.name}.ipynb")
    shipped = notebooks.shipped_notebooks()
    if path.exists():
        code = notebooks.code_of(notebooks.read(path))
        return next(
            (one for one in shipped if notebooks.code_of(notebooks.read(one)) == code), path
        )
    for one in shipped:
        if one.stem == record.name and not own:
            return one
    raise RecfolioError(f"{path} cannot be found, so it cannot be run again.")


def _from_manifest(record: Record) -> tuple[dict[str, Any], Rerun]:
    """For a folder without ``rerun/``: the parameters, and the files that they name."""
    given = record.parameters if record.given is None else record.given
    parameters = {key: value for key, value in given.items() if key != "out"}
    unhashed = dict.fromkeys(set(given.get("data") or ()) - SOURCES.keys())
    inputs = {Path(file).name: (file, then) for file, then in (record.inputs or unhashed).items()}
    named = (text for text in texts_in(parameters) if Path(text).name in inputs)
    return parameters, Rerun(data={text: inputs[Path(text).name] for text in named})


def find_data(typed: str, place: str, sha256: str | None, folder: Path) -> Path:
    """A shared copy has only a file's name and hash, so the folders around it are searched too."""
    name = Path(typed).name
    around = folder.resolve().parents[:4] if sha256 else ()
    near = (path for parent in around for path in parent.glob(f"*/{glob.escape(name)}"))
    beside = [parent / one for parent in around for one in (typed, name)]
    named = existing([typed, place, folder.parent / typed, folder / name], folders=True)
    for path in (*named, *existing([*beside, *near], folders=True)):
        if os.access(path, os.R_OK) and sha256 in (None, digest(path)):
            return path
    cause = "is not the data that the run used" if named else "cannot be found"
    which = f"the file with the SHA-256 {sha256}" if sha256 else "the file"
    raise RecfolioError(f"{typed} {cause}. Put {which} beside the folder, under that name.")


def as_it_ran(record: Record, folder: Path, aside: Path) -> tuple[str, dict[str, Any]]:
    """The notebook and its parameters, once the data has been found to be the same.

    The kept code is copied ``aside``, so that running it writes nothing into the folder.
    """
    parameters, kept = stored_parameters(record, folder)
    if needs_todays_notebook(record) and record.own_study and record.parameters.get("split"):
        ran_with = {"split": record.parameters["split"], "repeats": "exclude"}
        parameters = ran_with | parameters  # which today's notebook would leave to the data
    if kept.copies:
        shutil.copytree(folder / "rerun" / record.name, aside / "rerun" / record.name)
    for copy, sha256 in kept.withheld.items():
        typed = Path(*Path(copy).parts[3:]).as_posix()  # less rerun/NOTEBOOK/NUMBER
        write(aside / copy, find_data(typed, typed, sha256, folder).read_bytes(), private=True)
    paths = {copy: aside / copy for copy in kept.copies}
    paths |= {typed: find_data(typed, *where, folder) for typed, where in kept.data.items()}
    for dataset in record.data.keys() & SOURCES.keys():
        if load(dataset).interactions.fingerprint != record.data[dataset].sha256:
            raise RecfolioError(f"This copy of {dataset} is not the data that the run used.")
    parameters = with_paths(parameters, paths)
    notebook = stored_notebook(record, folder)
    if needs_todays_notebook(record):
        then = {key: value for key, value in record.parameters.items() if type(value) is int}
        accepted = notebooks.parameters(notebook)
        changed = {key: value for key, value in then.items() if value != accepted.get(key)}
        parameters = {k: v for k, v in (changed | parameters).items() if k in accepted}
    if kept.notebook in paths and notebook not in notebooks.shipped_notebooks():
        notebook = paths[kept.notebook]
    return str(notebook), parameters

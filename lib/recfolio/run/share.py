"""A copy of a result folder that says nothing about a single person, and can still be verified."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

import nbformat
import yaml

from recfolio.errors import RecfolioError
from recfolio.notebook import files as notebooks
from recfolio.report.record import Record, Rerun
from recfolio.report.tables import as_csv
from recfolio.run import sweep
from recfolio.run.folder import pages
from recfolio.run.manifest import EVALUATION, LOCAL, impersonal, read_records, short_names
from recfolio.run.rerun import PARAMETERS, require_inside, stored_parameters, with_paths
from recfolio.settings import PERSONAL_PARAMETERS
from recfolio.storage import transaction
from recfolio.storage.files import digest, is_private, write
from recfolio.storage.ownership import files_under
from recfolio.tuning import journal

PERSONAL_LINE = re.compile(rf"(?m)^({'|'.join(PERSONAL_PARAMETERS)})\b.*=.*$")
REASONS = {
    "splits": "the users' histories",
    "lists": "each user's recommendations",
    "notebooks": "their outputs show examples of users",
    "tables": "a table about single users",
    "rerun": "another tool's lists",
}


def _bare_notebook(path: Path) -> str:
    notebook = notebooks.read(path)
    notebook.cells = [c for c in notebook.cells if not notebooks.has_tag(c, "injected-parameters")]
    notebooks.tidy(notebook)  # papermill repeats the parameters in the metadata
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        cell.outputs = []
        cell.execution_count = None
        if notebooks.parameters_source(nbformat.v4.new_notebook(cells=[cell])):
            cell.source = PERSONAL_LINE.sub(r"\1 = None", cell.source)
    return nbformat.writes(notebook) + "\n"


def _copy_rerun(record: Record, folder: Path, staged: Path) -> Rerun:
    """Write the parameters, the searches and the user's code. Lists are kept only as a hash."""
    parameters, kept = stored_parameters(record, folder)
    home = Path("rerun", record.name)
    names = short_names(kept.data)
    shared = Rerun(notebook=kept.notebook, copies=kept.copies, withheld=kept.withheld)
    shared.data = {name: (name, kept.data[typed][1]) for typed, name in names.items()}
    parameters = {k: v for k, v in parameters.items() if k not in PERSONAL_PARAMETERS}
    text = yaml.safe_dump(with_paths(parameters, names), allow_unicode=True)
    write(staged / home / PARAMETERS, text)

    for file in record.files:
        path = folder / file
        if not (file.startswith("rerun/") and path.is_file()) or path.name == PARAMETERS:
            continue
        if path.suffix == ".ipynb":
            write(staged / file, _bare_notebook(path))
        elif path.suffix == ".py" or Path(file) == home / journal.FILE:
            write(staged / file, path.read_bytes())
        else:
            shared.withheld[file] = digest(path)
    return shared


def _copy_record(record: Record, folder: Path, staged: Path) -> Record:
    require_inside(record, folder)
    shared = impersonal(record)
    shared.is_shared = True
    results = [file for file in record.files if file.startswith(("tables/", "figures/"))]
    kept = [file for file in results if (folder / file).is_file() and not record.is_personal(file)]
    for file in kept:
        write(staged / file, (folder / file).read_bytes())
    if shared.runs is not None:
        kept += _copy_runs(shared, folder, staged)
    elif record.name != EVALUATION:
        shared.rerun = _copy_rerun(record, folder, staged)
        home = f"rerun/{record.name}"
        kept += [f"{home}/{file}" for file in files_under(staged / home)]
    shared.files = sorted(set(kept))
    shared.left_out += [file for file in results if file not in kept]
    shared.digests = {file: digest(staged / file) for file in shared.files}
    return shared


def _copy_runs(shared: Record, folder: Path, staged: Path) -> list[str]:
    """Copy a sweep's runs, and gather their tables again without users' ids or paths."""
    done = []
    for run in shared.runs or ():
        records = _copy(folder / run.folder, staged / run.folder)
        done.append((run.parameters, sweep.files_by_name(records, staged / run.folder)))
    tables = sweep.gather(done)
    for file, table in tables.items():
        write(staged / file, as_csv(table))
    return list(tables)


def _copy(folder: Path, staged: Path) -> list[Record]:
    records = [_copy_record(one, folder, staged) for one in read_records(folder).values()]
    for name, text in pages(records, staged.joinpath).items():
        write(staged / name, text)
    return records


def _left_out(folder: Path, copied: Collection[str]) -> Iterator[str]:
    for file in files_under(folder):
        parts = Path(file).parts
        if file in copied or any(part.startswith(".") for part in parts):
            continue
        top = 2 if parts[0] == "runs" and parts[2:] else 0
        reason = REASONS.get(parts[top], "no run wrote it")
        reason = "the places of your files" if file.endswith(LOCAL) else reason
        is_whole_folder = parts[top] in ("splits", "lists", "notebooks")
        yield f"{'/'.join(parts[: top + 1]) + '/' if is_whole_folder else file} ({reason})"


def needed_to_verify(folder: Path) -> Iterator[str]:
    """The names of the files that a shared copy does not hold."""
    for record in read_records(folder).values():
        kept = record.rerun or Rerun()
        yield from (*kept.data, *(Path(copy).name for copy in kept.withheld), *record.read)
        for run in record.runs or ():
            yield from needed_to_verify(folder / run.folder)


def share(folder: Path, out: Path) -> list[str]:
    """Write the copy, and return what was left out, each with the reason."""
    if not read_records(folder):
        raise RecfolioError(f"{folder} is not the folder of a run: it has no manifest.json.")
    if out.exists() and any(out.iterdir()):
        raise RecfolioError(
            f"{out} is not empty. Give a new folder, so that it holds nothing else."
        )
    private = is_private([folder / "manifest.json"], out)
    with transaction.staging(out, private) as staged:
        _copy(folder, staged / "copy")
        new = files_under(staged / "copy")
        left_out = list(dict.fromkeys(_left_out(folder, new)))
        transaction.change(out, new, (), private)
    return left_out

"""Running a result folder again, and comparing its tables."""

import math
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from recfolio.errors import RecfolioError
from recfolio.report.html import PERSONAL_FILES
from recfolio.report.record import Record
from recfolio.report.tables import write_csv
from recfolio.report.words import listed, paragraph
from recfolio.run import runner, sweep
from recfolio.run.gaps import IDENTICAL, compare
from recfolio.run.manifest import EVALUATION, read_records
from recfolio.run.plan import note
from recfolio.run.rerun import as_it_ran, needs_todays_notebook
from recfolio.run.summary import files_not_held


class Table(NamedTuple):
    stored: Path
    again: Path
    may_lack: bool  # whether it is no fault if the folder does not have it


def _limits(folder: Path, records: Collection[Record]) -> str:
    """What stands in the way of a strict check."""
    here = runner.versions()
    said = []
    changed = {
        name: f"{name} {then} (here {here[name]})"
        for record in records
        for name, then in record.versions.items()
        if here.get(name, then) != then
    }
    if changed:
        said.append(f"The folder was made with other versions: {listed(changed.values())}.")
    if any(map(needs_todays_notebook, records)):
        said.append(
            "Its notebooks are too old to run, so today's run in their place, and "
            "only its CSV tables are compared."
        )
    if "recfolio" in changed:
        said.append(
            "A later release can correct a method, add a column or reword a text, so a table that "
            "differs here need not be unsound. For a strict check, install the version of recfolio "
            "that made the folder."
        )
    if records and not (folder / "rerun").exists():
        said.append(
            "It has no rerun/, so the parameters are taken from its manifest. Any code, lists and "
            "data that they name must be where they were, or beside the folder. The modules that "
            "such code imports cannot be checked."
        )
    if lacking := dict.fromkeys(file for record in records for file in files_not_held(record)):
        said.append(
            f"Its code needs {listed(lacking)}, which the folder does not hold, and which cannot "
            "be checked."
        )
    return paragraph(*said)


def _rerun(folder: Path, out: Path) -> Iterator[Table]:
    """Each table in the folder and in its rerun."""
    records = read_records(folder)
    if not records or EVALUATION in records:
        raise RecfolioError(f"{folder} is not the folder of a run: it has no notebook to run.")
    ran = {name: one for name, one in records.items() if one.runs is None}
    note(_limits(folder, ran.values()))
    plans = {name: as_it_ran(one, folder, out / "kept") for name, one in ran.items()}
    stored = {file for record in records.values() for file in record.files}
    for name, record in records.items():
        if record.runs is None:
            notebook, parameters = plans[name]
            (again,) = runner.run([notebook], parameters, out)
            then, now = ({(k, v.sha256) for k, v in r.data.items()} for r in (record, again))
            if other := then ^ now:
                raise RecfolioError(f"{name} does not find the same data: {min(other)[0]} differs.")
            place = out
            made = set(again.files)
            is_old = needs_todays_notebook(record)
        else:
            done = []
            for run in record.runs:
                yield from _rerun(folder / run.folder, out / run.folder)
                rerun = list(read_records(out / run.folder).values())
                done.append((run.parameters, sweep.files_by_name(rerun, out / run.folder)))
            gathered = sweep.gather(done)
            place = out / "gathered"
            made = set(gathered)
            for file, table in gathered.items():
                write_csv(table, place / file, exact=True)
            parts = (
                one for run in record.runs for one in read_records(folder / run.folder).values()
            )
            is_old = any(map(needs_todays_notebook, parts))
        may_lack = (*PERSONAL_FILES, *record.left_out)
        files = {*record.files, *(made - stored)}
        if is_old:  # today's notebook makes more tables, and words its texts otherwise
            files = {file for file in record.files if file.endswith(".csv")}
        for file in sorted(files):
            if file.startswith("tables/"):
                yield Table(folder / file, place / file, file in may_lack)


def _conclusion(gaps: Collection[float], unchecked: list[Path]) -> str:
    near = [gap for gap in gaps if IDENTICAL < gap < math.inf]
    far = sum(gap == math.inf for gap in gaps)
    largest = f", with a largest gap of {max(near):.2g}" if near else ""
    said = [
        f"Tables that are identical: {len(gaps) - len(near) - far}.",
        f"Tables that are the same up to rounding: {len(near)}{largest}.",
        f"Tables that differ: {far}.",
    ]
    if far and near:
        said.append(
            "If tuned settings are among the differences, this processor's rounding may have sent "
            "a search another way."
        )
    said.append(
        "Not checked: the figures, the report, the notebooks' pages, the lists, the splits and "
        "measured times."
    )
    if unchecked:
        said.append(
            "Not checked either, because the folder leaves them out or none of the notebooks that "
            f"ran makes them in that form: {listed(unchecked)}."
        )
    return paragraph(*said)


def verify(folder: Path, out: Path, say: Callable[[str], None]) -> bool:
    """Say how each table compares with that of a rerun into ``out``, and whether all agree."""
    tables = set(folder.glob("**/tables/*"))
    gaps = {}
    for stored, again, may_lack in _rerun(folder, out):
        tables.add(stored)
        if stored.exists() or not may_lack:
            gaps[stored], sentence = compare(stored, again)
            say(f"{stored} {sentence}")
    unchecked = sorted(path.relative_to(folder) for path in tables - gaps.keys())
    say(_conclusion(gaps.values(), unchecked))
    return math.inf not in gaps.values()

"""Running a result folder again, and comparing its tables."""

import math
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from recfolio.engine.progress import note
from recfolio.errors import RecfolioError
from recfolio.locations import SEARCHES
from recfolio.report.record import Record
from recfolio.report.tables import as_csv
from recfolio.report.words import listed, paragraph
from recfolio.run import runner, sweep
from recfolio.run.gaps import IDENTICAL, compare
from recfolio.run.manifest import EVALUATION, files_not_held, read_records
from recfolio.run.rerun import (
    as_it_ran,
    is_of_another_version,
    needs_todays_notebook,
    require_inside,
)
from recfolio.run.trust import refuse_foreign_code
from recfolio.storage.files import write
from recfolio.tuning import journal


class Table(NamedTuple):
    stored: Path
    again: Path
    may_lack: bool  # whether it is no fault if the folder does not have it
    is_earlier: bool  # whether another version has stored it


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
            "This version's notebooks run in place of its own. Only CSV tables are compared."
        )
    if "recfolio" in changed:
        said.append(
            "Only the columns that its tables have are compared. A later release can correct a "
            "method or reword a text, so a table that differs here need not be unsound. For a "
            "strict check, install the version of recfolio that made the folder."
        )
    if any(one.parameters and not (folder / "rerun" / one.name).exists() for one in records):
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


@contextmanager
def _searches_from(stored: Path) -> Iterator[None]:
    os.environ[SEARCHES] = str(stored.absolute()) if stored.exists() else ""
    try:
        yield
    finally:
        del os.environ[SEARCHES]


def _rerun(folder: Path, out: Path) -> Iterator[Table]:
    """Each table in the folder and in its rerun."""
    records = read_records(folder)
    for record in records.values():
        require_inside(record, folder)
    ran = {name: one for name, one in records.items() if one.runs is None}
    note(_limits(folder, ran.values()))
    plans = {name: as_it_ran(one, folder, out / "kept") for name, one in ran.items()}
    stored = {file for record in records.values() for file in record.files}
    for name, record in records.items():
        if record.runs is None:
            notebook, parameters = plans[name]
            with _searches_from(folder / "rerun" / name / journal.FILE):
                (again,) = runner.run([notebook], parameters, out / name)
            then, now = ({(k, v.sha256) for k, v in r.data.items()} for r in (record, again))
            if other := then ^ now:
                raise RecfolioError(f"{name} does not find the same data: {min(other)[0]} differs.")
            place = out / name
            made = set(again.files)
            parts = [record]
        else:
            done = []
            for run in record.runs:
                yield from _rerun(folder / run.folder, out / run.folder)
                tables = (out / run.folder).glob("*/tables/*")
                done.append((run.parameters, {f"tables/{one.name}": one for one in sorted(tables)}))
            gathered = sweep.gather(done)
            place = out / "gathered"
            made = set(gathered)
            for file, table in gathered.items():
                write(place / file, as_csv(table))
            parts = [
                one for run in record.runs for one in read_records(folder / run.folder).values()
            ]
        files = {*record.files, *(made - stored)}
        # Today's notebook makes some other tables, and words its texts otherwise.
        if any(map(needs_todays_notebook, parts)):
            files = {file for file in made.intersection(record.files) if file.endswith(".csv")}
        is_earlier = any(map(is_of_another_version, parts))
        for file in sorted(files):
            if file.startswith("tables/"):
                may_lack = record.is_personal(file) or file in record.left_out
                yield Table(folder / file, place / file, may_lack, is_earlier)


def _conclusion(gaps: Collection[float], unchecked: list[Path], has_searches: bool) -> str:
    near = [gap for gap in gaps if IDENTICAL < gap < math.inf]
    far = sum(gap == math.inf for gap in gaps)
    largest = f", with a largest gap of {100 * max(near):.2g}%" if near else ""
    said = [
        f"Tables that are identical: {len(gaps) - len(near) - far}.",
        f"Tables that are the same up to rounding: {len(near)}{largest}.",
        f"Tables that differ: {far}.",
    ]
    if has_searches:
        said.append(
            "The search for settings was not repeated. Its trials and their validation scores were "
            "taken as stored, and the settings that they chose were fitted and tested again."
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


def verify(folder: Path, out: Path, say: Callable[[str], None], trust: bool = False) -> bool:
    """Say how each table compares with that of a rerun into ``out``, and whether all agree."""
    records = read_records(folder)
    if not records or EVALUATION in records:
        raise RecfolioError(f"{folder} is not the folder of a run: it has no notebook to run.")
    if not trust:
        refuse_foreign_code(folder)
    tables = set(folder.glob("**/tables/*"))
    gaps = {}
    for stored, again, may_lack, is_earlier in _rerun(folder, out):
        tables.add(stored)
        if stored.exists() or not may_lack:
            gaps[stored], sentence = compare(stored, again, is_earlier)
            say(f"{stored} {sentence}")
    unchecked = sorted(path.relative_to(folder) for path in tables - gaps.keys())
    has_searches = any(folder.glob(f"**/rerun/*/{journal.FILE}"))
    say(_conclusion(gaps.values(), unchecked, has_searches))
    return math.inf not in gaps.values()

"""One run for each combination of parameters, and one report on them all."""

import hashlib
import json
import math
import re
import time
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, product
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from filelock import FileLock, Timeout
from pydantic import TypeAdapter
from tqdm import tqdm

from recfolio.engine.progress import note, progress
from recfolio.errors import RecfolioError
from recfolio.report.command import for_the_page
from recfolio.report.images import SCREEN_DPI, render
from recfolio.report.record import Block, Record, SweepRun
from recfolio.report.sweep import draw_movement, findings
from recfolio.report.tables import as_csv
from recfolio.report.words import counted, listed
from recfolio.run import folder as run_folder
from recfolio.run import runner
from recfolio.run.inputs import own_files, refuse_changed, stamp, watched
from recfolio.run.manifest import read_records
from recfolio.run.plan import DataCheck, Step, plan
from recfolio.run.summary import summary
from recfolio.settings import PERSONAL_PARAMETERS, gather_dotted
from recfolio.spreadsheet import inert
from recfolio.storage.files import is_private, make_folder, restrict, write
from recfolio.storage.transaction import remove_folder, staging

NAME = "sweep"
Combination = Mapping[str, str]
_MOST_RUNS = 1000
_READY = ".unfinished-sweep"  # finished runs wait here, so that an interrupted sweep resumes
_RECORDS = TypeAdapter(list[Record])


class _Run(NamedTuple):
    combination: Combination
    shown: Combination
    records: list[Record]
    files: dict[str, Path]


@contextmanager
def _only_sweep(out: Path, private: bool) -> Iterator[None]:
    try:
        with FileLock(out / ".sweep.lock", timeout=0):
            if private:
                restrict(out / ".sweep.lock")
            yield
    except Timeout:
        raise RecfolioError(f"Another sweep is running in {out}. Choose another --out.") from None


def _combinations(varied: Sequence[tuple[str, str]], fixed: Mapping[str, Any]) -> list[Combination]:
    values: dict[str, list[str]] = {}
    for name, text in varied:
        if name in values or name in fixed:
            raise RecfolioError(f"{name} is given twice. Either vary it or set it, once.")
        # Brackets keep a list together, as in [5,10],[20].
        parts = (part.strip() for part in re.findall(r"\s*\[[^\]]*\]|[^,]+", text))
        values[name] = list(dict.fromkeys(filter(None, parts)))
        if not values[name]:
            raise RecfolioError(f"--vary {name} needs values, such as 0,1,2.")
    if (count := math.prod(map(len, values.values()))) > _MOST_RUNS:
        raise RecfolioError(
            f"That is {count:,} combinations, and the limit is {_MOST_RUNS:,}. Vary fewer values."
        )
    return [dict(zip(values, one, strict=True)) for one in product(*values.values())]


def _label(combination: Combination) -> str:
    return ", ".join(f"{name} = {value}" for name, value in combination.items())


def _folder(combination: Combination) -> str:
    """A name that is safe, and distinct, on any disk."""
    short = {name: re.sub(r"[^=,\[]*[/\\]", "", value) for name, value in combination.items()}
    name = "_".join(f"{name}-{value}" for name, value in short.items())
    name = name if set(combination).isdisjoint(PERSONAL_PARAMETERS) else "_".join(combination) + " "
    safe = re.sub(r"[^a-z0-9_.-]+", "-", name.lower())[:60].rstrip(".")
    digest = hashlib.sha256(json.dumps(combination).encode()).hexdigest()[:8]
    is_plain = (
        safe == name
        and short == combination
        and not any("-" in value for value in combination.values())
    )
    return f"runs/{safe}" if is_plain else f"runs/{safe}-{digest}"


def files_by_name(
    records: Sequence[Record], folder: Path, is_staged: bool = False
) -> dict[str, Path]:
    return {f: folder / (r.name if is_staged else "") / f for r in records for f in r.files}


def _finished(steps: Sequence[Step], folder: Path) -> list[Record] | None:
    """The records in the folder, if they are whole and come from these very inputs."""
    stored = read_records(folder)
    wanted = stamp(steps)
    records = [stored.get(step.path.stem, Record(name="")) for step in steps]
    if any(record.stamp != wanted for record in records):
        return None
    whole = (len(run_folder.untouched(folder, one)) >= len(one.files) for one in records)
    return records if all(whole) else None


def _stage(steps: Sequence[Step], staged: Path, folder: Path, label: str) -> list[Record]:
    """Run one combination, unless an interrupted sweep has left it ready."""
    with suppress(OSError, ValueError):
        records = _RECORDS.validate_json((staged / "records.json").read_bytes())
        if all(path.is_file() for path in files_by_name(records, staged, True).values()):
            note("      It was done before.")
            return records
    remove_folder(staged)
    make_folder(staged, private=True)
    as_it_began = stamp(steps)
    records = runner.produce(steps, staged, folder)
    for record in records:
        record.stamp = as_it_began
        record.in_sweep = label
    write(staged / "records.json", _RECORDS.dump_json(records))
    return records


def gather(runs: Iterable[tuple[Combination, Mapping[str, Path]]]) -> dict[str, pd.DataFrame]:
    """Each table of all the runs, as text, after a column for each varied name."""
    parts: dict[str, list[pd.DataFrame]] = {}
    for combination, files in runs:
        for file, path in files.items():
            if re.fullmatch(r"tables/[^/]+\.csv", file) and path.read_bytes().strip():
                table = pd.read_csv(path, dtype=str, keep_default_na=False)
                table = table.rename(columns={name: f"{name}_in_table" for name in combination})
                varied = inert(pd.DataFrame(dict(combination), table.index))
                parts.setdefault(file, []).append(varied.join(table))
    return {file: pd.concat(tables, ignore_index=True) for file, tables in parts.items()}


def _report(done: Sequence[_Run], warnings: Iterable[str], folder: Path) -> Record:
    """Write the gathered tables and the figure, and return the sweep's own record."""
    varied = list(done[0].shown)
    tables = gather((run.combination, run.files) for run in done)
    for file, table in tables.items():
        write(folder / file, as_csv(table))
    shown = gather((run.shown, run.files) for run in done)
    blocks = []
    if drawn := draw_movement(shown, varied):
        figure, caption = drawn
        files = ["figures/sweep.png", "figures/sweep.pdf"]
        render(figure, folder / files[0])
        width = round(figure.get_figwidth() * SCREEN_DPI)
        blocks.append(Block(files=files, caption=caption, width=width, lead=1))
    every = [record for run in done for record in run.records]
    names = listed(record.name for record in done[0].records)
    first = every[0].parameters
    by_user = set() if set(varied).isdisjoint(PERSONAL_PARAMETERS) else set(tables)
    said = f"{names} ran with {counted(len(done), 'combination')} of {listed(varied)}."
    return Record(
        name=NAME,
        title=f"The sweep over {listed(varied)}",
        report_title=first.get("title") or f"{names}, over {listed(varied)}",
        summary=[said, *findings(shown, varied)],
        parameters={
            k: v for k, v in first.items() if all(r.parameters.get(k, v) == v for r in every)
        },
        data=dict(ChainMap(*(one.data for one in every))),
        skipped=dict(ChainMap(*(one.skipped for one in every))),
        inputs=dict(ChainMap(*(one.inputs for one in every))),
        warnings=[*warnings, *(text for one in every for text in one.warnings)],
        blocks=blocks,
        runs=[
            SweepRun(parameters=dict(one), folder=_folder(one), label=_label(as_shown))
            for one, as_shown, *_ in done
        ],
        personal=sorted({file for one in every for file in one.personal} | by_user),
        files=[*tables, *(file for block in blocks for file in block.files)],
    )


def sweep(
    names: Sequence[str],
    parameters: Mapping[str, Any],
    varied: Sequence[tuple[str, str]],
    out: Path,
    strict: bool = False,
) -> dict[str, str]:
    """Run what is not finished yet, and change the folder once, at the end.

    Returns why each failed combination failed.
    """
    combinations = _combinations(varied, parameters)
    check = DataCheck(strict)
    plans = [
        plan(names, {**parameters, **one})
        for one in progress(combinations, "Planning", len(combinations))
    ]
    read = watched(chain(*plans))
    run_folder.read_manifest(out)
    for combination, steps in zip(
        progress(combinations, "Checking", len(plans)), plans, strict=True
    ):
        run_folder.read_manifest(out / _folder(combination))
        try:
            check(steps)
        except RecfolioError as error:
            raise RecfolioError(f"With {_label(combination)}: {error}") from None

    done: list[_Run] = []
    failed: dict[str, str] = {}
    warnings: list[str] = []
    new: dict[str, tuple[Path, list[Record]]] = {}
    start = time.monotonic()
    runs = zip(combinations, for_the_page(combinations), plans, strict=True)
    used = own_files(chain(*plans))
    private = is_private(used, out)
    with staging(out, private) as top, _only_sweep(out, private):
        for at, (combination, shown, steps) in enumerate(runs):
            folder = out / _folder(combination)
            staged = out.absolute() / _READY / stamp(steps)
            left = tqdm.format_interval((time.monotonic() - start) / max(at, 1) * (len(plans) - at))
            state = f", about {left} left" if at else ""
            if records := _finished(steps, folder):
                done.append(_Run(combination, shown, records, files_by_name(records, folder)))
                state = ", done before"
            note(f"Run {at + 1} of {len(plans)}: {_label(combination)}{state}")
            try:
                if not records:
                    records = _stage(steps, staged, folder, _label(shown))
                    done.append(
                        _Run(combination, shown, records, files_by_name(records, staged, True))
                    )
                    new[_folder(combination)] = staged, records
            except (runner.NotebookFailed, RecfolioError) as error:
                failed[_label(combination)] = str(error)
                warnings.append(f"{_label(shown)} failed, and is left out.")
            refuse_changed(read)
        if done:
            record = _report(done, warnings, top / NAME)
            record.given = gather_dotted(parameters)
            run_folder.commit(top, out, [record], used, new)
            note(summary([one for run in done for one in run.records]))
        remove_folder(out / _READY)
    return failed

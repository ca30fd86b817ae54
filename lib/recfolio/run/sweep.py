"""One run for each combination of parameters, and one report on them all."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from recfolio.errors import RecfolioError
from recfolio.report.images import SCREEN_DPI, render
from recfolio.report.sweep import draw_movement
from recfolio.report.tables import inert, write_csv
from recfolio.report.words import counted, listed
from recfolio.run import folder as run_folder
from recfolio.run import runner
from recfolio.run.inputs import files_of, stamp
from recfolio.run.manifest import digest
from recfolio.run.plan import DataCheck, Step, note, plan

NAME = "sweep"
Combination = Mapping[str, str]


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
    return [dict(zip(values, one, strict=True)) for one in product(*values.values())]


def _label(combination: Combination) -> str:
    return ", ".join(f"{name} = {value}" for name, value in combination.items())


def _folder(combination: Combination) -> str:
    """A name that is safe, and distinct, on any disk."""
    name = "_".join(f"{name}-{value}" for name, value in combination.items())
    safe = re.sub(r"[^a-z0-9_.-]+", "-", name.lower())[:60].rstrip(".")
    digest = hashlib.sha256(json.dumps(combination).encode()).hexdigest()[:8]
    is_plain = safe == name and not any("-" in value for value in combination.values())
    return f"runs/{safe}" if is_plain else f"runs/{safe}-{digest}"


def _finished(steps: Sequence[Step], folder: Path) -> list[dict[str, Any]] | None:
    """The records in the folder, if they are whole and come from these very inputs."""
    stored, wanted = run_folder.read_manifest(folder)["notebooks"], stamp(steps)
    records = [stored.get(step.path.stem, {}) for step in steps]
    is_whole = all(
        record.get("stamp") == wanted
        and all(
            (folder / f).is_file() and digest(folder / f) == record["digests"][f]
            for f in record["files"]
        )
        for record in records
    )
    return records if is_whole else None


def _gather(done: Sequence[tuple[Combination, list[Any]]], out: Path) -> dict[str, pd.DataFrame]:
    """Each table of all the runs, as text, after a column for each varied name."""
    parts: dict[str, list[pd.DataFrame]] = {}
    for combination, records in done:
        files = dict.fromkeys(file for record in records for file in record["files"])
        for file in (file for file in files if re.fullmatch(r"tables/[^/]+\.csv", file)):
            if not (path := out / _folder(combination) / file).read_bytes().strip():
                continue
            table = pd.read_csv(path, dtype=str, keep_default_na=False)
            table = table.rename(columns={name: f"{name}_in_table" for name in combination})
            varied = inert(pd.DataFrame(dict(combination), table.index))
            parts.setdefault(file, []).append(varied.join(table))
    return {file: pd.concat(tables, ignore_index=True) for file, tables in parts.items()}


def _report(
    inputs: Sequence[Path],
    done: Sequence[tuple[Combination, list[Any]]],
    failed: dict[str, str],
    out: Path,
) -> None:
    tables, (first, records) = _gather(done, out), done[0]
    everything = [record for _, records in done for record in records]
    names = listed(record["name"] for record in records)
    with run_folder.staging(out) as staged:
        for file, table in tables.items():
            write_csv(table, staged / NAME / file, exact=True)
        blocks: list[dict[str, Any]] = []
        if drawn := draw_movement(tables, list(first)):
            (figure, caption), files = drawn, ["figures/sweep.png", "figures/sweep.pdf"]
            render(figure, staged / NAME / files[0])
            width = round(figure.get_figwidth() * SCREEN_DPI)
            blocks.append({"caption": caption, "files": files, "width": width, "lead": True})
        shared = records[0]["parameters"].items()
        record = {
            "name": NAME,
            "title": f"The sweep over {listed(first)}",
            "report_title": records[0]["parameters"].get("title")
            or f"{names}, over {listed(first)}",
            "summary": [
                f"{names} ran with {counted(len(done), 'combination')} of {listed(first)}."
            ],
            "parameters": {
                k: v for k, v in shared if all(r["parameters"].get(k, v) == v for r in everything)
            },
            "data": {name: facts for one in everything for name, facts in one["data"].items()},
            "skipped": {name: why for one in everything for name, why in one["skipped"].items()},
            "warnings": [
                *(f"{label} failed, and is left out." for label in failed),
                *(text for one in everything for text in one.get("warnings", ())),
            ],
            "findings": [],
            "inputs": {name: then for one in everything for name, then in one["inputs"].items()},
            "blocks": blocks,
            "runs": [{"parameters": dict(one), "folder": _folder(one)} for one, _ in done],
            "files": [*tables, *(file for block in blocks for file in block["files"])],
        }
        run_folder.commit(staged, out, [record], inputs)


def sweep(
    names: Sequence[str],
    parameters: Mapping[str, Any],
    varied: Sequence[tuple[str, str]],
    out: Path,
    strict: bool = False,
) -> dict[str, str]:
    """Run what is not finished yet, and gather it all. Returns why each failed one failed."""
    combinations, check = _combinations(varied, parameters), DataCheck(strict)
    plans = [plan(names, {**parameters, **one}) for one in combinations]
    run_folder.read_manifest(out)
    for combination, steps in zip(combinations, plans, strict=True):
        run_folder.read_manifest(out / _folder(combination))
        try:
            check(steps)
        except RecfolioError as error:
            raise RecfolioError(f"With {_label(combination)}: {error}") from None

    done, failed = [], {}
    for at, (combination, steps) in enumerate(zip(combinations, plans, strict=True), 1):
        folder = out / _folder(combination)
        records = _finished(steps, folder)
        note(f"Run {at} of {len(plans)}: {_label(combination)}{', done before' * bool(records)}")
        try:
            done.append((combination, records or runner.execute(steps, folder, stamp=stamp(steps))))
        except (runner.NotebookFailed, RecfolioError) as error:
            failed[_label(combination)] = str(error)
    if done:
        _report(
            [path for steps in plans for step in steps for path in files_of(step)],
            done,
            failed,
            out,
        )
    return failed

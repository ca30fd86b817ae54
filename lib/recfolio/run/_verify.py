"""Running a result folder again, and comparing its tables."""

import io
import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

from recfolio.errors import RecfolioError
from recfolio.io.text import decode
from recfolio.report._sentences import worded
from recfolio.report.html import PERSONAL_FILES
from recfolio.report.tables import write_csv
from recfolio.run import runner, sweep
from recfolio.run._rerun import as_it_ran
from recfolio.run.manifest import EVALUATION, read_records

NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
# Measured, as docs/commands.md says. A p-value or a ratio magnifies the rounding.
IDENTICAL, ROUNDING, MAGNIFIED = 1e-12, 0.002, 0.05


def _cells(path: Path) -> pd.DataFrame:
    """A table as text, less its measured times. Any other file is a column of lines."""
    text = decode(path.read_bytes(), "the file")[0]
    if path.suffix != ".csv" or not text.strip():
        return pd.DataFrame({"its text": text.splitlines()})
    table = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False).fillna("")
    return table[[name for name in table if not name.endswith("_seconds")]]


def _gap(then: str, now: str, column: str) -> float:
    """How far the numbers in two cells are apart. Infinite if that cannot be rounding."""
    old, new = NUMBER.split(then.lower()), NUMBER.split(now.lower())
    pairs = list(zip(map(float, old[1::2]), map(float, new[1::2]), strict=False))
    gap = max((abs(a - b) / max(1, abs(a)) for a, b in pairs), default=0)
    limit = MAGNIFIED if re.search(r"(^|_)p$|^(change_|difference_pct|lead)", column) else ROUNDING
    recounted = any(a != b and a.is_integer() and b.is_integer() for a, b in pairs)
    crosses = re.search(r"(^|_)p$", column) and any((a < 0.05) != (b < 0.05) for a, b in pairs)
    return math.inf if old[::2] != new[::2] or gap > limit or recounted or crosses else gap


def compare(stored: Path, again: Path) -> tuple[float, str]:
    """The largest gap between two versions of a table, and a sentence about it."""
    if not (stored.exists() and again.exists()):
        return math.inf, worded("table_missing", stored.exists())
    try:
        then, now = _cells(stored), _cells(again)
    except (RecfolioError, ValueError):
        return math.inf, "differs: it cannot be read as a table. Save it as CSV in UTF-8."
    if len(then) != len(now) or set(then) != set(now):
        return math.inf, worded("table_shape", then, now)
    gaps = {k: [_gap(a, b, k) for a, b in zip(then[k], now[k], strict=True)] for k in now}
    gap = max((gap for column in gaps.values() for gap in column), default=0)
    return gap, worded("table_gaps", gap, gaps, then, now, IDENTICAL)


def _rerun(folder: Path, out: Path) -> Iterator[tuple[Path, Path, bool]]:
    """Each table in the folder and in its rerun, and whether the folder may lack it."""
    if not (records := read_records(folder)) or EVALUATION in records:
        raise RecfolioError(f"{folder} is not the folder of a run: it has no notebook to run.")
    ran = {name: one for name, one in records.items() if "runs" not in one}
    runner.note(worded("can_be_checked", folder, ran.values(), runner._VERSIONS))
    plans = {name: as_it_ran(one, folder, out / "kept") for name, one in ran.items()}
    listed = {file for record in records.values() for file in record["files"]}
    for name, record in records.items():
        if name in plans:
            (again,) = runner.run([plans[name][0]], plans[name][1], place := out)
            then, now = ({(k, v["sha256"]) for k, v in r["data"].items()} for r in (record, again))
            if other := then ^ now:
                raise RecfolioError(f"{name} does not find the same data: {min(other)[0]} differs.")
            made = again["files"]
        else:
            done, place = [], out / "gathered"
            for run in record["runs"]:
                yield from _rerun(folder / run["folder"], out / run["folder"])
                rerun = list(read_records(out / run["folder"]).values())
                done.append((run["parameters"], sweep._files(rerun, out / run["folder"])))
            for file, table in (made := sweep._gather(done)).items():
                write_csv(table, place / file, exact=True)
        may_lack = (*PERSONAL_FILES, *record.get("left_out", ()))
        for file in sorted({*record["files"], *(set(made) - listed)}):
            if file.startswith("tables/"):
                yield folder / file, place / file, file in may_lack


def verify(folder: Path, out: Path, say: Callable[[str], None]) -> bool:
    """Say how each table compares with that of a rerun into ``out``, and whether all agree."""
    gaps, tables = {}, set(folder.glob("**/tables/*"))
    for stored, again, may_lack in _rerun(folder, out):
        tables.add(stored)
        if stored.exists() or not may_lack:
            gaps[stored], sentence = compare(stored, again)
            say(f"{stored} {sentence}")
    unchecked = sorted(path.relative_to(folder) for path in tables - gaps.keys())
    say(worded("verified", list(gaps.values()), unchecked, IDENTICAL))
    return max(gaps.values(), default=0) < math.inf

"""Running a result folder again, and comparing its tables."""

from collections.abc import Iterator
from pathlib import Path

from recfolio.errors import RecfolioError
from recfolio.report.tables import write_csv
from recfolio.run import runner, sweep
from recfolio.run._rerun import as_it_ran, difference
from recfolio.run.manifest import EVALUATION, read_records


def verify(folder: Path, out: Path) -> Iterator[tuple[Path, str | None]]:
    """Each table of the folder, and how it differs from that of a rerun into ``out``."""
    if not (records := read_records(folder)) or EVALUATION in records:
        raise RecfolioError(
            f"{folder} is not the folder of a run: it has no notebook to run again."
        )
    plans = {name: as_it_ran(one, folder) for name, one in records.items() if "runs" not in one}
    for name, record in records.items():
        if name in plans:
            (again,) = runner.run([plans[name][0]], plans[name][1], out)
            if other := set(again["data"]) ^ set(record["data"]):
                raise RecfolioError(f"{name} does not find the same data: {min(other)} differs.")
        else:
            done = []
            for run in record["runs"]:
                yield from verify(folder / run["folder"], out / run["folder"])
                rerun = list(read_records(out / run["folder"]).values())
                done.append((run["parameters"], sweep._files(rerun, out / run["folder"])))
            for file, table in sweep._gather(done).items():
                write_csv(table, out / "gathered" / file, exact=True)
        for file in (file for file in record["files"] if file.startswith("tables/")):
            yield (
                folder / file,
                difference(folder / file, out / ("" if name in plans else "gathered") / file),
            )

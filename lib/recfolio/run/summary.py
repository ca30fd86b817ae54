"""What the terminal says at the end of a run."""

from collections.abc import Iterator, Sequence

from recfolio.report.record import Record
from recfolio.report.words import listed
from recfolio.run.manifest import files_not_held


def reproduced(record: Record) -> tuple[list[str], list[str]]:
    """The paper's datasets for which a notebook did, and did not, rerun its part of the paper."""
    names = record.reproduces[1] if record.reproduces else []
    done = [name for name in names if name in record.data and name not in record.unlike_paper]
    return done, [name for name in names if name not in done]


def _lines(records: Sequence[Record]) -> Iterator[str]:
    for record in records:
        used = (
            name if data.in_paper or record.own_study else f"{name} (not the paper's data)"
            for name, data in record.data.items()
        )
        yield f"Ran {record.name} on {listed(used)}."
    for record in records:
        yield from record.advice[:1] if (record.given or {}).get("data") else ()
    for record in records:
        headings = "Reproduced", "Not reproduced"
        for heading, names in zip(headings, reproduced(record), strict=True):
            if record.reproduces and names:
                yield f"{heading}: the paper's {record.reproduces[0]} for {listed(names)}."
    for record in records:
        yield from record.whole_warnings or record.warnings
    for record in records:
        yield from (f"Skipped {name}: {why}" for name, why in record.skipped.items())
    for record in records:
        for original, copy in record.rerun.originals.items() if record.rerun else ():
            yield f"The folder holds a copy of {original}, as {copy}."
        for file in files_not_held(record):
            yield (
                f"Your code needs {file}, which the folder does not hold. Whoever verifies the "
                "folder needs it too."
            )


def summary(records: Sequence[Record]) -> str:
    """What ran, what was reproduced and what was not, with each line once."""
    return "\n".join(dict.fromkeys(_lines(records)))

"""A run's folder. A command replaces or deletes only what an earlier run wrote there, never its
own input, and it changes the folder wholly or not at all.
"""

from collections.abc import Callable, Collection, Hashable, Mapping
from pathlib import Path

from recfolio.errors import RecfolioError
from recfolio.report.html import BESIDE, index_page
from recfolio.report.record import Record
from recfolio.run import manifest as manifests
from recfolio.run.manifest import EVALUATION, Manifest, read_records
from recfolio.storage import ownership, transaction
from recfolio.storage.files import digest, is_private, write
from recfolio.storage.ownership import OURS, identities, identity, refuse_losses


def read_manifest(out: Path, evaluation: bool = False) -> dict[str, Record]:
    """The folder's records, if it has any. Refuses a folder that is for something else."""
    if (out / transaction.UNDO).exists():
        with transaction.locked(out):
            pass
    records = read_records(out)
    if records and evaluation != (EVALUATION in records):
        kind = "a run, whose tables" if evaluation else "the tables of evaluate, which"
        raise RecfolioError(f"{out} holds {kind} would be lost. Choose another --out.")
    if not (evaluation or (out / "manifest.json").exists()):
        for name in (name for name in OURS if (out / name).exists()):
            raise RecfolioError(
                f"{out} is not a run's folder, and its {name} might be overwritten. "
                "Choose another --out."
            )
    return records


def untouched(out: Path, record: Record) -> dict[Hashable, str]:
    """The record's files that are still as it wrote them, by identity."""
    return ownership.untouched(out, dict.fromkeys(record.files) | record.digests)


def _give_up(record: Record, files: set[str], to: Record) -> None:
    """An older record loses the files that a newer one has written over."""
    record.files = [file for file in record.files if file not in files]
    record.digests = {k: v for k, v in record.digests.items() if k not in files}
    record.blocks = [block for block in record.blocks if files.isdisjoint(block.files)]
    record.out_of_date = f"{to.name} has since replaced its {min(files)}."


def pages(records: Collection[Record], locate: Callable[[str], Path]) -> dict[str, str]:
    """The manifest and the report. ``locate`` says where one of the records' files is just now."""
    shown = [manifests.impersonal(record) for record in records]
    texts = {"manifest.json": Manifest.of(shown).to_text()}
    if any(record.name == EVALUATION for record in records):
        return texts
    return texts | BESIDE | {"index.html": index_page(shown, locate)}


def _changes(
    staged: Path, out: Path, records: list[Record], inputs: Collection[Path]
) -> tuple[dict[str, Path], list[str]]:
    """The files to move in, with the new manifest and report, and those to delete."""
    before = read_records(out)
    new = {file: staged / one.name / file for one in records for file in one.files}
    owned = {name: untouched(out, record) for name, record in before.items()}
    read = identities(inputs)
    refuse_losses(out, new, {key for files in owned.values() for key in files}, read)

    stale = []
    others = dict(before)
    for record in records:
        record.digests = {file: digest(new[file]) for file in record.files}
        others.pop(record.name, None)
        for key, file in owned.get(record.name, {}).items():
            if file not in new and key in read:  # it stays, and a later run may replace it
                record.digests[file] = digest(out / file)
            elif file not in new:
                stale.append(file)
    for record in records:
        written = {identity(out / file) for file in record.files if (out / file).exists()}
        for name, other in others.items():
            lost = {file for key, file in owned.get(name, {}).items() if key in written}
            if lost := lost | (set(other.files) & set(record.files)):
                _give_up(other, lost, record)
        others[record.name] = record
        owned[record.name] = {}
    for record in (record for record in others.values() if record not in records):
        if why := manifests.why_out_of_date(record, records):
            record.out_of_date = why

    texts = pages(others.values(), lambda file: new.get(file, out / file))
    if EVALUATION not in others:
        texts[manifests.LOCAL] = manifests.local_text(others.values())
    for name, text in texts.items():
        new[name] = staged / ".pages" / name
        write(new[name], text)
    return new, stale


def commit(
    staged: Path,
    out: Path,
    records: list[Record],
    inputs: Collection[Path] = (),
    runs: Mapping[str, tuple[Path, list[Record]]] = {},
) -> None:
    """Replace the results of the notebooks that ran. Other notebooks' and users' files stay.

    Each record's files are under ``staged / record.name``. A sweep's ``runs``, which are
    folders inside ``out``, change in the same step.
    """
    every = [*records, *(record for _, own in runs.values() for record in own)]
    inputs = [*inputs, *(Path(file) for record in every for file in record.opened)]
    earlier = out / "manifest.json"  # the new report repeats what earlier runs found
    private = is_private(inputs, out) or (earlier.exists() and not earlier.stat().st_mode & 0o044)
    with transaction.locked(out, private):
        new, stale = _changes(staged, out, records, inputs)
        for folder, (own_staged, own_records) in runs.items():
            own_new, own_stale = _changes(own_staged, out / folder, own_records, inputs)
            new |= {f"{folder}/{file}": path for file, path in own_new.items()}
            stale += [f"{folder}/{file}" for file in own_stale]
        transaction.change(out, new, stale, private)

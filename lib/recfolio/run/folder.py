"""A run's folder. A command replaces or deletes only what an earlier run wrote there, never its
own input, and it changes the folder wholly or not at all.
"""

import secrets
from collections.abc import Collection, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from recfolio.engine.cache import digest
from recfolio.errors import RecfolioError
from recfolio.report.html import BESIDE, index_page
from recfolio.report.record import Record
from recfolio.run import manifest as manifests
from recfolio.run import transaction
from recfolio.run.manifest import EVALUATION, Manifest, read_records

OURS = ("index.html", "notebooks", "tables", "figures", "lists", "splits", "rerun")


def read_manifest(out: Path, evaluation: bool = False) -> dict[str, Record]:
    """The folder's records, if it has any. Refuses a folder that is for something else."""
    if (out / transaction.UNDO).exists():
        with FileLock(out / ".lock"):
            transaction.undo(out)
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


def _remove_unless_in_use(staged: Path) -> None:
    with suppress(OSError):  # as the lock's timeout is
        with FileLock(staged.with_suffix(".lock"), timeout=0):
            transaction.remove_folder(staged)
        staged.with_suffix(".lock").unlink()


@contextmanager
def staging(out: Path, evaluation: bool = False) -> Iterator[Path]:
    """A private folder inside ``out``, so that moving out of it is only a rename."""
    made = [folder for folder in (out, *out.parents) if not folder.exists()]
    out.mkdir(parents=True, exist_ok=True)
    staged = out.absolute() / f".staging-{secrets.token_hex(4)}"
    try:
        read_manifest(out, evaluation)
        for left_by_a_kill in filter(Path.is_dir, out.glob(".staging-*")):
            _remove_unless_in_use(left_by_a_kill)
        with FileLock(staged.with_suffix(".lock")):
            staged.mkdir()  # on Windows, what is made under mkdtemp stays for its owner alone
            yield staged
    finally:
        _remove_unless_in_use(staged)
        with suppress(OSError):
            for new in made:
                new.rmdir()  # only if the run left nothing


def _identity(path: Path) -> Hashable:
    """The same for every name of a file, as on a disk that ignores case."""
    found = path.stat()
    return (found.st_dev, found.st_ino) if found.st_ino else str(path.resolve()).casefold()


def untouched(out: Path, record: Record) -> dict[Hashable, str]:
    """The record's files that are still as it wrote them, by identity."""
    digests = dict.fromkeys(record.files) | record.digests
    return {
        _identity(out / file): file
        for file, then in digests.items()
        if (out / file).is_file() and transaction.is_inside(out / file, out)
        if then in (None, digest(out / file))
    }


def refuse_losses(
    out: Path, new: dict[str, Path], ours: Collection[Hashable], read: Collection[Hashable]
) -> None:
    for file, source in new.items():
        target = out / file
        if not target.exists() or (target.is_file() and digest(target) == digest(source)):
            continue
        if _identity(target) in read:
            raise RecfolioError(
                f"{target} is an input of this run, and would be overwritten. Choose another --out."
            )
        if _identity(target) not in ours:
            raise RecfolioError(
                f"{target} is not as a run wrote it, and would be overwritten. Move it away, or "
                "choose another --out."
            )


def _give_up(record: Record, files: set[str], to: Record) -> None:
    """An older record loses the files that a newer one has written over."""
    record.files = [file for file in record.files if file not in files]
    record.digests = {k: v for k, v in record.digests.items() if k not in files}
    record.blocks = [block for block in record.blocks if files.isdisjoint(block.files)]
    record.out_of_date = f"{to.name} has since replaced its {min(files)}."


def _changes(
    staged: Path, out: Path, records: list[Record], inputs: Collection[Path]
) -> tuple[dict[str, Path], list[str]]:
    """The files to move in, with the new manifest and report, and those to delete."""
    before = read_records(out)
    new = {file: staged / one.name / file for one in records for file in one.files}
    owned = {name: untouched(out, record) for name, record in before.items()}
    read = {_identity(path) for path in inputs if path.exists()}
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
        written = {_identity(out / file) for file in record.files if (out / file).exists()}
        for name, other in others.items():
            lost = {file for key, file in owned.get(name, {}).items() if key in written}
            if lost := lost | (set(other.files) & set(record.files)):
                _give_up(other, lost, record)
        others[record.name] = record
        owned[record.name] = {}
    for record in (record for record in others.values() if record not in records):
        if why := manifests.why_out_of_date(record, records):
            record.out_of_date = why

    pages = {"manifest.json": Manifest.of(others.values()).to_text()}
    if EVALUATION not in others:
        pages |= BESIDE
        pages["index.html"] = index_page(others.values(), lambda file: new.get(file, out / file))
    for name, text in pages.items():
        new[name] = staged / name
        new[name].write_text(text, encoding="utf-8")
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
    with FileLock(out / ".lock"):
        transaction.undo(out)
        new, stale = _changes(staged, out, records, inputs)
        for folder, (own_staged, own_records) in runs.items():
            own_new, own_stale = _changes(own_staged, out / folder, own_records, inputs)
            new |= {f"{folder}/{file}": path for file, path in own_new.items()}
            stale += [f"{folder}/{file}" for file in own_stale]
        transaction.change(out, new, stale)

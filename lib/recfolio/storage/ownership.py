"""A command replaces only what an earlier one wrote, as it was written, and never its own input."""

import json
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from recfolio.errors import RecfolioError
from recfolio.storage import transaction
from recfolio.storage.files import READ, digest, is_private, write

OURS = ("index.html", "notebooks", "tables", "figures", "lists", "splits", "rerun")
LEDGER = ".saved-by-notebooks.json"  # in place of a manifest, where no run wrote the folder


def identity(path: Path) -> Hashable:
    """The same for every name of a file, as on a disk that ignores case."""
    found = path.stat()
    return (found.st_dev, found.st_ino) if found.st_ino else str(path.resolve()).casefold()


def identities(paths: Iterable[Path]) -> set[Hashable]:
    return {identity(path) for path in paths if path.exists()}


def untouched(out: Path, digests: Mapping[str, str | None]) -> dict[Hashable, str]:
    """The files that still have their digest, by identity."""
    return {
        identity(out / file): file
        for file, then in digests.items()
        if (out / file).is_file() and transaction.is_inside(out / file, out)
        if then in (None, digest(out / file))
    }


def refuse_losses(
    out: Path,
    new: Mapping[str, Path],
    ours: Collection[Hashable] = (),
    read: Collection[Hashable] = (),
    option: str = "--out",
) -> None:
    for file, source in new.items():
        target = out / file
        if not target.exists() or (target.is_file() and digest(target) == digest(source)):
            continue
        if identity(target) in read:
            raise RecfolioError(
                f"{target} is an input of this run, and would be overwritten. Choose another "
                f"{option}."
            )
        if identity(target) not in ours:
            raise RecfolioError(
                f"{target} is not as a run wrote it, and would be overwritten. Move it away, or "
                f"choose another {option}."
            )


def files_under(folder: Path) -> dict[str, Path]:
    files = filter(Path.is_file, sorted(folder.rglob("*")))
    return {file.relative_to(folder).as_posix(): file for file in files}


def read_ledger(out: Path) -> dict[str, str]:
    """What notebooks have saved there by themselves. Refuses a folder of any other kind."""
    try:
        return dict(json.loads((out / LEDGER).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        for name in (name for name in ("manifest.json", *OURS) if (out / name).exists()):
            if name != "notebooks":  # where the notebook itself may lie. It saves nothing there
                raise RecfolioError(
                    f"{out / name} was not saved by a notebook, and might be overwritten. Choose "
                    "another folder for the parameter out."
                ) from None
        return {}


def check_folder(out: Path) -> None:
    """Before a notebook saves anything, so that it does not stop with half of its files new."""
    ledger = read_ledger(out)
    as_saved = untouched(out, ledger).values()
    for file in (file for file in ledger if (out / file).exists() and file not in as_saved):
        raise RecfolioError(
            f"{out / file} has been edited, and might be overwritten. Move it away, or choose "
            "another folder for the parameter out."
        )


@contextmanager
def saving(out: Path) -> Iterator[Path]:
    """For a notebook outside a run: what is written to this folder then moves into ``out``."""
    private = is_private(READ, out)
    with transaction.staging(out, private) as staged:
        yield staged / "files"
        with transaction.locked(out, private):
            ledger = read_ledger(out)
            new = files_under(staged / "files")
            ours = untouched(out, {file: ledger[file] for file in new if file in ledger})
            refuse_losses(out, new, ours, identities(READ), "folder for the parameter out")
            ledger |= {file: digest(path) for file, path in new.items()}
            write(staged / LEDGER, json.dumps(ledger, indent=1))
            transaction.change(out, new | {LEDGER: staged / LEDGER}, (), private)

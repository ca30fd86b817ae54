"""Changing several files of a folder, wholly or not at all."""

import json
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from recfolio.engine.cache import digest
from recfolio.errors import RecfolioError

UNDO = ".undo"  # copies of the old files, and while a change is under way, its list


@contextmanager
def _uninterrupted() -> Iterator[None]:
    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def is_inside(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())


def remove_folder(folder: Path) -> None:
    for path in folder.rglob("*"):
        with suppress(OSError):
            if not path.is_symlink():
                path.chmod(0o700)  # Windows deletes no read-only file
    shutil.rmtree(folder, ignore_errors=True)


def _remove_empty_folders(out: Path, files: Iterable[str]) -> None:
    for file in files:
        with suppress(OSError):
            for parent in Path(file).parents[:-1]:
                (out / parent).rmdir()


def undo(out: Path) -> None:
    """Take back a change that did not finish, be it by an error or by a kill."""
    if (listing := out / UNDO / "list.json").exists():
        files = json.loads(listing.read_bytes())
        for at, (file, existed) in enumerate(files):
            copy = out / UNDO / str(at)
            target = out / file
            if not is_inside(target, out):
                continue
            if not existed:
                target.unlink(missing_ok=True)
            elif copy.exists() and not (target.exists() and digest(target) == digest(copy)):
                copy.replace(target)
        _remove_empty_folders(out, (file for file, existed in files if not existed))
        listing.unlink()
    remove_folder(out / UNDO)


def change(out: Path, new: Mapping[str, Path], stale: Iterable[str]) -> None:
    """Delete the ``stale`` files and move the ``new`` ones in. The caller holds the lock.

    Deleting comes first: on a disk that ignores case, a stale name may be a new one's too.
    """
    files = [(file, (out / file).exists()) for file in (*stale, *new)]
    file = ""
    with _uninterrupted():
        try:
            (out / UNDO).mkdir()
            for at, (file, existed) in enumerate(files):
                if existed:
                    shutil.copy2(out / file, out / UNDO / str(at))
            (out / UNDO / "draft").write_text(json.dumps(files), encoding="utf-8")
            (out / UNDO / "draft").replace(out / UNDO / "list.json")
            for file, _ in files:
                if file in new:
                    (out / file).parent.mkdir(parents=True, exist_ok=True)
                    new[file].replace(out / file)
                else:
                    (out / file).unlink(missing_ok=True)
            (out / UNDO / "list.json").unlink()
        except OSError as error:
            raise RecfolioError(
                f"{out / file} cannot be replaced: {error.strerror or error}. If a program has it "
                "open, close it and run again. The earlier results are as they were."
            ) from None
        finally:
            undo(out)
        _remove_empty_folders(out, (file for file, _ in files if file not in new))

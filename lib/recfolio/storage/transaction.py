"""Changing several files of a folder, wholly or not at all."""

import json
import secrets
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from recfolio.errors import RecfolioError
from recfolio.storage.files import digest, make_folder, restrict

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


def _remove_unless_in_use(staged: Path) -> None:
    with suppress(OSError):  # as the lock's timeout is
        with FileLock(staged.with_suffix(".lock"), timeout=0):
            remove_folder(staged)
        staged.with_suffix(".lock").unlink()


@contextmanager
def staging(out: Path, private: bool) -> Iterator[Path]:
    """A closed folder inside ``out``, so that moving out of it is only a rename."""
    made = [folder for folder in (out, *out.parents) if not folder.exists()]
    make_folder(out, private)
    staged = out.absolute() / f".staging-{secrets.token_hex(4)}"
    try:
        for left_by_a_kill in filter(Path.is_dir, out.glob(".staging-*")):
            _remove_unless_in_use(left_by_a_kill)
        with FileLock(staged.with_suffix(".lock")):
            make_folder(staged, private=True)
            yield staged
    finally:
        _remove_unless_in_use(staged)
        with suppress(OSError):
            for new in made:
                new.rmdir()  # only if nothing was left in it


@contextmanager
def locked(out: Path, private: bool = False) -> Iterator[None]:
    """Hold the folder's lock, with any unfinished change taken back."""
    with FileLock(out / ".lock"):
        if private:
            restrict(out / ".lock")
        undo(out)
        yield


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


def change(out: Path, new: Mapping[str, Path], stale: Iterable[str], private: bool) -> None:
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
                    make_folder((out / file).parent, private)
                    if private:
                        restrict(new[file])
                    new[file].replace(out / file)
                else:
                    (out / file).unlink(missing_ok=True)
            (out / UNDO / "list.json").unlink()
        except OSError as error:
            is_locked = isinstance(error, PermissionError)
            remedy = " If a program has it open, close it and run again." * is_locked
            raise RecfolioError(
                f"{out / file} cannot be replaced: {error.strerror or error}."
                f"{remedy} The earlier results are as they were."
            ) from None
        finally:
            undo(out)
        _remove_empty_folders(out, (file for file, _ in files if file not in new))

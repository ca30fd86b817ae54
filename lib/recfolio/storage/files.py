"""Writing a file: wholly or not at all, and no more readable than the data that it comes from."""

import hashlib
import os
import re
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from recfolio.errors import RecfolioError

OWNER_ONLY = 0o700
STAGED = re.compile(r"[/\\]\.(staging-\w+|unfinished-sweep[/\\]\w+)[/\\][^/\\]+(?=[/\\])")
READ: set[Path] = set()  # the data files that this process has opened


def parts_of(folder: Path) -> list[Path]:
    """The data files of a folder, without those such as _SUCCESS. A file is its only part."""
    if not folder.is_dir():
        return [folder]
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(
        folder / path for path in paths if not any(part[0] in "._" for part in path.parts)
    )


def digest(path: Path) -> str:
    """The SHA-256 of a file, or of the names and the hashes of a folder's parts."""
    if path.is_dir():
        parts = (f"{digest(part)} {part.relative_to(path).as_posix()}\n" for part in parts_of(path))
        return hashlib.sha256("".join(parts).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_private(inputs: Iterable[Path], out: Path) -> bool:
    """Whether an input is closed to some users, by its mode or by a folder not around ``out``."""

    def lacks(path: Path, permission: int) -> bool:
        return path.exists() and path.stat().st_mode & permission != permission

    around = out.resolve() / "_"
    for path in map(Path.resolve, inputs if os.name == "posix" else ()):
        folders = (folder for folder in path.parents if folder not in around.parents)
        if lacks(path, stat.S_IRGRP | stat.S_IROTH):
            return True
        if any(lacks(folder, stat.S_IXGRP | stat.S_IXOTH) for folder in folders):
            return True
    return False


def restrict(path: Path) -> None:
    """Close a file or a folder to all but its owner."""
    with suppress(OSError):  # some disks have no permissions
        path.chmod(path.stat().st_mode & OWNER_ONLY)


def make_folder(folder: Path, private: bool = False) -> None:
    """With any parents. Folders that exist keep their permissions."""
    for missing in reversed([one for one in (folder, *folder.parents) if not one.exists()]):
        missing.mkdir(OWNER_ONLY if private and os.name == "posix" else 0o777, exist_ok=True)


@contextmanager
def whole(path: Path, private: bool = False) -> Iterator[Path]:
    """A draft to write to, which takes the file's name only once it is complete."""
    draft = path.with_name(f".draft-{secrets.token_hex(4)}{path.suffix}")
    try:
        make_folder(path.parent, private)
        draft.touch(0o600 if private else 0o666)
        yield draft
        draft.replace(path)
    except OSError as error:
        final = STAGED.sub("", str(path))
        raise RecfolioError(f"{final} cannot be written: {error.strerror or error}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def write(path: Path, content: str | bytes, private: bool = False) -> None:
    with whole(path, private) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)

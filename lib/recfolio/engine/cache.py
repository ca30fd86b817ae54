"""Slow results on disk, found again by their data, their settings and the library's source."""

import hashlib
import os
import pickle
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from platformdirs import user_cache_dir

from recfolio.errors import RecfolioError
from recfolio.locations import PACKAGE
from recfolio.storage.files import restrict, write

# Fitted models are large, and have their own limit so that they push out no result.
MAX_BYTES = {"result": 2 * 2**30, "fit": 2**29}
NUMERIC_PACKAGES = ("numpy", "scipy", "pandas", "numba", "implicit", "scikit-learn")


def cache_folder() -> Path | None:
    """Where slow results are kept, or None if caching is off."""
    chosen = os.environ.get("RECFOLIO_CACHE") or Path(user_cache_dir("recfolio")) / "results"
    return None if chosen == "off" else Path(chosen).expanduser()


@cache
def library_hash() -> str:
    """Changes with the library's source, and with the packages that do its arithmetic."""
    found = hashlib.sha256(" ".join(map(version, NUMERIC_PACKAGES)).encode())
    for path in sorted(PACKAGE.rglob("*.py"), key=Path.as_posix):
        found.update(path.read_text(encoding="utf-8").encode())
    return found.hexdigest()


def _entry(key: str, kind: str) -> Path | None:
    folder = cache_folder()
    name = hashlib.sha256(f"{library_hash()} {key}".encode()).hexdigest()
    return folder and folder / f"{name}.{kind}"


def fetch(key: str, kind: str = "result") -> Any:
    """The stored result, or None if there is none or it is damaged."""
    if path := _entry(key, kind):
        with suppress(OSError):
            stored = path.read_bytes()
            if hashlib.sha256(stored[32:]).digest() == stored[:32]:
                with suppress(OSError):
                    path.touch()
                return pickle.loads(stored[32:])
    return None


def store(key: str, result: Any, kind: str = "result") -> None:
    """For its owner alone, since it holds ids. A cache that cannot be written is not an error."""
    if path := _entry(key, kind):
        body = pickle.dumps(result, pickle.HIGHEST_PROTOCOL)
        with suppress(RecfolioError):  # `prune` takes a draft that a kill has left behind
            write(path, hashlib.sha256(body).digest() + body, private=True)


def _prune_to(most_bytes: int, paths: Iterable[Path]) -> None:
    entries = [(path.stat(), path) for path in paths]
    total = 0
    for stat, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        total += stat.st_size
        if total > most_bytes:
            path.unlink()
        elif stat.st_mode & 0o077:
            restrict(path)


def prune() -> None:
    """Drop the least recently used entries beyond `MAX_BYTES`. Close any that others can read."""
    if folder := cache_folder():
        for kind, most_bytes in MAX_BYTES.items():
            with suppress(OSError):  # another run may be pruning too
                _prune_to(most_bytes, folder.glob(f"*.{kind}"))

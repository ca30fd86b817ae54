"""A run's folder. New results are staged, and moved in only when all of them are ready."""

import json
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from recfolio.errors import RecfolioError
from recfolio.report.index import index_page

FORMAT_VERSION = 1
OURS = ("index.html", "notebooks", "tables", "figures", "lists", "splits")


def read_manifest(out: Path) -> dict[str, Any]:
    """The folder's manifest, or an empty one. Refuses a folder where a run could destroy work."""
    path = out / "manifest.json"
    if not path.exists():
        if taken := [name for name in OURS if (out / name).exists()]:
            raise RecfolioError(
                f"{out} is not a run's folder, and its {taken[0]} might be overwritten. "
                "Choose another --out."
            )
        return {"notebooks": {}}
    try:
        manifest = json.loads(path.read_text(encoding="utf-8"))
        newer, _ = manifest["format_version"] > FORMAT_VERSION, manifest["notebooks"]
    except (ValueError, KeyError, TypeError):
        raise RecfolioError(f"{path} is not a recfolio manifest. Choose another --out.") from None
    if newer:
        raise RecfolioError(
            f"{out} was written by a newer recfolio. Upgrade, or choose another --out."
        )
    return manifest


@contextmanager
def staging(out: Path) -> Iterator[Path]:
    """A private folder inside ``out``, so that moving out of it is only a rename."""
    is_new = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    try:
        read_manifest(out)
        with tempfile.TemporaryDirectory(prefix=".staging-", dir=out) as folder:
            yield Path(folder).absolute()
    finally:
        if is_new:
            with suppress(OSError):
                out.rmdir()  # only if the run left nothing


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


def commit(staged: Path, out: Path, records: list[dict[str, Any]]) -> dict[str, Any]:
    """Replace the results of the notebooks that ran. Other notebooks' and users' files stay.

    Each record's files are under ``staged / record["name"]``.
    """
    with FileLock(out / ".lock"), _uninterrupted():
        before = read_manifest(out)["notebooks"]
        after = dict(sorted((before | {record["name"]: record for record in records}).items()))
        skipped = {
            name: why for record in after.values() for name, why in record["skipped"].items()
        }
        manifest = {"format_version": FORMAT_VERSION, "skipped": skipped, "notebooks": after}

        def locate(record: dict[str, Any], file: str) -> Path:
            return staged / record["name"] / file if record in records else out / file

        (staged / "index.html").write_text(index_page(manifest, locate), encoding="utf-8")
        text = json.dumps(manifest, indent=1, ensure_ascii=False)
        (staged / "manifest.json").write_text(text + "\n", encoding="utf-8")

        moves = [(staged / r["name"] / file, out / file) for r in records for file in r["files"]]
        moves += [(staged / name, out / name) for name in ("index.html", "manifest.json")]
        for _, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
        for source, target in moves:
            source.replace(target)

        current = {file for record in after.values() for file in record["files"]}
        for file in {file for record in before.values() for file in record["files"]} - current:
            if (out / file).resolve().is_relative_to(out.resolve()):
                (out / file).unlink(missing_ok=True)
                with suppress(OSError):
                    (out / file).parent.rmdir()
    return manifest

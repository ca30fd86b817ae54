"""A run folder's manifest: what each notebook wrote there, and from what.

It names no user and no folder. What a rerun on this machine needs of those is in `LOCAL`.
"""

import json
from collections.abc import Collection, Iterable
from pathlib import Path, PurePath
from typing import Any

from pydantic import BaseModel, StrictInt

from recfolio.errors import RecfolioError
from recfolio.report.command import for_the_page, without_folders
from recfolio.report.record import Record
from recfolio.settings import PERSONAL_PARAMETERS
from recfolio.storage.files import digest

FORMAT_VERSION = 1
EVALUATION = "evaluate"  # the name of the one record in a folder that `evaluate` wrote
EVALUATION_TABLES = ("table2", "checks", "per_user", "uniqueness", "significance")
AS_GIVEN = "the files as given"
LOCAL = "rerun/local.json"
LOCAL_FIELDS = {"parameters", "given", "inputs", "read", "rerun", "runs", "picks"}


class _Version(BaseModel):
    format_version: StrictInt


class Manifest(_Version):
    skipped: dict[str, str] = {}
    notebooks: dict[str, Record]

    @classmethod
    def of(cls, records: Iterable[Record]) -> "Manifest":
        notebooks = {one.name: one for one in sorted(records, key=lambda one: one.name)}
        skipped = {name: why for one in notebooks.values() for name, why in one.skipped.items()}
        return cls(format_version=FORMAT_VERSION, skipped=skipped, notebooks=notebooks)

    def to_text(self) -> str:
        not_kept = {"notebooks": {"__all__": {"whole_warnings", "opened"}}}
        content = self.model_dump(exclude=not_kept, exclude_none=True)
        return json.dumps(content, indent=1, ensure_ascii=False) + "\n"


def short_names(files: Collection[str]) -> dict[str, str]:
    """For each file, as little of the end of its path as tells it from the others."""
    parts = {file: PurePath(file).parts for file in files}

    def short(own: tuple[str, ...]) -> str:
        others = [other for other in parts.values() if other != own]
        lengths = range(1, len(own))
        length = next((n for n in lengths if all(o[-n:] != own[-n:] for o in others)), len(own))
        return "/".join(part for part in own[-length:] if part not in ("/", "..", "~"))

    return {file: short(own) for file, own in parts.items()}


def _impersonal_parameters(parameters: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value if name in ("title", "labels") else without_folders(value)
        for name, value in parameters.items()
        if name not in PERSONAL_PARAMETERS
    }


def impersonal(record: Record) -> Record:
    """A copy for the manifest and the report."""
    record = record.model_copy(deep=True)
    record.parameters = _impersonal_parameters(record.parameters)
    record.given = record.given and _impersonal_parameters(record.given)
    record.inputs = {name: record.inputs[file] for file, name in short_names(record.inputs).items()}
    record.read = list(short_names(files_not_held(record)).values())
    record.picks = None
    record.blocks = [block for block in record.blocks if not record.is_personal(block.files[0])]
    if (kept := record.rerun) and not record.is_shared:
        names = short_names(kept.data).items()
        kept.data = {name: (name, kept.data[typed][1]) for typed, name in names}
        kept.originals = {}
    runs = record.runs or []
    for run, shown in zip(runs, for_the_page([run.parameters for run in runs]), strict=True):
        run.parameters = shown
    return record


def files_not_held(record: Record) -> list[str]:
    held = record.rerun.originals if record.rerun else {}
    return [file for file in record.read if file not in held]


def local_text(records: Iterable[Record]) -> str:
    content = {one.name: one.model_dump(include=LOCAL_FIELDS, exclude_none=True) for one in records}
    return json.dumps(content, indent=1, ensure_ascii=False) + "\n"


def _with_local(content: Any, out: Path) -> dict[str, Record]:
    records = Manifest.model_validate(content).notebooks
    local = json.loads((out / LOCAL).read_bytes()) if (out / LOCAL).exists() else {}
    return {
        name: Record.model_validate(content["notebooks"][name] | local.get(name, {}))
        for name in records
    }


def _evaluation_without_manifest(out: Path) -> dict[str, Record]:
    """In version 0.1, `evaluate` wrote no manifest, but its table says where it is from."""
    files = [f"tables/{name}.csv" for name in EVALUATION_TABLES]
    summary, checks = out / files[0], out / files[1]
    is_ours = summary.is_file() and summary.read_bytes().rstrip().endswith(AS_GIVEN.encode())
    return {EVALUATION: Record(name=EVALUATION, files=files)} if is_ours and checks.exists() else {}


def read_records(out: Path) -> dict[str, Record]:
    if not (path := out / "manifest.json").exists():
        return _evaluation_without_manifest(out)
    try:
        content = json.loads(path.read_bytes())
        if _Version.model_validate(content).format_version <= FORMAT_VERSION:
            return _with_local(content, out)
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise RecfolioError(
            f"{path} is damaged, or is not a recfolio manifest. Choose another --out."
        ) from None
    raise RecfolioError(f"{out} was written by a newer recfolio. Upgrade, or choose another --out.")


def why_out_of_date(record: Record, newer: list[Record]) -> str | None:
    for name, then in record.inputs.items():
        if (path := Path(name)).is_absolute() and path.exists() and digest(path) != then:
            return f"{path.name} has changed since. Run it again."
    for other in newer:
        for name in record.data.keys() & other.data.keys():
            if record.data[name].sha256 != other.data[name].sha256:
                return f"Its {name} is not the data that {other.name} read later. Run it again."
    return None

"""A run folder's manifest: what each notebook wrote there, and from what."""

import hashlib
import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from recfolio.errors import RecfolioError

FORMAT_VERSION = 1
EVALUATION = "evaluate"
EVALUATION_TABLES = ("table2", "checks", "per_user", "uniqueness", "significance")
AS_GIVEN = "the files as given"
Record = dict[str, Any]


class _Block(BaseModel):
    files: list[str] = Field(min_length=1)


class _Data(BaseModel):
    sha256: str
    notes: list[str] = []


class _Record(BaseModel):
    """What every record has. Those of the first release have no ``digests`` or ``inputs``."""

    name: str
    title: str
    files: list[str]
    parameters: dict[str, Any]
    data: dict[str, _Data]
    skipped: dict[str, str]
    findings: list[str]
    blocks: list[_Block]
    digests: dict[str, str] = {}
    inputs: dict[str, str] = {}


class _Manifest(BaseModel, strict=True):
    format_version: int
    notebooks: dict[str, Any]


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def new_record(name: str, **entries: Any) -> Record:
    blank: Record = {key: {} for key in ("parameters", "data", "skipped")}
    blank |= {key: [] for key in ("findings", "blocks", "files")}
    return {"name": name, "title": name, **blank, **entries}


def _first_evaluation(out: Path) -> dict[str, Record]:
    """The first release's `evaluate` wrote no manifest, but its table says where it is from."""
    summary = out / "tables" / "table2.csv"
    if not (summary.is_file() and summary.read_bytes().rstrip().endswith(AS_GIVEN.encode())):
        return {}
    files = [f"tables/{name}.csv" for name in EVALUATION_TABLES]
    return {EVALUATION: new_record(EVALUATION, files=files)} if (out / files[1]).exists() else {}


def read_records(out: Path) -> dict[str, Record]:
    if not (path := out / "manifest.json").exists():
        return _first_evaluation(out)
    try:
        manifest = json.loads(path.read_bytes())
        version = manifest["format_version"]
        if version <= FORMAT_VERSION:
            for record in _Manifest.model_validate(manifest).notebooks.values():
                _Record.model_validate(record)
            return manifest["notebooks"]
    except (ValueError, KeyError, TypeError, ValidationError):
        raise RecfolioError(
            f"{path} is damaged, or is not a recfolio manifest. Choose another --out."
        ) from None
    raise RecfolioError(f"{out} was written by a newer recfolio. Upgrade, or choose another --out.")


def why_out_of_date(record: Record, newer: list[Record]) -> str | None:
    for name, then in record.get("inputs", {}).items():
        if (path := Path(name)).is_file() and digest(path) != then:
            return f"{path.name} has changed since. Run it again."
    for other in newer:
        for name in record["data"].keys() & other["data"].keys():
            if record["data"][name]["sha256"] != other["data"][name]["sha256"]:
                return f"Its {name} is not the data that {other['name']} read later. Run it again."
    return None

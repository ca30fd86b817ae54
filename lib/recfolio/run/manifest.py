"""A run folder's manifest: what each notebook wrote there, and from what."""

import json
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, StrictInt

from recfolio.engine.cache import digest
from recfolio.errors import RecfolioError
from recfolio.report.record import Record

FORMAT_VERSION = 1
EVALUATION = "evaluate"  # the name of the one record in a folder that `evaluate` wrote
EVALUATION_TABLES = ("table2", "checks", "per_user", "uniqueness", "significance")
AS_GIVEN = "the files as given"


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
        not_kept = {"notebooks": {"__all__": {"whole_warnings"}}}
        content = self.model_dump(exclude=not_kept, exclude_none=True)
        return json.dumps(content, indent=1, ensure_ascii=False) + "\n"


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
            return Manifest.model_validate(content).notebooks
    except ValueError:
        raise RecfolioError(
            f"{path} is damaged, or is not a recfolio manifest. Choose another --out."
        ) from None
    raise RecfolioError(f"{out} was written by a newer recfolio. Upgrade, or choose another --out.")


def why_out_of_date(record: Record, newer: list[Record]) -> str | None:
    for name, then in record.inputs.items():
        if (path := Path(name)).is_file() and digest(path) != then:
            return f"{path.name} has changed since. Run it again."
    for other in newer:
        for name in record.data.keys() & other.data.keys():
            if record.data[name].sha256 != other.data[name].sha256:
                return f"Its {name} is not the data that {other.name} read later. Run it again."
    return None

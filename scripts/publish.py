"""Rewrite the committed notebooks' outputs, docs/tables and the README's figure from real data.

    python scripts/publish.py [RUN_FOLDER]

With a folder, its finished run of every notebook is published instead of a new one.
"""

import json
import shutil
import sys
from pathlib import Path

import nbformat
import pandas as pd

from recfolio import RecfolioError, Settings, load
from recfolio.notebook import files as notebooks
from recfolio.notebook import published
from recfolio.report.record import Record
from recfolio.run import runner
from recfolio.run.discussion import PUBLISHED_DATA
from recfolio.run.manifest import Manifest, read_records
from recfolio.storage.files import write
from recfolio.tuning import journal

ROOT = Path(__file__).resolve().parents[1]
# Not kept: a real user's lists, and tables that the docs and the discussion do not draw on.
LEFT_OUT = (
    "example_lists",
    "before_and_after",
    "table2_splits",
    "beyond_accuracy",
    "study_times",
    "character_trials",
)


def check_defaults(out: Path) -> None:
    records = read_records(out)
    if not set(PUBLISHED_DATA) <= {name for record in records.values() for name in record.data}:
        raise RecfolioError(f"Publishing needs a run on all of {', '.join(PUBLISHED_DATA)}.")
    for path in notebooks.shipped_notebooks():
        ran, current = (notebooks.read(p).cells for p in (out / "notebooks" / path.name, path))
        if [cell.source for cell in ran] != [cell.source for cell in current]:
            raise RecfolioError(f"{path.name} was run with other parameters, or has changed since.")


def stamp_notebooks() -> None:
    """Say that each notebook's metadata describes its code as it now is."""
    for path in notebooks.shipped_notebooks():
        notebook = notebooks.read(path)
        notebook.metadata["recfolio"]["code"] = notebooks.code_hash(notebook)
        nbformat.write(notebook, path)


def write_manifest(out: Path) -> None:
    """Enough of the run's manifest for `recfolio verify docs`."""
    records = []
    for name, record in read_records(out).items():
        tables = [file for file in record.files if file.startswith("tables/")]
        left_out = [file for file in tables if not (ROOT / "docs" / file).exists()]
        records.append(
            Record(
                name=name,
                files=[file for file in tables if file not in left_out],
                left_out=left_out,
                data=record.data,
                skipped=record.skipped,
                versions=record.versions,
            )
        )
    (ROOT / "docs" / "manifest.json").write_text(Manifest.of(records).to_text(), "utf-8")


def write_published_run(out: Path) -> None:
    """What a running notebook compares itself with, to know whether its text still applies."""
    runs = {}
    for path in notebooks.shipped_notebooks():
        number = path.name[:2]
        usual = Settings().model_dump(mode="json")
        own = {k: v for k, v in notebooks.parameters(path).items() if v not in (None, usual[k])}
        table = pd.read_csv(out / "tables" / f"key_figures_{number}.csv")
        runs[number] = {"parameters": own, "key_figures": dict(table.to_numpy())}
    text = json.dumps(runs, indent=2, ensure_ascii=False) + "\n"
    (ROOT / "data" / published.FILE).write_text(text, "utf-8")


def main() -> None:
    out = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "results"
    if not sys.argv[1:]:
        stamp_notebooks()
        for name in PUBLISHED_DATA:
            load(name)
        runner.run([path.stem for path in notebooks.shipped_notebooks()], {}, out)
    check_defaults(out)
    for path in notebooks.shipped_notebooks():
        shutil.copyfile(out / "notebooks" / path.name, path)
    shutil.copyfile(out / "figures" / "table2.png", ROOT / "docs" / "table2.png")
    shutil.rmtree(ROOT / "docs" / "tables", ignore_errors=True)
    unwanted = shutil.ignore_patterns(
        "*.tex", "*.txt", "*.bib", *(f"{name}.csv" for name in LEFT_OUT)
    )
    shutil.copytree(out / "tables", ROOT / "docs" / "tables", ignore=unwanted)
    shutil.rmtree(ROOT / "docs" / "rerun", ignore_errors=True)
    for searches in out.glob(f"rerun/*/{journal.FILE}"):  # so that `verify` need not search again
        write(ROOT / "docs" / searches.relative_to(out), searches.read_bytes())
    write_manifest(out)
    write_published_run(out)


if __name__ == "__main__":
    try:
        main()
    except RecfolioError as error:
        sys.exit(f"Error: {error}")

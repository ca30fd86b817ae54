"""Running notebooks through papermill, into a run's folder."""

import json
import logging
import os
import platform
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any

import nbformat
import papermill
from nbclient.exceptions import DeadKernelError

from recfolio import discussion, notebooks, run_folder
from recfolio.compute.cache import NUMERIC_PACKAGES
from recfolio.errors import RecfolioError, Unavailable
from recfolio.kernels import Kernel
from recfolio.locations import RECORD
from recfolio.paper.protocols import PAPER_DATA
from recfolio.plan import TASK_DATA, DataCheck, Step, note, plan
from recfolio.report import html
from recfolio.report.words import listed

PACKAGES = ("recfolio", *NUMERIC_PACKAGES, "optuna", "papermill")


class NotebookFailed(Exception):
    """A notebook stopped for a reason other than bad input."""


def _execute(path: Path, parameters: dict[str, Any], kernel: Kernel) -> Any:
    handle, draft = tempfile.mkstemp(".ipynb", "recfolio-")
    os.close(handle)
    for noisy in ("papermill", "asyncio"):  # each would report a failure a second time
        logging.getLogger(noisy).setLevel(logging.CRITICAL)
    failure = None
    try:
        return papermill.execute_notebook(
            notebooks.read(path),
            draft,
            parameters,
            kernel_name="python3",
            language="python",
            km=kernel,
            progress_bar=False,
            request_save_on_cell_execute=False,
            stderr_file=sys.stderr,
        )
    except papermill.PapermillExecutionError as error:
        if error.ename in (RecfolioError.__name__, Unavailable.__name__):
            raise RecfolioError(error.evalue) from None
        failure = f"{error.ename}: {error.evalue}"
    except DeadKernelError:
        failure = "its kernel died, which usually means that memory ran out"
    finally:
        if failure is None:
            Path(draft).unlink()
    raise NotebookFailed(f"{path.stem} failed: {failure}. The notebook so far is in {draft}.")


def _run_one(path: Path, parameters: dict[str, Any], folder: Path, kernel: Kernel) -> Any:
    (folder / "notebooks").mkdir(parents=True)
    kernel.begin(folder, shared=path in notebooks.shipped_notebooks())
    notebook = _execute(path, parameters, kernel)
    if any(c.metadata.get("papermill", {}).get("status") != "completed" for c in notebook.cells):
        raise KeyboardInterrupt  # papermill returns as usual when a cell is interrupted
    return notebook


def _keep(
    notebook: Any, path: Path, parameters: dict[str, Any], folder: Path, beside: set[str]
) -> dict[str, Any]:
    """Save an executed notebook and its page, and return its record for the manifest."""
    record: dict[str, Any] = {
        "parameters": parameters,
        "data": {},
        "skipped": {},
        "findings": [],
        "blocks": [],
    }
    if (folder / RECORD).exists():
        record = json.loads((folder / RECORD).read_text())
    if not discussion.repeats_published_run(notebook, parameters, record):
        discussion.leave_out(notebook)
    notebooks.tidy(notebook)
    title, saved = notebooks.title(notebook), folder / "notebooks" / path.name
    nbformat.write(notebook, saved)
    saved.with_suffix(".html").write_text(
        html.notebook_page(notebook, title, beside), encoding="utf-8"
    )
    files = sorted(f.relative_to(folder).as_posix() for f in folder.glob("*/**/*") if f.is_file())
    versions = {"python": platform.python_version(), **{name: version(name) for name in PACKAGES}}
    return {"name": path.stem, "title": title, **record, "files": files, "versions": versions}


def summary(records: Sequence[dict[str, Any]]) -> list[str]:
    """What was reproduced, and what was not."""
    lines = []
    for record in records:
        used = (
            name
            + ("" if data["in_paper"] or record["name"] in TASK_DATA else " (not the paper's data)")
            for name, data in record["data"].items()
        )
        lines.append(f"Ran {record['name']} on {listed(used)}.")
    data = {record["name"]: record["data"] for record in records}
    targets = (
        ("01_data", "Table 1", (*PAPER_DATA["bias"], *PAPER_DATA["comparative"], "facebook")),
        ("03_bias_analysis", "Table 2 and Figure 1", (*PAPER_DATA["bias"], "facebook")),
        ("04_comparative_analysis", "Figure 2", PAPER_DATA["comparative"]),
    )
    for notebook, what, names in targets:
        for heading, wanted in (("Reproduced", True), ("Not reproduced", False)):
            if notebook in data and (
                found := [n for n in names if (n in data[notebook]) == wanted]
            ):
                named = listed(found).replace("facebook", "facebook (private data)")
                lines.append(f"{heading}: the paper's {what} for {named}.")
    skipped = {name: why for record in records for name, why in record["skipped"].items()}
    lines += dict.fromkeys(text for record in records for text in record.get("warnings", ()))
    return lines + [f"Skipped {name}: {why}" for name, why in skipped.items()]


def execute(steps: Sequence[Step], out: Path, **facts: Any) -> list[dict[str, Any]]:
    """Run notebooks that have been checked. ``facts`` go into each one's record."""
    with run_folder.staging(out) as staged:
        beside = {step.path.stem for step in steps} | set(
            run_folder.read_manifest(out)["notebooks"]
        )
        kept = []
        with Kernel() as kernel, ThreadPoolExecutor(1) as meanwhile:
            for at, step in enumerate(steps, 1):
                path, parameters = step.path, step.parameters
                note(f"[{at}/{len(steps)}] {path.stem}")
                start, folder = time.monotonic(), staged / path.stem
                notebook = _run_one(path, parameters, folder, kernel)
                kept.append(meanwhile.submit(_keep, notebook, path, parameters, folder, beside))
                note(f"      {time.monotonic() - start:.0f} s")
        records = [future.result() | facts for future in kept]
        run_folder.commit(staged, out, records)
    return records


def run(
    names: Sequence[str], parameters: dict[str, Any], out: Path, strict: bool = False
) -> list[dict[str, Any]]:
    """Run the named notebooks: by default all of them, or 01 to 04 if ``data`` is given."""
    steps = plan(names, parameters)
    run_folder.read_manifest(out)
    DataCheck(strict)(steps)
    return execute(steps, out)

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
from recfolio.algorithms.catalog import built_in
from recfolio.compute import threads
from recfolio.compute.cache import NUMERIC_PACKAGES
from recfolio.errors import RecfolioError, Unavailable, unknown
from recfolio.io import code
from recfolio.io.loading import load, load_available
from recfolio.kernels import Kernel
from recfolio.locations import RECORD
from recfolio.paper.protocols import PAPER_DATA, USUAL_DATA, prepare_by, splitter_by
from recfolio.report import html
from recfolio.report.words import listed, preparation
from recfolio.settings import Settings, gather_dotted

STUDY = ("01", "02", "03", "04")
DATA_USES = {
    "00_tutorial": ("tutorial",),
    "01_data": ("bias", "comparative"),
    "02_algorithms": ("bias",),
    "03_bias_analysis": ("bias",),
    "04_comparative_analysis": ("comparative",),
    "05_replication": ("bias",),
    "06_beyond_the_paper": ("bias", "time"),
}
FIXED_ALGORITHMS = {"04_comparative_analysis": ("iknn",), "05_replication": Settings().algorithms}
PACKAGES = ("recfolio", *NUMERIC_PACKAGES, "scikit-learn", "papermill")


class NotebookFailed(Exception):
    """A notebook stopped for a reason other than bad input."""


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _check_data(paths: Sequence[Path], settings: Settings, strict: bool) -> None:
    """Fetch, read and filter everything once, so that bad input stops the run before any work."""
    outcomes: dict[str, Any] = {}

    def read(source: str) -> Any:
        if source not in outcomes:
            try:
                outcomes[source] = dataset = load(source, settings)
                note(f"{dataset.name}: {' '.join(dataset.notes)}")
            except Unavailable as error:
                if strict:
                    raise RecfolioError(str(error)) from None
                outcomes[source] = error
                note(str(error))
        if isinstance(outcomes[source], Unavailable):
            raise outcomes[source]
        return outcomes[source]

    for use in dict.fromkeys(use for path in paths for use in DATA_USES.get(path.stem, ())):
        for dataset in load_available(settings.data or USUAL_DATA[use], read)[0]:
            if use in PAPER_DATA:
                prepared = prepare_by(dataset, use, settings)
                try:
                    splitter_by(prepared, settings)(prepared.interactions)
                except RecfolioError as error:
                    raise RecfolioError(f"{dataset.name}: {error}") from None
                note(preparation(prepared))


def _check_code(declared: dict[Path, Any], values: dict[str, Any], settings: Settings) -> None:
    """Load every algorithm and metric, and try the hyperparameters on them."""
    code.resolve_metrics(settings.extra_metrics)
    keys: list[str] = []
    for path, own in declared.items():
        usual = FIXED_ALGORITHMS.get(path.stem, () if path.stem in DATA_USES else built_in())
        names = ("algorithms", "extra_algorithms")
        chosen = Settings(**{name: values.get(name, own[name]) for name in names if name in own})
        algorithms = chosen.algorithms if "algorithms" in own else ()
        keys += code.entrants((*algorithms, *chosen.extra_algorithms), settings.fixed)
        keys += code.entrants(() if algorithms else usual, settings.fixed)
    code.refuse_unused(settings.hyperparameters, dict.fromkeys(keys))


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
            name + ("" if data["in_paper"] else " (not the paper's data)")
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


def run(
    names: Sequence[str], parameters: dict[str, Any], out: Path, strict: bool = False
) -> list[dict[str, Any]]:
    """Run the named notebooks: by default all of them, or 01 to 04 if ``data`` is given."""
    parameters = gather_dotted(parameters)
    names = names or (STUDY if parameters.get("data") else ())
    paths = list({p.stem: p for p in map(notebooks.find, names)}.values())
    paths = paths or notebooks.shipped_notebooks()
    declared = {path: notebooks.parameters(path) for path in paths}
    accepted = dict.fromkeys(name for own in declared.values() for name in own)
    for name in parameters:
        if name == "out":
            raise RecfolioError("Give the folder with --out, not as a parameter.")
        if name in Settings.model_fields and name not in accepted:
            raise RecfolioError(f"No notebook of this run has the parameter {name!r}.")
        if name not in accepted:
            raise unknown("parameter", name, accepted)
    checked = {name: value for name, value in parameters.items() if name in Settings.model_fields}
    settings = Settings(**checked)
    values = parameters | settings.model_dump(mode="json", include=set(checked))
    _check_code(declared, values, settings)
    threads.budget()
    if address := os.environ.get("RECFOLIO_SCHEDULER"):
        from recfolio.compute.cluster import connect

        connect(address)

    with run_folder.staging(out) as staged:
        _check_data(paths, settings, strict)
        kept, beside = (
            [],
            {path.stem for path in paths} | set(run_folder.read_manifest(out)["notebooks"]),
        )
        with Kernel() as kernel, ThreadPoolExecutor(1) as meanwhile:
            for at, path in enumerate(paths, 1):
                note(f"[{at}/{len(paths)}] {path.stem}")
                own = {name: value for name, value in values.items() if name in declared[path]}
                start, folder = time.monotonic(), staged / path.stem
                notebook = _run_one(path, own, folder, kernel)
                kept.append(meanwhile.submit(_keep, notebook, path, own, folder, beside))
                note(f"      {time.monotonic() - start:.0f} s")
        records = [future.result() for future in kept]
        run_folder.commit(staged, out, records)
    return records

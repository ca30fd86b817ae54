"""Running notebooks through papermill, into a run's folder."""

import json
import logging
import platform
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from threading import current_thread
from typing import Any

import nbformat
import papermill
from nbclient.exceptions import DeadKernelError

from recfolio.compute import threads
from recfolio.compute.cache import NUMERIC_PACKAGES
from recfolio.errors import RecfolioError, Unavailable
from recfolio.locations import RECORD
from recfolio.notebook import files as notebooks
from recfolio.paper.protocols import PAPER_DATA
from recfolio.report import html
from recfolio.report._sentences import TEXTS
from recfolio.run import discussion, inputs
from recfolio.run import folder as run_folder
from recfolio.run._reads import READ
from recfolio.run._rerun import keep_for_rerun
from recfolio.run.kernel import Kernel
from recfolio.run.manifest import new_record
from recfolio.run.plan import DataCheck, Step, note, plan

PACKAGES = ("recfolio", *NUMERIC_PACKAGES, "optuna", "papermill")
_VERSIONS = {"python": platform.python_version(), **{name: version(name) for name in PACKAGES}}


class NotebookFailed(Exception):
    """A notebook stopped for a reason other than bad input."""


def _execute(path: Path, parameters: dict[str, Any], kernel: Kernel) -> Any:
    for noisy in ("papermill", "asyncio"):  # each would report a failure a second time
        logging.getLogger(noisy).setLevel(logging.CRITICAL)
    started: list[Any] = []
    try:
        notebook = papermill.execute_notebook(
            notebooks.read(path),
            None,
            parameters,
            kernel_name="python3",
            language="python",
            km=kernel,
            progress_bar=False,
            request_save_on_cell_execute=False,
            stderr_file=sys.stderr,
            on_notebook_start=lambda notebook: started.append(notebook),
        )
    except papermill.PapermillExecutionError as error:
        if error.ename in (RecfolioError.__name__, Unavailable.__name__):
            raise RecfolioError(error.evalue) from None
        failure = f"{error.ename}: {error.evalue}"
    except DeadKernelError:
        if kernel._aborted:
            raise
        failure = "its kernel died, which usually means that memory ran out"
    else:
        # papermill returns as usual when a cell exits, or is interrupted.
        if all(
            c.metadata.get("papermill", {}).get("status") == "completed" for c in notebook.cells
        ):
            return notebook
        outputs = (output for cell in notebook.cells for output in cell.get("outputs", ()))
        if not any(output.get("ename") == "SystemExit" for output in outputs):
            raise KeyboardInterrupt
        failure = "a cell raised SystemExit"
    with tempfile.NamedTemporaryFile(
        "w", encoding="utf-8", suffix=".ipynb", prefix="recfolio-", delete=False
    ) as draft:
        nbformat.write(started[0] if started else notebooks.read(path), draft)
    raise NotebookFailed(f"{path.stem} failed: {failure}. The notebook so far is in {draft.name}.")


def _run_one(path: Path, parameters: dict[str, Any], folder: Path, kernel: Kernel) -> Any:
    (folder / "notebooks").mkdir(parents=True)
    is_shipped = path in notebooks.shipped_notebooks()
    kernel.begin(folder, None if is_shipped else path.absolute().parent)
    return _execute(path, parameters, kernel)


def _keep(
    notebook: Any, path: Path, parameters: dict[str, Any], folder: Path, beside: set[str], out: Path
) -> dict[str, Any]:
    """Save an executed notebook and its page, and return its record for the manifest."""
    record, about = new_record(path.stem, parameters=parameters), notebooks._about(notebook)
    record["given"] = parameters
    if about.reproduces:
        names = [name for reads in about.reads for name in PAPER_DATA.get(str(reads.prepare), ())]
        record["reproduces"] = about.reproduces, names
    record["own_study"] = any(reads.prepare == "own" for reads in about.reads)
    if (folder / RECORD).exists():
        record |= json.loads((folder / RECORD).read_bytes())
    if not discussion.repeats_published_run(notebook, parameters, record):
        discussion.leave_out(notebook)
    notebooks.tidy(notebook)
    title, saved = notebooks.title(notebook), folder / "notebooks" / path.name
    page = html.notebook_page(notebook, title, beside, record)
    saved.with_suffix(".html").write_text(page, "utf-8")
    if (earlier := out / "notebooks" / path.name).exists() and earlier.samefile(path):
        saved = saved.with_stem(f"{path.stem}-rerun")  # an input is never replaced
    nbformat.write(notebook, saved)
    files = sorted(f.relative_to(folder).as_posix() for f in folder.glob("*/**/*") if f.is_file())
    read = (folder / READ).read_text("utf-8").splitlines() if (folder / READ).exists() else []
    record["read"] = sorted({one for one in read if not Path(one).is_relative_to(folder.resolve())})
    return record | {"title": title, "files": files, "versions": _VERSIONS}


def summary(records: Sequence[dict[str, Any]]) -> list[str]:
    """What was reproduced, and what was not."""
    lines = TEXTS.get_template("summary.txt").render(records=records).splitlines()
    return list(dict.fromkeys(filter(None, lines)))


def _side_by_side(steps: Sequence[Step], run: Callable[[int, Kernel], None]) -> None:
    """Two shipped notebooks at a time, since one leaves a core idle while it reads and draws.

    A user's own notebooks run in turn, because one may need what another has written.
    """
    are_ours = {step.path for step in steps} <= set(notebooks.shipped_notebooks())
    at_once = 2 if are_ours and threads.budget() >= max(2, threads._cores()) else 1
    with Kernel() as first, Kernel() as second, ThreadPoolExecutor(1) as pool:
        kernels, failures = {current_thread(): first}, list[BaseException]()

        def run_or_end_both(at: int) -> None:
            try:
                run(at, kernels.get(current_thread(), second))
            except BaseException as error:
                failures.append(error)
                first._abort()
                second._abort()
                raise failures[0] from None

        with threads.limited_to(at_once):
            threads._share(pool, run_or_end_both, range(len(steps)))


def _produce(steps: Sequence[Step], staged: Path, out: Path, **facts: Any) -> list[dict[str, Any]]:
    """Run the notebooks into ``staged``, for the folder ``out``, and return their records."""
    beside = {step.path.stem for step in steps} | set(run_folder.read_manifest(out)["notebooks"])
    records = [
        {"inputs": inputs.digests(step), "rerun": keep_for_rerun(step, staged / step.path.stem)}
        for step in steps
    ]
    watched, kept = inputs._watched(steps), dict[int, Any]()

    def run(at: int, kernel: Kernel) -> None:
        path, parameters, start = steps[at].path, steps[at].parameters, time.monotonic()
        note(f"[{at + 1}/{len(steps)}] {path.stem}")
        notebook = _run_one(path, parameters, folder := staged / path.stem, kernel)
        kept[at] = meanwhile.submit(_keep, notebook, path, parameters, folder, beside, out)
        note(f"      {path.stem} took {time.monotonic() - start:.0f} s")

    with ThreadPoolExecutor(1) as meanwhile:
        _side_by_side(steps, run)
    inputs._refuse_changed(watched)
    return [kept[at].result() | facts | own for at, own in enumerate(records)]


def execute(steps: Sequence[Step], out: Path, **facts: Any) -> list[dict[str, Any]]:
    """Run notebooks that have been checked. ``facts`` go into each one's record."""
    with run_folder.staging(out) as staged:
        records = _produce(steps, staged, out, **facts)
        used = [path for step in steps for path in (step.path, *inputs.files_of(step))]
        run_folder.commit(staged, out, records, used)
    return records


def run(
    names: Sequence[str], parameters: dict[str, Any], out: Path, strict: bool = False
) -> list[dict[str, Any]]:
    """Run the notebooks that `plan` picks."""
    steps = plan(names, parameters)
    run_folder.read_manifest(out)
    DataCheck(strict)(steps)
    return execute(steps, out)

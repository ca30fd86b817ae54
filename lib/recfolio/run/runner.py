"""Running notebooks through papermill, into a run's folder."""

import json
import logging
import platform
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from threading import current_thread
from typing import Any

import nbformat
import papermill
from nbclient.exceptions import DeadKernelError

from recfolio.engine import threads
from recfolio.engine.cache import NUMERIC_PACKAGES
from recfolio.engine.progress import note
from recfolio.errors import RecfolioError, Unavailable
from recfolio.locations import RECORD
from recfolio.notebook import files as notebooks
from recfolio.paper.protocols import PAPER_DATA
from recfolio.report import html
from recfolio.report.record import Record
from recfolio.run import discussion, inputs
from recfolio.run import folder as run_folder
from recfolio.run.kernel import Kernel
from recfolio.run.plan import DataCheck, Step, plan
from recfolio.run.rerun import keep_for_rerun
from recfolio.storage.files import is_private, write
from recfolio.storage.transaction import staging

PACKAGES = ("recfolio", *NUMERIC_PACKAGES, "optuna", "papermill")


def versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in PACKAGES}}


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
        if kernel.aborted:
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
    is_shipped = path in notebooks.shipped_notebooks()
    kernel.begin(folder, None if is_shipped else path.absolute().parent)
    return _execute(path, parameters, kernel)


def _keep(notebook: Any, step: Step, folder: Path, beside: set[str], out: Path) -> Record:
    """Save an executed notebook and its page, and return its record for the manifest."""
    path, about = step.path, step.about
    record = Record(name=path.stem, parameters=step.parameters)
    if (folder / RECORD).exists():  # the notebook has a page, which wrote it
        record = Record.model_validate(json.loads((folder / RECORD).read_bytes()))
    record.name = path.stem
    record.title = notebooks.title(notebook)
    record.given = step.parameters
    record.versions = versions()
    record.own_study = any(reads.prepare == "own" for reads in about.reads)
    if about.reproduces:
        names = [name for reads in about.reads for name in PAPER_DATA.get(str(reads.prepare), ())]
        record.reproduces = about.reproduces, names

    if not discussion.repeats_published_run(notebook, step.parameters, record):
        discussion.leave_out(notebook)
    notebooks.tidy(notebook)
    saved = folder / "notebooks" / path.name
    write(saved.with_suffix(".html"), html.notebook_page(notebook, record, beside))
    if (earlier := out / "notebooks" / path.name).exists() and earlier.samefile(path):
        saved = saved.with_stem(f"{path.stem}-rerun")  # an input is never replaced
    write(saved, nbformat.writes(notebook) + "\n")
    written = filter(Path.is_file, folder.glob("*/**/*"))
    record.files = sorted(file.relative_to(folder).as_posix() for file in written)
    return record


def _side_by_side(steps: Sequence[Step], run: Callable[[int, Kernel], None]) -> None:
    """Two shipped notebooks at a time, since one leaves a core idle while it reads and draws.

    The longest starts first. The others then follow each other beside it, and so find each
    other's work in the cache, where neighbours that ran together would both do it.

    A user's own notebooks run in turn, because one may need what another has written. So do the
    long ones, of which the last takes much of its work from the cache that the first has filled.
    """
    are_ours = {step.path for step in steps} <= set(notebooks.shipped_notebooks())
    at_once = 2 if are_ours and threads.budget() >= max(2, threads.cores()) else 1
    with Kernel() as first, Kernel() as second, ThreadPoolExecutor(1) as pool:
        kernels = {current_thread(): first}
        failures: list[BaseException] = []

        def run_or_end_both(at: int) -> None:
            try:
                run(at, kernels.get(current_thread(), second))
            except BaseException as error:
                failures.append(error)
                first.abort()
                second.abort()
                raise failures[0] from None

        long = [at for at, step in enumerate(steps) if are_ours and step.about.on_request]
        others = [at for at in range(len(steps)) if at not in long]
        if at_once > 1:
            others.sort(key=lambda at: not steps[at].about.starts_first)
        with threads.limited_to(at_once):
            threads.take_in_turn(pool, run_or_end_both, others)
        for at in long:
            run_or_end_both(at)


def produce(steps: Sequence[Step], staged: Path, out: Path) -> list[Record]:
    """Run the notebooks into ``staged``, for the folder ``out``, and return their records."""
    beside = {step.path.stem for step in steps} | set(run_folder.read_manifest(out))
    digests = [inputs.digests(step) for step in steps]
    reruns = [keep_for_rerun(step, staged / step.path.stem) for step in steps]
    watched = inputs.watched(steps)
    kept: dict[int, Future[Record]] = {}

    def run(at: int, kernel: Kernel) -> None:
        step = steps[at]
        start = time.monotonic()
        name = step.path.stem
        note(f"[{at + 1}/{len(steps)}] {name}")
        notebook = _run_one(step.path, step.parameters, staged / name, kernel)
        kept[at] = meanwhile.submit(_keep, notebook, step, staged / name, beside, out)
        note(f"      {name} took {time.monotonic() - start:.0f} s")

    with ThreadPoolExecutor(1) as meanwhile:
        _side_by_side(steps, run)
    inputs.refuse_changed(watched)
    records = [kept[at].result() for at in range(len(steps))]
    for record, step, own_digests, rerun in zip(records, steps, digests, reruns, strict=True):
        record.inputs = own_digests
        record.rerun = rerun
        record.read = sorted({*record.read, *map(str, inputs.modules_of(step))})
    return records


def run(
    names: Sequence[str], parameters: dict[str, Any], out: Path, strict: bool = False
) -> list[Record]:
    """Run the notebooks that `plan` picks."""
    steps = plan(names, parameters)
    run_folder.read_manifest(out)
    DataCheck(strict)(steps)
    with staging(out, is_private(inputs.own_files(steps), out)) as staged:
        records = produce(steps, staged, out)
        run_folder.commit(staged, out, records, inputs.own_files(steps))
    return records

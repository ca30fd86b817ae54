"""Earlier results stay whole, and stored runs stay readable."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import nbformat
import pytest

from helpers import ROOT, read_csv, recfolio, snapshot
from recfolio import RecfolioError, run_folder

STORED = ROOT / "tests" / "stored" / "format-1"


def notebook(path, code):
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]), path)
    return path


@pytest.fixture
def earlier(tmp_path):
    return shutil.copytree(STORED, tmp_path / "earlier")


def commit(out, name, *files):
    with run_folder.staging(out) as staged:
        for file in files:
            (staged / name / file).parent.mkdir(parents=True, exist_ok=True)
            (staged / name / file).write_text("new")
        record = {"name": name, "title": name, "files": files, "findings": [], "blocks": []}
        run_folder.commit(staged, out, [record | {"parameters": {}, "data": {}, "skipped": {}}])


def test_a_rerun_replaces_its_own_files_and_no_others(tmp_path):
    commit(tmp_path, "a", "tables/one.csv", "tables/stale.csv")
    commit(tmp_path, "b", "tables/two.csv")
    (tmp_path / "tables/mine.txt").write_text("notes")
    commit(tmp_path, "a", "tables/one.csv")
    assert {path.name for path in (tmp_path / "tables").iterdir()} == {
        "one.csv",
        "two.csv",
        "mine.txt",
    }


def test_a_stored_run_of_format_1_opens_whole(earlier, cli):
    commit(earlier, "later", "tables/later.csv")
    assert "F-1 is highest for" in (earlier / "index.html").read_text()
    files = [earlier / "splits/small" / f"{part}.csv" for part in ("train", "test")]
    lists = f"uknn={earlier / 'lists/small/uknn.csv'}"
    again = cli(
        "evaluate", "--train", files[0], "--test", files[1], "--lists", lists, "-n", 3
    ).stdout
    stored = read_csv(earlier / "tables/table2.csv").query("algorithm == 'uknn'")
    for metric in ("precision", "recall", "diversity", "popularity_pct", "catalog_coverage_pct"):
        assert read_csv(again)[metric].tolist() == pytest.approx(stored[metric].tolist())


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format_version": 99, "notebooks": {}}))
    with pytest.raises(RecfolioError, match="newer recfolio"):
        commit(tmp_path, "a")


@pytest.mark.parametrize(
    ("code", "message"), [("1 / 0", "ZeroDivisionError"), ("import os; os._exit(1)", "kernel died")]
)
def test_a_failed_run_leaves_earlier_results_whole(earlier, tmp_path, code, message):
    # A kernel of the usual name that cannot start: the run must use its own Python.
    (tmp_path / "kernels/python3").mkdir(parents=True)
    spec = {"argv": ["false"], "display_name": "other", "language": "python"}
    (tmp_path / "kernels/python3/kernel.json").write_text(json.dumps(spec))
    paths = (
        notebook(tmp_path / "03_bias_analysis_2.ipynb", "1"),
        notebook(tmp_path / "b.ipynb", code),
    )
    before = snapshot(earlier)
    done = recfolio(
        "run", *paths, "--out", earlier, code=1, JUPYTER_PATH=str(tmp_path), TMPDIR=str(tmp_path)
    )
    assert message in done.stderr and "Traceback" not in done.stderr
    assert snapshot(earlier) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_earlier_results_whole(earlier, tmp_path, number):
    code = "import os, time; print(os.getpid(), file=open('pid', 'w'), flush=True); time.sleep(99)"
    command = [sys.executable, "-m", "recfolio", "run", notebook(tmp_path / "slow.ipynb", code)]
    before, pid, deadline = snapshot(earlier), tmp_path / "pid", time.monotonic() + 90
    with subprocess.Popen(
        [*command, "--out", earlier], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as run:
        while not (pid.exists() and pid.read_text()) and time.monotonic() < deadline:
            time.sleep(0.05)
        run.send_signal(number)
        _, said = run.communicate(timeout=90)
    assert run.returncode != 0 and "Traceback" not in said
    assert snapshot(earlier) == before
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)

"""Earlier results stay whole, and stored runs stay readable."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest

from helpers import ROOT, read_csv, recfolio, snapshot
from helpers import write_notebook as notebook
from recfolio import RecfolioError
from recfolio.report.record import Record
from recfolio.run import folder as run_folder
from recfolio.run.manifest import Manifest, read_records
from recfolio.storage.transaction import staging

STORED = ROOT / "tests" / "stored" / "format-1"


@pytest.fixture
def earlier(tmp_path):
    return shutil.copytree(STORED, tmp_path / "earlier")


def commit(out, name, *files, text="new", read=(), **entries):
    run_folder.read_manifest(out)
    with staging(out, False) as staged:
        for file in files:
            (staged / name / file).parent.mkdir(parents=True, exist_ok=True)
            (staged / name / file).write_text(text)
        run_folder.commit(staged, out, [Record(name=name, files=files, **entries)], read)


def results(folder):
    return {path: content for path, content in snapshot(folder).items() if path.name != ".lock"}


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


@pytest.mark.parametrize(("name", "words"), [("study", "the best nDCG"), ("sweep", "seed = 1")])
def test_a_stored_study_and_a_stored_sweep_open_whole(tmp_path, name, words):
    out = shutil.copytree(STORED.with_name(f"format-1-{name}"), tmp_path / name)
    before = {path: content for path, content in results(out).items() if path.parent != out}
    commit(out, "later", "tables/later.csv")
    assert before.items() <= results(out).items() and words in (out / "index.html").read_text()


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format_version": 99, "notebooks": {}}))
    with pytest.raises(RecfolioError, match="newer recfolio"):
        commit(tmp_path, "a")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("import os; os._exit(1)", "kernel died"),
        ("raise SystemExit", "SystemExit"),
    ],
)
@pytest.mark.long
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
    assert code in [cell.source for cell in nbformat.read(done.stderr.split()[-1][:-1], 4).cells]
    assert snapshot(earlier) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_earlier_results_whole(earlier, tmp_path, number):
    code = "import os, time; print(os.getpid(), file=open('pid', 'w'), flush=True); time.sleep(99)"
    command = [sys.executable, "-m", "recfolio", "run", notebook(tmp_path / "slow.ipynb", code)]
    before, pid, deadline = snapshot(earlier), tmp_path / "pid", time.monotonic() + 90
    with subprocess.Popen(
        [*command, "--out", earlier],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job ignores Ctrl-C, and its children would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        while not (pid.exists() and pid.read_text()) and time.monotonic() < deadline:
            time.sleep(0.05)
        run.send_signal(number)
        _, said = run.communicate(timeout=90)
    assert run.returncode != 0 and "Traceback" not in said
    assert snapshot(earlier) == before
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)


def test_a_file_of_ones_own_is_never_replaced_or_deleted(tmp_path):
    commit(tmp_path, "a", "tables/one.csv", "tables/edited.csv")
    for name in ("mine", "edited"):
        (tmp_path / f"tables/{name}.csv").write_text("my work")
        before = results(tmp_path)
        with pytest.raises(RecfolioError, match=f"{name}.csv is not as a run wrote it"):
            commit(tmp_path, "a", "tables/one.csv", f"tables/{name}.csv", text="newer")
        assert results(tmp_path) == before
    commit(tmp_path, "a", "tables/one.csv")
    assert (tmp_path / "tables/edited.csv").read_text() == "my work"


def test_an_input_is_neither_deleted_nor_replaced(tmp_path):
    commit(tmp_path, "a", "splits/x/train.csv")
    own = [tmp_path / "splits/x/train.csv"]
    commit(tmp_path, "a", "splits/train/train.csv", read=own)
    with pytest.raises(RecfolioError, match="is an input of this run"):
        commit(tmp_path, "a", "splits/x/train.csv", text="newer", read=own)
    assert own[0].read_text() == "new"
    commit(tmp_path, "a", "splits/x/train.csv", text="newer")


@pytest.mark.long
def test_a_stored_run_of_format_1_takes_a_run_on_its_own_split(earlier):
    own = earlier / "splits/small/train.csv"
    before, flags = own.read_bytes(), "-p min_user_items 2 -p algorithms popular"
    recfolio("run", "03", "--data", own, "--out", earlier, *flags.split())
    assert own.read_bytes() == before and not (earlier / "lists/small").exists()
    assert read_csv(earlier / "tables/table2.csv")["dataset"].tolist() == ["train"]


@pytest.mark.parametrize("locked", ["tables/b.csv", "tables/stale.csv", "index.html"])
def test_a_file_that_is_open_elsewhere_leaves_the_old_results_whole(tmp_path, monkeypatch, locked):
    commit(tmp_path, "a", "figures/a.png", "tables/b.csv", "tables/stale.csv")
    before = results(tmp_path)

    def guarded(act):
        def attempt(*paths, **options):
            if tmp_path / locked in map(Path, paths):
                raise PermissionError(13, "The file is being used by another process")
            return act(*paths, **options)

        return attempt

    for name in ("replace", "unlink"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))
    with pytest.raises(RecfolioError, match=f"{Path(locked).name} cannot be replaced"):
        commit(tmp_path, "a", "figures/a.png", "lists/new/c.csv", "tables/b.csv", text="newer")
    assert results(tmp_path) == before


def test_a_kill_halfway_through_the_change_is_undone_by_the_next_command(tmp_path):
    commit(tmp_path, "a", "tables/a.csv", "tables/b.csv", "tables/stale.csv")
    before = results(tmp_path)
    code = f"""
import os, pathlib, test_run_folder as t
move = os.replace
os.replace = lambda a, b: os._exit(9) if str(b).endswith("b.csv") else move(a, b)
t.commit(pathlib.Path({str(tmp_path)!r}), "a", "tables/a.csv", "x/y", "tables/b.csv", text="newer")
"""
    assert (
        subprocess.run(
            [sys.executable, "-c", code], cwd=ROOT / "tests", env=os.environ | {"PYTHONPATH": "run"}
        ).returncode
        == 9
    )
    assert (tmp_path / "tables/a.csv").read_text() == "newer"
    run_folder.read_manifest(tmp_path)
    assert {p: text for p, text in results(tmp_path).items() if ".staging" not in str(p)} == before


def test_a_disk_that_ignores_case_keeps_the_new_results(tmp_path):
    commit(tmp_path, "a", "lists/Shop/uknn.csv")
    if not (tmp_path / "lists/shop").exists():
        (tmp_path / "lists/shop").symlink_to("Shop")
    commit(tmp_path, "a", "lists/shop/uknn.csv", text="newer")
    assert (tmp_path / "lists/shop/uknn.csv").read_text() == "newer"


@pytest.mark.parametrize(
    "text",
    [
        *('{"format_version": 1, "notebooks": []}', '{"format_version": "1"}', "[]", "", "\xff"),
        '{"format_version": 1, "notebooks": {"a": {"name": "a", "files": 3}}}',
    ],
)
def test_a_damaged_manifest_is_one_clear_error(tmp_path, cli, text):
    (tmp_path / "manifest.json").write_text(text, "latin-1")
    assert "is damaged" in cli("run", "01", "--out", tmp_path, code=2).stderr


def test_results_from_data_that_has_changed_are_marked(earlier, tmp_path):
    (data := tmp_path / "likes.csv").write_text("before")
    recfolio(
        "run", notebook(tmp_path / "a.ipynb", "", "data = None"), "--data", data, "--out", earlier
    )
    commit(earlier, "b")
    assert "out of date" not in (earlier / "index.html").read_text()
    data.write_text("after")
    commit(earlier, "b", data={"small": {"sha256": "other", "notes": []}})
    page = (earlier / "index.html").read_text()
    assert "likes.csv has changed since" in page and "Its small is not the data that b" in page


def test_a_notebook_whose_table_another_has_replaced_is_marked(tmp_path):
    commit(tmp_path, "a", "tables/table2.csv")
    commit(tmp_path, "copy", "tables/table2.csv", text="newer")
    assert "copy has since replaced its tables/table2.csv" in (tmp_path / "index.html").read_text()
    commit(tmp_path, "a")
    assert (tmp_path / "tables/table2.csv").read_text() == "newer"


@pytest.mark.parametrize("first_release", [False, True])
def test_evaluate_keeps_the_same_rule(tmp_path, cli, first_release):
    files = [STORED / "splits/small" / f"{part}.csv" for part in ("train", "test")]

    def evaluate(*names, code=0):
        lists = (f"{name}={STORED / 'lists/small/uknn.csv'}" for name in names)
        flags = "--train", files[0], "--test", files[1], "--out", tmp_path
        return cli("evaluate", *flags, "--lists", *lists, code=code).stderr

    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/table2.csv").write_text("my work")
    assert "table2.csv is not as a run wrote it" in evaluate("a", code=2)
    (tmp_path / "tables/table2.csv").rename(tmp_path / "tables/mine.csv")
    evaluate("a", "b")
    if first_release:
        (tmp_path / "manifest.json").unlink()
        (tmp_path / "tables/comparisons.csv").unlink()
    evaluate("c")
    names = sorted(path.stem for path in (tmp_path / "tables").iterdir())
    assert names == ["checks", "mine", "per_user", "table2"]
    assert read_csv(tmp_path / "tables/table2.csv")["algorithm"].tolist() == ["c"]


def test_what_a_kill_left_behind_is_removed_but_not_a_living_runs_folder(tmp_path):
    (tmp_path / ".staging-dead/tables").mkdir(parents=True)
    with staging(tmp_path, False) as living:
        commit(tmp_path, "a")
        assert [path for path in tmp_path.glob(".staging-*") if path.is_dir()] == [living]
    assert not list(tmp_path.glob(".staging-*"))


def test_a_read_only_result_blocks_no_later_run_on_windows(tmp_path, monkeypatch):
    def unlink(path, *, dir_fd=None, unlink=os.unlink):
        if not os.stat(path, dir_fd=dir_fd).st_mode & 0o200:  # noqa: PTH116
            raise PermissionError(13, "Access is denied")
        unlink(path, dir_fd=dir_fd)

    commit(tmp_path, "a", "tables/one.csv")
    (tmp_path / "tables/one.csv").chmod(0o444)
    monkeypatch.setattr(os, "unlink", unlink)
    for text in ("newer", "newest"):
        commit(tmp_path, "a", "tables/one.csv", text=text)
        assert not (tmp_path / ".undo").exists()


def _holds(written, stored):
    """Whether all that was stored is still there. Notes and warnings lose their later lines."""
    if isinstance(stored, dict):
        return all(_holds(written.get(name), value) for name, value in stored.items())
    if isinstance(stored, list):
        return len(written) == len(stored) and all(map(_holds, written, stored))
    return written == stored or written == stored.partition("\n")[0]


@pytest.mark.parametrize(
    "path", sorted(STORED.parent.rglob("manifest.json")), ids=lambda path: path.parent.name
)
def test_a_stored_manifest_loses_nothing_when_it_is_written_again(path):
    written = Manifest.of(read_records(path.parent).values()).to_text()
    assert _holds(json.loads(written), json.loads(path.read_bytes()))

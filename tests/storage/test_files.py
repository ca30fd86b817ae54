"""Files are written wholly or not at all, lose nothing, and are as closed as their data."""

import os
import resource
import subprocess
import sys

import pandas as pd
import pytest

import recfolio as rf
from helpers import recfolio, snapshot, write_notebook
from recfolio.report import exports
from recfolio.storage.files import READ, is_private, whole

TABLE = pd.DataFrame({"a": [1]})


@pytest.fixture(autouse=True)
def usual_permissions():
    READ.clear()
    before = os.umask(0o022)
    yield
    os.umask(before)
    READ.clear()


@pytest.fixture
def closed(ratings_file, tmp_path):
    (path := tmp_path / "closed.csv").write_bytes(ratings_file.read_bytes())
    path.chmod(0o600)
    return path


def open_to_others(folder):
    assert any(folder.rglob("*.*"))
    return [path for path in (folder, *folder.rglob("*")) if path.stat().st_mode & 0o077]


def test_a_failed_write_leaves_the_old_file_and_names_it(tmp_path):
    (path := tmp_path / "a.csv").write_text("old")
    with (
        pytest.raises(rf.RecfolioError, match=f"{path} cannot be written: No space"),
        whole(path) as draft,
    ):
        draft.write_text("ha")
        raise OSError(28, "No space left on device")
    assert snapshot(tmp_path) == {path: b"old"}


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("init", "00_tutorial.ipynb"),
        ("split --data sample --out", "splits/sample-study/0/train.csv"),
    ],
)
def test_a_full_disk_leaves_no_half_file(cli, tmp_path, command, file):
    out = tmp_path / "out"
    done = subprocess.run(
        [sys.executable, "-B", "-m", "recfolio", *command.split(), out],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2 and f"Error: {out / file} cannot be written" in done.stderr
    assert not any(path.is_file() for path in out.rglob("*"))
    assert str(out / file) in cli(*command.split(), out).stdout


def test_an_interrupted_split_leaves_nothing(cli, tmp_path, ratings_file, monkeypatch):
    write_split = exports.write_split

    def interrupted(*given):
        write_split(*given)
        raise KeyboardInterrupt

    monkeypatch.setattr(exports, "write_split", interrupted)
    cli("split", "--data", ratings_file, "--out", tmp_path / "out", code=1)
    assert not (tmp_path / "out").exists()


def test_a_file_is_private_by_its_mode_or_by_its_folder(tmp_path):
    (home := tmp_path / "home").mkdir(0o700)
    (file := home / "a.csv").touch()
    assert is_private([file], tmp_path / "out") and not is_private([file], home / "out")
    file.chmod(0o640)
    assert is_private([file], home / "out")


def test_splits_and_scores_are_as_closed_as_their_data(cli, tmp_path, closed):
    cli("split", "--data", closed, "-p", "splits", 1, "--out", tmp_path / "split")
    assert not open_to_others(tmp_path / "split")
    (folder,) = (tmp_path / "split").glob("splits/*/0")
    rf.Popular().fit(pd.read_csv(folder / "train.csv")).recommend().to_frame().to_csv(
        lists := tmp_path / "lists.csv", index=False
    )
    files = "--train", folder / "train.csv", "--test", folder / "test.csv", "--lists", lists
    cli("evaluate", *files, "--out", tmp_path / "scores")
    assert not open_to_others(tmp_path / "scores")


@pytest.mark.long
def test_a_run_and_its_cache_are_as_closed_as_its_data(tmp_path, closed):
    out, cache = tmp_path / "out", tmp_path / "cache"
    flags = "03 -p tune false --vary seed 0 --data"
    recfolio("run", *flags.split(), closed, "--out", out, RECFOLIO_CACHE=str(cache))
    assert not open_to_others(out) and not open_to_others(cache)

    code = f"import recfolio as rf; rf.load({str(closed)!r}); rf.Page(globals())"
    reads = write_notebook(tmp_path / "reads.ipynb", code)
    plain = write_notebook(tmp_path / "plain.ipynb", "1")
    out = tmp_path / "own"
    recfolio("run", plain, "--out", out)
    assert (out / "index.html").stat().st_mode & 0o777 == 0o644
    for notebook in (reads, plain):  # the report still has what the other one found
        recfolio("run", notebook, "--out", out)
        assert not {out / "index.html", out / "notebooks/reads.html"} & {*open_to_others(out)}


def test_a_notebook_outside_a_run_replaces_only_what_it_saved(tmp_path):
    page = rf.Page({"out": str(tmp_path)})
    page.save("a", TABLE)
    rf.Page({"out": str(tmp_path)}).save("a", TABLE + 1)
    assert (tmp_path / "tables/a.csv").read_text() == "a\n2\n"
    for name in "ab":  # a result that was edited, and a file of one's own
        (tmp_path / f"tables/{name}.csv").write_text("mine")
        before = snapshot(tmp_path)
        with pytest.raises(rf.RecfolioError, match=f"{name}.csv is not as a run wrote it"):
            page.save(name, TABLE)
        assert snapshot(tmp_path) == before
    with pytest.raises(rf.RecfolioError, match="a.csv has been edited"):
        rf.Page({"out": str(tmp_path)})

    page.save("pairs", pd.DataFrame({"user": ["u"], "item": ["a"]}))
    rf.load(tmp_path / "tables/pairs.csv")
    with pytest.raises(rf.RecfolioError, match="is an input"):
        page.save("pairs", TABLE)


def test_a_notebook_outside_a_run_refuses_a_folder_of_another_kind(tmp_path):
    (tmp_path / "tables").mkdir()
    with pytest.raises(rf.RecfolioError, match="tables was not saved by a notebook"):
        rf.Page({"out": str(tmp_path)})


def test_a_notebook_outside_a_run_is_as_closed_as_its_data(tmp_path, closed):
    page = rf.Page({"out": str(tmp_path / "out")})
    page.datasets([str(closed)])
    page.save("a", TABLE)
    assert not open_to_others(tmp_path / "out")

"""What a result folder keeps, and when `verify` agrees with it."""

import json
import math
import shutil
import time
from pathlib import Path

import pytest

import recfolio as rf
from helpers import ROOT, planted, read_csv, recfolio
from recfolio.errors import RecfolioError
from recfolio.run import runner
from recfolio.run.gaps import ROUNDING, compare
from recfolio.run.plan import plan

STORED = ROOT / "tests" / "stored"
RELEASES = sorted(filter(Path.is_dir, (STORED / "by-release").iterdir()))
TABLE = """algorithm,mean,holm_p,verdict,fit_seconds
Café,0.25,0.04999,better,1.5
wmf,800.5,1,tie,2
"""
MINE = '''"""Needs no credentials."""
from dataclasses import dataclass
from pathlib import Path

import recfolio as rf
from parts import weights


@dataclass(frozen=True)
class Mine(rf.Algorithm):
    def files_needed(self):
        return [{power!r}]

    def fit(self, train, seed=0):
        assert int(Path({power!r}).read_text()) == weights.POWER
        return rf.Popular().fit(train, seed)
'''


def compared(tmp_path, stored, again=TABLE, suffix=".csv"):
    paths = tmp_path / f"stored{suffix}", tmp_path / f"again{suffix}"
    for path, text in zip(paths, (stored, again), strict=True):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return compare(*paths)


@pytest.mark.parametrize(
    "saved",
    [
        TABLE.replace("\n", "\r\n"),
        TABLE.replace(",1.5", ",9").replace(",1,", ",1.0,"),
        *(TABLE.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
    ],
)
def test_a_table_that_was_saved_again_is_identical(tmp_path, saved):
    assert compared(tmp_path, saved) == (0, "is identical.")


def test_the_line_ends_of_a_text_do_not_count_but_its_numbers_do(tmp_path):
    text = "WMF & 0.123 \\\\\nof 943 users\n"
    assert compared(tmp_path, text.replace("\n", "\r\n"), text, ".tex")[0] == 0
    for old, new in (("0.123", "0.133"), ("943", "944"), ("WMF", "BPR")):
        assert compared(tmp_path, text.replace(old, new), text, ".tex")[0] > ROUNDING


def test_a_gap_in_the_fifth_decimal_is_rounding_and_its_size_is_said(tmp_path):
    gap, said = compared(tmp_path, TABLE.replace("0.25", "0.25003"))
    assert 0 < gap <= ROUNDING and said.startswith("is the same up to rounding")
    assert "0.012%" in said
    assert compared(tmp_path, TABLE.replace(",1,", ",0.99,"))[0] == pytest.approx(0.01, rel=0.01)


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        ("algorithm\nCafé\nwmf\n", "lacks these columns of the rerun: mean, holm_p and verdict"),
        (TABLE.replace("fit_seconds", "more"), "The rerun lacks these columns of it: more"),
        (TABLE.rpartition("wmf")[0], "It has 1 row, and the rerun has 2"),
        (TABLE.replace("better", "tie"), "1 in verdict"),
        (TABLE.replace("0.04999", "0.05001"), "1 in holm_p"),
        (TABLE.replace("0.25", "0.253"), "1 in mean, as from “0.253” to “0.25”"),
        (TABLE.replace("800.5", "812.5"), "1 in mean"),
        (TABLE.replace(",1,", ",0.9,"), "1 in holm_p"),
        (TABLE.replace("0.25", ""), "1 in mean"),
        (b"\0\1\2\0\0\3", "cannot be read"),
        ("", "lacks these columns"),
    ],
)
def test_a_table_that_was_cut_or_changed_differs(tmp_path, stored, cause):
    gap, said = compared(tmp_path, stored)
    assert gap > ROUNDING and said.startswith("differs") and cause in said


@pytest.mark.parametrize(
    ("then", "now", "cause"),
    [
        ("mean\n0.0059\n0.0041\n", "mean\n0.0041\n0.0059\n", "2 in mean"),
        ("holm_p\n0.049\n", "holm_p\n0.0001\n", "1 in holm_p"),
        ("mean\n0.2501\n0.2502\n", "mean\n0.2502\n0.2501\n", "order of the values in mean"),
        ("a,b\n0.2501,0.2502\n", "a,b\n0.2502,0.2501\n", "order of the values in a and b"),
        ("difference,low,high\n1e-5,-1.5,1.5\n", "difference,low,high\n-1e-5,-1.5,1.5\n", "1 in"),
    ],
)
def test_small_numbers_and_their_order_count(tmp_path, then, now, cause):
    gap, said = compared(tmp_path, then, now)
    assert gap == math.inf and cause in said


def test_values_of_different_metrics_have_no_order(tmp_path):
    table = "metric,mean\nrecall,{}\nndcg,0.2502\n"
    assert compared(tmp_path, table.format(0.2501), table.format(0.2503))[0] < ROUNDING


def test_a_table_of_an_earlier_release_may_lack_a_column_but_not_differ(tmp_path):
    stored, again = tmp_path / "stored.csv", tmp_path / "again.csv"
    stored.write_text("a\n1.5\n", "utf-8")
    again.write_text("a,b\n1.5,2\n", "utf-8")
    assert compare(stored, again, is_earlier=True)[0] == 0 < compare(stored, again)[0]
    again.write_text("a,b\n2.5,2\n", "utf-8")
    assert compare(stored, again, is_earlier=True)[0] == math.inf


def test_a_missing_table_differs(tmp_path):
    (tmp_path / "again.csv").write_text(TABLE, "utf-8")
    assert compare(tmp_path / "stored.csv", tmp_path / "again.csv")[0] == math.inf


@pytest.mark.long
def test_a_folder_holds_only_imported_code_and_verifies_without_its_personal_parts(tmp_path):
    (work := tmp_path / "work").mkdir()
    planted().to_csv(tmp_path / "likes.csv", index=False)
    (power := tmp_path / "power.txt").write_text("2")
    files = {"mine.py": MINE.format(power=str(power)), "parts/weights.py": "POWER = 2"}
    files |= {"credentials.py": "KEY = 1", "train.py": "", "parts/unused.py": ""}
    likes = rf.prepare(rf.load(tmp_path / "likes.csv")).interactions
    for at in range(2):
        lists = rf.Popular().fit(rf.RandomSplit(seed=at)(likes).train).recommend(10)
        files[f"ext/{at}/l.csv"] = lists.to_frame().to_csv(index=False)
    for name, text in files.items():
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(text)
    flags = "-p algorithms iknn,mine.py:Mine -p lists t=ext/{split}/l.csv -p per_user true"
    more = "-p split random -p splits 2 -p tune false --data ../likes.csv"
    said = recfolio("run", "07", *flags.split(), *more.split(), cwd=work).stdout
    out = (work / "results").rename(tmp_path / "shared")
    shutil.rmtree(work)

    assert sorted(path.name for path in out.rglob("*.py")) == ["mine.py", "weights.py"]
    assert "holds a copy of" in said and "weights.py, as rerun/07_your_study/" in said
    assert said.count("Your code needs") == 1 and f"Your code needs {power.resolve()}," in said
    assert "power.txt" not in (out / "index.html").read_text("utf-8")

    for part in ("splits", "lists", "notebooks"):
        shutil.rmtree(out / part)
    (out / "tables/study_per_user.csv").unlink()
    for path in (p for p in out.rglob("*") if p.suffix in (".csv", ".tex", ".txt", ".py", ".yml")):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    before = set(out.rglob("*"))
    refusal = recfolio("verify", out, code=2).stderr
    assert "mine.py" in refusal and "weights.py" in refusal and "[1/1]" not in refusal
    done = recfolio("verify", out, "--trust")
    assert "study_method.txt is identical" in done.stdout and "power.txt" in done.stderr
    ending = done.stdout.splitlines()[-1]
    assert "Not checked: the figures" in ending and "study_per_user.csv" in ending
    assert set(out.rglob("*")) == before

    manifest = json.loads((out / "manifest.json").read_bytes())
    for name in ("study_tests", "study_groups"):
        manifest["notebooks"]["07_your_study"]["files"].remove(f"tables/{name}.csv")
    (out / "manifest.json").write_text(json.dumps(manifest))
    (out / "tables/study_groups.csv").unlink()
    tests = read_csv(out / "tables/study_tests.csv")
    tests.drop(columns="verdict").to_csv(out / "tables/study_tests.csv", index=False)
    said = recfolio("verify", out, "--trust", code=1).stdout
    assert "study_tests.csv differs. It lacks these columns of the rerun: verdict." in said
    assert "study_groups.csv differs: the rerun makes it" in said and "that differ: 2." in said

    shutil.rmtree(out / "rerun")
    refusal = recfolio("verify", out, "--trust", code=2).stderr
    assert (
        "no rerun/" in refusal and "mine.py cannot be found" in refusal and "[1/1]" not in refusal
    )


@pytest.mark.long
def test_a_sweep_is_verified_run_by_run_and_in_its_gathered_tables(tmp_path, ratings_file):
    flags = "01 --vary min_user_items 3,5 --data"
    recfolio("run", *flags.split(), ratings_file, "--out", tmp_path)
    table = read_csv(tmp_path / "tables/table1.csv")
    table.assign(users=table["users"] + 1).to_csv(tmp_path / "tables/table1.csv", index=False)
    said = recfolio("verify", tmp_path, code=1).stdout
    assert said.count("table1.csv is identical") == 2 and "Tables that differ: 1." in said
    assert f"{tmp_path / 'tables/table1.csv'} differs" in said and "either" not in said


@pytest.mark.parametrize("name", ["format-1", "format-1-study", "format-1-sweep"])
def test_a_stored_folder_without_its_data_is_refused_at_once(tmp_path, cli, name):
    said = cli("verify", shutil.copytree(STORED / name, tmp_path / name), code=2).stderr
    assert "other versions: " in said and "recfolio 0.1.0" in said and "no rerun/" in said
    assert ".csv" in said.splitlines()[-1] and "[1/1]" not in said


@pytest.mark.long
@pytest.mark.parametrize("release", [path.name for path in RELEASES])
def test_a_stored_folder_of_each_release_is_run_again(tmp_path, release):
    out = shutil.copytree(STORED / "by-release" / release, tmp_path / release)
    planted().to_csv(tmp_path / "likes.csv", index=False, lineterminator="\n")
    # This table fits WMF to a few hundred likes, where one hit varies with the machine.
    manifest = json.loads((out / "manifest.json").read_text("utf-8"))
    for record in manifest["notebooks"].values():
        record["files"] = [file for file in record["files"] if file != "tables/thinning.csv"]
    (out / "manifest.json").write_text(json.dumps(manifest), "utf-8")

    done = recfolio("verify", out)
    assert "made with other versions" in done.stderr and "table2.csv is identical" in done.stdout
    assert "Tables that differ: 0" in done.stdout


def test_when_one_of_two_notebooks_fails_no_other_starts(monkeypatch):
    monkeypatch.setattr(runner.threads, "cores", lambda: 2)
    monkeypatch.setenv("RECFOLIO_THREADS", "2")
    started, ended = [], []

    def run(at, kernel):
        started.append(at)
        if at == 1:
            raise RecfolioError("the cause")
        for _ in range(3000):  # a long notebook, until its kernel is ended
            if kernel.aborted:
                raise RuntimeError("the kernel died")
            time.sleep(0.01)
        ended.append(at)

    with pytest.raises(RecfolioError, match="the cause"):
        runner._side_by_side(plan(["01", "02", "03", "04"], {}), run)
    assert sorted(started) == [0, 1] and not ended

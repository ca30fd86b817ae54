"""A shared copy names nobody and verifies, and a stranger's code is not run unasked."""

import json
import re
import shutil

import nbformat
import pytest
import yaml

import recfolio as rf
from helpers import ROOT, planted, read_csv, recfolio, snapshot, write_documented_algorithm

pytestmark = pytest.mark.long
PERSON = re.compile(rb"u\d+@example")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    rows = planted()
    path = tmp_path_factory.mktemp("client") / "shop.csv"
    rows.assign(user=rows["user"] + "@example.org").to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def results(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("run") / "results"
    flags = "02 07 08 -p user u7@example.org -p per_user true -p trials 3 -p splits 2 -p folds 2"
    recfolio("run", *flags.split(), "-p", "algorithms", "uknn,iknn", "--data", data, "--out", out)
    return out


def assert_names_nobody(files, data):
    for file in filter(lambda path: path.is_file(), files):
        content = file.read_bytes()
        assert not PERSON.search(content) and f"{data.parent.name}/".encode() not in content, file


def test_the_manifest_has_no_id_and_no_absolute_path(results, data):
    assert_names_nobody([results / "manifest.json", results / "index.html"], data)


def test_a_shared_copy_names_nobody_and_verifies(results, data, tmp_path):
    before = snapshot(results)
    said = recfolio("share", results, out := tmp_path / "copy").stdout
    assert snapshot(results) == before
    assert_names_nobody(out.rglob("*"), data)
    for part in ("splits/", "lists/", "notebooks/", "study_per_user.csv", "example_lists.csv"):
        assert f"{part} (" in said
    assert "also needs shop.csv." in said
    done = recfolio("verify", out).stdout
    assert "study.csv is identical" in done and "search for settings was not repeated" in done
    assert "is not empty" in recfolio("share", results, out, code=2).stderr


def test_verify_refits_the_stored_settings_and_sees_a_swap(results, tmp_path):
    out = shutil.copytree(results, tmp_path / "copy")
    manifest = json.loads((out / "manifest.json").read_text())
    manifest["notebooks"] = {"07_your_study": manifest["notebooks"]["07_your_study"]}
    (out / "manifest.json").write_text(json.dumps(manifest))
    searches = json.loads((file := out / "rerun/07_your_study/searches.json").read_text())
    searches[0]["uknn"][1] |= {
        "draws": [5, 999, 0],
        "means": searches[0]["uknn"][0]["means"] | {"ndcg": 1},
    }
    file.write_text(json.dumps(searches))
    assert "k=5 shrink=999" in recfolio("verify", out, code=1).stdout


def test_own_code_is_shared_and_other_tools_lists_are_not(data, tmp_path):
    split = rf.RandomSplit()(rf.prepare(rf.load(data)).interactions)
    rf.Popular().fit(split.train).recommend().to_frame().to_csv(tmp_path / "l.csv", index=False)
    flags = f"07 -p tune false -p split random -p splits 1 --data {data}"
    flags += f" -p lists theirs={tmp_path / 'l.csv'}"
    mine = write_documented_algorithm(tmp_path)
    rows = f"iknn,full={mine},plain={mine} -p plain.damping 0 -p ours full"
    recfolio("run", *flags.split(), "-p", "algorithms", *rows.split(), "--out", tmp_path / "run")
    ablation = read_csv(tmp_path / "run/tables/study_ablation.csv").query("metric == 'ndcg'")
    assert ablation["variant"].tolist() == ["plain"] and ablation["holm_p"].notna().all()
    assert "Over plain &" in (tmp_path / "run/tables/study.tex").read_text()

    assert "l.csv (" in recfolio("share", tmp_path / "run", out := tmp_path / "copy").stdout
    assert_names_nobody(out.rglob("*"), data)
    assert "mine.py" in recfolio("verify", out, code=2).stderr
    assert "Tables that differ: 0" in recfolio("verify", out, "--trust").stdout
    (tmp_path / "l.csv").unlink()
    shutil.rmtree(tmp_path / "run")
    assert "l.csv cannot be found" in recfolio("verify", out, "--trust", code=2).stderr


def test_a_sweep_over_users_and_files_is_shared_without_them(data, tmp_path):
    flags = f"02 -p tune false --vary user u1@example.org,u2@example.org --vary data {data}"
    recfolio("run", *flags.split(), "--out", tmp_path / "run")
    assert_names_nobody((tmp_path / "run").rglob("manifest.json"), data)
    recfolio("share", tmp_path / "run", out := tmp_path / "copy")
    assert_names_nobody(out.rglob("*"), data)
    assert "Tables that differ: 0" in recfolio("verify", out).stdout


@pytest.mark.parametrize("name", ["format-1", "format-1-study", "format-1-sweep"])
def test_a_stored_folder_can_be_shared(cli, tmp_path, name):
    cli("share", stored := ROOT / "tests/stored" / name, tmp_path / "copy")
    for table in stored.glob("tables/*.csv"):
        assert (tmp_path / "copy/tables" / table.name).read_bytes() == table.read_bytes()
    assert not any((tmp_path / "copy").rglob("train.csv"))


@pytest.mark.parametrize("where", ["notebook", "module", "parameter"])
def test_code_that_is_not_ours_is_named_and_not_run(cli, results, tmp_path, where):
    out = shutil.copytree(results, tmp_path / "copy")
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    if where == "notebook":
        notebook = nbformat.read(named := out / "notebooks/07_your_study.ipynb", 4)
        notebook.cells.append(nbformat.v4.new_code_cell(code))
        nbformat.write(notebook, named)
    elif where == "module":
        (named := out / "notebooks/helper.py").write_text(code)
    else:
        (tmp_path / "mine.py").write_text(code)
        named = f"{tmp_path / 'mine.py'}:Mine"
        (out / "rerun/07_your_study/parameters.yml").write_text(yaml.dump({"objective": named}))
    said = cli("verify", out, code=2).stderr
    assert str(named) in said and "--trust" in said and not (tmp_path / "ran").exists()

"""One run for each combination of parameters."""

import json

import pandas as pd
import pytest

from helpers import read_csv, recfolio, snapshot, write_notebook
from recfolio import RecfolioError
from recfolio.notebook import files as notebooks
from recfolio.report.tables import write_csv
from recfolio.run import runner, sweep

CODE = """
import pandas as pd, pathlib, recfolio as rf
page = rf.Page(globals())
with open("calls", "a") as calls:
    print(seed, word, file=calls)
assert not (seed == 1 and word == "a" and pathlib.Path("broken").exists()), "no luck"
page.save("mine", pd.DataFrame({"algorithm": "007", "seed": 9, "f1": [seed / 3]}))
"""


@pytest.mark.long
def test_a_sweep_gathers_its_tables_survives_a_failure_and_resumes(tmp_path):
    write_notebook(tmp_path / "mine.ipynb", CODE, parameters="seed = 0\nword = ''")
    command = ["run", "mine.ipynb", "--vary", "seed", "0,1", "--vary", "word", "a,=A/."]
    (tmp_path / "broken").touch()
    said = recfolio(*command, cwd=tmp_path, code=1, TMPDIR=str(tmp_path)).stderr
    assert "With seed = 1, word = a" in said and "no luck" in said
    out = tmp_path / "results"
    assert len(read_csv(out / "tables/mine.csv")) == 3
    assert "seed = 1, word = a failed" in (out / "index.html").read_text()

    (tmp_path / "broken").unlink()
    (tmp_path / "calls").unlink()
    recfolio(*command, cwd=tmp_path)
    assert (tmp_path / "calls").read_text() == "1 a\n"
    assert (out / "tables/mine.csv").read_text().splitlines() == [
        "seed,word,algorithm,seed_in_table,f1",
        *("0,a,007,9,0.0", "0,'=A/.,007,9,0.0"),
        *(f"1,a,007,9,{1 / 3}", f"1,'=A/.,007,9,{1 / 3}"),
    ]
    page = (out / "index.html").read_text()
    assert "failed" not in page and "data:image/png" in page
    runs = json.loads((out / "manifest.json").read_text())["notebooks"]["sweep"]["runs"]
    assert len(runs) == 4 and all((out / run["folder"] / "index.html").is_file() for run in runs)


def test_a_finished_run_is_done_again_if_its_input_has_changed(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_notebook(tmp_path / "mine.ipynb", "", parameters="seed = 0\nitems_file = 'names'")
    said = []
    for content in "aab":
        (tmp_path / "names").write_text(content)
        said.append(cli("run", "mine.ipynb", "--vary", "seed", "3").stderr)
    assert ["done before" in text for text in said] == [False, True, False]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--vary n 5,0", "n = '0'"),
        ("--vary sed 1,2", "Did you mean 'seed'"),
        ("--vary n 5 -p n 3", "given twice"),
        ("--vary min_user_items 5,500", "With min_user_items = 500"),
        ("--vary iknn.k 5,x", "iknn.k = 'x'"),
    ],
)
def test_all_combinations_are_checked_before_the_first(cli, ratings_file, tmp_path, flags, message):
    done = cli("run", "03", "--data", ratings_file, *flags.split(), "--out", tmp_path / "o", code=2)
    assert message in done.stderr and not (tmp_path / "o").exists()


def test_a_sweep_that_is_too_large_is_refused_at_once(cli, tmp_path):
    hundred = ",".join(map(str, range(1, 101)))
    done = cli("run", "03", "--vary", "seed", hundred, "--vary", "n", hundred, code=2)
    assert "10,000 combinations, and the limit is 1,000" in done.stderr


@pytest.fixture
def fake_sweep(tmp_path, monkeypatch):
    """A sweep whose notebook is a function of the seed, so that no kernel has to start."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "names").write_text("first")
    path = write_notebook(tmp_path / "mine.ipynb", "", "seed = 0\nitems_file = 'names'\nword = ''")

    def run(during=lambda seed: None, word="a"):
        def execute(path, parameters, folder, kernel):
            during(seed := parameters["seed"])
            text = (tmp_path / "names").read_text()
            write_csv(pd.DataFrame({"text": [word + text], "f1": seed}), folder / "tables/mine.csv")
            (folder / "notebooks").mkdir()
            return notebooks.read(path)

        monkeypatch.setattr(runner, "_run_one", execute)
        sweep.sweep([str(path)], {"word": word}, [("seed", "0,1,2")], tmp_path / "out")
        return set(read_csv(tmp_path / "out/tables/mine.csv")["text"])

    return run


def test_a_sweep_never_mixes_two_versions_of_a_file(fake_sweep, tmp_path):
    with pytest.raises(RecfolioError, match="names changed during the run"):
        fake_sweep(lambda seed: seed == 1 and (tmp_path / "names").write_text("second"))
    assert fake_sweep() == {"asecond"}
    assert "F-1 runs from 0.000 with seed = 0 to 2.000" in (tmp_path / "out/index.html").read_text()


def test_a_second_sweep_into_the_same_folder_is_refused(fake_sweep):
    def intrude(seed):
        if seed == 2:
            with pytest.raises(RecfolioError, match="Another sweep is running"):
                fake_sweep(word="b")

    assert fake_sweep(intrude) == {"afirst"}


def test_an_interrupted_sweep_changes_nothing_and_resumes(fake_sweep, tmp_path):
    def interrupt(seed):
        if seed == 1:
            raise KeyboardInterrupt

    fake_sweep()
    before, ran = snapshot(tmp_path / "out"), []
    with pytest.raises(KeyboardInterrupt):
        fake_sweep(interrupt, "b")
    assert before.items() <= snapshot(tmp_path / "out").items()
    assert fake_sweep(ran.append, "b") == {"bfirst"} and ran == [1, 2]
    assert "bfirst" in (tmp_path / "out/runs/seed-0/tables/mine.csv").read_text()
    assert snapshot(tmp_path / "out").keys() == before.keys()

"""describe, recommend, evaluate and init, and the mistakes that stop a run before any work."""

import json

import nbformat
import pytest

from helpers import read_csv, snapshot, write_documented_algorithm
from recfolio.algorithms.catalog import BUILT_IN


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda **files: [(tmp_path / name).write_text(text) for name, text in files.items()]


def test_describe_succeeds_when_preparation_leaves_nothing(cli, write):
    write(tiny="user,item\n007,a\n7,a\n7,a\n")
    facts = json.loads(cli("describe", "tiny", "--json").stdout)
    assert facts["read"] == {"users": 2, "items": 1, "interactions": 2}
    assert facts["prepared"] == {"users": 0, "items": 0, "interactions": 0}
    assert "users with ≥ 12 items" in cli("describe", "tiny").stdout


def test_recommend_by_hand(cli, write):
    write(stars="007,a,5\n007,b,4\n7,a,5\n7,=1+1,4\n7,c,1\nNA,c,2\n")
    printed = cli("recommend", "stars", "--algorithm", "uknn", "-p", "k", "1").stdout
    assert printed == "user,item,rank,score\n007,'=1+1',1,0.5\n7,b,1,0.5\n"
    printed = cli("recommend", "stars", "--algorithm", "popular", "-n", 1, "--user", "NA").stdout
    assert printed == "user,item,rank,score\nNA,a,1,2.0\n"


@pytest.mark.parametrize("key", [*BUILT_IN, "own"])
def test_every_algorithm_recommends(cli, ratings_file, tmp_path, key):
    chosen = (
        [write_documented_algorithm(tmp_path), "-p", "damping", "0.25"] if key == "own" else [key]
    )
    lists = read_csv(cli("recommend", ratings_file, "-n", 3, "--algorithm", *chosen).stdout)
    assert lists["rank"].tolist() == [1, 2, 3] * 90


LISTS = {
    "ranks": "user,item,rank\nu,b,2\nu,c,1\nu,d,3\n",
    "scores": "Score;UserID;ItemID\n0,5;u;b\n-1;u;d\n9;u;c\n",
    "bare ranks": "u\tc\t0\nu\tb\t1\nu\td\t2\n",
    "bare scores": "u b 0.5\nu c 0.9\nu d 0.1\n",
    "trec": "u Q0 b 1 0.5 run\nu Q0 c 1 0.9 run\nu Q0 d 1 0.1 run\n",
}


@pytest.mark.parametrize("form", LISTS)
@pytest.mark.parametrize("test", ["user,item,rating\nu,b,1\n", "u 0 b 1\nu 0 c 0\n"])
def test_evaluate_reads_every_form_of_list(cli, write, form, test):
    write(train="u,a\nv,b\nv,c\nv,d\n", test=test, lists=LISTS[form])
    printed = cli("evaluate", "--train", "train", "--test", "test", "--lists", "x=lists", "-n", 2)
    row = read_csv(printed.stdout).iloc[0]
    assert row[["algorithm", "precision", "recall", "mrr"]].tolist() == ["x", 0.5, 1, 0.5]
    assert row[["popularity_pct", "catalog_coverage_pct", "diversity"]].tolist() == [25, 50, 0]


def test_evaluate_reports_flaws_and_compares_pairs(cli, write, tmp_path):
    write(train="u,a\nv,b\n", test="u,b\nv,a\n", good="user,item,rank\nu,b,1\nv,a,1\n")
    write(bad="user,item,rank\nu,a,1\nu,b,2\nu,b,3\nu,zzz,4\nghost,a,1\n")
    lists = ["--lists", "=1+1=bad", "good", "--out", "out"]
    printed = cli("evaluate", "--train", "train", "--test", "test", *lists)
    summary = read_csv(printed.stdout)
    assert summary["algorithm"].tolist() == ["'=1+1", "good"]
    assert summary["precision"].tolist() == pytest.approx([0.05, 0.1])
    assert summary["catalog_coverage_pct"].tolist() == [100, 100]
    checks = read_csv(tmp_path / "out/tables/checks.csv")
    assert checks.iloc[:, 1:].values.tolist() == [[1] * 5, [0] * 5]
    assert read_csv(tmp_path / "out/tables/uniqueness.csv")["unique_items"].tolist() == [1, 0.5]
    assert "f1" in set(read_csv(tmp_path / "out/tables/significance.csv")["metric"])
    assert "1 test user(s) with no list" in printed.stderr


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run 03 -p sed 1", "Did you mean 'seed'"),
        ("run -p n 0", "n = '0'"),
        ("run 03 -p splits 3", "No notebook of this run"),
        ("run 03 -p ikn.k 3", "Did you mean 'iknn'"),
        ("run 03 -p iknn.kk 3", "Did you mean 'k'"),
        ("run 03 -p iknn.k 0", "k must be"),
        ("run 04 -p uknn.k 3", "no algorithm of this run"),
        ("run 03 -p iknn.k 3 -p iknn_k 4", "Give one"),
        ("run 03 -p extra_metrics ndgc", "Did you mean 'ndcg'"),
        ("run 99", "Unknown notebook"),
        ("run 03 -p extra_algorithms eas", "Did you mean 'ease'"),
        ("run 03 -p extra_algorithms none.py:X", "Cannot load none.py"),
        ("run --data lastfn", "Did you mean 'lastfm'"),
        ("run --data gone.csv", "gone.csv: cannot be opened"),
        ("run --data pairs", "Lower min_user_items"),
        ("run 03 --strict", "hetrec2011-lastfm-2k.zip"),
        ("run 03 --data hetrec-ml", "hetrec2011-movielens-2k-v2.zip"),
        ("run 03 --data sample --data hetrec-ml", "hetrec2011-movielens-2k-v2.zip"),
        ("run 03 -p wmf.factors 1000000", "the limit is 2,048"),
        pytest.param(f"run 04 -p k_values {'[' * 5000}{']' * 5000}", "limit of 20", id="deep"),
        ("run 03 --out .", "is not a run's folder"),
        ("describe ml-1m", "ml-1m.zip"),
        ("describe pairs -p k 3", "Unknown parameter 'k'"),
        ("recommend pairs --algorithm uknn --user nobody", "Unknown user 'nobody'"),
        ("recommend pairs --algorithm uknn -p k many", "k = 'many'"),
        ("recommend pairs --algorithm popular -p k 3", "Unknown parameter 'k'"),
        ("evaluate --train pairs --test pairs --lists x=pairs", "cannot tell the order"),
        ("evaluate --train pairs --test held --lists x=tables", "No user id"),
        ("init pairs/below", "pairs/below"),
    ],
)
def test_a_mistake_exits_2_with_one_message(cli, write, tmp_path, command, message):
    write(pairs="u,a\nv,b\nw,c\n", held="u,b\n", tables="user,item,rank\nq,a,1\n")
    before = snapshot(tmp_path)
    result = cli(*command.split(), code=2)
    assert message in result.stderr.splitlines()[-1] and not result.stdout
    assert snapshot(tmp_path) == before


def test_init_never_overwrites(cli, tmp_path):
    (tmp_path / "01_data.ipynb").write_text("my work")
    result = cli("init", tmp_path)
    assert (
        tmp_path / "01_data.ipynb"
    ).read_text() == "my work" and "left as it is" in result.stderr
    assert len(result.stdout.splitlines()) == 12
    assert "# Solution" in (tmp_path / "00_tutorial.ipynb").read_text()


def test_student_copies_have_no_solutions_and_no_outputs(cli, tmp_path):
    for path in cli("init", tmp_path, "--student").stdout.splitlines():
        cells = nbformat.read(path, 4).cells
        assert not any("Solution" in cell.source or cell.get("outputs") for cell in cells)
        assert any("## Exercises" in cell.source for cell in cells)


ALIASES = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param("n: " + "[" * 5000 + "]" * 5000, "limit of 20", id="deep"),
        pytest.param(ALIASES, "limit of 100,000 values", id="aliases"),
        pytest.param("n: &a [*a]", "limit of 20", id="itself"),
        pytest.param("#" * 2_000_000, "limit of 1,000,000 bytes", id="long"),
    ],
)
def test_a_parameter_file_beyond_a_limit_is_refused(cli, write, text, message):
    write(parameters=text)
    (said,) = cli("run", "03", "-f", "parameters", code=2).stderr.splitlines()
    assert message in said


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("sys.exit(0)", "Mine called sys.exit(0)"),
        ("return lambda users: sys.exit()", "Mine called sys.exit(None)"),
        ("return lambda users: [[1]]", "Mine: the scores for 2 users must be numbers of shape"),
        ("return lambda users: [[1], [1, 2]]", "Mine: the rows of the scores"),
    ],
)
def test_an_algorithm_that_breaks_its_contract_is_named(cli, write, tmp_path, body, message):
    write(pairs="u,a\nv,b\n")
    (tmp_path / "mine.py").write_text(
        "import sys, recfolio\nclass Mine(recfolio.Algorithm):\n"
        f"    def scorer(self, train, seed):\n        {body}\n"
    )
    result = cli("recommend", "pairs", "--algorithm", "mine.py:Mine", code=2)
    assert message in result.stderr and not result.stdout

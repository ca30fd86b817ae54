"""Other tools' files give the same result in every format, and no parameter is ignored."""

import shutil
from pathlib import Path

import pytest

import recfolio as rf
from helpers import ROOT, read_csv
from recfolio.io.parameter_file import read_parameters
from recfolio.run.plan import plan

OWN = """\
from dataclasses import dataclass
import recfolio as rf
{imports}

@dataclass(frozen=True)
class Mine(rf.Algorithm):
    cacheable = True
    {fields}

    def scorer(self, train, seed):
        likes = train.binary().matrix
        return lambda users: {sign} * (likes[users] @ (likes.T @ likes)).toarray()
"""


@pytest.fixture(autouse=True)
def among_the_cases(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests" / "cases", tmp_path / "cases"))


def write_own(name, sign="1", imports="", fields=""):
    Path(name).write_text(OWN.format(sign=sign, imports=imports, fields=fields))
    return f"{name}:Mine"


def test_tied_scores_give_the_same_in_every_format(cli):
    files = "--train ties-train.csv --test ties-test.csv -n 1"
    done = cli("evaluate", *files.split(), "--lists", "json=ties-run.json", "csv=ties-run.csv")
    in_json, in_csv = read_csv(done.stdout)["precision"]
    assert in_json == in_csv < 0.2 and "tie" in done.stderr


@pytest.mark.parametrize("test", ["graded-qrels.json", "graded-qrels.txt"])
def test_a_grade_of_zero_is_no_hit_and_other_grades_count_alike(test):
    worst = rf.evaluate("graded-train.csv", test, {"m": "graded-run.json"}, n=1)
    assert worst.summary.at[0, "precision"] == 0
    best = rf.evaluate("graded-train.csv", test, {"m": "graded-run-b.txt"}, n=2)
    assert best.summary.at[0, "ndcg"] == 1 and "binary" in " ".join(best.notes)


def test_no_parameter_is_ignored(cli):
    found = rf.evaluate(
        "train.csv", "test.csv", {"x": "lists.csv"}, metrics=["map"], cutoffs=[1, 2]
    ).summary
    assert found["cutoff"].tolist() == [1, 2] and "map" in found and "ndcg" not in found
    flags = "--train train.csv --test test.csv --lists x=lists.csv -p metrics map"
    assert "map" in read_csv(cli("evaluate", *flags.split()).stdout)
    for call in (
        lambda: rf.evaluate("train.csv", "test.csv", {"x": "lists.csv"}, trials=3),
        lambda: rf.load("likes.csv", core=5),
        lambda: rf.bias_analysis("likes.csv", cutoffs=[5]),
    ):
        with pytest.raises(rf.RecfolioError, match="has no effect here"):
            call()


def test_a_set_is_searched_in_one_order():
    fields = "mode: str = 'a'\n    search_space = {'mode': set('edcba')}"
    own = rf.entrants([write_own("own.py", fields=fields)])
    likes = rf.load("shop-likes.csv").interactions
    for search in (rf.GridSearch(), rf.OptunaSearch(9)):
        choices = rf.choose(likes, rf.folds(rf.RandomSplit(), 2), own, search)
        assert tuple(choices.tunings["mine"][-1].grid["mode"]) == tuple("abcde")


def test_a_parameter_file_means_what_the_command_line_means():
    fields = "w: tuple[float, ...] = ()\n    mode: str = ''\n    k: int = 1"
    Path("a.yml").write_text(
        f"algorithms: [a={write_own('own.py', fields=fields)}]\n"
        "a.w: [1e-3, 0.5]\na.mode: no\na.k: 010\n"
    )
    settings = plan(["07"], read_parameters(Path("a.yml")))[0].settings
    own = rf.entrants(settings.algorithms, settings.fixed)["a"].algorithm
    assert (own.w, own.mode, own.k) == ((0.001, 0.5), "no", 10)

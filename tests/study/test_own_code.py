"""Users' own algorithms, metrics and notebooks, under everyday mishaps."""

import json
import sys
from dataclasses import dataclass

import numpy as np
import pytest

import recfolio as rf
from helpers import read_csv, recfolio, write_notebook
from recfolio.errors import RecfolioWarning
from recfolio.run.plan import plan

MINE = """
import numpy as np, recfolio as rf, helper

class {name}(rf.Algorithm):
    def scorer(self, train, seed):
        import later
        return lambda users: np.tile(helper.SIGN * train.item_counts, (len(users), 1))
"""


@pytest.fixture(scope="module")
def data(dataset):
    return rf.apply_filters(dataset, [rf.Likes()]).interactions


def spoil(data):
    data.matrix.data = np.random.default_rng(0).random(len(data), np.float32) ** 9 + 1e-9
    data.matrix.indices = np.zeros_like(data.matrix.indices)


def test_own_code_cannot_change_what_other_code_reads(data, monkeypatch):
    class Vandal(rf.Popular):
        def scorer(self, train, seed):
            spoil(train)
            return super().scorer(train, seed)

    class InFit(rf.Popular):
        def fit(self, train, seed=0):
            spoil(train)
            return super().fit(train, seed)

    def vandal(lists, split):
        spoil(split.train), spoil(split.test), lists.ranked.fill(0)
        return 0

    def splitter(given):
        made = rf.RandomSplit()(given)
        spoil(given)
        return made

    monkeypatch.setenv("RECFOLIO_THREADS", "1")
    split, before = rf.RandomSplit()(data), data.matrix.toarray()
    alone = rf.experiment(None, [split], ["iknn"]).summary.at[0, "precision"]
    Vandal().fit(split.train)
    after = rf.experiment(
        data, [splitter, split], [Vandal, InFit, "iknn"], [10], [vandal, "precision"]
    )
    assert after.summary.query("algorithm == 'iknn'")["precision"].tolist() == [alone] * 2
    assert (data.matrix.toarray() == before).all()


def test_scores_that_are_all_nan_get_a_word(data):
    class Void(rf.Algorithm):
        def scorer(self, train, seed):
            return lambda users: np.full((len(users), len(train.items)), np.nan)

    with pytest.warns(RecfolioWarning, match="Every list of void is empty.*NaN"):
        rf.experiment(data, [rf.RandomSplit()], [Void])
    with pytest.warns(RecfolioWarning, match="Every list is empty.*NaN"):
        Void().fit(data).recommend()


@pytest.mark.parametrize("returned", [None, np.ones((2, 2))])
def test_a_scorer_must_return_a_function(data, returned):
    class Forgetful(rf.Algorithm):
        def scorer(self, train, seed):
            return returned

    with pytest.raises(rf.RecfolioError, match="Forgetful.scorer must return a function"):
        Forgetful().fit(data)


def test_an_own_class_never_passes_for_a_built_in_one(dataset):
    @dataclass(frozen=True)
    class IKNN(rf.Popular):
        pass

    for given in (IKNN, IKNN()):
        with pytest.raises(rf.RecfolioError, match="Two algorithms are called 'iknn'"):
            rf.comparative_analysis(dataset, extra_algorithms=[given])


def test_an_algorithm_that_is_left_out_of_an_analysis_gets_a_warning(dataset):
    with pytest.warns(RecfolioWarning, match="ease is left out.*limit of 5"):
        rf.bias_analysis(dataset, algorithms=["popular", rf.EASE(max_items=5)])


def test_each_file_imports_the_helper_beside_it(data, ratings_file, tmp_path, cli, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name, sign in (("Up", 1), ("Down", -1)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "mine.py").write_text(MINE.format(name=name))
        (tmp_path / name / "helper.py").write_text(f"SIGN = {sign}")
        (tmp_path / name / "later.py").touch()
    up, down = (f"{tmp_path / name / 'mine.py'}:{name}" for name in ("Up", "Down"))
    found = rf.experiment(data, [rf.RandomSplit()], [up, down]).summary["popularity_pct"]
    assert found[0] > 2 * found[1]
    assert len(read_csv(cli("recommend", ratings_file, "--algorithm", up).stdout)) == 900


@pytest.mark.long
def test_a_copied_notebook_keeps_its_helper_its_types_and_its_seed(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/helper.py").touch()
    code = "import helper, json; json.dump([seed, n, flag, alpha, rate, title], open('got', 'w'))"
    own = "seed = 0\nn = 10\nflag = True\nalpha = 0.5\nrate: int | None = None\ntitle = 1"
    path = write_notebook(tmp_path / "mine/copy.ipynb", code, own)
    flags = "-p seed 7 -p flag False -p alpha 2 -p rate 3 -p title 2"
    recfolio("run", path, *flags.split(), cwd=tmp_path)
    assert (tmp_path / "got").read_text() == "[7, 10, false, 2.0, 3, 2]"

    executed = tmp_path / "results/notebooks/copy.ipynb"
    before = executed.read_bytes()
    recfolio("run", executed, "-p", "n", 5, cwd=tmp_path, PYTHONPATH=str(tmp_path / "mine"))
    assert json.loads((tmp_path / "got").read_text()) == [7, 5, False, 2, 3, 2]
    assert executed.read_bytes() == before and executed.with_stem("copy-rerun").exists()


@pytest.mark.parametrize(
    ("default", "text", "value"),
    [
        *(("1", "2.5", 2.5), ("1", "2", 2), ("'a'", "007", "007"), ("True", "no", False)),
        *(("None", "false", False), ("None", "a b", "a b"), ("[1]", "2,3", [2, 3])),
        ("{}", "{'a': 1}", {"a": 1}),
    ],
)
def test_text_becomes_the_kind_of_the_default(tmp_path, default, text, value):
    path = write_notebook(tmp_path / "mine.ipynb", "x", f"x = {default}")
    assert repr(plan([str(path)], {"x": text})[0].parameters) == repr({"x": value})


def test_text_of_the_wrong_kind_is_refused(tmp_path, cli):
    path = write_notebook(tmp_path / "mine.ipynb", "flag", "flag = True")
    assert "flag = 'maybe'" in cli("run", path, "-p", "flag", "maybe", code=2).stderr

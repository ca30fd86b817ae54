"""Which files a user's code imports, and when its results may be cached."""

import pytest

import recfolio as rf
from helpers import random_interactions
from recfolio.engine.imports import own_imports
from recfolio.engine.own_code import is_ours
from recfolio.study.entrants import resolve

FILES = {
    "helper.py": "import numpy, recfolio\ndef later():\n    import deep.er.part",
    "deep/er/part.py": "from . import sibling",
    "deep/er/sibling.py": "",
    "pkg/__init__.py": "",
    "pkg/used.py": "",
    "pkg/unused.py": "",
    "broken.py": "def (",
    "credentials.py": "",
}
WEIGHTED = """
import numpy as np, recfolio as rf

class Mine(rf.Algorithm):
    cacheable = True

    def files_needed(self):
        return [{path!r}]

    def scorer(self, train, seed):
        scores = np.loadtxt({path!r}) * train.item_counts
        return lambda users: np.tile(scores, (len(users), 1))
"""


@pytest.mark.parametrize(
    ("source", "home", "names", "may_be_more"),
    [
        ("import helper  # credentials", "", "helper part sibling", False),
        ("%time 1\nfrom pkg import used\nawait go()", "", "__init__ used", False),
        ("import broken, missing, pkg", "", "__init__", False),
        ("from .used import x", "pkg", "__init__ used", False),
        ("import importlib\nimportlib.import_module('pkg.used')", "", "__init__ used", True),
        ("__import__(name)", "", "", True),
    ],
)
def test_the_files_that_code_imports(tmp_path, source, home, names, may_be_more):
    for name, code in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(code)
    found = own_imports([source], tmp_path / home)
    assert sorted(path.stem for path in found.files) == names.split()
    assert found.may_be_more == may_be_more


def test_what_wraps_a_users_code_is_not_ours():
    class Mine(rf.Popular):
        pass

    assert is_ours([rf.MMR(rf.Ensemble((rf.IKNN(),))), rf.METRICS["f1"], *rf.folds(rf.LastSplit())])
    for other in (Mine(), rf.MMR(rf.Ensemble((Mine(),))), rf.metric()(len), rf.folds(len)[0]):
        assert not is_ours(other)


def test_a_change_to_a_declared_file_is_noticed_by_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RECFOLIO_CACHE", str(tmp_path / "cache"))
    (tmp_path / "mine.py").write_text(WEIGHTED.format(path=str(tmp_path / "sign.txt")))
    data, found = random_interactions(0), []
    for sign in ("1", "-1", "1"):
        (tmp_path / "sign.txt").write_text(sign)
        results = rf.experiment(data, [rf.RandomSplit()], [resolve(f"{tmp_path}/mine.py:Mine")])
        found.append(results.summary.at[0, "popularity_pct"])
    assert found[0] == found[2] > found[1] and len(list((tmp_path / "cache").iterdir())) == 2

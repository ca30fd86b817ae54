"""A user's results are cached by their code, and a folder keeps that code."""

import shutil
from pathlib import Path

import pytest

import recfolio as rf
from helpers import ROOT, planted
from recfolio.run.plan import plan
from recfolio.study.entrants import resolve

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


def precision_of(reference):
    likes = rf.apply_filters(rf.load(planted()), [rf.Likes()]).interactions
    results = rf.experiment(likes, [rf.RandomSplit()], [resolve(reference)])
    return results.summary.at[0, "precision"]


def test_two_classes_of_one_name_do_not_share_results(tmp_path, monkeypatch):
    references = write_own("v1.py"), write_own("v2.py", "-1")
    uncached = [precision_of(one) for one in references]
    monkeypatch.setenv("RECFOLIO_CACHE", str(tmp_path / "cache"))
    assert [precision_of(one) for one in references * 2] == uncached * 2
    assert uncached[0] > uncached[1] and len(list((tmp_path / "cache").iterdir())) == 2


@pytest.mark.parametrize("has_init", [True, False])
def test_an_edit_to_a_helper_in_a_package_is_noticed(tmp_path, monkeypatch, has_init):
    monkeypatch.setenv("RECFOLIO_CACHE", str(tmp_path / "cache"))
    Path("pkg").mkdir()
    if has_init:
        Path("pkg/__init__.py").touch()
    Path("pkg/helper.py").write_text("from .deeper import SIGN")
    reference, found = write_own("own.py", "SIGN", "from pkg.helper import SIGN"), []
    for sign in ("+1", "-1"):
        Path("pkg/deeper.py").write_text(f"SIGN = {sign}")
        found.append(precision_of(reference))
    assert found[0] > found[1]


def test_a_folder_keeps_the_modules_that_are_imported_and_no_others(tmp_path):
    from recfolio.run.rerun import keep_for_rerun

    Path("pkg").mkdir()
    for name in ("pkg/helper.py", "credentials.py", "train.py"):
        Path(name).write_text("SIGN = 1")
    reference = write_own("own.py", "SIGN", "from pkg.helper import SIGN  # no credentials")
    keep_for_rerun(plan(["07"], {"algorithms": reference})[0], tmp_path / "out")
    assert {path.name for path in (tmp_path / "out").rglob("*.py")} == {"own.py", "helper.py"}

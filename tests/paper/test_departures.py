"""When a run may be set beside the paper."""

import shutil

import pytest

import recfolio as rf
from helpers import ROOT


@pytest.fixture(autouse=True)
def among_the_cases(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests" / "cases", tmp_path / "cases"))


@pytest.mark.parametrize(
    ("parameters", "iknn", "said"),
    [
        ({}, 300, ""),
        ({"seed": 3, "min_user_items": 12}, 300, ""),
        ({"n": 5}, 300, "n is 5 where the paper has 10"),
        ({"test_fraction": 0.1}, 300, "test_fraction is 0.1 where the paper has 0.2"),
        ({"core": 5}, 300, "core is 5 where the paper has none"),
        ({}, 20, "iknn.k is 20 where the paper has 300"),
    ],
)
def test_only_the_papers_parameters_are_compared_with_it(real, parameters, iknn, said):
    page = rf.Page(dict(parameters))
    found = page.unlike_paper(page.prepare(real("lastfm")), {"iknn": rf.IKNN(iknn)})
    assert found == (said and f"This is not compared with the paper, because {said}.")

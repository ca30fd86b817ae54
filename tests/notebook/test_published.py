"""When a reader's run counts as the published one, and how its text is marked if it does not."""

import re

import pytest

import recfolio as rf
from helpers import ROOT, read_csv
from recfolio.notebook import files as notebooks
from recfolio.notebook.published import PublishedRun, marks

RUN = PublishedRun({"splits": 10}, {"F-1": 0.2, "Loss (%)": 0.1})


def test_only_other_parameters_or_other_results_make_another_run():
    usual, figures = rf.Settings(splits=10, out="here"), {"F-1": 0.201, "Loss (%)": 0.3}
    assert RUN.difference(usual, figures) == ""
    assert RUN.difference(usual.but(n=5), figures) == "which has n = 5"
    for other in ({"F-1": 0.18, "Loss (%)": 0.1}, {"F-1": 0.2}):
        assert "other results" in RUN.difference(usual, other)
    assert RUN.beside({"F-1": 0.18, "Users": 7.0}) == ["F-1: 0.180 (published: 0.200)", "Users: 7"]


def test_a_name_stays_text_in_the_style():
    page = marks("which has data = '\"}</style><script>'", ["a\\"])
    assert page.count("</style>") == 1 and "<script" not in page
    assert all(re.fullmatch(r"[\w \\]*", text) for text in re.findall('content: "(.*)";', page))


@pytest.mark.parametrize("path", notebooks.shipped_notebooks(), ids=lambda path: path.stem)
def test_a_notebook_as_it_is_shipped_is_the_published_run(path):
    number = path.name[:2]
    figures = dict(read_csv(ROOT / f"docs/tables/key_figures_{number}.csv").to_numpy())
    settings = rf.Settings(**notebooks.parameters(path))
    assert PublishedRun.of(number).difference(settings, figures) == ""
    for cell in notebooks.read(path).cells:
        assert notebooks.has_tag(cell, "discussion") == ('<span class="published' in cell.source)

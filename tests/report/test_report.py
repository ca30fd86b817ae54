"""Users' text stays text, and sentences follow the numbers."""

import re

import pandas as pd
import pytest

import recfolio as rf
from helpers import ROOT, likes
from recfolio.core.filters import Dataset
from recfolio.notebook.page import Page
from recfolio.paper import marked, published, table2_beside
from recfolio.report import html, leaders, style
from recfolio.report.tables import View, inert

NAMES = pd.DataFrame({"name": ["<script>", "=1+1", "$x_1$", "50%", "a\\b&c"], "gain": -1.5})


def test_names_stay_text_in_html():
    shown = html.part("table", View.of(NAMES, "<i>"))
    assert "&lt;script&gt;" in shown and "&lt;i&gt;" in shown and "$x_1$" not in shown


def test_names_stay_text_in_latex():
    latex = View.of(NAMES, "#1").to_latex()
    for escaped in (r"\textless{}script", r"\$x\_1\$", r"50\%", r"a\textbackslash{}b\&c", r"\#1"):
        assert escaped in latex


def test_names_stay_text_in_spreadsheets():
    assert inert(NAMES).values.tolist()[:2] == [["<script>", -1.5], ["'=1+1", -1.5]]


def test_names_stay_text_in_figures():
    broken_formula = r"$\nonsense{$"
    figure, ((ax,),) = style.panels(1, 1)
    ax.plot(0, **style.look(broken_formula))
    style.shared_legend(figure)
    figure.draw_without_rendering()
    assert figure.legends[0].get_texts()[0].get_text() == broken_formula


def test_table2_marks_the_pairs_that_do_not_differ():
    shown = marked(published("table2"), published("table2_not_significant")).query(
        "dataset == 'lastfm'"
    )
    assert shown["f1"].tolist() == ["0.070", "0.175ᵃ", "0.190ᵇ", "0.188ᵃᵇ"]


def test_a_difference_from_the_paper_is_reported():
    ours = published("table2").query("dataset == 'lastfm'").assign(protocol="as_run")
    ours.loc[ours["algorithm"] == "wmf", "recall"] *= 1.5
    gaps = table2_beside(ours).set_index(["algorithm", "metric"])["difference_pct"]
    assert len(gaps) == 28 and gaps[gaps != 0].to_dict() == {("wmf", "recall"): pytest.approx(50)}


def test_a_tie_is_named_as_a_tie(dataset):
    data = rf.apply_filters(dataset, [rf.Likes()]).interactions
    named = {"a": rf.IKNN(30), "b": rf.IKNN(31), "popular": rf.Popular(), "random": rf.Random()}
    results, f1 = rf.experiment(data, [rf.RandomSplit()], named), rf.METRICS["f1"]
    assert set(leaders.best_at(results, f1).index) == {"a", "b"}
    assert re.search(", (tied|with no clear difference)$", leaders.leaders(results, [f1])["f1"])


def test_two_algorithms_with_one_label_stay_apart_in_a_legend(monkeypatch):
    monkeypatch.setattr(style, "_own_algorithms", {})
    style.introduce(type(name, (rf.Algorithm,), {"label": "Mine"})() for name in ("One", "Two"))
    figure, ((ax,),) = style.panels(1, 1)
    lines = [ax.plot(0, **style.look(key))[0] for key in ("one", "two")]
    style.shared_legend(figure)
    (legend,) = figure.legends
    assert [text.get_text() for text in legend.get_texts()] == ["Mine (one)", "Mine (two)"]
    assert [h.get_color() for h in legend.legend_handles] == [line.get_color() for line in lines]


def test_an_id_that_papermill_made_a_number_is_restored_or_refused():
    assert Page({"user": 7}).user(Dataset("d", likes(**{"007": "a"}), "likes")) == "007"
    with pytest.raises(rf.RecfolioError, match="007 or 7"):
        Page({"user": 7}).user(Dataset("d", likes(**{"007": "a", "7": "a"}), "likes"))


@pytest.mark.parametrize(
    ("page", "names"), [("library.md", rf.__all__), ("parameters.md", rf.Settings.model_fields)]
)
def test_the_docs_list_everything_public(page, names):
    assert set(names) <= set(re.findall(r"`(\w+)", (ROOT / "docs" / page).read_text()))

"""Figures that a reader can turn, built with Altair from the published tables.

Each panel is a chart of its own, so that the page can stack them on a phone. `static/explore.js`
draws them, and passes each control's value to the parameter of the same name.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

import altair as alt
import pandas as pd
import vl_convert

from recfolio.report.style import LOOKS, NEUTRAL, dataset_name, name_of

TABLES = Path(__file__).resolve().parents[1] / "docs" / "tables"
REACH = "catalog_coverage_pct"
POPULARITY = "Popularity (% of all likes)"
LINE_OF_TEXT = 15  # pixels


def script() -> str:
    """Vega and Vega-Lite. Outside a function of their own, their names would break the search."""
    return f"(function () {{\n{vl_convert.javascript_bundle()}\n}})();\n"


def _menu(name: str, label: str, options: Mapping[str, str], first: str) -> str:
    items = "".join(
        f'<option value="{escape(value)}"{" selected" * (value == first)}>{escape(text)}</option>'
        for value, text in options.items()
    )
    return f'<label>{label} <select name="{name}">{items}</select></label>'


def _slider(name: str, label: str, values: Sequence[float], first: float) -> str:
    return (
        f'<label>{label} <input type="range" name="{name}" min="0" max="{len(values) - 1}" '
        f'value="{values.index(first)}" data-values="{json.dumps(values)}">'
        "<output></output></label>"
    )


def _panel(layers: Sequence[Any], title: str, height: int, **parameters: Any) -> dict[str, Any]:
    chart = alt.layer(*layers).add_params(*(alt.param(k, v) for k, v in parameters.items()))
    chart = chart.properties(title=title, width="container", height=height)
    chart = chart.configure_title(anchor="start", fontSize=13).configure_view(stroke=None)
    return chart.configure_axis(gridColor="#E3E8EC", labelFontSize=11, titleFontSize=11).to_dict()


def _figure(name: str, controls: list[str], panels: list[dict[str, Any]], caption: str) -> str:
    charts = "".join(
        f'<div class="panel" data-chart="{escape(json.dumps(panel))}"></div>' for panel in panels
    )
    return (
        f'<figure class="explore" id="explore-{name}"><div class="controls">{"".join(controls)}'
        f'</div><div class="panels of-{len(panels)}">{charts}</div>'
        f"<figcaption>{caption}</figcaption></figure>"
        '<script src="../_static/vega.js"></script><script src="../_static/explore.js"></script>'
    )


def _colours(column: str, keys: Sequence[str]) -> alt.Color:
    scale = alt.Scale(domain=list(keys), range=[LOOKS[key][0] for key in keys])
    return alt.Color(f"{column}:N", scale=scale, legend=None)


def _readout(chart: Any, line: int, text: str) -> Any:
    """A line of text above the plot, counted upwards from 1."""
    mark = {"align": "left", "fontSize": 12, "fontWeight": "bold"}
    place = {"x": alt.value(0), "y": alt.value(4 - LINE_OF_TEXT * line)}
    return chart.mark_text(**mark).transform_calculate(said=text).encode(text="said:N", **place)


def neighbours() -> str:
    table = pd.read_csv(TABLES / "domains_k.csv")
    table["name"] = table["algorithm"].map(name_of)
    ks = sorted(int(k) for k in table["k"].dropna().unique())
    keys = ["uknn", "iknn", "wmf"]
    titles = {"f1": "Accuracy (F-1)", "popularity_pct": POPULARITY, REACH: "Catalog coverage (%)"}

    panels = []
    for metric, title in titles.items():
        own = alt.Chart(table[["dataset", "algorithm", "name", "k", metric]])
        own = own.transform_filter("datum.dataset == dataset").encode(_colours("algorithm", keys))
        y = alt.Y(f"{metric}:Q", title=None, axis=alt.Axis(tickCount=4))
        axis = alt.Axis(values=[5, 20, 50, 200, 500], title="Neighbours, k")
        x = alt.X("k:Q", scale=alt.Scale(type="log", nice=False), axis=axis)
        at_k = own.transform_filter("datum.k == k || datum.algorithm == 'wmf'")
        text = f"datum.name + ': ' + format(datum.{metric}, '.3r')"
        layers = [
            own.transform_filter("isValid(datum.k)").mark_line().encode(x, y),
            own.transform_filter("datum.algorithm == 'wmf'").mark_rule(strokeDash=[5, 3]).encode(y),
            own.transform_filter("datum.k == k").mark_circle(size=110, opacity=1).encode(x, y),
            *(
                _readout(at_k.transform_filter(f"datum.algorithm == '{key}'"), 3 - at, text)
                for at, key in enumerate(keys)
            ),
        ]
        panels.append(_panel(layers, title, 150, dataset="bookcrossing", k=50))

    domains = pd.read_csv(TABLES / "domains.csv").set_index("dataset")["domain"]
    names = {key: f"{dataset_name(key)} ({domain})" for key, domain in domains.items()}
    controls = [
        _menu("dataset", "Dataset", names, "bookcrossing"),
        _slider("k", "Neighbours, k", ks, 50),
    ]
    caption = (
        "Choose a dataset and move k. The dots and the numbers are UKNN and IKNN at that k, and "
        "the dashed line is WMF, which has no k. Each value is a mean over the splits."
    )
    return _figure("k", controls, panels, caption)


def tastes() -> str:
    table = pd.read_csv(TABLES / "tastes.csv")
    first = table["taste"].iloc[0]
    scale = alt.Scale(domain=[0, 1.2 * table["fans"].max()], nice=False)

    panels = []
    for key, rows in table.groupby("algorithm", sort=False):
        own = alt.Chart(rows[["taste", "rank", "name", "fans"]])
        own = own.transform_filter("datum.taste == taste").encode(alt.Y("rank:O", axis=None))
        bars = own.mark_bar(color=LOOKS[key][0], opacity=0.25)
        names = own.mark_text(align="left", dx=4, fontSize=12)
        counts = own.mark_text(align="right", fontSize=12, color=NEUTRAL)
        layers = [
            bars.encode(alt.X("fans:Q", scale=scale, axis=None)),
            names.encode(text="name:N", x=alt.value(0)),
            counts.encode(text="fans:Q", x=alt.value("width")),
        ]
        panels.append(_panel(layers, name_of(key), 21 * int(rows["rank"].max()), taste=first))

    histories = table.groupby("taste", sort=False)["history"].first().str.replace(";", ",")
    options = {taste: f"{taste}: {history}" for taste, history in histories.items()}
    caption = (
        "Choose an invented listener, and see the four lists. The bar and the number are how many "
        "listeners an artist has in the training set of Last.fm."
    )
    return _figure("tastes", [_menu("taste", "Taste", options, first)], panels, caption)


def strength() -> str:
    table = pd.read_csv(TABLES / "trade_off_curves.csv")
    keys = ["algorithm", "reranker"]
    bases, rerankers = (list(table[key].unique()) for key in keys)
    strengths = sorted(float(value) for value in table["strength"].unique())
    titles = {
        "ndcg": "Accuracy (nDCG)",
        REACH: "Catalog coverage (%)",
        "popularity_pct": POPULARITY,
        "miscalibration": "Miscalibration",
    }

    panels = []
    for metric, title in titles.items():
        start = table.sort_values("strength").groupby(keys)[metric].transform("first")
        rows = table[[*keys, "strength", metric]].assign(change=table[metric] / start - 1)
        own = alt.Chart(rows).transform_filter("datum.algorithm == base")
        own = own.encode(_colours("reranker", rerankers))
        chosen = own.transform_filter("datum.reranker == reranker")
        now = chosen.transform_filter("datum.strength == strength")
        x = alt.X("strength:Q", title="Strength", axis=alt.Axis(tickCount=5))
        y = alt.Y(f"{metric}:Q", title=None, axis=alt.Axis(tickCount=4))
        text = (
            f"format(datum.{metric}, '.3r') + ' (' + format(datum.change, '+.1%') "
            "+ ' against strength 0)'"
        )
        layers = [
            own.mark_line(opacity=0.2).encode(x, y),
            chosen.mark_line().encode(x, y),
            now.mark_circle(size=110, opacity=1).encode(x, y),
            _readout(now, 1, text),
        ]
        panels.append(_panel(layers, title, 120, base=bases[0], reranker="mmr", strength=0.3))

    controls = [
        _menu("base", "Base", {key: name_of(key) for key in bases}, bases[0]),
        _menu("reranker", "Re-ranker", {key: name_of(key) for key in rerankers}, "mmr"),
        _slider("strength", "Strength", strengths, 0.3),
    ]
    caption = (
        "Move the strength, and see what it costs and what it buys on "
        f"{dataset_name(table['dataset'].iloc[0])}. More coverage is better, and so are less "
        "popularity and less miscalibration. The faint lines are the other two re-rankers."
    )
    return _figure("strength", controls, panels, caption)


# By the tag of the notebook's cell that each joins: how it is made, and its table.
BY_TAG: dict[str, tuple[Callable[[], str], str]] = {
    "explore-k": (neighbours, "domains_k"),
    "explore-tastes": (tastes, "tastes"),
    "explore-strength": (strength, "trade_off_curves"),
}

"""How a sweep's results move with its parameters."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from recfolio.evaluation.catalog import METRICS
from recfolio.report.style import NEUTRAL, label_of, look, name_of, panels, shared_legend
from recfolio.report.tables import number
from recfolio.report.words import listed

MAIN_TABLES = ("study", "table2", "beyond", "trade_off_choice", "figure2", "table2_spread")
MAIN_METRICS = ("ndcg", "f1", "popularity_pct", "diversity", "catalog_coverage_pct")
PANELS = 4


def _long(table: pd.DataFrame, varied: Sequence[str]) -> pd.DataFrame:
    """The columns ``metric`` and ``mean``, with what tells their rows apart."""
    if {"metric", "mean"} <= set(table):
        if "cutoff" in table:
            table = table.assign(metric=table["metric"].map(label_of) + " at " + table["cutoff"])
            first = table.groupby([*varied])["cutoff"].transform("first")
            table = table[table["cutoff"] == first]
    else:
        keys = [name for name in (*varied, "dataset", "algorithm") if name in table]
        numbers = table.drop(columns=keys).apply(pd.to_numeric, errors="coerce")
        numeric = [name for name in numbers.dropna(axis=1, how="all") if name != "k"]
        shown = [name for name in MAIN_METRICS if name in numeric][-PANELS:]
        shown = shown or [name for name in numeric if name in METRICS] or numeric
        table = table[[*keys, *shown]].melt(keys, var_name="metric", value_name="mean")
    table = table.assign(mean=pd.to_numeric(table["mean"], errors="coerce")).dropna(subset="mean")
    table = table[table["metric"].isin(table["metric"].unique()[:PANELS])]
    return table.assign(**{name: table.get(name, "") for name in ("dataset", "algorithm")})


def _main_table(tables: Mapping[str, pd.DataFrame], varied: Sequence[str]) -> tuple[str, Any]:
    files = dict.fromkeys([*(f"tables/{name}.csv" for name in MAIN_TABLES), *tables])
    found = ((file, _long(tables[file], varied)) for file in files if file in tables)
    return next(((file, table) for file, table in found if len(table)), ("", None))


def findings(tables: Mapping[str, pd.DataFrame], varied: Sequence[str]) -> Iterator[str]:
    """How far the first metric of the main table moves, for each algorithm."""
    if (table := _main_table(tables, varied)[1]) is not None:
        rows = table[table["metric"] == table["metric"].iloc[0]]
        for (dataset, key), part in rows.groupby(["dataset", "algorithm"], sort=False):
            means = part.groupby(list(varied), sort=False, as_index=False)["mean"].mean()
            low, high = (
                f"{number(row['mean'])} with {listed(f'{name} = {row[name]}' for name in varied)}"
                for _, row in means.sort_values("mean").iloc[[0, -1]].iterrows()
            )
            whose = " on ".join(filter(None, [name_of(key), dataset])) or "the table"
            yield f"For {whose}, {label_of(part['metric'].iloc[0])} runs from {low} to {high}."


def draw_movement(
    tables: Mapping[str, pd.DataFrame], varied: Sequence[str]
) -> tuple[Figure, str] | None:
    """The first main table with numbers, against each varied name, and a caption."""
    file, table = _main_table(tables, varied)
    if not file:
        return None
    if {"data", "test"} & set(varied):
        table = table.assign(dataset="")
    metrics = table["metric"].unique()
    datasets = table.groupby("dataset", sort=False)
    figure, axes = panels(len(datasets) * len(varied), len(metrics), height=2.6)
    figure.set_figwidth(max(6.4, 2.9 * len(metrics)))
    parts = ((dataset, rows, name) for dataset, rows in datasets for name in varied)
    for row, (dataset, rows, name) in zip(axes, parts, strict=True):
        places = {value: at for at, value in enumerate(table[name].unique())}
        for ax, metric in zip(row, metrics, strict=True):
            for key, points in rows[rows["metric"] == metric].groupby("algorithm", sort=False):
                style = look(key) if key else {"color": NEUTRAL, "marker": "o"}
                x = points[name].map(places)
                ax.plot(x, points["mean"], ".", color=style["color"], alpha=0.3)
                ax.plot(points["mean"].groupby(x).mean(), **style)
            ax.set_xticks(range(len(places)), [value[-24:] for value in places])
            ax.set(title=dataset, xlabel=name, ylabel=label_of(metric))
    shared_legend(figure)
    caption = (
        f"How {file} moves. A line is the mean of the faint points, which are its rows for that "
        "value, whatever else was varied."
    )
    return figure, caption

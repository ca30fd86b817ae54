"""The figure of `Results.plot`."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from recfolio.core.metric import Metric
from recfolio.core.results import Results
from recfolio.errors import RecfolioError, unknown
from recfolio.evaluation.summaries import intervals
from recfolio.report.style import look, panels, shared_legend


def _measured(results: Results, name: str | None, usual: str, others: Sequence[Metric]) -> Metric:
    known = {metric.name: metric for metric in results.metrics}
    if name is None and not others:
        raise RecfolioError("A plot needs two metrics. Name more in the experiment's metrics.")
    if name is not None and name not in known:
        raise unknown("metric of this experiment:", name, known)
    return known[name] if name else next((one for one in others if one.name == usual), others[0])


def accuracy_against(results: Results, metric: str | None, accuracy: str | None) -> Figure:
    """By default nDCG against catalog coverage, or else the first such metrics that there are."""
    accurate_first = sorted(results.metrics, key=lambda one: not one.is_accuracy)
    y = _measured(results, accuracy, "ndcg", [one for one in accurate_first if one.name != metric])
    others = [one for one in accurate_first[::-1] if one != y]
    x = _measured(results, metric, "catalog_coverage_pct", others)
    table = intervals(results)
    figure, ((ax,),) = panels(1, 1, height=3.8)
    for key, rows in table[table["cutoff"] == results.n].groupby("algorithm", sort=False):
        across, up = (rows[rows["metric"] == one.name].iloc[0] for one in (x, y))
        style = look(key)
        ax.plot([across["low"], across["high"]], [up["mean"]] * 2, color=style["color"], lw=1)
        ax.plot([across["mean"]] * 2, [up["low"], up["high"]], color=style["color"], lw=1)
        ax.plot(across["mean"], up["mean"], ls="", **style)
    ax.set(xlabel=x.label, ylabel=y.label, title=f"Lists of {results.n}, with 95% intervals")
    shared_legend(figure)
    return figure

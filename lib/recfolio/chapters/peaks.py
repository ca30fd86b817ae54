"""The second half of notebook 11: when each algorithm shows an item whose popularity peaks."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from recfolio.core.interactions import Interactions
from recfolio.core.results import Results
from recfolio.evaluation.significance import RESAMPLES
from recfolio.evaluation.summaries import mean_intervals
from recfolio.notebook.page import Page
from recfolio.report.style import dataset_name, look, name_of, panels, shared_legend
from recfolio.report.tables import by_dataset, interval, wide
from recfolio.report.words import listed

OFFSETS = np.arange(-3, 7)  # periods from the peak
DEMAND = "likes"
FADED = 0.25  # of the peak
GROUPS = {
    "Bestsellers": ("popular", "recent"),
    "Personalised": (),  # all the others
    "Personalised, with decay": ("iknn_decay", "ease_decay"),
}


@dataclass(frozen=True, eq=False, repr=False)
class LinedUp:
    """Tables with a row for each item, and a column for each distance from its peak."""

    shares: dict[str, pd.DataFrame]  # in percent: of the likes, and of each algorithm's places
    is_known: pd.DataFrame  # whether the item was in the training set
    days: float


def period_starts(likes: Interactions, days: float, most: int) -> list[pd.Timestamp]:
    """The last one is the end of the log, so that no period is cut short."""
    times = pd.to_datetime(np.asarray(likes.events.times), unit="s")
    end, length = times.max().floor("s") + pd.Timedelta(seconds=1), pd.Timedelta(days=days)
    count = min(most, int((end - times.min()) / length))
    return [end - back * length for back in range(count, -1, -1)]


def likes_by_period(likes: Interactions, starts: list[pd.Timestamp]) -> pd.DataFrame:
    """Periods × items. A like before the first period is not counted."""
    log = likes.events
    edges = [start.timestamp() for start in starts]
    periods = np.searchsorted(edges, np.asarray(log.times), side="right") - 1
    counted = log.liked & (periods >= 0)
    counts = np.zeros((len(starts) - 1, len(log.items)), int)
    np.add.at(counts, (periods[counted], log.columns[counted]), 1)
    return pd.DataFrame(counts, columns=log.items)


def percent(counts: pd.DataFrame) -> pd.DataFrame:
    """Each item's share of its period."""
    return 100 * counts.div(counts.sum(axis=1), axis=0).fillna(0)


def line_up(
    counts: pd.DataFrame, peak_of: pd.Series, results: Results, periods: list[int], days: float
) -> LinedUp:
    """``results`` has a split for each of the ``periods``."""

    def around_peaks(table: pd.DataFrame) -> pd.DataFrame:
        table = table.reindex(columns=peak_of.index).fillna(0)
        rows = [table.loc[peak + OFFSETS, item].to_numpy(float) for item, peak in peak_of.items()]
        return pd.DataFrame(rows, peak_of.index, OFFSETS)

    splits = [results.split(at) for at in range(len(periods))]
    shares = {DEMAND: around_peaks(percent(counts))}
    for key in results.names:
        places = []
        for at, split in enumerate(splits):
            lists = results.lists(key, at)
            places.append(pd.Series(lists.matrix[split.tested].sum(axis=0), lists.items))
        shares[key] = around_peaks(percent(pd.DataFrame(places, periods)))
    known = [pd.Series(split.train.item_counts, split.train.items) for split in splits]
    return LinedUp(shares, around_peaks(pd.DataFrame(known, periods)) > 0, days)


def has_faded(demand: pd.DataFrame) -> pd.DataFrame:
    """True from the first period after the peak in which demand is down to a quarter of it."""
    is_low = demand.le(FADED * demand[0], axis=0) & (OFFSETS > 0)
    return is_low.cummax(axis=1)


def lateness(lined_up: LinedUp, key: str, weights: np.ndarray) -> dict[str, np.ndarray]:
    """For each row of the items' ``weights``: how late the showing is, and how much has faded."""
    shown, demand = lined_up.shares[key].to_numpy(), lined_up.shares[DEMAND].to_numpy()
    faded = has_faded(lined_up.shares[DEMAND]).to_numpy()
    with np.errstate(invalid="ignore"):  # an algorithm may show none of the items
        centres = [weights @ one @ OFFSETS / (weights @ one).sum(axis=1) for one in (shown, demand)]
        after = weights @ (shown * faded).sum(axis=1) / (weights @ shown).sum(axis=1)
    return {"periods_late": centres[0] - centres[1], "after_fading_pct": 100 * after}


def lateness_table(lined_up: Mapping[str, LinedUp], seed: int) -> pd.DataFrame:
    """The intervals come from drawing the items again, with replacement."""
    rows = []
    for name, own in lined_up.items():
        count = len(own.is_known)
        drawn = np.random.default_rng(seed).multinomial(count, [1 / count] * count, RESAMPLES)
        for key in own.shares:
            weights = np.vstack([np.ones(count), drawn])
            for measure, (value, *again) in lateness(own, key, weights).items():
                ends = pd.Series(again).quantile([0.025, 0.975])
                rows.append([name, key, measure, value, *ends, count])
    columns = ["dataset", "algorithm", "measure", "value", "low", "high", "items"]
    return pd.DataFrame(rows, columns=columns)


def key_figures(table: pd.DataFrame) -> dict[str, float]:
    figures = {}
    for row in table.itertuples():
        where = f"on {dataset_name(row.dataset)}"
        figures[f"Items with a peak {where}"] = row.items
        if row.measure == "after_fading_pct":
            what = "the likes" if row.algorithm == DEMAND else f"{name_of(row.algorithm)}'s showing"
            figures[f"Share of {what} that comes after demand has faded {where} (%)"] = row.value
        elif row.algorithm != DEMAND:
            figures[f"Periods by which {name_of(row.algorithm)} is late {where}"] = row.value
    return figures


def _curves(lined_up: LinedUp) -> pd.DataFrame:
    tables = {key: mean_intervals(shares, (0, 100)) for key, shares in lined_up.shares.items()}
    table = pd.concat(tables, names=["algorithm", "offset"]).reset_index()
    table = table.rename(columns={"mean": "share_pct", "users": "items"})
    table["known_pct"] = table["offset"].map(100 * lined_up.is_known.mean())
    return table[["algorithm", "offset", "share_pct", "low", "high", "items", "known_pct"]]


def _plot(ax: Axes, curves: pd.DataFrame, keys: list[str]) -> None:
    demand = curves[curves["algorithm"] == DEMAND]
    ax.fill_between(
        OFFSETS, demand["share_pct"], fc="#BBDCF0", ec="#5B8FB0", label="People's likes"
    )
    for key in keys:
        own = curves[curves["algorithm"] == key]
        ax.fill_between(
            OFFSETS, own["low"], own["high"], color=look(key)["color"], alpha=0.08, lw=0
        )
        ax.plot(OFFSETS, own["share_pct"], ms=3.5, **look(key))
    label = "Most of the items cannot be shown yet"
    for offset in OFFSETS[demand["known_pct"] < 50]:
        ax.axvspan(
            offset - 0.5, offset + 0.5, fc="none", ec="#CDD3D8", lw=0, hatch="///", label=label
        )
    ax.set(xlim=(OFFSETS[0] - 0.5, OFFSETS[-1] + 0.5), xticks=OFFSETS)
    ax.grid(False, axis="x")


def draw_peaks(page: Page, lined_up: Mapping[str, LinedUp]) -> None:
    if not lined_up:
        return
    curves = by_dataset({name: _curves(own) for name, own in lined_up.items()})
    page.save("peaks", curves)
    keys = [key for key in curves["algorithm"].unique() if key != DEMAND]
    others = [key for key in keys if not any(key in group for group in GROUPS.values())]
    groups = {title: [k for k in keys if k in (group or others)] for title, group in GROUPS.items()}
    groups = {title: group for title, group in groups.items() if group}

    figure, axes = panels(len(lined_up), len(groups), height=2.8, sharey="row")
    figure.set_figwidth(max(6.4, 2.9 * len(groups)))
    for row, (name, own) in zip(axes, lined_up.items(), strict=True):
        for ax, (title, group) in zip(row, groups.items(), strict=True):
            _plot(ax, curves[curves["dataset"] == name], group)
            ax.set_title(f"{dataset_name(name)}\n{title}", size=10)
        row[0].set(ylabel="An item's share of likes\nor of list places (%)", ylim=(0, None))
        row[len(row) // 2].set_xlabel(f"Periods of {own.days:g} days from the item's peak")
    shared_legend(figure, columns=4)
    counts = (f"{len(own.is_known)} on {dataset_name(name)}" for name, own in lined_up.items())
    caption = (
        "Items whose popularity has a peak, lined up at that peak. The blue area is such an item's "
        "mean share of a period's likes, and a line is its share of the places in an algorithm's "
        f"lists, with a 95% interval over the items, of which there are {listed(counts)}. In a "
        "hatched period, most of them were not yet in the training set."
    )
    page.figure("peaks", figure, caption, lead=2)


def show_lateness(page: Page, table: pd.DataFrame) -> None:
    if table.empty:
        return
    is_late = table["measure"] == "periods_late"
    cells = np.where(
        is_late, interval(table, "value", "{:z.1f}"), interval(table, "value", "{:.0f}")
    )
    cells = np.where(is_late & (table["algorithm"] == DEMAND), "", cells)
    shown = wide(table, ["dataset", "algorithm"], "measure", cells)
    shown["algorithm"] = shown["algorithm"].replace(DEMAND, "People's likes")
    caption = (
        "Periods late is how long after the likes an algorithm's showing comes, on average. After "
        "fading (%) is how much of it comes once demand has fallen to a quarter of the peak. Each "
        "has its 95% interval over the items."
    )
    page.table("peaks_lateness", table, caption, shown)

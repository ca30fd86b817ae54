"""The middle of notebook 10: how much of what is shown is the algorithm, and not its settings."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from recfolio.chapters.domains import REACH, Study
from recfolio.evaluation.catalog import REACH_METRICS
from recfolio.evaluation.significance import RESAMPLES
from recfolio.notebook.page import Page
from recfolio.report.style import (
    dataset_name,
    log_axis,
    look,
    name_of,
    panels,
    shared_legend,
)
from recfolio.report.tables import interval, wide

TRAITS = [*REACH_METRICS, "long_tail_share", "popularity_pct", "diversity"]
SHUFFLES = 1000


def variance_parts(values: ArrayLike, algorithm: ArrayLike) -> tuple[Any, Any]:
    """The variance between the algorithms and within them, along the last axis of ``values``.

    The means of a few settings differ by chance alone, so what that adds is taken out of the first
    part. An algorithm with one setting is taken to vary as much as the others do.
    """
    values = np.asarray(values, float)
    members = pd.get_dummies(np.asarray(algorithm)).to_numpy(float)  # settings × algorithms
    sizes = members.sum(axis=0)
    if len(sizes) < 2 or sizes.max() < 2:
        return (np.full(values.shape[:-1], np.nan),) * 2
    means = values @ members / sizes
    variances = (values - means @ members.T) ** 2 @ members / np.maximum(sizes - 1, 1)
    within = variances[..., sizes > 1].mean(axis=-1)
    errors = np.where(sizes > 1, variances, within[..., None]) / sizes
    by_chance = (1 - 1 / len(sizes)) * errors.mean(axis=-1)
    return np.maximum(means.var(axis=-1) - by_chance, 0), within


def algorithm_share(values: ArrayLike, algorithm: ArrayLike) -> Any:
    between, within = variance_parts(values, algorithm)
    with np.errstate(invalid="ignore"):  # all the values may be equal
        return between / (between + within)


def shares_among(settings: pd.DataFrame, seed: int) -> pd.DataFrame:
    """``chance`` is the share that 1 in 20 shuffles of the algorithms' names exceeds."""
    rows = []
    for name, own in settings.groupby("dataset", sort=False):
        for trait in TRAITS:
            is_logged = trait in REACH_METRICS
            values = np.log(own[trait].where(own[trait] > 0)) if is_logged else own[trait]
            shuffles = np.random.default_rng(seed).permuted(np.tile(values, (SHUFFLES, 1)), axis=1)
            share = float(algorithm_share(values, own["algorithm"]))
            chance = np.quantile(algorithm_share(shuffles, own["algorithm"]), 0.95)
            parts = variance_parts(values, own["algorithm"]) if is_logged else (np.nan, np.nan)
            rows.append([name, trait, share, chance, *np.exp(np.sqrt(parts))])
    numbers = ["algorithm_share", "chance", "algorithm_factor", "settings_factor"]
    table = pd.DataFrame(rows, columns=["dataset", "metric", *numbers])
    return table.dropna(subset="algorithm_share")


def medians(shares: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Over the datasets, with 95% intervals from drawing the datasets again."""
    rows = []
    for trait, own in shares.groupby("metric", sort=False):
        drawn = np.random.default_rng(seed).integers(len(own), size=(RESAMPLES, len(own)))
        above = (own["algorithm_share"] > own["chance"]).sum()
        for measure in ("algorithm_share", "algorithm_factor", "settings_factor"):
            values = own[measure].to_numpy()
            ends = np.quantile(np.median(values[drawn], axis=1), [0.025, 0.975])
            ends = ends if len(own) > 2 else np.full(2, np.nan)
            rows.append([trait, measure, np.median(values), *ends, above, len(own)])
    columns = ["metric", "measure", "median", "low", "high", "above_chance", "datasets"]
    return pd.DataFrame(rows, columns=columns).dropna(subset="median")


def _as_text(table: pd.DataFrame, row: str) -> pd.DataFrame:
    is_share = table["measure"] == "algorithm_share"
    cells = np.where(is_share, *(interval(table, "median", one) for one in ("{:.0%}", "{:.2f}")))
    counts = table["above_chance"].astype(str) + " of " + table["datasets"].astype(str)
    shown = wide(table, [row], "measure", cells)
    return shown.assign(above_chance=counts.groupby(table[row], sort=False).first().to_numpy())


def _with_left_out(table: pd.DataFrame, study: Study) -> pd.DataFrame:
    ran = study.explored.groupby("dataset")["algorithm"].agg(set)
    absent = ran.map(lambda keys: " ".join(sorted(set(study.algorithms) - keys)))
    return table.assign(left_out=table["dataset"].map(absent))


def draw_shares(page: Page, study: Study) -> None:
    shares = shares_among(study.explored.query("near_best"), study.seed)
    page.save("domains_settings", _with_left_out(study.explored, study))
    page.save("domains_character", _with_left_out(shares, study))
    if (reach := shares.query("metric == @REACH").sort_values("algorithm_share")).empty:
        return

    figure, ((left, right),) = panels(1, 2, height=0.9 + 0.24 * len(reach), sharey=True)
    y = np.arange(len(reach))
    left.barh(y, 100 * reach["chance"], 0.7, color="#D5DCE2", label="Within chance")
    left.plot(100 * reach["algorithm_share"], y, "o", color="black")
    left.set(xlim=(-3, 103), xlabel="The algorithm's share of the variation (%)")
    left.set_yticks(y, map(dataset_name, reach["dataset"]))
    right.plot(reach["algorithm_factor"], y, "o", color="#0072B2", label="The algorithm")
    right.plot(reach["settings_factor"], y, "s", color="#E69F00", label="Its settings")
    right.set_xlabel("Factor by which it moves the coverage")
    shared_legend(figure)
    caption = (
        "What moves the catalog coverage, among settings that are about as accurate as their "
        "algorithm's best. On the left, chance alone would seldom put a point beyond its grey bar. "
        "On the right, a factor of 1 is no effect."
    )
    page.figure("domains_character", figure, caption, lead=True)

    typical = medians(shares, study.seed)
    caption = (
        "The algorithm share, algorithm factor and settings factor of each metric, as medians over "
        "the datasets with 95% intervals, and on how many datasets the share is above chance."
    )
    page.table("domains_character_medians", typical, caption, _as_text(typical, "metric"))


def draw_ranges(page: Page, study: Study) -> None:
    near, count = study.explored.query("near_best"), len(study.runs)
    shares = shares_among(near, study.seed).query("metric == @REACH")
    shares = shares.set_index("dataset")["algorithm_share"]
    across, height = min(2, count), 0.65 + 0.22 * near["algorithm"].nunique()
    figure, axes = panels(int(np.ceil(count / across)), across, height, sharex=True)
    in_order = shares.reindex(study.names).sort_values()
    for ax, (name, share) in zip(axes.flat, in_order.items(), strict=False):
        labels = []
        settings = near[near["dataset"] == name].groupby("algorithm", sort=False)
        for y, (key, own) in enumerate(settings):
            reach, colour = own[REACH], look(key)["color"]
            ax.plot([reach.min(), reach.max()], [y, y], lw=9, alpha=0.3, color=colour)
            ax.plot(reach, [y] * len(own), "|", ms=8, color=colour)
            labels.append(f"{name_of(key)} {own['ndcg'].mean():.3f} ({len(own)})")
        ax.set_yticks(range(len(labels)), labels)
        heading = dataset_name(name) + ("" if np.isnan(share) else f": share {share:.0%}")
        ax.set(title=heading, ylim=(len(labels) - 0.5, -0.5))
        log_axis(ax, "x")
        ax.tick_params(labelbottom=True)
    low, high = near[REACH].agg(["min", "max"])
    axes[0, 0].set_xticks([x for x in (1, 2, 5, 10, 20, 50, 100) if low / 1.5 < x < high * 1.2])
    for ax in axes.flat[count:]:
        ax.set_visible(False)
    for ax in axes[-1]:
        ax.set_xlabel("Catalog coverage (%), log scale")
    caption = (
        f"Each tick is a setting within {study.margin:.0%} of that algorithm's best. The panels "
        "run from the data on which the bars overlap most to that on which they lie apart. After "
        "each name come the mean nDCG of those settings on the test sets, and how many were kept."
    )
    page.figure("domains_ranges", figure, caption, tables=["domains_settings"])


def show_other_sets(page: Page, study: Study) -> None:
    near = study.explored.query("near_best")
    best = near.groupby("dataset")["validation_ndcg"].transform("max")
    subsets = {
        "near their own algorithm's best": near,
        "within 2% of their own algorithm's best": near.query("shortfall <= 0.02"),
        "near the best of any algorithm": near[near["validation_ndcg"] / best >= 1 - study.margin],
    }
    tables = [
        medians(shares_among(settings, study.seed), study.seed).assign(among=among)
        for among, settings in subsets.items()
    ]
    if len(checks := pd.concat(tables, ignore_index=True).query("metric == @REACH")):
        caption = (
            "For catalog coverage, among each set of settings: the algorithm share, algorithm "
            "factor and settings factor, as medians with 95% intervals over the datasets that are "
            "left with two algorithms or more, and on how many the share is above chance."
        )
        page.table("domains_character_checks", checks, caption, _as_text(checks, "among"))

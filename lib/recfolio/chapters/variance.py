"""The middle of notebook 10: how much of what is shown is the algorithm, and not its settings."""

from typing import Any

import numpy as np
import pandas as pd

from recfolio.chapters.domains import REACH, Study
from recfolio.notebook.page import Page
from recfolio.report.style import (
    dataset_name,
    label_of,
    log_axis,
    look,
    name_of,
    panels,
    shared_legend,
)
from recfolio.report.words import listed, metric_name

TRAITS = [REACH, "long_tail_share", "popularity_pct", "diversity"]
SHUFFLES = 20


def algorithm_share(values: pd.Series, algorithm: Any) -> float:
    """The variance between the algorithms' means, over that and the variance within them."""
    groups = values.groupby(algorithm)
    between, within = groups.mean().var(ddof=0), groups.var(ddof=1).mean()
    return between / (between + within) if between + within > 0 else np.nan


def shares_among(settings: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name, own in settings.groupby("dataset", sort=False):
        values = own[TRAITS].assign(catalog_coverage_pct=np.log(own[REACH]))
        for trait in TRAITS if own["algorithm"].nunique() > 1 else []:
            rows.append([name, trait, algorithm_share(values[trait], own["algorithm"])])
    return pd.DataFrame(rows, columns=["dataset", "metric", "algorithm_share"])


def _medians(shares: pd.DataFrame) -> pd.Series:
    return shares.dropna().groupby("metric", sort=False)["algorithm_share"].median()


def by_chance(settings: pd.DataFrame, seed: int) -> pd.Series:
    """The median share of each metric, with the algorithms' names shuffled."""
    names = settings.groupby("dataset")["algorithm"]
    shuffle = np.random.default_rng(seed).permutation
    versions = (settings.assign(algorithm=names.transform(shuffle)) for _ in range(SHUFFLES))
    return _medians(pd.concat(map(shares_among, versions)))


def _with_left_out(table: pd.DataFrame, study: Study) -> pd.DataFrame:
    ran = study.explored.groupby("dataset")["algorithm"].agg(set)
    absent = ran.map(lambda keys: " ".join(sorted(set(study.algorithms) - keys)))
    return table.assign(left_out=table["dataset"].map(absent))


def draw_shares(page: Page, study: Study) -> None:
    near = study.explored.query("near_best")
    character = shares_among(near)
    page.save("domains_settings", _with_left_out(study.explored, study))
    page.save("domains_character", _with_left_out(character, study))
    if (shares := character.dropna()).empty:
        return

    figure, ((ax,),) = panels(1, 1, height=2.3)
    medians, floors = _medians(shares), by_chance(near, study.seed)
    by_trait = shares.set_index(["metric", "dataset"])["algorithm_share"]
    for y, (trait, median) in enumerate(medians.items()):
        ax.barh(y, floors.get(trait, 0), 0.6, color="#E3E8EC", label="What chance alone gives")
        x = by_trait[trait]
        ax.plot(x, [y] * len(x), "o", ms=8, alpha=0.45, color="#0072B2", label="One dataset")
        ax.plot(median, y, "k|", ms=20, mew=2, label="The median")
    labels = [label_of(trait).removesuffix(" (%)") for trait in medians.index]
    ax.set_yticks(range(len(labels)), labels)
    ends = by_trait[medians.index[0]]
    for name in {ends.idxmin(), ends.idxmax()}:
        side = "left" if ends[name] < 0.5 else "right"
        ax.text(ends[name], -0.3, dataset_name(name), ha=side, size=9)
    ax.set(xlim=(0, 1.02), ylim=(len(medians) - 0.5, -0.7))
    ax.set_xlabel("The algorithm's share (0 is all settings, and 1 is all algorithm)")
    shared_legend(figure)
    caption = (
        "Among settings that are about as accurate as their algorithm's best, how much of the "
        "variation lies between the algorithms."
    )
    page.figure("domains_character", figure, caption, lead=True)
    parts = (f"{share:.0%} for {name.lower()}" for name, share in zip(labels, medians, strict=True))
    page.findings(f"On the median dataset, the algorithm's share is {listed(parts)}.")


def draw_ranges(page: Page, study: Study) -> None:
    near, count = study.explored.query("near_best"), len(study.runs)
    shares = shares_among(near).query("metric == @REACH").set_index("dataset")["algorithm_share"]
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
    rows = []
    for among, settings in subsets.items():
        if len(shares := shares_among(settings).dropna()):
            floor = by_chance(settings, study.seed).get(REACH)
            datasets = shares["dataset"].nunique()
            rows.append({"among": among, "datasets": datasets, **_medians(shares), "chance": floor})
    if rows:
        checks = pd.DataFrame(rows)
        shown = checks.set_index(["among", "datasets"]).map("{:.0%}".format, "ignore")
        shown = shown.rename(columns={trait: metric_name(trait).capitalize() for trait in TRAITS})
        caption = (
            "The algorithm's share of the variation in catalog coverage, long-tail share, "
            "popularity and diversity, among each set of settings. It is the median over the "
            "datasets that are left with two algorithms or more. Chance is the share for coverage "
            "with the names shuffled."
        )
        page.table("domains_character_checks", checks, caption, shown)

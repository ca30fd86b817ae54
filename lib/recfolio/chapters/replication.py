"""Notebook 05: the verdicts on the paper's claims, and what its unstated choices are worth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recfolio import paper
from recfolio.evaluation.catalog import REACH_METRICS
from recfolio.notebook.page import Page
from recfolio.paper.repeated import Replication
from recfolio.report.style import dataset_name, label_of, look, name_of, panels, shared_legend
from recfolio.report.tables import interval, wide
from recfolio.report.words import counted, listed

REACH = "catalog_coverage_pct"
UNSCORED = [6, 12]  # a definition, and Table 2 in other words
COLOURS = {"holds": "#A6DBC8", "number missed": "#FBE3A1", "contradicted": "#F0A078"}
# Two claims have a half for each of two datasets.
HALVES = {
    (3, "lastfm"): "The paper's test cannot tell WMF from the kNNs",
    (4, "lastfm"): "IKNN covers far more of a sparse catalog",
}


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    runs: list[Replication]  # one for each dataset and protocol
    decisions: list[pd.DataFrame]  # each run's paired comparisons of F-1
    effects: list[pd.DataFrame]  # what each unstated choice changes
    splits: int

    @property
    def protocol(self) -> str:
        """The one that the figures show."""
        return self.runs[-1].prepared.protocol

    @cached_property
    def claims(self) -> pd.DataFrame:
        return paper.claims_table(self.runs)

    @cached_property
    def judged(self) -> pd.DataFrame:
        """The claims that were tested, on the data that they are about if the run has any."""
        tested = self.claims.query("splits > 0")
        is_own_data = tested["source"] == paper.Source.PAPER
        return tested[is_own_data] if is_own_data.any() else tested

    @property
    def measured(self) -> pd.DataFrame:
        return self.judged[self.judged["protocol"] == self.protocol]

    @cached_property
    def changes(self) -> pd.DataFrame:
        if not self.effects:
            return pd.DataFrame(columns=["choice"])
        return pd.concat(self.effects, ignore_index=True)

    def key_figures(self) -> dict[str, float]:
        scored = _scored(self.measured)
        figures = {f"Tests of claims under {self.protocol}": float(len(scored))}
        for finding, count in scored["finding"].value_counts().items():
            figures[f"Tests with the verdict “{finding}”"] = count
        return figures


def _scored(claims: pd.DataFrame) -> pd.DataFrame:
    return claims[~claims["claim"].isin(UNSCORED)]


def draw_verdicts(page: Page, study: Study) -> None:
    for run in study.runs:
        page.skip(run.skipped, f"{run.prepared.name} ({run.prepared.protocol})")
    reasons = (why for run in study.runs for why in run.unlike_paper.values() if why)
    page.findings(dict.fromkeys(reasons))
    page.save("table2_splits", pd.concat(run.table2 for run in study.runs))
    page.save("claims", study.claims)
    if study.judged.empty:
        return

    cells = _scored(study.measured).sort_values("claim")
    figure, ((ax,),) = panels(1, 1, height=0.24 * max(len(cells), 1))
    briefs = []
    for y, cell in enumerate(cells.itertuples()):
        ax.barh(y, 1, 0.86, color=COLOURS.get(cell.finding, "#DDD"))
        ax.text(0.5, y, cell.finding, ha="center", va="center", fontsize=9)
        ax.text(1.06, y, dataset_name(cell.dataset)[:20], va="center", size=9, color="#5B6B7A")
        brief = HALVES.get((cell.claim, cell.dataset), paper.CLAIMS[cell.claim - 1].brief)
        briefs.append(f"{brief} ({cell.claim})")
    ax.set_yticks(range(len(cells)), briefs)
    ax.set(ylim=(len(cells) - 0.5, -0.5), xlim=(0, 2), xticks=[], frame_on=False)
    ax.tick_params(left=False)
    ax.grid(False)
    caption = (
        f"The verdict on each claim, with its number, under the protocol {study.protocol}. UKNN "
        "and IKNN are user-based and item-based nearest neighbours, and WMF is matrix "
        "factorisation."
    )
    page.figure("claims", figure, caption, lead=True)
    _say_tally(page, study)


def _say_tally(page: Page, study: Study) -> None:
    counting = _scored(study.judged).query("protocol == 'as_written'")
    counting = counting[counting["source"] == paper.Source.PAPER]
    if counting.empty:
        page.say(
            "This is not the paper's data under its own description, so it cannot refute the paper."
        )
        return
    tally = counting["finding"].value_counts()
    contradicted = counting.loc[counting["finding"] == "contradicted", "statement"].unique()
    page.verdict(
        "We examine 15 claims of the paper, and count the verdicts on 13, since the other two "
        "only restate a definition and a table. Following the paper's own description, on its "
        f"own data, that makes {counted(tally.sum(), 'test')}. The verdicts are: "
        f"{listed(f'{finding} ({count})' for finding, count in tally.items())}. "
        "“Number missed” means that the direction is right, and the size is not.",
        [f"This claim is contradicted: {statement}" for statement in contradicted],
    )


def show_scoreboard(page: Page, study: Study) -> None:
    if study.judged.empty:
        return
    verdicts = wide(study.judged, ["claim", "dataset"], "protocol", study.judged["finding"])
    scoreboard = study.measured[["claim", "dataset", "statement", "measured"]].merge(verdicts)
    caption = (
        f"Each claim's full statement, and what we measured under {study.protocol}, as a mean over "
        f"{study.splits} splits. Then come the verdicts under the protocol as run, which was "
        "fitted to the paper's numbers, and as written, which follows its text."
    )
    page.table("scoreboard", scoreboard, caption, _scored(scoreboard))


def draw_confidence(page: Page, study: Study) -> None:
    changes, place = study.changes, [REACH, "f1"]
    if (by_alpha := changes.query("choice == 'WMF confidence'")).empty:
        return
    page.save("sensitivity", changes)
    datasets = by_alpha.groupby("dataset", sort=False)
    figure, (axes,) = panels(1, len(datasets), height=2.9, sharex=True, sharey=True)
    for ax, (name, rows) in zip(axes, datasets, strict=True):
        levels = rows.pivot(index="variant", columns="metric", values="value")[place]
        levels.loc["alpha = 1"] = rows.groupby("metric")["baseline"].first()
        ax.plot(*levels.sort_index().to_numpy().T, **look("wmf"))
        for variant, point in levels.iterrows():
            shift = 0, 8 if variant == "alpha = 10" else -15
            label = variant.replace("alpha", "α")
            ax.annotate(label, point, shift, textcoords="offset points", ha="center", size=9)
        rival = changes.query("dataset == @name and choice == 'IKNN truncation'")
        ax.plot(*rival.set_index("metric")["baseline"][place], ls="", ms=9, **look("iknn"))
        ax.set(title=dataset_name(name), xlabel="Catalog coverage (%)")
        ax.margins(0.15, 0.2)
    axes[0].set(ylabel="Accuracy (F-1)", xlim=(0, None))
    shared_legend(figure)
    caption = (
        "Matrix factorisation (WMF) as α, the extra weight of a like, grows, beside item-based "
        "nearest neighbours (IKNN). We inferred α = 1 for the paper. The vertical axis does not "
        "start at zero."
    )
    page.figure("confidence", figure, caption, tables=["sensitivity"])

    reach = by_alpha[by_alpha["metric"].isin(REACH_METRICS)]
    cells = reach["baseline"].map("{:.1f} to ".format) + reach["value"].map("{:.1f}".format)
    caption = "How WMF's reach moves from α = 1, by all three measures of notebook 03."
    page.show(wide(reach, ["dataset", "variant"], "metric", cells), caption, tables=["sensitivity"])


def draw_pairing(page: Page, first: np.ndarray, second: np.ndarray) -> None:
    figure, ((left, right),) = panels(1, 2, height=2.2)
    left.plot([0, 1], [first, second], "o-", color="#0072B2", lw=1)
    left.set(title="As two groups, they overlap", ylabel="A user's accuracy", xlim=(-0.4, 1.4))
    left.set_xticks([0, 1], ["First algorithm", "Second"])
    right.bar(np.arange(len(first)) + 1, second - first, color="#0072B2")
    right.set(title="As pairs, everyone gains", xlabel="User", ylabel="Second less first")
    page.draw(figure, "The users differ far more than the algorithms, and pairing takes that away.")


def show_decisions(page: Page, study: Study) -> None:
    """Our verdicts, beside the paper's test and Wilcoxon's."""
    paired = pd.concat(run.paired for run in study.runs)
    page.save("paired_tests", paired)
    of_runs = zip(study.runs, study.decisions, strict=True)
    decisions = pd.concat(run.prepared.labelled(table) for run, table in of_runs)
    close = decisions.query("algorithm_a != 'popular' and protocol == @study.protocol")

    figure, ((ax,),) = panels(1, 1, height=0.6 + 0.3 * len(close))
    labels = []
    for y, row in enumerate(close.itertuples()):
        ax.barh(y, 2 * row.margin, 0.8, -row.margin, color="#E3E8EC", label="Within the margin")
        ax.errorbar(row.difference, y, xerr=row.high - row.difference, marker="o", color="#0072B2")
        verdict = "a tie" if row.tie else row.verdict
        ax.text(1.01, y, verdict, va="center", transform=ax.get_yaxis_transform())
        first, second = name_of(row.algorithm_a), name_of(row.algorithm_b)
        labels.append(f"{dataset_name(row.dataset)}: {first} less {second}")
    ax.set_yticks(range(len(close)), labels)
    ax.axvline(0, color="grey", lw=1)
    ax.set(xlabel="Difference in F-1", ylim=(len(close) - 0.5, -0.5))
    shared_legend(figure)
    caption = (
        "The rule at work. Each line is the 95% interval of a difference. One that misses zero by "
        "enough to survive Holm's correction is clear. One that is not clear, and stays inside "
        "the grey margin, is a tie."
    )
    page.figure("decisions", figure, caption)

    pair = ["dataset", "protocol", "algorithm_a", "algorithm_b"]
    checks = paired.query("metric == 'f1'").set_index(pair)[["p", "holm_p"]]
    shown = close[pair].assign(gap=interval(close), verdict=close["verdict"], tie=close["tie"])
    shown = shown.join(checks.set_axis(["Paper's p", "Wilcoxon's p"], axis=1), on=pair)
    caption = (
        f"F-1 under {study.protocol} over {study.splits} splits, first less second, with our "
        "verdict and whether it is a tie. The paper's p and Wilcoxon's p, from a paired test on "
        "ranks, are for the first split."
    )
    page.table("decisions", decisions, caption, shown.drop(columns="protocol"))


def show_tests(page: Page, study: Study) -> None:
    if study.judged.empty:
        return
    tests = study.measured[["claim", "test"]].drop_duplicates()
    parts = tests["test"].str.partition(" Number: ")[[0, 2]].set_index(tests["claim"])
    parts.columns = ["It goes the paper's way if", "It meets the number if"]
    page.show(parts.reset_index(), "What one split must show. To pass, it must show both parts.")


def draw_sensitivity(page: Page, study: Study) -> None:
    if (changes := study.changes).empty:
        return
    analysis = np.where(changes["study"] == "bias", "", " (comparative)")
    where = changes["dataset"].map(dataset_name) + analysis
    labelled = changes.assign(row=where + "\n" + changes["choice"] + ": " + changes["variant"])
    places = {row: at for at, row in enumerate(labelled["row"].unique())}
    figure, (axes,) = panels(1, 2, height=0.8 + 0.36 * len(places), sharex=True, sharey=True)
    for ax, metric in zip(axes, ["f1", REACH], strict=True):
        for key, rows in labelled[labelled["metric"] == metric].groupby("algorithm", sort=False):
            y = rows["row"].map(places)
            ax.plot(rows["change_pct"], y, ls="", ms=6, alpha=0.85, **look(key))
        ax.axvline(0, color="grey", linewidth=1)
        ax.set(title=label_of(metric).removesuffix(" (%)"), xlabel="Change (%)")
    axes[0].set_yticks(list(places.values()), list(places))
    axes[0].invert_yaxis()
    shared_legend(figure)
    caption = (
        "How far each choice that the paper leaves open moves accuracy and coverage. Truncation is "
        "whose nearest items IKNN keeps, and confidence is how much more a like weighs than a "
        "blank."
    )
    page.figure("sensitivity", figure, caption)


def _against_paper(
    study: Study, ours: pd.DataFrame, analysis: str, printed: pd.DataFrame, key: str
) -> pd.DataFrame:
    """Only the runs with the paper's parameters get the paper's values."""
    alike = (run.prepared for run in study.runs if not run.unlike_paper[analysis])
    keys = ["dataset", "protocol"]
    runs = pd.DataFrame([(each.name, each.protocol) for each in alike], columns=keys, dtype=str)
    return paper.against_paper(ours, printed.merge(runs, on="dataset"), [*keys, key])


def draw_spread(page: Page, study: Study) -> None:
    """The range over the splits, against the paper's Table 2 and Figure 2."""
    if swept := [run.figure2 for run in study.runs if len(run.figure2)]:
        printed = paper.published("figure2")
        points = paper.spread(swept, "k", printed.columns.drop("k"))
        printed = printed.assign(dataset="ml-1m")
        page.save("figure2_spread", _against_paper(study, points, "comparative", printed, "k"))

    cells = paper.spread([run.table2 for run in study.runs], "algorithm", paper.METRICS)
    cells = _against_paper(study, cells, "bias", paper.published("table2"), "algorithm")
    page.save("table2_spread", cells)
    groups = list(cells.dropna(subset="paper").groupby(["dataset", "protocol"], sort=False))
    if not groups:
        return

    figure, (axes,) = panels(1, len(groups), height=3.8, sharex=True, sharey=True)
    for ax, (names, rows) in zip(axes, groups, strict=True):
        for at, (key, cell) in enumerate(rows.groupby("algorithm", sort=False)):
            mean, low, high = (100 * (cell[c] / cell["paper"] - 1) for c in ("mean", "min", "max"))
            y = np.arange(len(cell)) + 0.18 * (at - 1.5)
            ax.errorbar(mean, y, xerr=np.abs([mean - low, high - mean]), linestyle="", **look(key))
        ax.axvline(0, color="grey", linewidth=1)
        ax.set_yticks(range(len(cell)), [label_of(m).removesuffix(" (%)") for m in cell["metric"]])
        ax.set(title=", ".join(map(dataset_name, names)), xlabel="Ours against the paper (%)")
    axes[0].invert_yaxis()
    shared_legend(figure)
    caption = (
        "Each cell of Table 2 against the paper's value: our mean and range over the splits. A "
        "range that lies far from the zero line is more than the luck of a split."
    )
    page.figure("table2_spread", figure, caption)

"""Notebook 02: the four classic algorithms on a toy, and their tuning on real data."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import seaborn as sns

from recfolio import paper
from recfolio.core.results import Results
from recfolio.errors import RecfolioError
from recfolio.notebook.page import Page
from recfolio.paper.protocols import StudyData
from recfolio.report.style import dataset_name, look, name_of, panels
from recfolio.tuning.choice import Choices


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    choices: dict[StudyData, Choices]
    example: Results  # the lists on the first dataset
    user: str | None  # whose lists to show

    @property
    def tuned(self) -> dict[StudyData, Choices]:
        return {each: choice for each, choice in self.choices.items() if choice.tunings}

    @cached_property
    def best(self) -> pd.DataFrame:
        """Each algorithm's best hyperparameters, beside the paper's."""
        rows = []
        for each, choice in self.tuned.items():
            for key, (tuning,) in choice.tunings.items():
                printed, curve = paper.printed_hyperparameters(each.name, key), tuning.curve
                at_paper = curve.reindex(columns=list(printed)).eq(pd.Series(printed)).all(axis=1)
                row = {
                    "algorithm": key,
                    "best": tuning.best.describe(),
                    "best_f1": curve["f1"].max(),
                    "paper": " ".join(f"{name}={value}" for name, value in printed.items()),
                    "paper_f1": curve["f1"][at_paper & bool(printed)].max(),
                }
                rows.append(each.labelled(pd.DataFrame([row])))
        return pd.concat(rows) if rows else pd.DataFrame()

    def key_figures(self) -> dict[str, float]:
        figures = {}
        for row in self.best.itertuples():
            whose = f"{name_of(row.algorithm)} on {dataset_name(row.dataset)}"
            figures[f"Best F-1 of {whose}, with {row.best}"] = row.best_f1
            if row.paper_f1 > 0:
                lost = 100 - 100 * row.paper_f1 / row.best_f1
                figures[f"F-1 that the paper's setting loses, for {whose} (%)"] = lost
        return figures


def draw_neighbours(
    page: Page, likes: pd.DataFrame, cosines: pd.Series, nearest: pd.Series, scores: pd.Series
) -> None:
    """The toy's ``likes``, with everyone's cosine with Ann and the votes of her ``nearest``."""
    people = ["Ann", *cosines.sort_values(ascending=False).index]
    kinds = likes.loc["Ann"].sort_values(ascending=False, kind="stable").index
    right, bottom = len(kinds), len(people)
    figure, ((ax,),) = panels(1, 1, height=2.7)
    for y, name in enumerate(people):
        colour = "black" if name == "Ann" else "#0072B2" if name in nearest else "#B8C0C8"
        has = np.flatnonzero(likes.loc[name, kinds])
        ax.plot(has, [y] * len(has), "o", ms=13, color=colour)
        if name != "Ann":
            label = f"{cosines[name]:.2f}" + "  neighbour" * (name in nearest)
            ax.text(right - 0.4, y, label, va="center")
        if name in nearest:
            ax.axhspan(y - 0.45, y + 0.45, color="#DCEEF8", zorder=0)
    for x, kind in enumerate(kinds):
        is_own = likes.at["Ann", kind]
        label, weight = ("has it", "normal") if is_own else (f"{scores[kind]:.2f}", "bold")
        ax.text(x, bottom, label, ha="center", va="center", weight=weight)
    ax.set_xticks([*range(right), right + 0.3], [*kinds, "Cosine with Ann"])
    ax.set_yticks(range(bottom + 1), [*people, "Ann's score"])
    ax.set(xlim=(-0.5, right + 1.3), ylim=(bottom + 0.5, -0.6))
    ax.tick_params(labeltop=True, labelbottom=False)
    ax.grid(False)
    winner = scores[likes.loc["Ann"] == 0].idxmax()
    page.draw(
        figure,
        "Recommending by similar people. A dot is a like. Ann's nearest neighbours vote with "
        f"their cosines, so {winner} wins.",
    )


def draw_votes(page: Page, votes: list[pd.Series], kinds: pd.Index) -> None:
    """``votes`` has the nearest items of each of Ann's own, with their cosines."""
    figure, ((ax,),) = panels(1, 1, height=2.4)
    new = pd.DataFrame(votes, columns=kinds).sum().drop([own.name for own in votes])
    heights = {kind: at for at, kind in enumerate(new.sort_values(ascending=False).index)}
    for y, own in zip(np.linspace(len(new) - 1.8, 0.8, len(votes)), votes, strict=True):
        ax.text(0, y, f"{own.name}  ", ha="right", va="center", weight="bold")
        for kind, vote in own.filter(heights).items():
            ax.plot([0, 1], [y, heights[kind]], lw=8 * vote, color="#E69F00", solid_capstyle="butt")
            place = 0.8, y + 0.8 * (heights[kind] - y)
            ax.text(*place, f"{vote:.3f}", ha="center", va="center", bbox={"fc": "white", "lw": 0})
    for kind, y in heights.items():
        ax.text(1, y, f"  {kind}: " + (f"{new[kind]:.3f}" if new[kind] else "no vote"), va="center")
    ax.set(xlim=(-0.3, 1.4), ylim=(len(new) - 0.7, -0.4))
    ax.set_axis_off()
    page.draw(
        figure,
        "Recommending by similar items. Ann's own items, on the left, vote for their nearest with "
        "the weight of their cosine. Their votes for each other are left out, since she has both.",
    )


def draw_vectors(page: Page, ann: np.ndarray, item_vectors: np.ndarray, scores: pd.Series) -> None:
    figure, ((ax,),) = panels(1, 1, height=3)
    for (name, score), vector in zip(scores.items(), item_vectors[:, :2], strict=True):
        ax.plot(*vector, "o", color="#009E73")
        ax.annotate(f"{name} ({score:+.2f})", vector, (6, 2), textcoords="offset points")
    ax.annotate("", ann[:2], (0, 0), arrowprops={"arrowstyle": "->", "lw": 2, "color": "black"})
    ax.plot([0, ann[0]], [0, ann[1]], alpha=0)  # so that the axes hold the arrow
    ax.annotate("Ann", ann[:2] / 2, (-20, -16), textcoords="offset points", weight="bold")
    ax.set(xlabel="First factor", ylabel="Second factor", xmargin=0.2, ymargin=0.12)
    ax.set_aspect("equal", "datalim")
    page.draw(
        figure,
        "The two factors of each kind of music, with Ann's score for it. The further an item "
        "lies in the direction of her arrow, the higher it scores.",
    )


def draw_tuning(page: Page, study: Study) -> None:
    if not (tuned := study.tuned):
        return
    curves = pd.concat(each.labelled(choice.curves) for each, choice in tuned.items())
    page.save("tuning_curves", curves)
    rows = max(len(choice.tunings) for choice in tuned.values())
    figure, axes = panels(rows, len(tuned), height=1.9, sharey=True)
    for column, (each, choice) in zip(axes.T, tuned.items(), strict=True):
        for ax, (key, (tuning,)) in zip(column, choice.tunings.items(), strict=False):
            first = next(iter(tuning.grid))
            curve = tuning.curve.groupby(first)["f1"].max()
            sns.lineplot(100 * curve / curve.max(), color=look(key)["color"], marker="o", ax=ax)
            ax.axhspan(99, 100, color="#E3E8EC", zorder=0)
            if printed := paper.printed_hyperparameters(each.name, key).get(first):
                ax.axvline(printed, color="grey", linestyle=":")
            title = f"{name_of(key)} on {dataset_name(each.name)}"
            ax.set(title=title, ylabel="F-1, % of the best")
    caption = (
        "Accuracy in cross-validation, with any other hyperparameter at its best. The grey band "
        "is within 1% of the best value, and a dotted line is the paper's choice."
    )
    page.figure("tuning", figure, caption, tables=["tuning_curves"])


def show_best(page: Page, study: Study) -> None:
    if (best := study.best).empty:
        return
    shown = best.drop(columns="protocol")
    for column in ("best_f1", "paper_f1"):
        shown[column] = shown[column].map("{:.4f}".format, "ignore")
    if not best["paper_f1"].any():
        shown = shown.drop(columns=["paper", "paper_f1"])
    caption = (
        "The hyperparameters that did best. Accuracy is lower here than in a final test, because a "
        "fold leaves less to learn from and less to hit, and it need not fall alike for all."
    )
    page.table("tuning", best, caption, shown)


def note_best(page: Page, study: Study) -> None:
    page.findings(
        f"On {row.dataset}, {name_of(row.algorithm)} does best with {row.best}."
        for row in study.best.itertuples()
    )


def show_lists(page: Page, study: Study) -> None:
    """The lists of the chosen user, or else of one of middling activity."""
    first, results = next(iter(study.choices)), study.example
    known, hidden = results.split().train.to_frame(), results.split().test.to_frame()
    activity = known["user"].value_counts().reindex(hidden["user"].unique(), fill_value=0)
    person = study.user or activity.sort_values(kind="stable").index[len(activity) // 2]
    by_fame = known["item"].value_counts().index
    own = by_fame[by_fame.isin(known["item"][known["user"] == person])]
    if own.empty:
        raise RecfolioError(f"The filters remove user {person!r}. Lower min_user_items.")

    lists = {key: results.lists(key).to_frame() for key in results.names}
    offered = pd.concat(lists, names=["key"]).query("user == @person").reset_index()
    ticks = np.where(offered["item"].isin(hidden["item"][hidden["user"] == person]), " ✓", "")
    offered["name"] = np.char.add(np.array(first.dataset.item_names(offered["item"]), str), ticks)
    side_by_side = offered.pivot(index="rank", columns="key", values="name")
    side_by_side = side_by_side.reindex(columns=results.names).reset_index()

    some = "; ".join(first.dataset.item_names(own[:8]))
    page.say(f"User {person} has {len(own)} training items, among them: {some}.")
    table = first.labelled(side_by_side).drop(columns="protocol")
    page.table("example_lists", table, f"The lists of user {person}.")

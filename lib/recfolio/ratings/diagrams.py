"""The tutorial's three diagrams. Their numbers are made up."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike

from recfolio.report.style import panels

STARS = np.array(
    [
        [5, 0, 4, 0, 0, 1],
        [0, 3, 0, 0, 5, 0],
        [4, 0, 5, 2, 0, 0],
        [0, 2, 0, 5, 4, 0],
        [1, 0, 0, 4, 0, 5],
    ]
)
BLANK, KNOWN, HIDDEN, LEARNT = "#FFFFFF", "#BBDCF0", "#F5C56B", "#A8DCCB"


def _grid(ax: Axes, fills: np.ndarray, text: np.ndarray | None = None, left: float = 0) -> None:
    for (row, column), fill in np.ndenumerate(fills):
        x, y = left + column, -row - 1
        ax.add_patch(Rectangle((x, y), 1, 1, facecolor=str(fill), edgecolor="grey"))
        if text is not None:
            ax.text(x + 0.5, y + 0.5, str(text[row, column]), ha="center", va="center")
    ax.set_aspect("equal")
    ax.autoscale_view()
    ax.axis("off")


def _ratings(ax: Axes, hidden: ArrayLike = False) -> None:
    fills = np.where(STARS == 0, BLANK, np.where(hidden, HIDDEN, KNOWN))
    _grid(ax, fills, np.where(STARS == 0, "", np.where(hidden, "?", STARS.astype(str))))


def utility_matrix() -> Figure:
    figure, ((ax,),) = panels(1, 1, height=2.6)
    _ratings(ax)
    for row in range(STARS.shape[0]):
        ax.text(-0.2, -row - 0.5, f"user {row + 1}", ha="right", va="center")
    for column, letter in enumerate("ABCDEF"):
        ax.text(column + 0.5, 0.15, letter, ha="center")
    ax.set_title("Movies", pad=16)
    note = "A number is a rating.\nA blank is unknown,\nwhich is not the same\nas disliked."
    ax.text(6.4, -2.5, note, va="center")
    return figure


def factorisation() -> Figure:
    figure, ((ax,),) = panels(1, 1, height=2.4)
    figure.set_figwidth(8.5)
    users, sizes, movies = np.linalg.svd(STARS)
    signs = np.sign(users[0, :2])  # which the solver is free to choose
    P = (users[:, :2] * sizes[:2] * signs).round(1)
    Q = (movies[:2] * signs[:, None]).round(1)
    fills = np.where(STARS == 0, BLANK, KNOWN)
    fills[0, 3] = HIDDEN
    _grid(ax, fills, np.where(STARS == 0, "", STARS.astype(str)))
    _grid(ax, np.where(np.indices(P.shape)[0] == 0, HIDDEN, LEARNT), P, 8)
    _grid(ax, np.where(np.indices(Q.shape)[1] == 3, HIDDEN, LEARNT), Q, 12)
    for x, y, sign in ((7, -2.5, "≈"), (11, -1, "×")):
        ax.text(x, y, sign, ha="center", va="center", fontsize=20)
    titles = {3: "R: users × movies", 9: "P: users × factors", 15: "Qᵀ: factors × movies"}
    for x, title in titles.items():
        ax.text(x, 0.3, title, ha="center")
    terms = " + ".join(f"{p:g} × {q:g}" for p, q in zip(P[0], Q[:, 3], strict=True))
    note = f"The orange blank gets\n{terms} = {P[0] @ Q[:, 3]:.1f}."
    ax.text(15, -3.7, note, ha="center", va="center")
    return figure


def masking() -> Figure:
    figure, ((by_rows, masked),) = panels(1, 2, height=2.8)
    rows, columns = np.indices(STARS.shape)
    _ratings(by_rows, rows >= 3)
    by_rows.set_title("Split by rows:\nnothing is known of the test users")
    _ratings(masked, np.isin(10 * rows + columns, (2, 20, 34, 43)))
    masked.set_title("Masking:\nevery user keeps some ratings")
    return figure

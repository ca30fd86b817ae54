"""Re-rankers: each trades some of another algorithm's accuracy for another aim."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from threading import current_thread, main_thread
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from recfolio.algorithms.given import GivenLists
from recfolio.core.algorithm import Algorithm, Model
from recfolio.core.interactions import Interactions
from recfolio.core.knn import IKNN
from recfolio.core.lists import TopN
from recfolio.data.categories import categories_of, item_mix
from recfolio.engine import greedy
from recfolio.engine.item_cosines import fans_of
from recfolio.engine.ranking import PADDING
from recfolio.engine.threads import in_parts
from recfolio.errors import RecfolioError, RecfolioWarning
from recfolio.hyperparameters import LONGEST, MOST_DEPTH, Grid, require

SMOOTHING = 0.01  # Steck's: it keeps the divergence finite where a list lacks a kind


@dataclass(frozen=True, eq=False, repr=False)
class _RerankedModel(Model):
    base: Model
    reranker: "Reranker"

    def recommend(self, n: int = 10, users: Iterable[object] | None = None) -> TopN:
        # An experiment, which runs on other threads, says so itself.
        if current_thread() is main_thread() and (said := self.reranker.lack_of_choice(n)):
            warnings.warn(said, RecfolioWarning, stacklevel=2)
        return self.at_strengths([self.reranker.strength], n, users)[0]

    def at_strengths(
        self, strengths: Sequence[float], n: int, users: Iterable[object] | None = None
    ) -> list[TopN]:
        require("n", n, 1, LONGEST)
        offered = self.base.without(self.excluded).recommend(max(self.reranker.depth, n), users)
        return self._reranked(offered, self.train, strengths, n)

    def recommend_for(self, history: Iterable[object], n: int = 10) -> TopN:
        history = [history] if isinstance(history, str) else list(history)
        offered = self.base.without(self.excluded).recommend_for(
            history, max(self.reranker.depth, n)
        )
        train = self.train
        if isinstance(self.reranker, Calibration):  # the only one that looks at the user's items
            train = replace(self.newcomer(history), categories=categories_of(train))
        return self._reranked(offered, train, [self.reranker.strength], n)[0]

    def _reranked(
        self, offered: TopN, train: Interactions, strengths: Sequence[float], n: int
    ) -> list[TopN]:
        depth = self.reranker.depth
        if len(offered.items) > len(train.items):  # another tool's lists, with unknown items
            train = train.over(train.users, offered.items)
        # Places beyond the depth follow the base, so that a longer list starts as a shorter one.
        shape = len(strengths), len(offered.users)
        picks = np.full((*shape, min(n, depth)), PADDING)
        self.reranker.pick(offered.top(depth), train, np.array(strengths, float), picks)
        rest = np.arange(depth, n)
        picks = np.concatenate([picks, np.broadcast_to(rest, (*shape, len(rest)))], axis=2)
        rows = np.arange(len(offered.users))[:, None]
        ranked, scores = offered.ranked[rows, picks], offered.scores[rows, picks]
        ranked[picks == PADDING], scores[picks == PADDING] = PADDING, np.nan
        return [replace(offered, ranked=r, scores=s) for r, s in zip(ranked, scores, strict=True)]

    def explain_lists(self, lists: TopN, top: int | None = 3) -> pd.DataFrame:
        return self.base.explain_lists(lists, top)


def _worth(strength: float, depth: int) -> np.ndarray:
    return (1 - strength) / np.log2(2 + np.arange(depth))


@dataclass(frozen=True)
class Reranker(Algorithm):
    """Fills each place with the candidate of most (1 − strength) · relevance + strength · gain.

    The candidates are the top ``depth`` of ``base``. Relevance is 1 / log₂(1 + rank), whatever
    the base's scores are, so that a strength means the same for any base. Items keep their scores.
    """

    base: Any = IKNN()
    strength: float = 0.2
    depth: int = 100
    grid: ClassVar[Grid] = {"strength": (0.0, 0.1, 0.2, 0.3, 0.5)}

    def __post_init__(self) -> None:
        require("strength", self.strength, 0, whole=False)
        require("depth", self.depth, 1, MOST_DEPTH)
        if self.strength > 1:
            raise RecfolioError(f"strength must be at most 1, not {self.strength!r}.")
        if isinstance(self.base, TopN):
            table = self.base.to_frame()
            object.__setattr__(self, "base", GivenLists(table.assign(score=-table["rank"])))

    def pick(
        self, offered: TopN, train: Interactions, strengths: np.ndarray, out: np.ndarray
    ) -> None:
        """Write the chosen positions of ``offered`` to ``out``, which is strengths × users × n."""
        raise NotImplementedError

    def skip_reason(self, data: Interactions) -> str | None:
        return self.base.skip_reason(data) if isinstance(self.base, Algorithm) else None

    def lack_of_choice(self, n: int) -> str | None:
        """A sentence if it has no candidates beyond the n that the list has anyway."""
        offered = self.depth
        remedy = "Raise its depth."
        if isinstance(self.base, GivenLists) and offered > n:
            offered = self.base.table.groupby("user")["item"].nunique().max()
            remedy = "Give it longer lists, such as the top 100."
        if offered > n:
            return None
        return (
            f"A re-ranker has no spare candidates: it gets at most {offered} for a list of {n}, so "
            f"it can change their order, but not what is shown. {remedy}"
        )

    def describe(self) -> str:
        own = f"({text})" if (text := self.base.describe()) else ""
        return f"base={self.base.key}{own} strength={self.strength:g} depth={self.depth}"

    def fit(self, train: object, seed: int = 0) -> _RerankedModel:
        if not isinstance(self.base, Algorithm):
            raise RecfolioError(
                f"The base of {self.key} must be an algorithm or a TopN. A file or table of lists "
                "works in rf.experiment and recfolio recommend, and as the lists of notebook 08."
            )
        base = self.base.fit(Interactions.of(train), seed)
        return _RerankedModel(base.train, base.scorer, seed, base, self)

    @property
    def swept(self) -> str | None:
        return "strength"

    def sweep(self, train: Interactions, values: Sequence[float], n: int, seed: int) -> list[TopN]:
        return self.fit(train, seed).at_strengths(values, n)


@dataclass(frozen=True)
class PopularityPenalty(Reranker):
    """gain = − the item's training count / that of the most popular item."""

    key = "popularity"
    label = "Popularity penalty"
    full_name = "another algorithm's list, re-ranked against popular items"

    def pick(
        self, offered: TopN, train: Interactions, strengths: np.ndarray, out: np.ndarray
    ) -> None:
        penalty = (train.item_counts / train.item_counts.max())[offered.ranked]
        for strength, picks in zip(strengths, out, strict=True):
            cost = np.where(
                offered.filled, strength * penalty - _worth(strength, offered.n), np.inf
            )
            order = np.argsort(cost, axis=1, kind="stable")[:, : picks.shape[1]]
            picks[:] = np.where(np.take_along_axis(offered.filled, order, 1), order, PADDING)


@dataclass(frozen=True)
class MMR(Reranker):
    """gain = − the item's highest cosine with one that is in the list already.

    This is maximal marginal relevance (Carbonell and Goldstein, 1998).
    """

    label = "MMR"
    full_name = "another algorithm's list, re-ranked for diversity by maximal marginal relevance"

    def pick(
        self, offered: TopN, train: Interactions, strengths: np.ndarray, out: np.ndarray
    ) -> None:
        ranked = np.ascontiguousarray(offered.ranked, np.int32)
        fans = fans_of(train)
        worths = np.array([_worth(strength, offered.n) for strength in strengths])
        in_parts(partial(greedy.pick_distant, ranked, worths, strengths, fans, out), len(ranked))


@dataclass(frozen=True)
class Calibration(Reranker):
    """gain = − the miscalibration of the list with the item in it (Steck, 2018)."""

    label = "Calibration"
    full_name = "another algorithm's list, re-ranked to follow the user's own mix of categories"

    def pick(
        self, offered: TopN, train: Interactions, strengths: np.ndarray, out: np.ndarray
    ) -> None:
        mix = item_mix(train)
        rows = train.users.get_indexer(offered.users)
        kinds, tastes = (
            (matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data)
            for matrix in (mix.shares, mix.of(train.matrix[rows]))
        )
        ranked = np.ascontiguousarray(offered.ranked)
        width = len(mix.names)
        for strength, picks in zip(strengths, out, strict=True):
            given = ranked, _worth(strength, offered.n), strength, kinds, tastes, width, SMOOTHING
            in_parts(partial(greedy.pick_calibrated, *given, picks), len(rows))

"""What every algorithm shares: checked settings, fitting, and lists from scores."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np

from recfolio.algorithms.ranking import Product, Ranking, ScoreBlock, rank_blocks, rank_product
from recfolio.data.interactions import Interactions, positions
from recfolio.data.topn import TopN
from recfolio.errors import RecfolioError

Scorer = ScoreBlock | Product
Grid = Mapping[str, Sequence[Any]]


def require(name: str, value: Any, least: float, whole: bool = True) -> None:
    """Refuse a setting that is not a finite number from ``least`` up."""
    if not isinstance(value, Integral if whole else Real) or not least <= float(value) < np.inf:
        kind = "a whole number" if whole else "a number"
        raise RecfolioError(f"{name} must be {kind} of at least {least:g}, not {value!r}.")


def top_n(ranking: Ranking, train: Interactions, rows: Any = slice(None)) -> TopN:
    return TopN(*ranking, train.users[rows], train.items)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """An algorithm fitted to training data."""

    train: Interactions
    scorer: Scorer
    seed: int

    def recommend(self, n: int = 10, users: Iterable[object] | None = None) -> TopN:
        """The top ``n`` unseen items for the given user ids, or for everyone."""
        require("n", n, 1)
        everyone = np.arange(len(self.train.users))
        rows = everyone if users is None else positions(self.train.users, users, "user")
        return top_n(self._rank(rows, n), self.train, rows)

    def _rank(self, rows: np.ndarray, n: int) -> Ranking:
        if isinstance(self.scorer, Product):
            return rank_product(self.scorer, self.train.matrix, rows, n, self.seed)[0]
        return rank_blocks(self.scorer, self.train.matrix, rows, n, self.seed)


@dataclass(frozen=True)
class Algorithm:
    """Settings for a recommender. A subclass is a frozen dataclass that defines `scorer`.

    ``grid`` names the settings that cross-validation may choose, with the values to try.
    """

    grid: ClassVar[Grid] = {}

    @property
    def key(self) -> str:
        """The algorithm's name in tables and file names."""
        return type(self).__name__.lower()

    def scorer(self, train: Interactions, seed: int) -> Scorer:
        """Learn from ``train``, and return a function from user positions to their scores.

        The scores are users × items. In a dense array, NaN marks an item that is no candidate;
        in a sparse one, the stored entries are the candidates. Seen items may be left in.
        """
        raise RecfolioError(f"{type(self).__name__} must define scorer(self, train, seed).")

    def fit(self, train: Interactions, seed: int = 0) -> Model:
        """A new fitted model. The seed settles ties and any other chance."""
        return Model(train, self.scorer(train, seed), seed)

    def obstacle(self, data: Interactions) -> str | None:
        """Why the algorithm cannot run on this data, if it cannot."""
        return None

    def sweep(
        self, train: Interactions, setting: str, values: Sequence[Any], n: int, seed: int
    ) -> list[TopN]:
        """Lists for each value of one setting.

        Built-in algorithms share work between the values, unless subclassed to score otherwise.
        """
        return [replace(self, **{setting: v}).fit(train, seed).recommend(n) for v in values]

    def describe(self) -> str:
        """The tunable settings, and any others that are not at their defaults."""
        return " ".join(
            f"{field.name}={value:g}" if isinstance(value, float) else f"{field.name}={value}"
            for field in fields(self)
            if (value := getattr(self, field.name)) is not None
            and field.metadata.get("described", field.repr)
            and (field.name in self.grid or repr(value) != repr(field.default))
        )

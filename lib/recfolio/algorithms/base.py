"""What every algorithm shares: checked hyperparameters, fitting, and lists from scores."""

import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from threading import current_thread, main_thread
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from recfolio.algorithms.explanation import explain
from recfolio.algorithms.ranking import Product, Ranking, ScoreBlock, rank_blocks, rank_product
from recfolio.algorithms.space import Space, _in_order, as_grid
from recfolio.compute import threads
from recfolio.compute._imports import source_hash
from recfolio.data.interactions import Interactions, positions
from recfolio.data.topn import TopN
from recfolio.errors import RecfolioError, RecfolioWarning

NO_SCORES = "no item has a score. A score of NaN or −∞ means that an item is no candidate."
Scorer = ScoreBlock | Product
Grid = Mapping[str, Sequence[Any]]


def require(name: str, value: Any, least: float, whole: bool = True) -> None:
    """Refuse a hyperparameter that is not a finite number from ``least`` up."""
    if not isinstance(value, Integral if whole else Real) or not least <= float(value) < np.inf:
        kind = "a whole number" if whole else "a number"
        raise RecfolioError(f"{name} must be {kind} of at least {least:g}, not {value!r}.")


def _same(a: Any, b: Any) -> bool:
    return a is b or (isinstance(a, Real | str) and type(a) is type(b) and a == b)


def top_n(ranking: Ranking, train: Interactions, rows: Any = slice(None)) -> TopN:
    return TopN(*ranking, train.users[rows], train.items)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """An algorithm fitted to training data."""

    train: Interactions
    scorer: Scorer
    seed: int
    explained_by: str | None = field(default=None, kw_only=True)

    def recommend(self, n: int = 10, users: Iterable[object] | None = None) -> TopN:
        """The top ``n`` unseen items for the given user ids, or for everyone."""
        rows = self._rows(n, users)
        ranking = self._rank(rows, n)
        # In an experiment, which runs on other threads, the warning names the algorithm.
        if len(rows) and not ranking.candidates.any() and current_thread() is main_thread():
            warnings.warn(f"Every list is empty: {NO_SCORES}", RecfolioWarning, stacklevel=2)
        return top_n(ranking, self.train, rows)

    def explain(self, user: object, item: object) -> pd.DataFrame:
        """Each of the user's items, or neighbours, with its contribution to this item's score."""
        rows, ranked = self._rows(1, [user]), positions(self.train.items, [item], "item")[:, None]
        pair = TopN(ranked, np.zeros((1, 1)), None, self.train.users[rows], self.train.items)
        return self.explain_lists(pair, None).drop(columns="rank")

    def explain_lists(self, lists: TopN, top: int | None = 3) -> pd.DataFrame:
        """The ``top`` contributions to each listed item, and one row for all the rest."""
        return explain(self.scorer, self.explained_by, self.train, lists, top)

    def _rows(self, n: int, users: Iterable[object] | None) -> np.ndarray:
        require("n", n, 1)
        if users is None:
            return np.arange(len(self.train.users))
        return positions(self.train.users, users, "user")

    def _rank(self, rows: np.ndarray, n: int) -> Ranking:
        if isinstance(self.scorer, Product):
            return rank_product(self.scorer, self.train.seen, rows, n, self.seed)[0]
        return rank_blocks(self.scorer, self.train.seen, rows, n, self.seed)


@dataclass(frozen=True)
class Algorithm:
    """A recommender's hyperparameters. A subclass is a frozen dataclass that defines `scorer`.

    ``label`` and ``full_name`` are for tables and glossaries. ``grid`` names the hyperparameters
    that cross-validation may choose, with the values to try. ``search_space`` does the same for
    Optuna, and may hold a `Range` too. A class whose lists depend on the seed only in their ties
    can say ``stochastic = False``, and is then fitted once on a single split.
    """

    label: ClassVar[str] = ""
    full_name: ClassVar[str] = ""
    personalised: ClassVar[bool] = True
    offers_seen: ClassVar[bool] = False  # even where the training set is not repeatable
    explained_by: ClassVar[str | None] = None  # "item" or "neighbour": what a score sums over
    cacheable: ClassVar[bool] = False  # for a user's class: its results depend on its source alone
    _source: ClassVar[str] = ""
    grid: ClassVar[Grid] = {}
    search_space: ClassVar[Space] = {}

    def __init_subclass__(cls) -> None:
        if cls.cacheable:  # read now, since the file may be edited while the class lives on
            cls._source = source_hash(cls, sys._getframe(1))
        for name in {"grid", "search_space"} & set(vars(cls)):
            if isinstance(space := vars(cls)[name], Mapping):
                setattr(cls, name, {key: _in_order(values) for key, values in space.items()})
        if "grid" in vars(cls) and "search_space" not in vars(cls):
            cls.search_space = cls.grid
        elif "search_space" in vars(cls) and "grid" not in vars(cls):
            cls.grid = {name: as_grid(values) for name, values in cls.search_space.items()}
        for given, alias in (("skip_reason", "obstacle"), ("obstacle", "skip_reason")):
            if given in vars(cls) and alias not in vars(cls):
                setattr(cls, alias, vars(cls)[given])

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

    def fit(self, train: Any, seed: int = 0) -> Model:
        """A new model, from `Interactions`, a DataFrame or a sparse matrix.

        The seed settles ties and any other chance.
        """
        if reason := self._too_large(train := Interactions.of(train)):
            raise RecfolioError(reason)
        if self.offers_seen:
            train = replace(train, repeatable=True)
        is_ours = type(self).__module__.startswith(f"{__package__}.")
        scorer = self.scorer(train if is_ours else train.copy(), seed)
        if not (callable(scorer) or isinstance(scorer, Product)):
            raise RecfolioError(
                f"{type(self).__name__}.scorer must return a function from users to their scores, "
                f"such as lambda users: scores[users]. It returned {type(scorer).__name__}."
            )
        return Model(train, scorer, seed, explained_by=self.explained_by)

    def skip_reason(self, data: Interactions) -> str | None:
        """Why the algorithm cannot run on this data, if it cannot."""
        return None

    obstacle = skip_reason  # its released name

    def memory_needed(self, data: Interactions) -> int:
        """The bytes that one fit needs. Only as many fits run at once as the memory holds."""
        return max((part.memory_needed(data) for part in list(self.parts())[1:]), default=0)

    def _too_large(self, data: Interactions) -> str | None:
        if not (needed := self.memory_needed(data)) or needed <= (free := threads._free_bytes()):
            return None
        return f"{self.key} needs {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free."

    def parts(self) -> Iterator["Algorithm"]:
        """Itself, and every algorithm that it wraps."""
        yield self
        for declared in fields(self):
            value = getattr(self, declared.name)
            for part in value if isinstance(value, tuple | list) else [value]:
                if isinstance(part, Algorithm):
                    yield from part.parts()

    def differences(self, other: "Algorithm") -> set[str]:
        """The hyperparameters in which another of the same class may differ."""
        ours, theirs = vars(self), vars(other)
        return {name for name in ours | theirs if not _same(ours.get(name), theirs.get(name))}

    @property
    def swept(self) -> str | None:
        """The hyperparameter over which `sweep` shares work, if it does: the last of the grid."""
        shares_work = type(self).sweep is not Algorithm.sweep
        return next(reversed(list(self.grid)), None) if shares_work else None

    def sweep(
        self, train: Interactions, setting: str, values: Sequence[Any], n: int, seed: int
    ) -> list[TopN]:
        """Lists for each value of one hyperparameter.

        Built-in algorithms share work between the values, unless subclassed to score otherwise.
        """
        return [replace(self, **{setting: v}).fit(train, seed).recommend(n) for v in values]

    def describe(self) -> str:
        """The tunable hyperparameters, and any others that are not at their defaults."""
        return " ".join(
            f"{field.name}={value:g}" if isinstance(value, float) else f"{field.name}={value}"
            for field in fields(self)
            if (value := getattr(self, field.name)) is not None
            and field.metadata.get("described", field.repr)
            and (field.name in self.grid or repr(value) != repr(field.default))
        )

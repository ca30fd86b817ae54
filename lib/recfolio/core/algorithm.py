"""What all algorithms share. Each only gives scores, and a `Model` turns those into lists."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from threading import current_thread, main_thread
from typing import Any, ClassVar, Self

import cloudpickle
import numpy as np
import pandas as pd

from recfolio.core.interactions import Interactions
from recfolio.core.lists import TopN
from recfolio.engine.explanation import explain
from recfolio.engine.pairs import positions
from recfolio.engine.ranking import rank
from recfolio.engine.schedulable import Schedulable
from recfolio.engine.scores import Product, SameForAll, Scorer, for_history, without_items
from recfolio.engine.threads import lack_of_memory
from recfolio.errors import RecfolioError, RecfolioWarning, blamed_on
from recfolio.hyperparameters import (
    LONGEST,
    Grid,
    Space,
    as_grid,
    in_order,
    require,
    require_accepted,
)

NEWCOMER = "newcomer"
NO_SCORES = "no item has a score. A score of NaN or −∞ means that an item is no candidate."


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """An algorithm that has learnt from training data."""

    train: Interactions
    scorer: Scorer
    seed: int
    explained_by: str | None = field(default=None, kw_only=True)
    name: str = field(default="The model", kw_only=True)
    algorithm: "Algorithm | None" = field(default=None, kw_only=True)
    excluded: tuple[str, ...] = field(default=(), kw_only=True)  # items that are never listed

    def recommend(self, n: int = 10, users: Iterable[object] | None = None) -> TopN:
        """A list for each of the given user ids, or for everyone."""
        require("n", n, 1, LONGEST)
        rows = self.rows_of(users)
        # For each user, `rank` counts the candidates: the items that have a score. It then strikes
        # out those that the user has seen, and takes the n highest. The seed settles ties.
        with blamed_on(self.name):
            scorer = without_items(self.scorer, self.train.items, self.excluded)
            ranked, scores, candidates = rank(scorer, self.train.seen, rows, n, self.seed)
        # In an experiment, which runs on other threads, another warning names the algorithm.
        if len(rows) and not candidates.any() and current_thread() is main_thread():
            warnings.warn(f"Every list is empty: {NO_SCORES}", RecfolioWarning, stacklevel=2)
        return TopN(ranked, scores, candidates, self.train.users[rows], self.train.items)

    def recommend_for(self, history: Iterable[object], n: int = 10) -> TopN:
        """The list of somebody new, who has these items. Those that are unknown are passed over."""
        newcomer = self.newcomer(history)
        scorer = self.algorithm and self.algorithm.newcomer_scorer(self, newcomer)
        if not scorer:
            raise RecfolioError(
                f"{self.name} can score only the users that it has learnt from. Fit it again, "
                "with this history among the data."
            )
        return replace(self, train=newcomer, scorer=scorer).recommend(n)

    def newcomer(self, history: Iterable[object]) -> Interactions:
        ids = pd.Index(
            [history] if isinstance(history, str) else list(map(str, history)), dtype=str
        )
        known = ids.intersection(self.train.items)
        if len(ids) and not len(known):
            raise RecfolioError(f"No item of this history, such as {ids[0]!r}, is in the data.")
        ids = ids[ids.isin(known)]
        alone = Interactions.from_pairs([NEWCOMER] * len(ids), ids)
        return replace(
            alone.over(pd.Index([NEWCOMER]), self.train.items), repeatable=self.train.repeatable
        )

    def without(self, items: Iterable[object]) -> "Model":
        """The same model, which never lists these items. The next best take their places."""
        return replace(self, excluded=(*self.excluded, *map(str, items)))

    def __reduce__(self) -> tuple[Any, ...]:
        """Most scorers are local functions, which pickle alone cannot store."""
        state = vars(self) | {"train": replace(self.train)}  # without what the filters remember
        return _unpickled, (type(self), cloudpickle.dumps(state))

    def rows_of(self, users: Iterable[object] | None) -> np.ndarray:
        known = self.train.users
        return np.arange(len(known)) if users is None else positions(known, users, "user")

    def explain(self, user: object, item: object) -> pd.DataFrame:
        """Each of the user's items, or neighbours, with its contribution to this item's score."""
        users = self.train.users[self.rows_of([user])]
        ranked = positions(self.train.items, [item], "item")[:, None]
        pair = TopN(ranked, np.zeros((1, 1)), None, users, self.train.items)
        return self.explain_lists(pair, None).drop(columns="rank")

    def explain_lists(self, lists: TopN, top: int | None = 3) -> pd.DataFrame:
        """The ``top`` contributions to each listed item, and one row for all the rest."""
        by_row = zip(self.rows_of(lists.users), lists.ranked, strict=True)
        return explain(self.scorer, self.explained_by, by_row, self.train.users, lists.items, top)


def _unpickled(kind: type[Model], state: bytes) -> Model:
    return kind(**cloudpickle.loads(state))


@dataclass(frozen=True)
class Algorithm(Schedulable):
    """A recommender. A subclass is a frozen dataclass of settings that defines `scorer`.

    `Schedulable` adds what only plans the work, such as the memory that a fit needs, and the
    ``parts`` of an algorithm that wraps others.
    """

    key: ClassVar[str] = "algorithm"  # its name in CSV files and commands
    label: ClassVar[str] = ""  # its name in tables and figures
    full_name: ClassVar[str] = ""  # its line in a glossary
    grid: ClassVar[Grid] = {}  # the values that cross-validation tries
    search_space: ClassVar[Space] = {}  # the values that a wider search tries
    explained_by: ClassVar[str | None] = None  # what a score sums over: "item" or "neighbour"
    offers_seen: ClassVar[bool] = False  # whether it lists a user's own items too
    fitted_elsewhere: ClassVar[bool] = False  # whether it stands for another tool's lists

    def scorer(self, train: Interactions, seed: int) -> Scorer:
        """Learn from ``train``, and return a function from users' positions to their scores.

        The scores are users × items. In a dense array, NaN marks an item that is no candidate,
        and in a sparse one the stored entries are the candidates. Seen items may be left in.
        In place of a function, it may return the `Product` of two sparse matrices, as `knn` does.
        """
        raise RecfolioError(f"{type(self).__name__} must define scorer(self, train, seed).")

    def fit(self, train: object, seed: int = 0) -> Model:
        """A new model, from `Interactions`, a DataFrame or a sparse matrix."""
        train = Interactions.of(train)
        if reason := lack_of_memory(self.key, self.memory_needed(train)):
            raise RecfolioError(reason)
        self.announce_fit(train)
        if self.offers_seen:
            train = replace(train, repeatable=True)
        name = type(self).__name__
        with blamed_on(name):
            scorer = self.scorer(train.lent_to(type(self)), seed)
        if not (callable(scorer) or isinstance(scorer, Product)):
            raise RecfolioError(
                f"{name}.scorer must return a function from users to their scores, "
                f"such as lambda users: scores[users]. It returned {type(scorer).__name__}."
            )
        return Model(train, scorer, seed, explained_by=self.explained_by, name=name, algorithm=self)

    def newcomer_scorer(self, model: Model, newcomer: Interactions) -> Scorer | None:
        """The scores of one user whom the ``model`` has not learnt from, if they can be had."""
        if isinstance(model.scorer, SameForAll):
            return model.scorer
        return for_history(model.scorer, newcomer.matrix) if self.explained_by == "item" else None

    def describe(self) -> str:
        """The tunable hyperparameters, and any others that are not at their defaults."""
        return " ".join(
            f"{one.name}={value:g}" if isinstance(value, float) else f"{one.name}={value}"
            for one in fields(self)
            if (value := getattr(self, one.name)) is not None
            and one.metadata.get("described", one.repr)
            and (one.name in self.grid or repr(value) != repr(one.default))
        )

    def __new__(cls, *_: Any, **given: Any) -> Self:
        if given:
            require_accepted(cls, given)  # a misspelt name gets the nearest right one
        return super().__new__(cls)

    def __init_subclass__(cls) -> None:
        declared = dict(vars(cls))
        cls.key = declared.get("key", cls.__name__.lower())
        super().__init_subclass__()
        # A class need declare only one of these two.
        grid = declared.get("grid", declared.get("search_space"))
        if isinstance(grid, Mapping):
            space = declared.get("search_space", grid)
            cls.grid = {name: as_grid(in_order(values)) for name, values in grid.items()}
            cls.search_space = {name: in_order(values) for name, values in space.items()}

    def skip_reason(self, data: Interactions) -> str | None:
        """Why the algorithm cannot run on this data, if it cannot."""
        return None

    def sweep(self, train: Interactions, values: Sequence[Any], n: int, seed: int) -> list[TopN]:
        """For speed: the lists for ascending values of the hyperparameter `swept`, from one fit."""
        raise NotImplementedError

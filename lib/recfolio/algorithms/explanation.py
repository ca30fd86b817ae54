"""Why this item? A score as a sum over the user's own items, or over their neighbours."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from recfolio.algorithms.ranking import Product, ScoreBlock
from recfolio.data.interactions import Interactions
from recfolio.data.topn import TopN
from recfolio.errors import RecfolioError

COLUMNS = ["user", "item", "rank", "score", "kind", "because", "contribution"]
CANNOT = "Only the scores of uknn, iknn, ease, rp3beta and slim are sums that can be explained."


@dataclass(frozen=True)
class Linear:
    """``scores`` is ``left`` times a dense matrix. ``weights(rows, columns)`` is a part of it."""

    scores: ScoreBlock
    left: sparse.csr_array
    weights: Callable[[np.ndarray, np.ndarray], np.ndarray]
    at_once: int = 1  # the fewest users that are worth a call

    def __call__(self, users: np.ndarray) -> Any:
        return self.scores(users)


def _terms(scorer: Product | Linear, row: int, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sources of a user's scores, and sources × items."""
    own = slice(*scorer.left.indptr[row : row + 2])
    sources, values = scorer.left.indices[own], scorer.left.data[own].astype(float)
    if isinstance(scorer, Linear):
        return sources, values[:, None] * scorer.weights(sources, items)
    return sources, values[:, None] * scorer.right[sources][:, items].toarray()


def explain(
    scorer: Any, kind: str | None, train: Interactions, lists: TopN, top: int | None
) -> pd.DataFrame:
    if kind is None or not isinstance(scorer, Product | Linear):
        raise RecfolioError(CANNOT)
    ids = (train.users if kind == "neighbour" else train.items).to_numpy()
    item_ids, positions = lists.items.to_numpy(), train.users.get_indexer(lists.users)

    def rows() -> Iterator[tuple[Any, ...]]:
        for user, row, ranked in zip(lists.users, positions, lists.ranked, strict=True):
            sources, terms = _terms(scorer, row, ranked[ranked >= 0])
            for place, parts in enumerate(terms.T):
                order = np.flatnonzero(parts)[np.argsort(-parts[parts != 0], kind="stable")]
                about = user, item_ids[ranked[place]], place + 1, parts.sum()
                yield from ((*about, kind, ids[sources[at]], parts[at]) for at in order[:top])
                if len(rest := order[len(order[:top]) :]) or not len(order):
                    yield *about, "rest", "", parts[rest].sum()

    return pd.DataFrame(rows(), columns=COLUMNS)

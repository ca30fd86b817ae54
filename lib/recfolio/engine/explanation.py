"""Why this item? A score that is a sum, taken apart into its terms."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from recfolio.engine.scores import Linear, Product, Scorer
from recfolio.errors import RecfolioError

COLUMNS = ["user", "item", "rank", "score", "kind", "because", "contribution"]
CANNOT = "Only the scores of uknn, iknn, ease, rp3beta and slim are sums that can be explained."


def _terms(scorer: Product | Linear, row: int, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sources of a user's scores, and sources × items."""
    own = slice(*scorer.left.indptr[row : row + 2])
    sources = scorer.left.indices[own]
    values = scorer.left.data[own].astype(float)
    if isinstance(scorer, Linear):
        return sources, values[:, None] * scorer.weights(sources, items)
    return sources, values[:, None] * scorer.right[sources][:, items].toarray()


def explain(
    scorer: Scorer,
    kind: str | None,
    lists: Iterable[tuple[int, np.ndarray]],
    user_ids: pd.Index,
    item_ids: pd.Index,
    top: int | None,
) -> pd.DataFrame:
    """The ``top`` terms of each score, and a row for the rest.

    ``lists`` has each user's items, both by position.
    """
    if kind is None or not isinstance(scorer, Product | Linear):
        raise RecfolioError(CANNOT)
    users, items = user_ids.to_numpy(), item_ids.to_numpy()
    source_ids = users if kind == "neighbour" else items

    def rows() -> Iterator[tuple[object, ...]]:
        for row, ranked in lists:
            sources, terms = _terms(scorer, row, ranked[ranked >= 0])
            for place, parts in enumerate(terms.T):
                order = np.flatnonzero(parts)[np.argsort(-parts[parts != 0], kind="stable")]
                about = users[row], items[ranked[place]], place + 1, parts.sum()
                for at in order[:top]:
                    yield *about, kind, source_ids[sources[at]], parts[at]
                rest = order[len(order[:top]) :]
                if len(rest) or not len(order):
                    yield *about, "rest", "", parts[rest].sum()

    return pd.DataFrame(rows(), columns=COLUMNS)

"""An algorithm of one's own, for examples/study.yml."""

from collections.abc import Callable
from dataclasses import dataclass

import recfolio as rf


@dataclass(frozen=True)
class SecondLook(rf.Algorithm):
    """What is liked by people who like what you like, with popular items damped."""

    damping: float = 0.5
    search_space = {"damping": rf.Range(0.0, 1.0)}
    cacheable = True

    def scorer(self, train: rf.Interactions, seed: int) -> Callable:
        likes = train.binary().matrix
        together = (likes.T @ likes) / (1 + train.item_counts) ** self.damping
        return lambda users: (likes[users] @ together).toarray()

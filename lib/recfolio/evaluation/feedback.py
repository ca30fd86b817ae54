"""A simulated feedback loop: users take up recommendations, and the algorithm is fitted again.

Half of each user's likes are *hidden*, and stand for what that user would enjoy. In every round
each user adds one like, by one of three models of choice:

    taste     a listed item that is among their hidden likes, or else one that they find alone
    blind     a listed item, whatever it is
    control   no list is seen, and they find one of their hidden likes alone

A user takes part in as many rounds as they had hidden likes at the start, under every model. So
all three add equally many likes, and the same users add them.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from recfolio.core.algorithm import Algorithm
from recfolio.core.equations import find_hits
from recfolio.core.interactions import Interactions
from recfolio.core.lists import TopN
from recfolio.core.splits import Split
from recfolio.engine.executor import run_jobs
from recfolio.engine.job import Job
from recfolio.engine.ranking import PADDING
from recfolio.errors import RecfolioError
from recfolio.evaluation.bounds import POSITIVE, within
from recfolio.evaluation.catalog import METRICS
from recfolio.evaluation.experiment import MOST_FITS, runnable
from recfolio.evaluation.significance import student_half
from recfolio.hyperparameters import LONGEST, require

CHOICES = ("taste", "blind", "control")
OF_LISTS = ("catalog_coverage_pct", "effective_catalog", "ndcg")
OF_NEW_LIKES = {
    "effective_new_likes": "effective_catalog",
    "new_likes_in_tail": "long_tail_share",
    "new_likes_diversity": "diversity",
}


class Round(NamedTuple):
    """The state after a round. ``added`` has a column for each round so far."""

    added: TopN
    lists: TopN  # made from all the likes so far
    split: Split  # those likes, and the ones that are still hidden


def hide_half(likes: Interactions, seed: int) -> Split:
    """A hidden like's value is its place in the order in which its user would find them alone."""
    order = np.lexsort((np.random.default_rng(seed).random(len(likes)), likes.rows))
    places = np.empty(len(likes), np.float32)
    places[order] = 1 + np.arange(len(likes)) - likes.matrix.indptr[likes.rows]
    parts = places, likes.matrix.indices, likes.matrix.indptr
    queued = replace(likes, matrix=sparse.csr_array(parts, likes.matrix.shape))
    is_hidden = places <= likes.user_counts[likes.rows] // 2
    return Split(likes.select(~is_hidden), queued.select(is_hidden))


def _found_alone(hidden: Interactions) -> np.ndarray:
    """Each user's hidden like of the lowest value."""
    first = np.lexsort((hidden.matrix.data, hidden.rows))
    items = np.append(hidden.matrix.indices[first], PADDING)
    return np.where(hidden.user_counts > 0, items[hidden.matrix.indptr[:-1]], PADDING)


def _chosen(lists: TopN, now: Split, choice: str, random: np.random.Generator) -> np.ndarray:
    """Each user's next item. A list's place r has the weight 1 / log₂(1 + r), as in nDCG."""
    if choice == "taste":
        eligible = find_hits(lists, now.test)
    elif choice == "blind":
        eligible = lists.filled & ~find_hits(lists, now.train)
    else:
        return _found_alone(now.test)
    weights = np.cumsum(eligible / np.log2(2 + np.arange(lists.n)), axis=1)
    draws = random.random((len(weights), 1)) * weights[:, -1:]
    listed = np.take_along_axis(lists.ranked, (weights > draws).argmax(axis=1)[:, None], 1)[:, 0]
    return np.where(eligible.any(axis=1), listed, _found_alone(now.test))


def _with_likes(now: Split, items: np.ndarray) -> Split:
    known, hidden = now
    users = np.flatnonzero(items != PADDING).astype(np.int32)
    new = sparse.csr_array((np.ones(len(users), "f"), (users, items[users])), known.matrix.shape)
    still_hidden = hidden.matrix.indices != items[hidden.rows]
    return Split(replace(known, matrix=known.matrix + new), hidden.select(still_hidden))


def play(
    start: Split, algorithm: Algorithm, choice: str, rounds: int, n: int, seed: int
) -> Iterator[Round]:
    """The rounds from 0, which is before any list has acted. ``start`` is as from `hide_half`."""
    random = np.random.default_rng([seed, 1])
    users, items = start.train.users, start.train.items
    added = np.full((len(users), rounds), PADDING, np.int32)
    now = start
    for done in range(rounds + 1):
        lists = algorithm.fit(now.train, seed + done).recommend(n)
        so_far = added[:, :done].copy()
        yield Round(TopN(so_far, np.zeros(so_far.shape), None, users, items), lists, now)
        if done < rounds:
            takes_part = start.test.user_counts > done
            added[:, done] = np.where(takes_part, _chosen(lists, now, choice, random), PADDING)
            now = _with_likes(now, added[:, done])


def _measured_loop(
    likes: Interactions, algorithm: Algorithm, choice: str, rounds: int, n: int, seed: int
) -> pd.DataFrame:
    start = hide_half(likes, seed)
    rows = []
    for done, (added, lists, now) in enumerate(play(start, algorithm, choice, rounds, n, seed)):
        # Accuracy is that of the users who have hidden likes left under every model.
        tested = Split(now.train, now.test.select(start.test.user_counts[now.test.rows] > done))
        row = {"round": done, "new_likes": added.filled.sum()}
        row |= {name: METRICS[name].measure(lists, tested)[0] for name in OF_LISTS}
        for column, name in OF_NEW_LIKES.items():  # the tail and the cosines are those of the start
            row[column] = METRICS[name].measure(added, start)[0] if done else np.nan
        rows.append(row)
    return pd.DataFrame(rows)


def feedback_loop(
    likes: object,
    algorithms: Mapping[Any, Algorithm],
    rounds: int = 10,
    n: int = 10,
    seed: int = 0,
    seeds: int = 5,
) -> pd.DataFrame:
    """A row for each algorithm, model of choice, seed and round of the simulation.

    ``likes`` are `Interactions`, a DataFrame or a sparse matrix, of which every entry is a like.
    The columns on new likes are about all that have been added up to that round.
    """
    require("rounds", rounds, 1, LONGEST)
    require("n", n, 1, LONGEST)
    require("seeds", seeds, 1, MOST_FITS)
    given = Interactions.of(likes)
    plain = Interactions(
        given.binary().matrix, given.users, given.items, categories=given.categories
    )
    if plain.user_counts.max(initial=0) < 2:
        raise RecfolioError("A feedback loop hides half of each user's likes, and nobody has two.")
    algorithms = runnable(algorithms, plain, {})
    arms = list(product(algorithms, CHOICES, range(seed, seed + seeds)))
    jobs = []
    for name, choice, own_seed in arms:
        arguments = algorithms[name], choice, rounds, n, own_seed
        jobs.append(
            Job(_measured_loop, plain, arguments).fitting([algorithms[name]], plain, rounds)
        )
    tables = dict(zip(arms, run_jobs(jobs, "Simulating"), strict=True))
    keys = ["algorithm", "choice", "seed"]
    return pd.concat(tables, names=keys).reset_index(keys).reset_index(drop=True)


def loop_effects(loop: pd.DataFrame) -> pd.DataFrame:
    """Each measure of a `feedback_loop` as a ``ratio`` to the control with the same seed.

    That is the mean over the seeds, with its 95% interval.
    """
    keys = ["algorithm", "seed", "round", "metric"]
    long = loop.melt(["choice", *keys[:3]], [*OF_LISTS, *OF_NEW_LIKES], "metric")
    is_control = long["choice"] == "control"
    paired = long[~is_control].merge(long[is_control], on=keys, suffixes=("", "_control"))
    ratios = paired["value"] / paired["value_control"].replace(0, np.nan)
    cells = ["algorithm", "choice", "round", "metric"]
    by_cell = ratios.groupby([paired[name] for name in cells], sort=False)
    rows = [
        [*cell, own.mean(), *within(own.mean(), student_half(own), POSITIVE)]
        for cell, own in by_cell
    ]
    return pd.DataFrame(rows, columns=[*cells, "ratio", "low", "high"])

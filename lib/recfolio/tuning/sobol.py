"""Settings that are spread evenly over a search space, and drawn without looking at any result."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from recfolio.core.algorithm import Algorithm
from recfolio.core.interactions import Interactions
from recfolio.core.splits import Split, Splitter
from recfolio.errors import RecfolioError
from recfolio.evaluation.experiment import run_experiment
from recfolio.hyperparameters import Range
from recfolio.tuning.choice import Entrant


def drawn_settings(entrant: Entrant, trials: int, seed: int) -> Iterator[Algorithm]:
    """From a Sobol sequence. One hyperparameter alone gets a quarter of the ``trials``."""
    space = entrant.open_space
    count = trials if len(space) > 1 else max(trials // 4, 1)
    sobol = stats.qmc.Sobol(max(len(space), 1), rng=seed)
    for shares in sobol.random_base2(int(np.ceil(np.log2(count))))[:count]:  # each from 0 to 1
        values = {
            name: tried.at(share) if isinstance(tried, Range) else tried[int(share * len(tried))]
            for (name, tried), share in zip(space.items(), shares.tolist(), strict=False)
        }
        yield replace(entrant.algorithm, **values)


def shared_validation(
    likes: Interactions, splitters: Sequence[Splitter], folds: int, seed: int
) -> Split:
    """One of ``folds`` parts of the first training set, from the likes that no split tests on."""
    known, random = splitters[0](likes).train, np.random.default_rng(seed)
    is_tested = np.any([known.among(splitter(likes).test) for splitter in splitters], axis=0)
    held = np.zeros(len(known), bool)
    held[random.permutation(np.flatnonzero(~is_tested))[: len(known) // folds]] = True
    if not held.any():
        raise RecfolioError("The test sets leave no likes for validation. Lower splits.")
    return Split(known.select(~held), known.select(held))


def validated_settings(
    entrants: Mapping[str, Entrant], validation: Split, trials: int, n: int, seed: int
) -> pd.DataFrame:
    """The ``setting`` itself and its ``validation_ndcg``, by algorithm and description.

    With 0 ``trials``, each algorithm has only the setting that it came with.
    """
    tried = {
        (key, one.describe()): one
        for key, entrant in entrants.items()
        for one in (drawn_settings(entrant, trials, seed) if trials else [entrant.algorithm])
    }
    label = "Trying settings"
    found = run_experiment(
        None,
        [validation],
        tried,
        [n],
        ["ndcg"],
        seed=seed,
        details=False,
        label=label,
        as_trials=True,
    )
    for name in tried:
        if name in found.failed:
            raise RecfolioError(f"{name[0]} failed with {name[1]}.\n{found.failed[name]}")
    columns = {
        "setting": [tried[name] for name in found.names],
        "validation_ndcg": found.summary["ndcg"].to_numpy(),
    }
    index = pd.MultiIndex.from_tuples(found.names, names=["algorithm", "settings"])
    return pd.DataFrame(columns, index)


def best_settings(validated: pd.DataFrame) -> dict[str, Algorithm]:
    best = validated["validation_ndcg"].groupby("algorithm", sort=False).idxmax()
    return {key: validated.at[row, "setting"] for key, row in best.items()}

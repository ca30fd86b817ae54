"""Tuning by Optuna's tree-structured Parzen estimator, with one budget for every algorithm."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from numbers import Real
from typing import Any

import pandas as pd

from recfolio.algorithms.space import is_ordered
from recfolio.core.algorithm import Algorithm
from recfolio.core.interactions import Interactions
from recfolio.core.metric import Metric
from recfolio.core.splits import Splitter
from recfolio.evaluation.catalog import as_metrics
from recfolio.evaluation.experiment import run_experiment
from recfolio.hyperparameters import Range, Values, require
from recfolio.tuning.choice import Entrant, Tuning, best_trial, report_failures
from recfolio.tuning.journal import Journal, Trial

AT_RANDOM = 12  # trials before the estimator takes over, of which the first is the defaults
_ALSO_MEASURED = ("popularity_pct", "catalog_coverage_pct")  # they cost next to nothing
AT_ONCE = 2  # later trials that run side by side. Fixed, so that the cores change no result


def _suggest(trial: Any, name: str, values: Values) -> Any:
    if isinstance(values, Range):
        return values.at(trial.suggest_float(name, 0, 1))
    if is_ordered(values):
        return sorted(values)[trial.suggest_int(name, 0, len(values) - 1)]
    return values[trial.suggest_categorical(name, range(len(values)))]


def _every_value(values: Values, most: int) -> Sequence[Any] | None:
    """The distinct values, unless a range has more than ``most``."""
    if not isinstance(values, Range):
        return list({repr(value): value for value in values}.values())
    is_few = type(values.low) is type(values.high) is int and values.high - values.low < most
    return range(int(values.low), int(values.high) + 1) if is_few else None


class _Trials:
    """One algorithm's search. It starts with the defaults, so that it cannot end below them.

    No setting is tried twice, and a small space is tried whole.
    """

    def __init__(self, entrant: Entrant, goal: Metric, budget: int, seed: int) -> None:
        import optuna

        self.algorithm = entrant.algorithm
        self.goal = goal
        self.space: dict[str, Any] = entrant.open_space
        values: Any = [_every_value(values, budget) for values in self.space.values()]
        is_small = None not in values and math.prod(map(len, values)) <= budget
        self.defaults = {name: getattr(self.algorithm, name) for name in self.space}
        combinations = product(*values) if is_small else ()
        every = (dict(zip(self.space, one, strict=True)) for one in combinations)
        others = [one for one in every if not self._is_default(one)]
        self.whole = [self.defaults, *others] if is_small and len(others) < budget else None
        self.points: list[dict[str, Any]] = []
        self.means: dict[int, pd.Series] = {}
        self.failures: dict[int, str] = {}
        self.asked: dict[
            int, Any
        ] = {}  # Optuna's own trials. The defaults may lie outside the space
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        with warnings.catch_warnings(action="ignore"):  # older versions call it experimental
            estimator = optuna.samplers.TPESampler(
                n_startup_trials=AT_RANDOM - 1, multivariate=True, constant_liar=True, seed=seed
            )
        # Where the estimator keeps proposing old settings, chance takes over.
        self.samplers = [estimator] * 3 + [optuna.samplers.RandomSampler(seed + 1)] * 300
        self.study = optuna.create_study(sampler=estimator, direction="maximize")

    def _is_default(self, point: dict[str, Any]) -> bool:
        pairs = zip(point.values(), self.defaults.values(), strict=True)
        return all(a == b if isinstance(a, Real) else repr(a) == repr(b) for a, b in pairs)

    def _add_new_point(self) -> None:
        from optuna.trial import TrialState

        for sampler in self.samplers:
            self.study.sampler = sampler
            trial = self.study.ask()
            point = {name: _suggest(trial, name, values) for name, values in self.space.items()}
            if repr(point) not in map(repr, self.points) and not self._is_default(point):
                self.asked[len(self.points)] = trial
                return self.points.append(point)
            self.study.tell(trial, state=TrialState.FAIL)
        self.samplers = []  # the space is used up

    def ask(self, until: int) -> dict[int, Algorithm]:
        start = len(self.points)
        self.points = self.points or self.whole or [self.defaults]
        while self.whole is None and self.samplers and len(self.points) < until:
            self._add_new_point()
        asked = {}
        for at in range(start, len(self.points)):
            try:
                asked[at] = replace(self.algorithm, **self.points[at])
            except Exception as error:  # the class refuses this setting
                self.tell(at, f"{type(error).__name__}: {error}")
        return asked

    def tell(self, at: int, result: pd.Series | str) -> None:
        """The trial's mean of each metric, or its error."""
        if isinstance(result, str):
            self.failures[at] = result
            result = pd.Series(dict.fromkeys([self.goal.name, *_ALSO_MEASURED], math.nan))
        self.means[at] = result
        if at in self.asked:
            merit = self.means[at][self.goal.name] * self.goal.direction
            self.study.tell(self.asked[at], -math.inf if math.isnan(merit) else merit)

    def _draws(self, point: dict[str, Any]) -> Iterator[float]:
        for name, values in self.space.items():
            is_range = isinstance(values, Range)
            yield point[name] if is_range else [one is point[name] for one in values].index(True)

    def as_stored(self) -> list[Trial]:
        return [
            Trial(
                draws=list(self._draws(point)) if at else None,
                means=self.means[at][[self.goal.name, *_ALSO_MEASURED]].to_dict(),
                error=self.failures.get(at),
            )
            for at, point in enumerate(self.points)
        ]

    def restore(self, trials: list[Trial]) -> None:
        """Take an earlier search's trials, and try nothing more."""
        self.samplers = []
        for at, trial in enumerate(trials):
            drawn = zip(self.space.items(), trial.draws or (), strict=False)
            point = {k: d if isinstance(v, Range) else v[int(d)] for (k, v), d in drawn}
            self.points.append(point or self.defaults)
            self.tell(at, trial.error or pd.Series(trial.means))

    def tuning(self, key: str) -> Tuning:
        report_failures(key, self.points, self.failures)
        means = pd.DataFrame(self.means).T.sort_index()
        scores = means[self.goal.name]
        sign = self.goal.direction
        best = replace(self.algorithm, **self.points[best_trial(scores, self.goal, key)])
        curve = pd.DataFrame(self.points).assign(
            trial=means.index + 1,
            score=scores,
            best_score=(scores * sign).cummax().ffill() * sign,
            **means[list(_ALSO_MEASURED)],
            error=pd.Series(self.failures, dtype=str),
        )
        sampler = "grid" if self.whole else "tpe" if len(curve) > AT_RANDOM else "random"
        return Tuning(best, curve, self.space, sampler)


@dataclass(frozen=True)
class OptunaSearch:
    """Give each algorithm ``trials`` tries in its ``search_space``. The first of equals wins."""

    trials: int = 40
    objective: Any = "ndcg"
    seed: int = 0

    def __post_init__(self) -> None:
        require("trials", self.trials, 1)

    def describe(self, folds: int) -> str:
        return f"Optuna on {f'{folds} folds' if folds > 1 else 'a validation split'}"

    def __call__(
        self, data: Interactions, folds: Sequence[Splitter], entrants: Mapping[str, Entrant], n: int
    ) -> dict[str, list[Tuning]]:
        (goal,) = as_metrics([self.objective])
        searches = {
            key: _Trials(entrant, goal, self.trials, self.seed)
            for key, entrant in entrants.items()
            if entrant.open_space
        }
        journal = Journal.current or Journal()
        for key, stored in journal.next_stored().items():
            if key in searches:
                searches[key].restore(stored)
        for until in (*range(AT_RANDOM, self.trials, AT_ONCE), self.trials):
            asked = ((key, search.ask(until)) for key, search in searches.items())
            batch = {(key, at): one for key, trials in asked for at, one in trials.items()}
            if batch:
                label = f"Tuning, trial {until} of {self.trials}"
                metrics: list[str | Metric] = [goal, *_ALSO_MEASURED]
                found = run_experiment(
                    data, folds, batch, [n], metrics, details=False, label=label, as_trials=True
                )
                for key, at in batch:
                    runs = (run for (_, name), run in found.measured.items() if name == (key, at))
                    means = pd.DataFrame(run.means[n] for run in runs).mean()
                    searches[key].tell(at, found.failed.get((key, at), means))
        journal.add({key: search.as_stored() for key, search in searches.items()})
        return {key: [search.tuning(key)] for key, search in searches.items()}

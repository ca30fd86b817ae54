"""What a run will do. Everything that can be checked is checked here, before any work."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recfolio import notebooks
from recfolio.algorithms.catalog import built_in
from recfolio.compute import threads
from recfolio.data.dataset import Dataset
from recfolio.data.filters import apply_filters
from recfolio.data.splits import splitter
from recfolio.errors import RecfolioError, Unavailable, unknown
from recfolio.io import code, tasks
from recfolio.io.loading import load, load_available
from recfolio.paper.protocols import PAPER_DATA, USUAL_DATA, prepare_by, recipe, splitter_by
from recfolio.report.words import preparation
from recfolio.settings import Reading, Settings, gather_dotted, require_repeats

STUDY = ("01", "02", "03", "04")
DATA_USES = {
    "00_tutorial": ("tutorial",),
    "01_data": ("bias", "comparative"),
    "02_algorithms": ("bias",),
    "03_bias_analysis": ("bias",),
    "04_comparative_analysis": ("comparative",),
    "05_replication": ("bias",),
    "06_beyond_the_paper": ("bias", "time"),
}
TASK_DATA = {"07_your_study": ("lastfm",), "08_trade_offs": ("ml-1m",)}
FIXED_ALGORITHMS = {"04_comparative_analysis": ("iknn",), "05_replication": Settings().algorithms}


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Step:
    """A notebook, the ``parameters`` to inject, and the ``settings`` that it will then have."""

    path: Path
    accepted: Mapping[str, Any]
    parameters: dict[str, Any]
    settings: Settings


def _step(path: Path, given: Mapping[str, Any]) -> Step:
    declared = notebooks.declared(path)
    own = {name: value for name, value in given.items() if name in declared.defaults}
    if own.get("hyperparameters"):
        earlier = Settings(hyperparameters=declared.values.get("hyperparameters")).hyperparameters
        own["hyperparameters"] = (
            earlier | Settings(hyperparameters=own["hyperparameters"]).hyperparameters
        )
    own = declared.injected | own  # papermill replaces what an earlier run injected
    settings = Settings(
        **{k: v for k, v in (declared.values | own).items() if k in declared.checked}
    )
    values = settings.model_dump(mode="json", include=declared.checked & set(own))
    for name in own.keys() - values:
        kind, value = declared.types[name], own[name]
        values[name] = code.convert(name, value, kind) if isinstance(value, str) else value
    return Step(path, declared.defaults, {name: values[name] for name in own}, settings)


def _check_code(steps: Sequence[Step], hyperparameters: Any) -> None:
    """Load every algorithm and metric, and try the hyperparameters on them."""
    keys: list[str] = []
    for step in steps:
        settings, stem = step.settings, step.path.stem
        code.resolve_metrics((*settings.metrics, *settings.extra_metrics))
        code.resolve_objective(settings.objective, settings.cutoffs)
        code.resolve_requirements(settings.require, settings.extra_metrics)
        usual = FIXED_ALGORITHMS.get(stem, () if stem in DATA_USES else built_in())
        algorithms = settings.algorithms if "algorithms" in step.accepted else ()
        keys += code.entrants((*algorithms, *settings.extra_algorithms), settings.fixed)
        keys += code.entrants(() if algorithms else usual, settings.fixed)
        if stem == "05_replication":
            require_repeats(settings.splits)
    code.refuse_unused(
        Settings(hyperparameters=hyperparameters).hyperparameters, dict.fromkeys(keys)
    )


def plan(names: Sequence[str], parameters: Mapping[str, Any]) -> list[Step]:
    """The named notebooks: by default all of them, or 01 to 04 if ``data`` is given."""
    parameters = gather_dotted(parameters)
    names = names or (STUDY if parameters.get("data") else ())
    paths = list({p.stem.casefold(): p for p in map(notebooks.find, names)}.values())
    steps = [_step(path, parameters) for path in paths or notebooks.shipped_notebooks()]
    accepted = dict.fromkeys(name for step in steps for name in step.accepted)
    for name in parameters:
        if name == "out":
            raise RecfolioError("Give the folder with --out, not as a parameter.")
        if name in Settings.model_fields and name not in accepted:
            raise RecfolioError(f"No notebook of this run has the parameter {name!r}.")
        if name not in accepted:
            raise unknown("parameter", name, accepted)
    _check_code(steps, parameters.get("hyperparameters"))
    threads.budget()
    if address := os.environ.get("RECFOLIO_SCHEDULER"):
        from recfolio.compute.cluster import connect

        connect(address)
    return steps


class DataCheck:
    """Fetches, reads, filters and splits the data as the notebooks will, each file only once."""

    def __init__(self, strict: bool) -> None:
        self._strict, self._said = strict, set[str]()
        self._read: dict[Any, Dataset | Unavailable] = {}

    def _note(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            note(text)

    def _load(self, source: str, settings: Settings) -> Dataset:
        key = source, *(getattr(settings, name) for name in Reading.model_fields)
        if key not in self._read:
            try:
                self._read[key] = dataset = load(source, settings)
                self._note(f"{dataset.name}: {' '.join(dataset.notes)}")
            except Unavailable as error:
                if self._strict:
                    raise RecfolioError(str(error)) from None
                self._read[key] = error
                self._note(str(error))
        if isinstance(found := self._read[key], Unavailable):
            raise found
        return found

    def _datasets(self, settings: Settings, usual: Sequence[str]) -> list[Dataset]:
        return load_available(settings.data or usual, lambda one: self._load(one, settings))[0]

    def _check_analysis(self, dataset: Dataset, use: str, settings: Settings) -> None:
        prepared = prepare_by(dataset, use, settings)
        try:
            splitter_by(prepared, settings)(prepared.interactions)
        except RecfolioError as error:
            raise RecfolioError(f"{dataset.name}: {error}") from None
        self._note(preparation(prepared))

    def _tasks(self, step: Step) -> list[tasks.Task]:
        now = step.settings
        if now.train or now.test:
            return [tasks.given_task(now, single="splits" not in step.accepted)]
        first = splitter(
            now.split, now.test_fraction, now.test_items, now.seed, now.test_from, now.repeats
        )
        splitters = [first] * (min(now.splits, 2) if "splits" in step.accepted else 1)
        limits = now.min_rating, now.min_user_items, now.min_item_users
        return [
            tasks.divided_task(
                apply_filters(one, recipe(one, "bias", "as_run", *limits, core=now.core)),
                splitters,
                now,
            )
            for one in self._datasets(now, TASK_DATA[step.path.stem])
        ]

    def __call__(self, steps: Sequence[Step]) -> None:
        for step in steps:
            settings = step.settings
            for use in DATA_USES.get(step.path.stem, ()):
                for dataset in self._datasets(settings, USUAL_DATA[use]):
                    if use in PAPER_DATA:
                        self._check_analysis(dataset, use, settings)
            for task in self._tasks(step) if step.path.stem in TASK_DATA else ():
                entrants = code.entrants((*settings.algorithms, *settings.extra_algorithms))
                tasks.refuse_same_names(task, list(entrants))

"""What a run will do. Everything that can be checked is checked here, before any work."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from recfolio.algorithms.catalog import BUILT_IN
from recfolio.core.filters import Dataset
from recfolio.engine import threads
from recfolio.engine.progress import note
from recfolio.errors import RecfolioError, Unavailable, unknown
from recfolio.io.loading import load, load_available
from recfolio.notebook import files as notebooks
from recfolio.notebook.files import About, about_of
from recfolio.paper.protocols import prepare_by, splitter_by, study_task
from recfolio.report.advice import require_row
from recfolio.report.words import listed, preparation
from recfolio.settings import Reading, Settings, convert, gather_dotted, require_repeats
from recfolio.study import aims, tasks
from recfolio.study.entrants import entrants, refuse_unused


@dataclass(frozen=True)
class Step:
    """A notebook, the ``parameters`` to inject, and the ``settings`` that it will then have."""

    path: Path
    accepted: Mapping[str, Any]
    parameters: dict[str, Any]
    settings: Settings
    about: About = field(default_factory=About)


def _step(path: Path, given: Mapping[str, Any]) -> Step:
    declared = notebooks.declared(path)
    own = {name: value for name, value in given.items() if name in declared.defaults}
    if own.get("hyperparameters"):
        earlier = Settings(hyperparameters=declared.values.get("hyperparameters")).hyperparameters
        given_now = Settings(hyperparameters=own["hyperparameters"]).hyperparameters
        own["hyperparameters"] = earlier | given_now
    own = declared.injected | own  # papermill replaces what an earlier run injected
    settings = Settings(
        **{k: v for k, v in (declared.values | own).items() if k in declared.checked}
    )
    values = settings.model_dump(mode="json", include=declared.checked & set(own))
    for name in own.keys() - values:
        kind = declared.types[name]
        value = own[name]
        is_text = isinstance(value, str) or (kind is str and isinstance(value, bool))  # YAML's no
        values[name] = convert(name, value, kind) if is_text else value
    about = about_of(notebooks.read(path))
    return Step(path, declared.defaults, {name: values[name] for name in own}, settings, about)


def _check_code(steps: Sequence[Step], hyperparameters: Any) -> None:
    """Load every algorithm and metric, and try the hyperparameters on them."""
    keys: list[str] = []
    for step in steps:
        settings = step.settings
        usual = step.about.algorithms
        aims.resolve_metrics((*settings.metrics, *settings.extra_metrics))
        aims.resolve_objective(settings.objective, settings.cutoffs)
        aims.resolve_requirements(settings.require, settings.extra_metrics)
        algorithms = settings.algorithms if "algorithms" in step.accepted else ()
        keys += entrants((*algorithms, *settings.extra_algorithms), settings.fixed)
        if usual is None:  # its cells may run any of ours
            usual = [key for key in BUILT_IN if key not in keys]
        keys += entrants(usual, settings.fixed)
        if settings.splits < step.about.least_splits:
            require_repeats(settings.splits)
    refuse_unused(Settings(hyperparameters=hyperparameters).hyperparameters, dict.fromkeys(keys))


def plan(names: Sequence[str], parameters: Mapping[str, Any]) -> list[Step]:
    """The named notebooks: by default all the usual ones, or the study on ``data`` if given."""
    parameters = gather_dotted(parameters)
    if not names:
        shipped = {p.stem: about_of(notebooks.read(p)) for p in notebooks.shipped_notebooks()}
        if parameters.get("data"):
            names = [name for name, about in shipped.items() if about.runs_on_own_data]
        else:
            names = [name for name, about in shipped.items() if not about.on_request]
            long = [name[:2] for name in shipped if name not in names]
            note(
                f"Notebooks {listed(long)} take long, and are left out. To run them: "
                f"recfolio run {' '.join(long)}"
            )
    paths = list({p.stem.casefold(): p for p in map(notebooks.find, names)}.values())
    steps = [_step(path, parameters) for path in paths]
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
        from recfolio.engine.cluster import connect

        connect(address)
    return steps


class DataCheck:
    """Fetches, reads, filters and splits the data as the notebooks say that they will."""

    def __init__(self, strict: bool) -> None:
        self._strict = strict
        self._said: set[str] = set()
        self._read: dict[Any, Dataset | Unavailable] = {}
        self.tasks_by_name: dict[str, tasks.Task] = {}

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
                if self._strict or source in settings.data:
                    raise RecfolioError(str(error)) from None
                self._read[key] = error
                self._note(str(error))
        if isinstance(found := self._read[key], Unavailable):
            raise found
        return found

    def _check(self, dataset: Dataset, study: str, step: Step) -> None:
        settings = step.settings
        if study == "own":
            count = settings.splits if "splits" in step.accepted else 1
            task = study_task(dataset, settings, count, step.about.suits_the_data)
            if task.why:
                self._note(f"{task.name}: {task.why}")
            return self._check_task(task, step)
        prepared = prepare_by(dataset, study, settings)
        try:
            splitter_by(prepared, settings)(prepared.interactions)
        except RecfolioError as error:
            raise RecfolioError(f"{dataset.name}: {error}") from None
        self._note(preparation(prepared))

    def _check_task(self, task: tasks.Task, step: Step) -> None:
        algorithms = entrants((*step.settings.algorithms, *step.settings.extra_algorithms))
        tasks.refuse_same_names(task, list(algorithms))
        if (own := step.about.own_rows) is not None:
            for role in ("baseline", "ours"):
                rows = [*task.lists, *algorithms, *task.rivals, *own]
                require_row(role, getattr(step.settings, role), rows)
        self.tasks_by_name[task.name] = task

    def __call__(self, steps: Sequence[Step]) -> None:
        for step, reads in [(one, reads) for one in steps for reads in one.about.reads]:
            now = Settings() if reads.always else step.settings
            if reads.prepare == "own" and (now.train or now.test):
                self._check_task(tasks.given_task(now, "splits" not in step.accepted), step)
                continue
            read = partial(self._load, settings=now)
            for dataset in load_available(now.data or reads.default, read)[0]:
                if reads.prepare:
                    self._check(dataset, reads.prepare, step)

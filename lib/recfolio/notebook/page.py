"""A notebook's link to the outside: parameters and data in; tables and figures out."""

import os
from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import display

from recfolio.core.algorithm import Algorithm
from recfolio.core.filters import Dataset
from recfolio.core.metric import Metric
from recfolio.core.results import Results
from recfolio.core.splits import Splitter
from recfolio.engine.pairs import positions
from recfolio.errors import RecfolioError, unknown
from recfolio.evaluation.requirement import Requirement
from recfolio.io.loading import load, load_available
from recfolio.io.named import address
from recfolio.locations import STAGING
from recfolio.notebook import live, published
from recfolio.notebook.parameters import Parameters
from recfolio.paper.departures import departure
from recfolio.paper.protocols import StudyData, in_paper, prepare_by, study_task
from recfolio.report import html, style
from recfolio.report.command import recommend_command
from recfolio.report.exports import write_lists, write_split, write_splits
from recfolio.report.recorder import Recorder
from recfolio.settings import Reading, Settings
from recfolio.study import aims, tasks
from recfolio.study.entrants import entrants, refuse_unused
from recfolio.study.tasks import Task
from recfolio.tuning.choice import Entrant


def find_user(dataset: Dataset, typed: Any) -> str | None:
    """The ``user`` parameter as an id of the dataset. papermill's ``-p`` turns 007 into 7."""
    ids = dataset.interactions.users
    if isinstance(typed, int):
        spellings = ids[ids.str.fullmatch(f"0*{typed}")]
        if len(spellings) > 1:
            raise RecfolioError(
                f"user = {typed} could be {' or '.join(spellings)}. Give it as text: with "
                "papermill, use -r in place of -p."
            )
        if len(spellings):
            return str(spellings[0])
    if (user := Settings(user=typed).user) is not None:
        positions(ids, [user], "user")
    return user


class Page(Recorder):
    """Checks the parameters in a notebook's ``globals()``, and converts any that came as text.

    It always reads the notebook's own variables, and an option that the notebook does not set
    has its default.
    """

    def __init__(self, namespace: MutableMapping[str, Any]) -> None:
        self._parameters = Parameters(namespace)
        self._parameters.watch()
        self._shell = namespace.get("get_ipython", lambda: None)()
        if self._shell:
            live.show_progress(self._shell)
        now = self._parameters.now
        super().__init__({name: getattr(now, name) for name in self._parameters.names})

    def _chosen_folder(self) -> str | None:
        return self._parameters.now.out

    def datasets(self, sources: Sequence[str], optional: bool = False) -> list[Dataset]:
        """Read each. What the parameter ``data`` names must be there.

        If no other can be had, `sample` stands in, unless they are ``optional``.
        """
        reading = Reading() if optional else self._parameters.now  # which is about the user's data
        wanted = Settings(data=sources).data
        found, missing = load_available(
            wanted, partial(load, settings=reading), self._parameters.now.data
        )
        found = [dataset for dataset in found if not optional or dataset.source in wanted]
        for dataset in found:
            self._note_data(dataset, in_paper(dataset))
            self._note_random_split(dataset)
        # The runner has given the cause, with this machine's folders. Outputs stay free of them.
        for name, reason in missing.items():
            remedy = f"Put {address(name)} in the data folder, under {name}/, to include it."
            self.skip({name: f"Not available. {remedy}" if STAGING in os.environ else reason})
        return found

    def _note_random_split(self, dataset: Dataset) -> None:
        now = self._parameters.now
        tests_as_the_paper = {"protocol", "n"} <= set(self._parameters.names)
        is_random = now.split not in ("time", "last") and not now.test_from
        has_times = dataset.source in now.data and dataset.interactions.times is not None
        said = (
            f"{dataset.name} has times, but we follow the paper and hide likes at random. The "
            "algorithms then learn from the future, and can look more accurate than they would "
            "be in use. Notebook 07 can test on the future."
        )
        if tests_as_the_paper and is_random and has_times and said not in self.record.warnings:
            self._warn(said)

    def prepare(
        self, dataset: Dataset, study: str = "bias", strict: bool = True, **changes: Any
    ) -> StudyData:
        """Apply the paper's filters, as the parameters ask for them or with these ``changes``."""
        return prepare_by(dataset, study, self._parameters.now.but(**changes), strict)

    def unlike_paper(
        self, prepared: StudyData, algorithms: Mapping[Any, Algorithm] | None = None
    ) -> str:
        """A sentence on why these results cannot be set beside the paper's, or "" if they can."""
        if said := departure(prepared, self._parameters.now, algorithms or {}):
            self.record.unlike_paper.append(prepared.name)
        return said

    def tasks(self, sources: Sequence[str], splitters: Sequence[Splitter] = ()) -> list[Task]:
        """The files ``train`` and ``test``, or else each dataset, filtered and split.

        Without ``splitters`` the parameters say how, and the data settles what they leave open.
        """
        now = self._parameters.now
        is_single = "splits" not in self._parameters.names
        if now.train or now.test:
            task = tasks.given_task(now, is_single)
            self._note_data(task.dataset, in_paper=False)
            return [self._noted(task)]
        datasets = self.datasets(sources)
        if not splitters:
            count = 1 if is_single else now.splits
            return [self._noted(study_task(one, now, count)) for one in datasets]
        prepared = map(self.prepare, datasets)
        return [self._noted(tasks.divided_task(one, splitters, now)) for one in prepared]

    def _noted(self, task: Task) -> Task:
        now = self._parameters.now
        keys = list(entrants((*now.algorithms, *now.extra_algorithms)))
        tasks.refuse_same_names(task, keys)
        self.say(task.why, task.method, task.notes)
        return task

    def objective(self, objective: Any, cutoffs: Sequence[int]) -> tuple[Metric, int]:
        """The metric that tuning aims at, and its cutoff."""
        goal, cutoff = aims.resolve_objective(objective, cutoffs)
        return self.metrics([goal])[0], cutoff

    def requirements(self, require: Iterable[str]) -> list[Requirement]:
        found = aims.resolve_requirements(require, self._parameters.now.extra_metrics)
        style.introduce(one.metric for one in found)
        return found

    def command(self, task: Task, algorithm: Algorithm) -> str:
        """The `recfolio recommend` command for this algorithm, with the reading parameters."""
        command = recommend_command(task.dataset.source, algorithm, self._parameters.now)
        self.record.commands[task.name] = command  # for the report's last part
        self._save_record()
        return command

    def user(self, dataset: Dataset) -> str | None:
        return find_user(dataset, self._parameters.typed.get("user") or self._parameters.now.user)

    def algorithms(
        self,
        *algorithms: Iterable[Any],
        at_random: bool = False,
        fixed: dict[str, Any] | None = None,
    ) -> dict[str, Entrant]:
        """`recfolio.entrants`, with the hyperparameters that the parameters fix.

        A study that always splits ``at_random`` leaves out those that offer only seen items.
        """
        now = self._parameters.now
        found = entrants((one for group in algorithms for one in group), (fixed or {}) | now.fixed)
        if STAGING not in os.environ:  # the runner checks them against all its notebooks
            refuse_unused(now.hyperparameters, found)
        style.introduce(one.algorithm for key, one in found.items() if key == one.algorithm.key)
        parts = (part for one in found.values() for part in one.algorithm.parts())
        needed = {str(Path(file).resolve()) for part in parts for file in part.files_needed()}
        self.record.read = sorted(needed.union(self.record.read))
        for key in found:  # colours go by this order, and not by that of the drawing
            style.look(key)
        idle = [key for key, one in found.items() if at_random and one.algorithm.offers_seen]
        why = "It offers only seen items, which a random split never tests on."
        self.skip(dict.fromkeys(idle, why), "the paper's random splits")
        return {key: one for key, one in found.items() if key not in idle}

    def metrics(self, *metrics: Iterable[Any]) -> tuple[Metric, ...]:
        """Metrics from their names, ``FILE.py:FUNCTION`` or functions, ready for the tables."""
        found = aims.resolve_metrics(one for group in metrics for one in group)
        style.introduce(found)
        return found

    def label(self, labels: object, rows: Sequence[str], tasks: Sequence[Task]) -> None:
        """``labels`` maps names to what is printed. A name of both kinds means the dataset."""
        keys = {name: name for name in rows} | {t.name: ("dataset", t.name) for t in tasks}
        given = Settings(labels=labels).labels or {}
        for name in given:
            if name not in keys:
                raise unknown("name in labels:", name, keys)
        style.set_labels({keys[name]: text for name, text in given.items()})

    def key_figures(self, notebook: str, figures: Mapping[str, float]) -> None:
        """Save the numbers of a notebook's answer, and mark its text if that is of another run.

        The runner needs no marks, since it leaves that text out of such a run.
        """
        figures = {name: float(value) for name, value in figures.items() if pd.notna(value)}
        table = pd.DataFrame(figures.items(), columns=["figure", "value"])
        self.save(f"key_figures_{notebook}", table)
        run = None if STAGING in os.environ else published.PublishedRun.of(notebook)
        if run and (difference := run.difference(self._parameters.now, figures)):
            lines = run.beside(figures)
            said = [
                f"The text of this notebook describes the published run, and not yours, "
                f"{difference}. Run the cells below to draw your results. The main ones are:",
                *lines,
            ]
            page = html.part("paragraphs", said) + published.marks(difference, lines)
            display({"text/html": page, "text/plain": "\n".join(said)}, raw=True)

    def explore(
        self, label: str, values: Sequence[Any], three: Sequence[Any], list_at: Callable[[Any], Any]
    ) -> None:
        """Show the list for a value on a slider or a menu, or else for ``three`` fixed values."""

        def show(*chosen: Any) -> None:
            columns = {f"{label}: {value}": pd.Series(list(list_at(value))) for value in chosen}
            self.show(pd.DataFrame(columns), "")

        if not (live.is_live(self._shell) and find_spec("ipywidgets")):
            return show(*three)
        from ipywidgets import Dropdown, SelectionSlider, interact

        kind = Dropdown if isinstance(three[0], str) else SelectionSlider
        control = kind(options=values, value=three[0], description=label)
        interact(lambda value: show(value), value=control)

    def export(self, name: str, results: Results, validations: Sequence[Splitter] = ()) -> None:
        """Save the first split and its lists for other tools.

        With ``validations``, every split is saved too, with its lists and its validation part.
        """
        with self._saving() as folder:
            if folder:
                write_split(results.split(), folder / "splits" / name)
                write_lists(results, folder / "lists" / name)
                splits = map(results.split, range(len(validations)))
                write_splits(splits, validations, folder / "splits" / name)
                for at in range(len(validations)):
                    write_lists(results, folder / "lists" / name / str(at), at)

"""A study's method as it goes into a paper: one paragraph, its references and its appendix."""

import re
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version

import pandas as pd
import yaml

from recfolio.core.algorithm import Algorithm
from recfolio.core.metric import Metric
from recfolio.core.splits import Fold
from recfolio.io.named import SOURCES
from recfolio.locations import shipped
from recfolio.report.latex import spaces_table
from recfolio.report.recorder import Recorder
from recfolio.report.study import uncertainty
from recfolio.report.style import dataset_name, name_of
from recfolio.report.tables import View, as_latex
from recfolio.report.words import counted, listed, names_of, paragraph, series
from recfolio.study.tasks import Task
from recfolio.tuning.choice import Choices
from recfolio.tuning.search import AT_RANDOM

REFERENCES = yaml.safe_load((shipped("data") / "references.yml").read_bytes())
CITATIONS = {name: f"({one['short']})" for one in REFERENCES.values() for name in one["of"]}
SAMPLERS = {
    "": "over a grid",
    "grid": "that covered every setting",
    "random": "drawn at random",
    "tpe": (
        f"by Optuna's tree-structured Parzen estimator, after {AT_RANDOM - 1} at random "
        f"{CITATIONS['tpe']}"
    ),
}


def _data(tasks: Sequence[Task]) -> Iterator[str]:
    same_filters = len({task.kept for task in tasks}) == 1
    datasets = (
        paragraph(
            dataset_name(task.name),
            CITATIONS.get(task.dataset.source, ""),
            f"with {task.size}",
            f"after keeping {task.kept}" if task.kept and not same_filters else "",
        )
        for task in tasks
    )
    yield f"We ran the study with recfolio {version('recfolio')} on {series(datasets, ';')}."
    if same_filters and tasks[0].kept:
        yield f"These sizes are after keeping {tasks[0].kept}."
    yield "Each interaction counts as one like."
    splits = len(tasks[0].splits)
    repeated = f", in each of {splits} splits" if splits > 1 else ""
    test_sets = sorted({task.hidden for task in tasks})
    for hidden in test_sets:
        names = listed(dataset_name(task.name) for task in tasks if task.hidden == hidden)
        opening = f"On {names}, the" if len(test_sets) > 1 else "The"
        yield f"{opening} test set is {hidden}{repeated}."


def _algorithm(key: str, algorithm: Algorithm) -> str:
    kind = type(algorithm).__name__
    is_variant = key != algorithm.key and name_of(key) != kind
    instance = f"(an instance of {kind})" if is_variant else ""
    return paragraph(name_of(key), CITATIONS.get(algorithm.key, ""), instance)


def _algorithms(chosen: Mapping[Task, Choices]) -> Iterator[str]:
    entered = {key: one for choice in chosen.values() for key, one in choice.algorithms.items()}
    yield f"We compared {series(_algorithm(key, one) for key, one in entered.items())}."
    if lists := next(iter(chosen)).lists:
        yield f"The lists of {names_of(lists)} were made by another tool, and not tuned here."
    for task, choice in chosen.items():
        left_out = f"was left out on {dataset_name(task.name)}"
        for key, why in choice.skipped.items():
            yield f"{name_of(key)} {left_out}. {why}"
        if "purchases" in entered and "purchases" not in choice.algorithms:
            yield f"{name_of('purchases')} {left_out}, where no pair repeats."


def _tuning(chosen: Mapping[Task, Choices], aim: str, trials: int) -> Iterator[str]:
    by_sampler: dict[str, dict[str, None]] = {}
    for choice in chosen.values():
        for key, stages in choice.tunings.items():
            by_sampler.setdefault(stages[-1].sampler, {})[key] = None
    if not by_sampler:
        yield "No algorithm was tuned."
        return
    task = next(iter(chosen))
    fold = task.validations[0]
    part = f"a random 1/{fold.folds} of it" if isinstance(fold, Fold) else "its latest part"
    each = "algorithm and split" if len(task.splits) > 1 else "algorithm"
    yield f"Hyperparameters were tuned inside each training set, for {aim} on {part},"
    yield f"with up to {counted(trials, 'trial')} for each {each}."
    yield "The first trial is the algorithm's default setting."
    for sampler, keys in by_sampler.items() if trials > 1 else ():
        whose = f"{names_of(keys)} had further" if len(by_sampler) > 1 else "The others were"
        yield f"{whose} trials {SAMPLERS[sampler]}."


def _checksums(task: Task) -> str:
    what = "official download" if task.dataset.source in SOURCES else "data"
    has = "has the" if len(task.checksums) == 1 else "is in several files, with the"
    return f"The {what} of {dataset_name(task.name)} {has} SHA-256 {', '.join(task.checksums)}."


def write_method(
    page: Recorder,
    choices: Mapping[Task, Sequence[Choices]],
    spaces: pd.DataFrame,
    *,
    goal: Metric,
    cutoff: int,
    trials: int,
    seed: int,
    fits: int,
    ours: str | None = None,
) -> None:
    """Save the paragraph, its references, and the search ``spaces`` as a table for an appendix.

    ``choices`` has what was chosen in every split of each task.
    """
    tasks = list(choices)
    chosen = {task: by_split[0] for task, by_split in choices.items()}
    splits = len(tasks[0].splits)
    caption = paragraph(
        "The search space of each hyperparameter, which is what tuning could try, and the values",
        f"that ran on {listed(dataset_name(task.name) for task in tasks)}"
        + (f", for each of the {splits} splits in turn." if splits > 1 else "."),
    )
    page.table("study_spaces", spaces, caption, latex=spaces_table(View.of(spaces, caption)))

    ranked = "items" if tasks[0].splits[0].train.repeatable else "unseen items"
    is_tuned = any(choice.tunings for choice in chosen.values())
    values = "search spaces and chosen values" if is_tuned else "values"
    said = paragraph(
        *_data(tasks),
        f"The seed is {seed}, and all {ranked} are ranked.",
        *_algorithms(chosen),
        *_tuning(chosen, f"{goal.label} at {cutoff}", trials),
        f"The {values} are given in the appendix." if len(spaces) else "",
        "Pairs are compared by t-tests, with Satterthwaite's degrees of freedom and with Holm's",
        "correction for each metric and cutoff.",
        f"The comparisons with {name_of(ours)} are corrected only for one another." if ours else "",
        uncertainty(splits, fits),
        *(_checksums(task) for task in tasks if task.checksums),
    )
    latex = as_latex(said).replace("given in the appendix", r"in Table~\ref{tab:spaces}")
    latex = re.sub(r"([0-9a-f]{8})(?=[0-9a-f]{8})", r"\1\\allowbreak{}", latex)  # checksums
    cited = {key: one for key, one in REFERENCES.items() if f"({one['short']})" in said}
    for key, one in cited.items():
        latex = latex.replace(f" ({one['short']})", f"~\\cite{{{key}}}")
    entries = "\n".join(one["bibtex"] for one in cited.values())
    page.paragraphs("study_method", said, tex=f"{latex}\n", bib=entries)

"""What a study of one's own runs on: a dataset's splits, and other tools' lists for them."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from recfolio.algorithms.given import GivenLists
from recfolio.core.filters import Dataset, Prepared, apply_filters
from recfolio.core.interactions import Interactions
from recfolio.core.splits import CutInTime, PerUserSplit, RandomSplit, Split, Splitter
from recfolio.data.splits import LastSplit, TimeSplit, validation
from recfolio.errors import RecfolioError, RecfolioWarning
from recfolio.evaluation.flaws import count_flaws, flaws_as_text, refuse_misfits
from recfolio.io.lists import Lists, named_files, read_named_lists
from recfolio.io.loading import described, file_label
from recfolio.io.named import SOURCES, downloads
from recfolio.io.pairs import read_split
from recfolio.settings import Settings
from recfolio.storage.files import digest

NOT_FOR_READY_FILES = ("data", "min_user_items", "min_item_users", "core", "split", "test_from")


@dataclass(frozen=True)
class LeftOut:
    """Who and what a study cannot speak for. A *row* is one like, or one purchase."""

    users: int  # who like anything
    dropped_users: int  # by the filters
    dropped_share: float  # of the rows
    new_users: int | None = None  # after a cut in time
    new_share: float = 0  # of the rows after it

    @classmethod
    def of(cls, prepared: Prepared, split: Split) -> "LeftOut":
        likes = apply_filters(prepared.dataset, prepared.filters[:1]).interactions
        kept, rows = prepared.interactions, likes.events
        share = 1 - kept.counts.sum() / likes.counts.sum()
        dropped = len(likes.users.difference(kept.users))
        if not split.by_time or rows.times is None or split.train.times is None:
            return cls(len(likes.users), dropped, share)
        is_later = rows.times > split.train.times.max()
        is_new = ~np.isin(rows.rows, rows.rows[~is_later])
        new = len(np.unique(rows.rows[is_new]))
        return cls(len(likes.users), dropped, share, new, is_new.sum() / is_later.sum())


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    """Each of the ``validations`` splits the training set of one of the ``splits`` again.

    ``method`` says in words what the data is and how it was split, and ``hidden`` what the test
    set is. ``lists`` are the first split's.
    """

    dataset: Dataset
    splits: list[Split]
    validations: list[Splitter]
    method: str
    notes: list[str]
    size: str
    checksums: list[str]  # of each file, or of each official download of a named dataset
    kept: str = ""  # what the filters kept
    lists: dict[str, GivenLists] = field(default_factory=dict)
    lists_by_split: dict[int, dict[str, GivenLists]] = field(default_factory=dict)
    hidden: str = "the given test file"
    judged: dict[int, Interactions] = field(default_factory=dict)  # all of each given test file
    left_out: LeftOut | None = None
    why: str = ""  # a sentence on the test, if it was chosen to suit the data
    rivals: tuple[str, ...] = ()  # the algorithms that such a test calls for

    @property
    def name(self) -> str:
        return self.dataset.name

    @property
    def new_items(self) -> Split | None:
        """Where repeats count, the first split without them, if anything is then left to test."""
        train, test = self.splits[0]
        if not train.repeatable or not len(new := test.select(~test.among(train))):
            return None
        return replace(self.splits[0], train=replace(train, repeatable=False), test=new)


def _in_words(splitter: Splitter) -> str:
    match splitter:
        case RandomSplit(fraction):
            return f"a random {100 * fraction:g}% of the interactions"
        case PerUserSplit(count):
            return f"{count} random items of each user"
        case TimeSplit(start, _, repeats):
            what = "everything" if repeats == "allow" else "what is new to each user"
            if isinstance(start, str):
                return f"{what} from {start.removesuffix(' 00:00:00')} on"
            return f"{what} in the last {1 - start:.0%} of the rows"
        case LastSplit(_, repeats):
            return f"each user's latest {'item' if repeats == 'allow' else 'new item'}"
    return "the choice of a custom splitter"


def _checksums(*sources: str) -> list[str]:
    named = [one for name in sources if name in SOURCES for one in downloads(name).values() if one]
    files = filter(Path.exists, (Path(source).expanduser() for source in sources if source))
    return named or list(map(digest, files))


def _read_lists(settings: Settings, splits: int, dataset: str = "{dataset}") -> list[Lists]:
    files = named_files(settings.lists)
    if len(set(settings.data)) > 1 and any("{dataset}" not in file for file in files.values()):
        raise RecfolioError(
            "Lists are made from one dataset, and this study has several. Give a file for each, "
            "as in theirs=lists-{dataset}-{split}.csv."
        )
    if splits > 1 and any("{split}" not in file for file in files.values()):
        raise RecfolioError(
            "Lists are made from one training set, which holds the test items of other splits. "
            "Give a file for each split, as in theirs=lists-{split}.csv, or set splits to 1."
        )
    for_each = ({k: fill_in(v, dataset, at) for k, v in files.items()} for at in range(splits))
    return [read_named_lists(named, settings) for named in for_each]


def fill_in(file: str, dataset: str, split: int) -> str:
    return file.replace("{dataset}", dataset).replace("{split}", str(split))


def _with_lists(task: Task, read: list[Lists], settings: Settings) -> Task:
    if not settings.lists:
        return task
    n = max(*settings.cutoffs, settings.n)
    lists = {at: _checked_lists(task, at, one, n) for at, one in enumerate(read)}
    files = (f"{k} from {Path(file).name}" for k, file in named_files(settings.lists).items())
    method = (
        f"{task.method} These lists were made elsewhere, and read as given: {'; '.join(files)}."
    )
    notes = [*task.notes, *dict.fromkeys(note for one in read for note in one.notes)]
    return replace(task, lists=lists[0], lists_by_split=lists, method=method, notes=notes)


def _checked_lists(task: Task, at: int, read: Lists, n: int) -> dict[str, GivenLists]:
    warn = partial(warnings.warn, category=RecfolioWarning, stacklevel=2)
    split = task.splits[at]
    users, items = split.train.users, split.train.items
    whole = task.dataset.interactions
    read.match(users.union(whole.users), items.union(whole.items))
    lists = {}
    for name, table in read.tables.items():
        table = table[~table["user"].isin(whole.users.difference(users))]
        if (gone := table["item"].isin(whole.items.difference(items))).any():
            warn(
                f"Our own filters removed {table['item'][gone].nunique():,} item(s) that {name} "
                f"recommends. Those {gone.sum():,} recommendation(s) are struck out and later ones "
                "move up, so that all are judged on the same items. To keep its lists full, give "
                "longer ones, or lower min_item_users and min_user_items."
            )
        lists[name] = GivenLists(table[~gone])
        try:
            refuse_misfits(name, lists[name], split, n, task.judged.get(at))
        except RecfolioError as error:
            raise RecfolioError(f"{task.name}, split {at}: {error}") from None
        top = lists[name].fit(split.train).recommend(n)
        flaws = count_flaws(lists[name].table, top, split)
        for flaw in flaws_as_text(pd.DataFrame([{"algorithm": name, **flaws}]), split):
            warn(flaw)
    return lists


def divided_task(prepared: Prepared, splitters: Sequence[Splitter], settings: Settings) -> Task:
    """A dataset under its splitters. Time cannot be drawn again, so it gives only one split."""
    first = splitters[0]
    try:
        if isinstance(first, CutInTime) and prepared.filters:  # count only the past
            prepared = apply_filters(prepared.dataset, prepared.filters, split_by=first)
            first = prepared.split_by or first
        data = prepared.interactions
        splitters = [first] if isinstance(first, CutInTime) else splitters
        splits = [splitter(data) for splitter in splitters]
    except RecfolioError as error:
        raise RecfolioError(f"{prepared.name}: {error}") from None
    kept = "".join(f", then {step}" for step in prepared.steps["step"][1:]).removeprefix(", then ")
    size = f"{len(data.users):,} users, {len(data.items):,} items and {len(data):,} interactions"
    method = (
        f"{prepared.name} has {size}{f' after keeping {kept}' * bool(kept)}. Each counts as one "
        f"like. The test set is {_in_words(first)}"
        f"{f', drawn {len(splits)} times' * (len(splits) > 1)}."
    )
    inner = [validation(splitter, settings.folds, settings.seed) for splitter in splitters]
    notes = [*prepared.notes, *filter(None, [splits[0].note])]
    checksums = _checksums(prepared.dataset.source)
    task = Task(
        prepared.dataset,
        splits,
        inner,
        method,
        notes,
        size,
        checksums,
        kept,
        hidden=_in_words(first),
        left_out=LeftOut.of(prepared, splits[0]),
    )
    return _with_lists(task, _read_lists(settings, len(splits), task.name), settings)


def given_task(settings: Settings, single: bool = False) -> Task:
    """The likes in the files ``train`` and ``test``. Several pairs of files are several splits."""
    if len(settings.train) != len(settings.test):
        raise RecfolioError("Give one test file for each train file.")
    if single and len(settings.train) > 1:
        raise RecfolioError("This notebook runs on one split. Give one train and one test file.")
    for name in NOT_FOR_READY_FILES:
        if getattr(settings, name) not in (getattr(Settings(), name), "random"):
            raise RecfolioError(f"train and test are used as they are, so {name} cannot apply.")
    read = _read_lists(settings, len(settings.train))
    files = zip(settings.train, settings.test, read, strict=True)
    ready = [read_split(train, test, settings, one.tables.values()) for train, test, one in files]
    splits = [split for split, _ in ready]
    judged = {at: pairs for at, (_, pairs) in enumerate(ready)}
    first = splits[0]
    stem = re.sub(r"(?i)[_.-]?(?<![a-z])test(?![a-z])[_-]?", "", file_label(settings.test[0]))
    dataset = described(
        Dataset(file_label(f"{stem}.csv") if stem else "data", first.train, "likes"), settings
    )
    genres = dataset.interactions.categories
    splits = [replace(split, train=replace(split.train, categories=genres)) for split in splits]
    size = (
        f"{len(first.train.users):,} users, {len(first.train.items):,} items, "
        f"{len(first.train):,} training and {len(first.test):,} test interactions"
    ) + " in its first split" * (len(splits) > 1)
    method = (
        f"{dataset.name} came split, and its likes were used with no other filter. It has {size}."
    )
    checksums = _checksums(*settings.train, *settings.test)
    inner = [validation(split, settings.folds, settings.seed) for split in splits]
    notes = list(dict.fromkeys(split.note for split in splits if split.note))
    task = Task(dataset, splits, inner, method, notes, size, checksums, judged=judged)
    return _with_lists(task, read, settings)


def refuse_same_names(task: Task, keys: Sequence[str]) -> None:
    if same := set(task.lists) & set(keys):
        raise RecfolioError(
            f"Lists and an algorithm are both called {min(same)!r}. Name the lists, as NAME=FILE."
        )

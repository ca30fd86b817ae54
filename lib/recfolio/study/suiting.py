"""The test that suits a dataset, where the user has not chosen one."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from recfolio.core.filters import Dataset, Likes, apply_filters
from recfolio.core.splits import CutInTime
from recfolio.data.splits import splitter
from recfolio.errors import RecfolioError
from recfolio.settings import Settings
from recfolio.study.tasks import Task

MANY_REPEATS = 0.1  # of the training period's rows
FEW_USERS = 50  # too few to tell algorithms apart
RIVALS = ("recent", "buy_again")

Builder = Callable[[Settings], Task]


def repeated_share(dataset: Dataset, settings: Settings) -> float:
    """The share of the training period's likes that the same user had at an earlier time."""
    likes = apply_filters(dataset, [Likes(settings.min_rating)]).interactions
    cut = splitter(settings.split, settings.test_fraction, 1, settings.seed, settings.test_from)
    assert isinstance(cut, CutInTime)
    log = cut.past(likes).events
    log = log.select(log.liked)
    if log.times is None or not len(log):
        return 0
    return float(np.sum((np.diff(log.pairs) == 0) & (np.diff(log.times) > 0)) / len(log))


def _lack_of_future(dataset: Dataset, settings: Settings, build: Builder) -> str:
    """Why a split by time would decide nothing, or "" if it will do."""
    people = f"{dataset.person}s"
    try:
        task = build(settings.but(lists=()))
        task.validations[0](task.splits[0].train)
    except RecfolioError:
        return f"too few {people} have enough history before a cut in time, and come back after it"
    back = task.splits[0].tested.sum()
    at_random = build(settings.but(split="random", repeats=None, lists=()))
    # Where there are few users anyway, a random split would test hardly more of them.
    if back >= min(FEW_USERS, at_random.splits[0].tested.sum() / 2):
        return ""
    return (
        f"only {back} of its {people} can be tested after a cut in time, too few to decide anything"
    )


def suited_task(dataset: Dataset, settings: Settings, build: Builder) -> Task:
    """Settle whichever of ``split`` and ``repeats`` is open. Named data keeps the paper's test."""
    is_open = not (settings.split or settings.test_from)
    at_random = f"We hid a random {settings.test_fraction:.0%} of the data, because"
    ignores_time = settings.split in ("random", "per_user") and not settings.test_from
    if dataset.named or ignores_time:
        return build(settings)
    if dataset.interactions.times is None:
        return replace(build(settings), why=f"{at_random} it has no times.")

    timed = settings.but(split="time") if is_open else settings
    share = 0 if settings.repeats or dataset.feedback == "stars" else repeated_share(dataset, timed)
    has_repeats = share >= MANY_REPEATS
    timed = timed.but(repeats="allow") if has_repeats else timed
    if is_open and settings.repeats != "allow" and (lack := _lack_of_future(dataset, timed, build)):
        return replace(build(settings), why=f"{at_random} {lack}.")
    future = f"the data has times, so we hid its last {settings.test_fraction:.0%}"
    what = "purchases" if dataset.is_shop else "rows"
    again = f"{share:.0%} of the earlier {what} are repeats, so repeats count as hits"
    why = ", and ".join([future] * is_open + [again] * has_repeats)
    return replace(
        build(timed), why=why and f"{why[0].upper()}{why[1:]}.", rivals=RIVALS * has_repeats
    )

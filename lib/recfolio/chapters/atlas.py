"""The ten datasets of notebooks 10 and 12."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from recfolio.core.filters import Dataset
from recfolio.notebook.page import Page
from recfolio.paper.protocols import StudyData
from recfolio.tuning.choice import Entrant

DOMAINS = {
    "lastfm": "music",
    "ml-1m": "movies",
    "facebook-music": "music",
    "movietweetings": "movies",
    "amazon-toys": "shopping",
    "citeulike-a": "scientific papers",
    "steam": "games",
    "anime": "anime",
    "bookcrossing": "books",
    "allrecipes": "recipes",
}
FACEBOOK_USERS = 3000  # which gives about the size of the paper's private Facebook data
FILTERS = ("min_rating", "min_user_items", "min_item_users", "core")


def _with_some_users(dataset: Dataset, seed: int) -> Dataset:
    if dataset.source != "facebook-music":
        return dataset
    everyone = dataset.interactions
    drawn = np.random.default_rng(seed).choice(len(everyone.users), FACEBOOK_USERS, replace=False)
    return replace(dataset, interactions=everyone.select(np.isin(everyone.rows, drawn)).compact())


def prepare(page: Page, data: Sequence[str], seed: int, with_the_ten: bool) -> list[StudyData]:
    """The ``data``, and perhaps the ten, after the paper's filters and from the sparsest on."""
    usual = page.datasets(list(DOMAINS), optional=True) if with_the_ten else []
    given = page.datasets(data or ["sample"]) if data or not usual else []
    # A filter that the command line asks for applies only to the data that the user gives.
    filters: dict = dict.fromkeys(FILTERS) if data else {}
    prepared = [page.prepare(_with_some_users(one, seed), **filters) for one in usual]
    prepared += [page.prepare(_with_some_users(one, seed)) for one in given]
    return sorted(prepared, key=lambda each: each.interactions.density)


def able_to_run(page: Page, each: StudyData, entered: Mapping[str, Entrant]) -> dict[str, Entrant]:
    """The page says why any other is left out."""
    reasons = {key: one.algorithm.skip_reason(each.interactions) for key, one in entered.items()}
    page.skip({key: why for key, why in reasons.items() if why}, each.name)
    return {key: one for key, one in entered.items() if not reasons[key]}

"""Whether a run is near enough to the paper's for its numbers and claims to apply."""

from collections.abc import Mapping
from typing import Any

from recfolio.algorithms.catalog import BUILT_IN
from recfolio.core.algorithm import Algorithm
from recfolio.paper.printed import printed_hyperparameters
from recfolio.paper.protocols import StudyData
from recfolio.report.words import listed
from recfolio.settings import Settings

PROCEDURE: dict[str, dict[str, Any]] = {
    "bias": {"n": 10, "split": "random", "test_fraction": 0.2, "test_from": None},
    "comparative": {"n": 10, "test_items": 10},
}


def _filters(prepared: StudyData) -> dict[str, Any]:
    as_run, is_bias = prepared.protocol == "as_run", prepared.study == "bias"
    on_ratings = as_run and not is_bias
    limits = {"min_user_items": 13 if on_ratings else 12, "min_item_users": 2 if as_run else 1}
    stars = {"min_rating": 5 if on_ratings else 4} if prepared.dataset.feedback == "stars" else {}
    return limits | stars | {"core": None}


def departure(prepared: StudyData, settings: Settings, algorithms: Mapping[Any, Algorithm]) -> str:
    """Other data needs its own filters and hyperparameters, so only the procedure counts there."""
    papers = PROCEDURE[prepared.study] | (_filters(prepared) if prepared.is_paper_data else {})
    settings = settings.but(split=settings.split or "random")
    ours = {name: getattr(settings, name) for name in papers}
    changed = {name: value for name, value in ours.items() if value not in (None, papers[name])}
    for key, algorithm in algorithms.items() if prepared.is_paper_data and not changed else ():
        if printed := printed_hyperparameters(prepared.name, key):
            own = vars(algorithm)
            theirs = vars(BUILT_IN[key](**printed))
            for name in sorted((own | theirs).keys() - {"solver"}):
                if own.get(name) != theirs.get(name):
                    changed[f"{key}.{name}"] = own.get(name)
                    papers[f"{key}.{name}"] = theirs.get(name)
    causes = [
        f"{name} is {value} where the paper has {'none' if papers[name] is None else papers[name]}"
        for name, value in changed.items()
    ]
    return f"This is not compared with the paper, because {listed(causes)}." if causes else ""

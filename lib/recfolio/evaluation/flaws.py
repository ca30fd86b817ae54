"""What may be amiss in the lists of another tool."""

import pandas as pd

from recfolio.core.equations import find_hits
from recfolio.core.lists import TopN
from recfolio.core.splits import Split

PROBLEMS = {
    "seen_items": "recommendation(s) already in the user's training set: kept in place",
    "duplicates": "repeated recommendation(s): each counts once, at its best place",
    "unknown_items": "item id(s) in neither the training nor the test set: kept in place as misses",
    "unknown_users": "user id(s) in neither the training nor the test set: ignored",
    "users_without_list": "test user(s) with no list: they score zero accuracy",
}


def count_flaws(table: pd.DataFrame, lists: TopN, split: Split) -> dict[str, int]:
    split = split.widened(lists.items)
    return {
        "seen_items": find_hits(lists, split.train).sum(),
        "duplicates": table.duplicated(["user", "item"]).sum(),
        "unknown_items": table["item"][~table["item"].isin(lists.items[split.catalog])].nunique(),
        "unknown_users": table["user"][~table["user"].isin(lists.users)].nunique(),
        "users_without_list": ((lists.lengths == 0) & split.tested).sum(),
    }


def flaws_as_text(counts: pd.DataFrame, split: Split) -> list[str]:
    return [
        f"{row['algorithm']}: {row[problem]:,} {meaning}."
        for row in counts.to_dict("records")
        for problem, meaning in PROBLEMS.items()
        if row[problem] and not (problem == "seen_items" and split.train.repeatable)
    ]

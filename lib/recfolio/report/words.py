"""Small pieces of sentences."""

from collections.abc import Iterable

from recfolio.data.filters import Prepared
from recfolio.report.style import label_of


def listed(words: Iterable[object]) -> str:
    *others, last = [str(word) for word in words] or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def metric_name(metric: str) -> str:
    label = label_of(metric).split(" (")[0]
    return label.lower() if label[1:].islower() else label


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def preparation(prepared: Prepared) -> str:
    """What each filter dropped."""
    first, *later = steps = prepared.steps.to_dict("records")
    drops = listed(f"keeping {step['step']} drops {step['dropped']:,}" for step in later)
    left = "{users:,} users, {items:,} items and {interactions:,} interactions".format(**steps[-1])
    said = (
        f"{prepared.name}, {prepared.purpose}: of {first['interactions']:,} interactions, {drops}."
    )
    return " ".join([said, f"That leaves {left}.", *prepared.notes])

"""Small pieces of sentences."""

from collections.abc import Iterable

from recfolio.core.filters import Prepared
from recfolio.report.style import label_of, name_of


def listed(words: Iterable[object]) -> str:
    *others, last = [str(word) for word in words] or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def paragraph(*parts: str) -> str:
    """The parts that are not empty, with single spaces."""
    return " ".join(" ".join(parts).split())


def series(phrases: Iterable[str], mark: str = ",") -> str:
    """As `listed`, for phrases so long that the "and" needs a mark before it too."""
    *others, last = phrases
    return f"{mark} ".join([*others, f"and {last}"]) if others else last


def names_of(keys: Iterable[object]) -> str:
    return listed(map(name_of, keys))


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

"""The trials of a notebook's searches, kept so that `verify` need not search again.

A search is a chain of choices, and another processor's rounding can send it down another path.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from pydantic import BaseModel, TypeAdapter

from recfolio.errors import RecfolioError
from recfolio.storage.files import write

FILE = "searches.json"


class Trial(BaseModel, ser_json_inf_nan="constants"):
    """``draws`` has a range's value, or a place among listed values. None is the defaults."""

    draws: list[int | float] | None
    means: dict[str, float] = {}
    error: str | None = None


Search = dict[str, list[Trial]]  # by algorithm
_SEARCHES = TypeAdapter(list[Search])


@dataclass
class Journal:
    """A run's kernel has one for each notebook. Its searches take the ``stored`` ones in turn."""

    current: ClassVar["Journal | None"] = None
    path: Path | None = None
    stored: list[Search] = field(default_factory=list)
    done: list[Search] = field(default_factory=list)

    @classmethod
    def begin(cls, folder: Path, stored: str | None) -> None:
        cls.current = cls(folder / FILE, _read(Path(stored)) if stored else [])

    def next_stored(self) -> Search:
        return self.stored[len(self.done)] if len(self.done) < len(self.stored) else {}

    def add(self, search: Search) -> None:
        self.done.append(search)
        if self.path and any(self.done):
            write(self.path, _SEARCHES.dump_json(self.done, exclude_defaults=True))


def _read(path: Path) -> list[Search]:
    with suppress(ValueError):
        return _SEARCHES.validate_json(path.read_bytes())
    raise RecfolioError(f"The folder's {FILE} is damaged. Delete it to search again.")

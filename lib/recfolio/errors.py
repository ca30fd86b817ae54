"""Errors that are the input's fault, and so are shown without a traceback."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

_NO_FONT = (
    "No installed font has some characters of your names, so figures show them as boxes. Install "
    "a font such as Noto Sans CJK, and delete Matplotlib's cache folder so that it is found."
)


class RecfolioError(ValueError):
    """Bad input. The message names the cause and, where there is one, the remedy."""

    def _render_traceback_(self) -> list[str]:
        # Jupyter shows this in place of the stack.
        return [f"{type(self).__name__}: {self}"]


class Unavailable(RecfolioError):
    """A named dataset cannot be had. A run goes on without it, unless the user asked for it."""


class BadScores(RecfolioError):
    """Scores that cannot be ranked. `blamed_on` adds whose they are."""


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    """Run a user's code. If it ended the process, a command would seem to have succeeded."""
    try:
        yield
    except BadScores as error:
        raise RecfolioError(f"{name}: {error}") from None
    except SystemExit as error:
        raise RecfolioError(
            f"{name} called sys.exit({error.code!r}) before its work was done. Remove that call."
        ) from None


class RecfolioWarning(UserWarning):
    """Something was left out or looks wrong, and the work goes on.

    Only its first line goes into the report, so ids and paths belong on later lines.
    """


def show_warnings(show: Callable[[str], Any]) -> None:
    """From now on, each distinct `RecfolioWarning` goes to ``show`` as a plain sentence."""
    usual = getattr(warnings.showwarning, "usual", warnings.showwarning)
    shown = set()

    def route(message: Any, category: type[Warning], *place: Any) -> None:
        if re.match("Glyph .* missing", str(message)):  # Matplotlib's, once for each character
            message, category = _NO_FONT, RecfolioWarning
        if not issubclass(category, RecfolioWarning):
            usual(message, category, *place)
        elif str(message) not in shown:
            shown.add(str(message))
            show(f"Warning: {message}")

    route.usual = usual  # type: ignore[attr-defined]
    warnings.showwarning = route  # type: ignore[assignment]
    warnings.simplefilter("always", RecfolioWarning)


def nearest(name: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The choice that is spelt most like the name, whatever the case of their letters."""
    by_lower = {choice.lower(): choice for choice in choices}
    near = get_close_matches(name.lower(), by_lower, n=1, cutoff=cutoff)
    return by_lower[near[0]] if near else None


def unknown(what: str, name: str, choices: Iterable[str]) -> RecfolioError:
    """The error for a name that is not among the choices."""
    choices = list(choices)
    near = nearest(name, choices)
    hint = f"Did you mean {near!r}?" if near else f"Choose from: {', '.join(choices) or 'none'}."
    return RecfolioError(f"Unknown {what} {name!r}. {hint}")

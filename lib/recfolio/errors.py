"""Errors that are the input's fault, and so are shown without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class RecfolioError(ValueError):
    """Bad input. The message names the cause and, where there is one, the remedy."""

    def _render_traceback_(self) -> list[str]:
        # Jupyter shows this in place of the stack.
        return [f"{type(self).__name__}: {self}"]


class Unavailable(RecfolioError):
    """A named dataset cannot be had. A run goes on without it."""


class RecfolioWarning(UserWarning):
    """Something was left out or looks wrong, and the work goes on."""


def unknown(what: str, name: str, choices: Iterable[str]) -> RecfolioError:
    """The error for a name that is not among the choices."""
    choices = list(choices)
    near = get_close_matches(name, choices, n=1)
    hint = f"Did you mean {near[0]!r}?" if near else f"Choose from: {', '.join(choices) or 'none'}."
    return RecfolioError(f"Unknown {what} {name!r}. {hint}")

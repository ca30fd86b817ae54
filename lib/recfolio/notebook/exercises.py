"""The self-check under an exercise. It stops no notebook, but under nbgrader it costs the mark."""

import hashlib
import io
import os
import random
import secrets
from collections.abc import Callable, Iterable, Mapping
from contextlib import redirect_stderr, redirect_stdout
from numbers import Real
from typing import Any

CASES = 40
SALT = 4  # characters at the start of a key
Inputs = Callable[[random.Random], tuple[Any, ...]]


def _report(is_right: bool, problem: str) -> None:
    if not is_right and "NBGRADER_EXECUTION" in os.environ:
        raise AssertionError(problem)
    print("Correct." if is_right else problem)


def _plain(value: Any, decimals: int) -> Any:
    """The same for 2 and 2.0, and for a list, a tuple and an array."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Real):
        return round(float(value) + 1e-10, decimals) + 0.0  # off the halves, and never −0
    if isinstance(value, Mapping | set | frozenset):
        parts = value.items() if isinstance(value, Mapping) else value
        return sorted((_plain(part, decimals) for part in parts), key=repr)
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_plain(part, decimals) for part in value]
    return value


def _outcome(answer: Any, inputs: Inputs | None) -> list[Any]:
    if inputs is None:
        return [_plain(answer, 2)]
    results = []
    for case in range(CASES):
        try:  # nbgrader would give no mark for a right answer that also prints a warning
            with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()):
                results.append(_plain(answer(*inputs(random.Random(case))), 5))
        except Exception as error:
            said = f"Your function raised {type(error).__name__}: {error}."
            raise ValueError(f"{said} {_failed_on(inputs, case)}") from error
    if printed.getvalue() and all(result is None for result in results):
        raise ValueError("Your function prints its answer. It has to return it.")
    return results


def _failed_on(inputs: Inputs, case: int) -> str:
    return f"It fails on the arguments {inputs(random.Random(case))!r}."


def _key(outcome: list[Any], salt: str) -> str:
    """The salt keeps two exercises with one answer from having one key."""
    digest = hashlib.sha256(repr(outcome).encode()).hexdigest()[:10]
    return salt + hashlib.sha256((salt + digest).encode()).hexdigest()[:8]


def _fits(outcome: list[Any], key: str) -> bool:
    return key.startswith(_key(outcome, key[:SALT]))


def _by_case(outcome: list[Any], key: str) -> str:
    """A character for each input: enough to find one that fails, but too little to give it away."""
    return "".join(_key([case, result], key[:SALT])[-1] for case, result in enumerate(outcome))


def seal(answer: Any, inputs: Inputs | None = None) -> str:
    """A key for an answer, for `verify`. Each call gives another, and all of them work."""
    key = _key(outcome := _outcome(answer, inputs), secrets.token_hex(SALT // 2))
    return f"{key}-{_by_case(outcome, key)}" if inputs else key


def verify(
    answer: Any,
    key: str,
    hint: str,
    mistakes: Mapping[str, str] | None = None,
    inputs: Inputs | None = None,
) -> None:
    """Say whether an answer has the right ``key``. ``mistakes`` has hints for other keys.

    A number is compared to two decimals. A function is tried on arguments that ``inputs`` draws.

    >>> verify(0.333, seal(1 / 3), "Count the hits.")
    Correct.
    >>> verify(3, seal(1 / 3), "Count the hits.", {seal(3): "That is upside down."})
    Not yet. That is upside down.
    """
    try:
        outcome = _outcome(answer, inputs)
    except ValueError as error:
        return _report(False, f"Not yet. {error} {hint}")
    if isinstance(answer, str):
        hint = f"Your answer is text. Is it meant to have quotes? {hint}"
    elif isinstance(answer, Real):
        if _fits(lower := _outcome(float(answer) - 1e-7, None), key):
            outcome = lower  # 0.335 may have been rounded up from 0.3346
        nearby = (_outcome(float(answer) + step / 100, None) for step in (-1, 1))
        hint = "Mind the rounding." if any(_fits(near, key) for near in nearby) else hint
    is_blank = all(result is None for result in outcome)
    hint = next((said for wrong, said in (mistakes or {}).items() if _fits(outcome, wrong)), hint)
    marks = zip(_by_case(outcome, key), key.partition("-")[2], strict=False)
    if inputs and (failing := [case for case, (ours, right) in enumerate(marks) if ours != right]):
        hint = f"{hint} {_failed_on(inputs, failing[0])}"
    _report(_fits(outcome, key), "Not answered yet." if is_blank else f"Not yet. {hint}")

"""Text from a command line or a file, where no type says what it should be."""

import ast
from contextlib import suppress
from typing import Any


def literal(text: Any) -> Any:
    """A number, None, True or False if the text spells one, and else the text."""
    with suppress(ValueError, SyntaxError, TypeError):
        return ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    return text

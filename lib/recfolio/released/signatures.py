"""Functions and classes whose arguments have changed since the first release."""

from typing import Any

from recfolio.io.text import decode
from recfolio.paper import claims


def to_utf8(raw: bytes, source: str) -> tuple[bytes, str]:
    text, encoding = decode(raw, source)
    return text.encode(), encoding


class Claim(claims.Claim):
    """Its ``check`` says whether a split passes, and gives the numbers behind that."""

    def __init__(self, number: int, study: str, statement: str, test: str, check: Any) -> None:
        def outcome(evidence: claims.Evidence) -> claims.Outcome:
            passed, facts = check(evidence)
            return claims.Outcome(passed, True, float(passed), facts)

        super().__init__(number, study, statement, "the share that pass", "{:.0%}", test, outcome)

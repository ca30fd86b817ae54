"""The claims and their verdicts, in one module."""

# ruff: noqa: F401
from recfolio.paper.claims import CLAIMS, FAILS, HOLDS, UNRESOLVED, UNTESTABLE, Claim, Evidence
from recfolio.paper.verdicts import judge

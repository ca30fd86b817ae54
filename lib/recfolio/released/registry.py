"""Algorithms by name."""

from recfolio.algorithms.catalog import built_in, is_built_in  # noqa: F401
from recfolio.io.code import configure, resolve, resolve_all  # noqa: F401
from recfolio.paper.printed import ALGORITHMS

PAPER = ALGORITHMS
BUILT_IN = {key: built_in()[key] for key in (*PAPER, "random", "ease", "rp3beta", "ensemble")}

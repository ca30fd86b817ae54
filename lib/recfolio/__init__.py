"""Evaluating recommenders beyond accuracy. The names in ``__all__`` are the supported library."""

from recfolio.algorithms.base import Algorithm
from recfolio.algorithms.baselines import Popular, Random
from recfolio.algorithms.ensemble import Ensemble
from recfolio.algorithms.factorisation import WMF
from recfolio.algorithms.graph import RP3beta
from recfolio.algorithms.linear import EASE
from recfolio.algorithms.neighbours import IKNN, UKNN
from recfolio.data.interactions import Interactions
from recfolio.data.loading import load
from recfolio.data.preparation import prepare
from recfolio.data.splits import Split
from recfolio.data.topn import TopN
from recfolio.errors import RecfolioError
from recfolio.evaluation.external import evaluate
from recfolio.settings import Settings
from recfolio.studies.bias import bias_analysis
from recfolio.studies.comparative import comparative_analysis

__all__ = [
    "EASE",
    "IKNN",
    "UKNN",
    "WMF",
    "Algorithm",
    "Ensemble",
    "Interactions",
    "Popular",
    "RP3beta",
    "Random",
    "RecfolioError",
    "Settings",
    "Split",
    "TopN",
    "bias_analysis",
    "comparative_analysis",
    "evaluate",
    "load",
    "prepare",
]

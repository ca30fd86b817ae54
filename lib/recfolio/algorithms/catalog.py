"""The built-in algorithms, by key."""

from recfolio.algorithms.baselines import BuyAgain, MostBought, Random, RecentPopular
from recfolio.algorithms.bpr import BPR
from recfolio.algorithms.decay import DecayedEASE, DecayedIKNN
from recfolio.algorithms.ensemble import Ensemble
from recfolio.algorithms.graph import RP3beta
from recfolio.algorithms.linear import EASE
from recfolio.algorithms.reranking import MMR, Calibration, PopularityPenalty
from recfolio.algorithms.slim import SLIM
from recfolio.core.algorithm import Algorithm
from recfolio.core.knn import IKNN, UKNN
from recfolio.core.popular import Popular
from recfolio.core.wmf import WMF

_KINDS: tuple[type[Algorithm], ...] = (
    *(Popular, UKNN, IKNN, WMF),
    *(Random, MostBought, RecentPopular, BuyAgain),
    *(EASE, RP3beta, SLIM, BPR, Ensemble),
    *(DecayedIKNN, DecayedEASE),
    *(PopularityPenalty, MMR, Calibration),
)
BUILT_IN = {kind.key: kind for kind in sorted(_KINDS, key=lambda kind: kind.key)}

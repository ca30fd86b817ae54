"""The lists of metrics, and accuracy alone."""

from recfolio.comparison import Evaluation  # noqa: F401
from recfolio.data.splits import Split
from recfolio.data.topn import TopN
from recfolio.evaluation.metric import METRICS
from recfolio.paper import printed

PAPER_METRICS = printed.METRICS
LATER_METRICS = ("ndcg", "mrr", "hit_rate", "novelty", "serendipity", "gini", "long_tail_share")


def accuracy(lists: TopN, split: Split) -> dict[str, float]:
    return {name: METRICS[name].measure(lists, split)[0] for name in ("precision", "recall", "f1")}

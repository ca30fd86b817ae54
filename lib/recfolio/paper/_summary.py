"""What the report says first about a rerun of the paper's Table 2, and of its claims."""

from collections.abc import Mapping

import pandas as pd

from recfolio.evaluation.metric import METRICS
from recfolio.evaluation.results import Results
from recfolio.paper.protocols import Source, StudyData
from recfolio.report._sentences import worded
from recfolio.report.leaders import leaders
from recfolio.report.record import Record


def summarise_bias(page: Record, runs: Mapping[StudyData, Results], beside: pd.DataFrame) -> None:
    """``beside`` has the cells of Table 2 that can be set beside the paper's."""
    first = next(iter(runs.values()))
    said = [worded("bias_study", list(runs), first.n), worded("terms", first.names)]
    for each, results in runs.items():
        best = leaders(results, [METRICS["f1"]])["f1"]
        said.append(worded("most_accurate", each.name, best))
    rerun = len(beside.groupby(["dataset", "algorithm"]))
    said.append(worded("reproduction", rerun, beside["difference_pct"].abs()))
    page.summary(said, title="Recommenders beyond accuracy: a reproduction" if rerun else None)


def summarise_claims(page: Record, judged: pd.DataFrame) -> None:
    """Count the verdicts on the paper's own data and description. Claims 6 and 12 do not count."""
    own = judged[judged["source"] == Source.PAPER]
    tally = own.query("protocol == 'as_written' and claim not in (6, 12)")["finding"].value_counts()
    said = worded("claims", tally)
    (page.verdict if len(tally) else page.say)(said)

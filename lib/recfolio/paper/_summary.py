"""What the report says first about a rerun of the paper's Table 2, and of its claims."""

from collections.abc import Mapping

import pandas as pd

from recfolio.evaluation.metric import METRICS
from recfolio.evaluation.results import Results
from recfolio.paper.protocols import Source, StudyData
from recfolio.report.leaders import leaders
from recfolio.report.record import Record
from recfolio.report.style import name_of
from recfolio.report.words import counted, listed


def summarise_bias(page: Record, runs: Mapping[StudyData, Results], beside: pd.DataFrame) -> None:
    """``beside`` has the cells of Table 2 that can be set beside the paper's."""
    first, size = next(iter(runs.values())), "{} ({users:,} users, {items:,} items)"
    studied = listed(size.format(each.name, **each.interactions.size()) for each in runs)
    said = [
        f"We gave each user of {studied} a list of {first.n} from "
        f"{listed(map(name_of, first.names))}, and checked the lists against likes that we had "
        "hidden."
    ]
    for each, results in runs.items():
        best = leaders(results, [METRICS["f1"]])["f1"]
        said.append(f"On {each.name}, a paired test of F-1 finds the most accurate to be {best}.")
    if beside.empty:
        source = "a study by Corona Pampín, Jerbi and O'Mahony, called the paper below."
        return page.summary(said, f"The method, and the tables' numbering, follow {source}")
    gaps, rerun = beside["difference_pct"].abs(), len(beside.groupby(["dataset", "algorithm"]))
    said.append(
        f"This repeats a study by Corona Pampín, Jerbi and O'Mahony (2015). We reran {rerun} of "
        f"the 12 rows of its main table: {(gaps <= 5).sum()} of their {len(gaps)} values are "
        f"within 5% of the published ones, and the worst is off by {gaps.max():.0f}%. Our protocol "
        "as_run was found by matching the paper's numbers, so agreement does not confirm them."
    )
    page.summary(said, title="Recommenders beyond accuracy: a reproduction")


def summarise_claims(page: Record, judged: pd.DataFrame) -> None:
    """Count the verdicts on the paper's own data and description. Claims 6 and 12 do not count."""
    own = judged[judged["source"] == Source.PAPER]
    tally = own.query("protocol == 'as_written' and claim not in (6, 12)")["finding"].value_counts()
    if tally.empty:
        return page.say("This is not the paper's data and description, so it cannot refute it.")
    page.verdict(
        "Following the paper's own description, on its own data, we made "
        f"{counted(tally.sum(), 'test')} of its claims. The verdicts are: "
        f"{listed(f'{finding} ({count})' for finding, count in tally.items())}."
    )

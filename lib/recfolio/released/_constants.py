"""Constants of the old import paths that nothing uses any more, with their last values."""

from pathlib import Path
from typing import Any

import pandas as pd

from recfolio.paper.figures import PAPER_LINE
from recfolio.paper.protocols import USUAL_DATA

_NOTEBOOKS = {
    "STUDY": ("01", "02", "03", "04"),
    "DATA_USES": {
        "00_tutorial": ("tutorial",),
        "01_data": ("bias", "comparative"),
        "02_algorithms": ("bias",),
        "03_bias_analysis": ("bias",),
        "04_comparative_analysis": ("comparative",),
        "05_replication": ("bias",),
        "06_beyond_the_paper": ("bias", "time"),
    },
    "TASK_DATA": {"07_your_study": ("lastfm",), "08_trade_offs": ("ml-1m",)},
    "FIXED_ALGORITHMS": {
        "04_comparative_analysis": ("iknn",),
        "05_replication": ("popular", "uknn", "iknn", "wmf"),
    },
}
RETIRED: dict[str, dict[str, Any]] = {
    "data.loading": {"DEFAULT_DATA": USUAL_DATA},
    "data.preparation": {"MIN_TAGS": 5},
    "data.reading.lists": {"Source": str | Path | pd.DataFrame},
    "data.reading.values": {
        "DATE": r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[ -][A-Za-z]{3,}[ -]\d"
        r"|[A-Za-z]{3,} \d{1,2}, \d",
        "GROUPED": "[1-9][0-9]{0,2}([,.' \u00a0\u202f][0-9]{3})+",
    },
    "plan": _NOTEBOOKS,
    "report.figures": {
        "PAPER_DOTS": {"color": "black", "linestyle": ":", "linewidth": 1.4, "zorder": 3},
        "PAPER_LINE": PAPER_LINE,
    },
    "report.index": {"ORDER": ("03", "04", "05", "06", "07", "08")},
    "runner": _NOTEBOOKS,
}

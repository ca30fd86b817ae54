"""Constants of the old import paths that nothing uses any more, with their last values."""

from pathlib import Path

import pandas as pd
import yaml

from recfolio.paper.figures import PAPER_LINE
from recfolio.paper.protocols import USUAL_DATA

RETIRED = yaml.full_load(Path(__file__).with_name("retired.yml").read_bytes())
RETIRED["data.loading"] = {"DEFAULT_DATA": USUAL_DATA}
RETIRED["data.reading.lists"] = {"Source": str | Path | pd.DataFrame}
RETIRED["report.figures"]["PAPER_LINE"] = PAPER_LINE

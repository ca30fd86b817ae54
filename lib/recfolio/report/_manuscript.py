"""A study's method as it goes into a paper: one paragraph, its references and its appendix."""

import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

import pandas as pd
import yaml

from recfolio.locations import shipped
from recfolio.report._sentences import worded
from recfolio.report.record import Record
from recfolio.report.tables import View, _typeset, as_latex
from recfolio.tuning.choice import Choices

REFERENCES = yaml.safe_load((shipped("data") / "references.yml").read_bytes())


def write_method(
    page: Record, choices: Mapping[Any, Sequence[Choices]], spaces: pd.DataFrame, **study: Any
) -> None:
    """Save the paragraph, its references, and the search ``spaces`` as a table for an appendix.

    ``study`` gives the ``goal``, its ``cutoff``, and the ``trials``, ``seed`` and ``fits``.
    """
    caption = worded("spaces_caption", choices, len(next(iter(choices.values()))))
    page.table("study_spaces", spaces, caption, latex=_typeset("spaces", View.of(spaces, caption)))
    cite = {name: f"({one['short']})" for one in REFERENCES.values() for name in one["of"]}
    said = worded("study_method", choices, study, len(spaces), cite, version("recfolio"))
    latex = as_latex(said).replace("given in the appendix", r"in Table~\ref{tab:spaces}")
    latex = re.sub(r"([0-9a-f]{8})(?=[0-9a-f]{8})", r"\1\\allowbreak{}", latex)  # checksums
    cited = {key: one for key, one in REFERENCES.items() if f"({one['short']})" in said}
    for key, one in cited.items():
        latex = latex.replace(f" ({one['short']})", f"~\\cite{{{key}}}")
    entries = "\n".join(one["bibtex"] for one in cited.values())
    page.paragraphs("study_method", said, tex=f"{latex}\n", bib=entries)

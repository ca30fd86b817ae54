"""The report's longer passages, which are kept as text in templates/sentences.txt."""

from typing import Any

import jinja2

from recfolio.report.style import name_of
from recfolio.report.words import counted, listed, metric_name

TEXTS = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__), undefined=jinja2.StrictUndefined
)
TEXTS.filters |= {one.__name__: one for one in (counted, listed, metric_name, name_of)}
TEXTS.filters["form"] = format


def worded(passage: str, *facts: Any) -> str:
    return " ".join(getattr(TEXTS.get_template("sentences.txt").module, passage)(*facts).split())

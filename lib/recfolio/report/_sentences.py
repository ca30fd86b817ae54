"""The report's longer passages, which are kept as text in templates/sentences.txt."""

from typing import Any

import jinja2

from recfolio.algorithms.space import as_text
from recfolio.report.glossary import meaning_of
from recfolio.report.style import dataset_name, metric_of, name_of
from recfolio.report.words import counted, listed, metric_name
from recfolio.tuning.search import AT_RANDOM

TEXTS = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__), undefined=jinja2.StrictUndefined
)
FILTERS = as_text, counted, dataset_name, listed, meaning_of, metric_name, metric_of, name_of
TEXTS.filters |= {one.__name__: one for one in FILTERS} | {"form": format}
TEXTS.globals["at_random"] = AT_RANDOM


def worded(passage: str, *facts: Any) -> str:
    return " ".join(getattr(TEXTS.get_template("sentences.txt").module, passage)(*facts).split())

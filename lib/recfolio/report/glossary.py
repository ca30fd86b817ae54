"""The columns that are no metric, and one line on any column or algorithm."""

from typing import Any

import yaml

from recfolio.locations import shipped
from recfolio.report.style import algorithm_of, metric_of

MEANINGS = yaml.safe_load((shipped("data") / "glossary.yml").read_bytes())["columns"]


def meaning_of(key: Any) -> str | None:
    if metric := metric_of(key):
        return f"{metric.meaning} {'Higher' if metric.higher_is_better else 'Lower'} is better."
    if kind := algorithm_of(key):
        name = vars(kind).get("full_name")
        return f"{name[0].upper()}{name[1:]}." if name and isinstance(name, str) else None
    return MEANINGS.get(key)

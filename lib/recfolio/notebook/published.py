"""Telling a reader's run from the published one, which the hand-written passages describe."""

import hashlib
import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from recfolio.locations import shipped
from recfolio.report.tables import number
from recfolio.report.words import listed
from recfolio.settings import Settings

FILE = "published_run.json"
# These change no result.
IGNORED = {"out", "title", "labels"}
# Another processor moves a result by about this share.
TOLERANCE = 0.02


@dataclass(frozen=True)
class PublishedRun:
    """A notebook's parameters and key figures, as `make publish` has stored them."""

    parameters: Mapping[str, Any]
    key_figures: Mapping[str, float]

    @classmethod
    def of(cls, notebook: str) -> "PublishedRun | None":
        runs = json.loads((shipped("data") / FILE).read_text("utf-8"))
        return cls(**runs[notebook]) if notebook in runs else None

    def difference(self, settings: Settings, figures: Mapping[str, float]) -> str:
        """How a run differs from this one, as the end of a sentence, or "" if it does not."""
        usual = Settings(**self.parameters)
        changed = [
            f"{name} = {list(value) if isinstance(value, tuple) else value!r}"
            for name, value in settings
            if name not in IGNORED and value != getattr(usual, name)
        ]
        if changed:
            return f"which has {listed(changed)}"
        agrees = figures.keys() == self.key_figures.keys() and all(
            _agree(name, value, self.key_figures[name]) for name, value in figures.items()
        )
        return "" if agrees else "whose code or data gives other results"

    def beside(self, figures: Mapping[str, float]) -> list[str]:
        """A line for each of a reader's figures, with the published one if there is one."""
        lines = []
        for name, value in figures.items():
            then = self.key_figures.get(name)
            published = "" if then is None else f" (published: {_plain(then)})"
            lines.append(f"{name}: {_plain(value)}{published}")
        return lines


def _agree(name: str, ours: float, theirs: float) -> bool:
    # A small percentage is mostly a gap between two results, which moves more than they do.
    return math.isclose(ours, theirs, rel_tol=TOLERANCE, abs_tol=0.5 if "(%)" in name else 0)


def _plain(value: float) -> str:
    return number(int(value) if float(value).is_integer() else value)


def _css_text(text: str) -> str:
    """A string in which nothing can end the string, the rule or the style."""
    return '"' + re.sub(r"[^A-Za-z0-9 ]", lambda found: f"\\{ord(found[0]):x} ", text) + '"'


def marks(difference: str, lines: list[str]) -> str:
    """HTML that marks every passage about the published run, in the notebook that shows it.

    A kernel cannot edit a notebook's text, but JupyterLab applies an output's style to the whole
    page. Each such passage holds an empty element of the class ``published``, and those that give
    the notebook's answer have the class ``answer`` too.
    """
    warning = f"This passage is about the published run, and not about yours, {difference}."
    own = "\n".join(["Your run gives:", *(f"• {line}" for line in lines)])
    key = f"recfolio-{hashlib.sha256((warning + own).encode()).hexdigest()[:12]}"
    passage = f".jp-Notebook:has(.{key}) .jp-RenderedMarkdown:has(.published)"
    pointer = f"{warning} Your own result is above."
    note = "display: block; padding: .4em .7em; margin: .3em 0; white-space: pre-line; color: #111"
    return f"""<span class="{key}"></span><style>
{passage} {{ border-left: 4px solid #D55E00; }}
{passage}::before {{ {note}; background: #FDE7D7; content: {_css_text(warning)}; }}
{passage}:not(:has(.answer))::before {{ content: {_css_text(pointer)}; }}
{passage}:has(.answer)::after {{ {note}; background: #DCEEF8; content: {_css_text(own)}; }}
</style>"""

"""A notebook's link to the outside: checked parameters in; tables, figures and findings out."""

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import Image, display
from matplotlib.figure import Figure

from recfolio.algorithms.registry import resolve_all
from recfolio.data.dataset import Dataset
from recfolio.data.interactions import positions
from recfolio.data.loading import choose, load
from recfolio.data.named import address
from recfolio.data.preparation import in_paper
from recfolio.errors import RecfolioError, unknown
from recfolio.locations import RECORD, STAGING
from recfolio.parameters import assignments
from recfolio.report import html
from recfolio.report.images import SCREEN_DPI, render
from recfolio.report.style import use_style
from recfolio.report.tables import View, write_csv
from recfolio.settings import Settings
from recfolio.studies.bias import BiasAnalysis


def _refuse_misspelt(history: list[str]) -> None:
    """papermill only warns of an unknown parameter. Its cell comes right after the notebook's."""
    for declared, injected in zip(history, history[1:], strict=False):
        if injected.startswith("# Parameters\n") and (known := assignments(declared)):
            for name in assignments(injected):
                if name not in known:
                    raise unknown("parameter", name, known)


def _sentences(texts: Iterable[str | Iterable[str]]) -> list[str]:
    return [one for text in texts for one in ([text] if isinstance(text, str) else text)]


class Page:
    """Made from a notebook's ``globals()``. Files are written only if ``out`` is given."""

    def __init__(self, namespace: Mapping[str, Any]) -> None:
        _refuse_misspelt(namespace.get("In", []))
        self._given = {name: namespace[name] for name in Settings.model_fields if name in namespace}
        self.settings = Settings(**self._given)
        resolve_all((*self.settings.algorithms, *self.settings.extra_algorithms))
        out = os.environ.get(STAGING) or self.settings.out
        self._out = Path(out) if out else None
        self._loaded: dict[str, Dataset] = {}
        self._record: dict[str, Any] = {
            "parameters": {name: getattr(self.settings, name) for name in self._given},
            "data": {},
            "skipped": {},
            "findings": [],
            "blocks": [],
        }
        self._save_record()
        use_style()
        warnings.filterwarnings("ignore", "Glyph .* missing")  # names in any script may be drawn

    def _save_record(self) -> None:
        if self._out and STAGING in os.environ:
            (self._out / RECORD).write_text(json.dumps(self._record, default=repr))

    def _note(self, kind: str, entries: list[Any]) -> None:
        self._record[kind] += entries
        self._save_record()

    def _load(self, source: str) -> Dataset:
        if source not in self._loaded:
            self._loaded[source] = load(source, self.settings)
        return self._loaded[source]

    def datasets(self, use: str) -> list[Dataset]:
        """The datasets in ``data``, or the usual ones for this use. Says which cannot be had."""
        found, missing = choose(use, self.settings, self._load)
        for dataset in found:
            self._record["data"][dataset.name] = {
                "sha256": dataset.interactions.fingerprint,
                **dataset.interactions.size(),
                "in_paper": in_paper(dataset),
                "notes": dataset.notes,
            }
        # The runner has given the cause, with this machine's folders. Outputs stay free of them.
        for name, reason in missing.items():
            plain = f"Not available. Put {address(name)} in the data folder to include it."
            self.skip({name: plain if STAGING in os.environ else reason})
        self._save_record()
        return found

    def user(self, dataset: Dataset) -> str | None:
        """The ``user`` parameter as an id of the dataset. papermill's ``-p`` turns 007 into 7."""
        ids, typed = dataset.interactions.users, self._given.get("user")
        if isinstance(typed, int):
            spellings = ids[ids.str.fullmatch(f"0*{typed}")]
            if len(spellings) > 1:
                raise RecfolioError(
                    f"user = {typed} could be {' or '.join(spellings)}. Give it as text: with "
                    "papermill, use -r in place of -p."
                )
            if len(spellings):
                return str(spellings[0])
        if self.settings.user is not None:
            positions(ids, [self.settings.user], "user")
        return self.settings.user

    def say(self, *texts: str | Iterable[str]) -> None:
        """Show sentences as plain text."""
        if sentences := _sentences(texts):
            shown = {"text/html": html.part("paragraphs", sentences)}
            display(shown | {"text/plain": "\n".join(sentences)}, raw=True)

    def findings(self, *texts: str | Iterable[str]) -> None:
        """Show sentences, and put them at the top of the report."""
        sentences = _sentences(texts)
        self.say(sentences)
        self._note("findings", sentences)

    def skip(self, reasons: Mapping[str, str], where: str = "") -> None:
        """Say what was left out, and why."""
        named = {f"{name} on {where}" if where else name: why for name, why in reasons.items()}
        self.say(
            f"{name}: {why}" for name, why in named.items() if name not in self._record["skipped"]
        )
        self._record["skipped"] |= named
        self._save_record()

    def show(self, table: pd.DataFrame, caption: str) -> None:
        """Show a table without saving it."""
        view = View.of(table, caption)
        display({"text/html": html.part("table", view), "text/plain": view.to_text()}, raw=True)

    def save(self, name: str, table: pd.DataFrame) -> None:
        """Save ``tables/NAME.csv`` without showing it."""
        if self._out:
            write_csv(table, self._out / "tables" / f"{name}.csv")

    def table(
        self,
        name: str,
        table: pd.DataFrame,
        caption: str,
        shown: pd.DataFrame | None = None,
        latex: bool = False,
    ) -> None:
        """Save a table, and show it (or ``shown``, its form for reading) here and in the report."""
        self.save(name, table)
        if table.empty:
            return
        shown = table if shown is None else shown
        self.show(shown, caption)
        view, files = View.of(shown, caption), [f"tables/{name}.csv"]
        if latex and self._out:
            files.append(f"tables/{name}.tex")
            (self._out / files[1]).write_text(view.to_latex(), encoding="utf-8")
        self._note("blocks", [{"view": asdict(view), "files": files}])

    def draw(self, figure: Figure, description: str) -> None:
        """Show a figure without saving it."""
        display(Image(render(figure), alt=description))

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """Save ``figures/NAME.png`` and ``.pdf``, and show it here and in the report."""
        files = [f"figures/{name}.png", f"figures/{name}.pdf"]
        display(Image(render(figure, self._out and self._out / files[0]), alt=caption))
        width = round(figure.get_figwidth() * SCREEN_DPI)
        self._note("blocks", [{"caption": caption, "files": files, "width": width}])

    def export(self, analysis: BiasAnalysis) -> None:
        """Save the split and the lists, with ids exactly as they are, for other tools to read."""
        if not self._out:
            return
        name, split = analysis.prepared.name, analysis.evaluation.split
        for part, data in (("train", split.train), ("test", split.test)):
            pairs = data.to_frame().drop(columns="rating")
            write_csv(pairs, self._out / "splits" / name / f"{part}.csv", exact=True)
        for key, lists in analysis.evaluation.lists.items():
            write_csv(lists.to_frame(), self._out / "lists" / name / f"{key}.csv", exact=True)

"""What a notebook shows and saves: tables, figures and findings."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import Image, display
from matplotlib.figure import Figure

from recfolio.core.algorithm import Algorithm
from recfolio.core.filters import Dataset
from recfolio.errors import show_warnings
from recfolio.locations import RECORD, SEARCHES, STAGING
from recfolio.report import html
from recfolio.report.command import recipe_of
from recfolio.report.images import SCREEN_DPI, render
from recfolio.report.record import Block, DataFacts, Pick, Recipe, Record
from recfolio.report.style import dataset_name, forget, is_algorithm, name_of, use_style
from recfolio.report.tables import View, as_latex, write_csv
from recfolio.settings import Settings
from recfolio.storage.files import READ, write
from recfolio.storage.ownership import check_folder, saving
from recfolio.study.tasks import Task
from recfolio.tuning.journal import Journal

Texts = str | Iterable[str]


def _sentences(texts: Iterable[Texts]) -> list[str]:
    return [one for text in texts for one in ([text] if isinstance(text, str) else text)]


def _made_from(tables: Sequence[str]) -> dict[str, Any]:
    """An output's metadata, by which the book links it to its numbers."""
    return {"recfolio": {"tables": list(tables)}} if tables else {}


class Recorder:
    """Files are written only if there is a folder: the runner's, or the parameter ``out``."""

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self.record = Record(name="", parameters=dict(parameters))
        self._left_out: dict[str, None] = {}
        self._save_record()
        if staged := os.environ.get(STAGING):
            Journal.begin(Path(staged, "rerun", Path(staged).name), os.environ.get(SEARCHES))
        elif out := self._chosen_folder():
            check_folder(Path(out))
        forget()
        use_style()
        show_warnings(self._warn)

    def _warn(self, text: str) -> None:
        self.say(text)
        self.record.warnings.append(text)
        self.record.whole_warnings.append(text)
        self._save_record()

    def _chosen_folder(self) -> str | None:
        return self.record.parameters.get("out")

    @contextmanager
    def _saving(self) -> Iterator[Path | None]:
        """The folder to write into, if there is one."""
        if staged := os.environ.get(STAGING):
            yield Path(staged)
        elif out := self._chosen_folder():
            with saving(Path(out)) as folder:
                yield folder
        else:
            yield None

    def _write(self, texts: Mapping[str, str]) -> None:
        with self._saving() as folder:
            for file, text in texts.items():
                if folder:
                    write(folder / file, text)

    def _save_record(self) -> None:
        if staged := os.environ.get(STAGING):
            self.record.opened = sorted(map(str, READ))
            text = json.dumps(self.record.model_dump(warnings=False), default=repr)
            write(Path(staged, RECORD), text)

    def _note_data(self, dataset: Dataset, in_paper: bool) -> None:
        data = dataset.interactions
        self.record.data[dataset.name] = DataFacts(
            sha256=data.fingerprint, notes=list(dataset.notes), in_paper=in_paper, **data.size()
        )
        self._save_record()

    def _add(self, block: Block) -> None:
        self.record.blocks.append(block)
        self._save_record()

    def say(self, *texts: Texts) -> None:
        """Show sentences as plain text."""
        if sentences := _sentences(texts):
            shown = {"text/html": html.part("paragraphs", sentences)}
            display(shown | {"text/plain": "\n".join(sentences)}, raw=True)

    def findings(self, *texts: Texts) -> None:
        """Show sentences, and put them at the top of this notebook's part of the report."""
        sentences = _sentences(texts)
        self.say(sentences)
        self.record.findings += sentences
        self._save_record()

    def summary(
        self,
        *texts: Texts,
        title: str | None = None,
        subtitle: str | None = None,
        advice: Texts = (),
    ) -> None:
        """Say what was studied and found on the report's first screen, under any ``advice``."""
        self.record.report_title = title
        self.record.subtitle = subtitle
        self.record.summary = _sentences(texts)
        self.record.advice = _sentences([advice])
        self._save_record()

    def keep_pick(self, task: Task, row: str, rows: Mapping[str, Algorithm], n: int) -> None:
        """Remember the ``row`` that is advised, and the others, for `recfolio recommend`."""
        given = self.record.parameters
        named = Settings(
            **{key: given[key] for key in ("algorithms", "extra_algorithms") if key in given}
        )
        recipes = {
            key: Recipe(**recipe_of(one, named))
            for key, one in rows.items()
            if not any(part.fitted_elsewhere for part in one.parts())
        }
        repeatable = task.splits[0].train.repeatable
        pick = Pick(source=task.dataset.source, row=row, rows=recipes, n=n, repeatable=repeatable)
        self.record.picks = (self.record.picks or {}) | {task.name: pick}
        self._save_record()

    def verdict(self, *texts: Texts) -> None:
        """Show sentences, and add them to the report's first screen, whichever notebook leads."""
        self.record.verdict = _sentences(texts)
        self.say(self.record.verdict)
        self._save_record()

    def skip(self, reasons: Mapping[str, str], where: str = "") -> None:
        """Say what was left out, and why. Later captions name any algorithm among them."""
        for key in filter(is_algorithm, reasons if where else ()):
            self._left_out[f" {name_of(key)} is left out on {dataset_name(where)}."] = None
        named = {f"{name} on {where}" if where else name: why for name, why in reasons.items()}
        self.say(f"{name}: {why}" for name, why in named.items() if name not in self.record.skipped)
        self.record.skipped |= named
        self._save_record()

    def show(self, table: pd.DataFrame, caption: str, tables: Sequence[str] = ()) -> None:
        """Show a table without saving it. ``tables`` names the saved ones that it is made from."""
        view = View.of(table, caption)
        shown = {"text/html": html.part("table", view), "text/plain": view.to_text()}
        display(shown, raw=True, metadata=_made_from(tables))

    def save(self, name: str, table: pd.DataFrame) -> None:
        """Save ``tables/NAME.csv`` without showing it."""
        file = f"tables/{name}.csv"
        if "user" in (*table, *table.index.names):
            self.record.personal.append(file)
        self._save_record()
        with self._saving() as folder:
            if folder:
                write_csv(table, folder / file)

    def table(
        self,
        name: str,
        table: pd.DataFrame,
        caption: str,
        shown: pd.DataFrame | None = None,
        latex: bool | str = False,
        lead: int = False,
    ) -> None:
        """Save a table, and show it (or ``shown``, its form for reading) here and in the report.

        ``latex`` also saves that form as LaTeX, or is the LaTeX. A ``lead`` table opens the report.
        """
        self.save(name, table)
        if table.empty:
            return
        shown = table if shown is None else shown
        missing = "".join(self._left_out)
        caption += missing
        if isinstance(latex, str):
            latex = re.sub(
                r"(?m)^(\\caption\{.*)\}$", lambda m: f"{m[1]}{as_latex(missing)}}}", latex
            )
        self.show(shown, caption, [name])
        view = View.of(shown, caption)
        files = [f"tables/{name}.csv"]
        if latex:
            files.append(f"tables/{name}.tex")
            self._write({files[1]: latex if isinstance(latex, str) else view.to_latex()})
        self._add(Block(files=files, view=view, lead=lead))

    def paragraphs(self, name: str, *texts: Texts, **forms: str) -> None:
        """Show text, and save it in ``tables/`` as ``.txt``, ``.tex`` and any other ``forms``."""
        self.say(sentences := _sentences(texts))
        text = "\n\n".join(sentences) + "\n"
        forms = {"txt": text, "tex": as_latex(text)} | forms
        files = {f"tables/{name}.{suffix}": form for suffix, form in forms.items()}
        self._write(files)
        self._add(Block(files=list(files), paragraphs=sentences))

    def draw(self, figure: Figure, description: str, tables: Sequence[str] = ()) -> None:
        """Show a figure without saving it."""
        self._display(render(figure), description, tables)

    def _display(self, png: bytes, caption: str, tables: Sequence[str]) -> None:
        display(Image(png, alt=caption, retina=True))
        shown = {"text/html": html.part("caption", caption), "text/plain": caption}
        display(shown, raw=True, metadata=_made_from(tables))

    def figure(
        self, name: str, figure: Figure, caption: str, lead: int = False, tables: Sequence[str] = ()
    ) -> None:
        """Save ``figures/NAME.png`` and ``.pdf``. Those of highest ``lead`` open the report.

        ``tables`` names the saved ones that it is drawn from, unless that one has its own name.
        """
        files = [f"figures/{name}.png", f"figures/{name}.pdf"]
        caption += "".join(self._left_out)
        with self._saving() as folder:
            png = render(figure, folder and folder / files[0])
        self._display(png, caption, tables or [name])
        width = round(figure.get_figwidth() * SCREEN_DPI)
        self._add(Block(files=files, caption=caption, width=width, lead=lead))

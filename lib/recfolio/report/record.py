"""What a notebook shows and saves: tables, figures and findings."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import Image, display
from matplotlib.figure import Figure

from recfolio.data.dataset import Dataset
from recfolio.data.splits import Split, Splitter
from recfolio.data.topn import TopN
from recfolio.errors import RecfolioError, show_warnings
from recfolio.evaluation.metric import as_metrics
from recfolio.evaluation.results import Results
from recfolio.locations import RECORD, STAGING
from recfolio.report import html
from recfolio.report.glossary import meaning_of
from recfolio.report.images import SCREEN_DPI, render
from recfolio.report.leaders import TIES, leaders, the_choice
from recfolio.report.style import _forget, _is_algorithm, dataset_name, name_of, use_style
from recfolio.report.tables import View, as_latex, write_csv

Texts = str | Iterable[str]


def _sentences(texts: Iterable[Texts]) -> list[str]:
    return [one for text in texts for one in ([text] if isinstance(text, str) else text)]


def _write_split(split: Split, folder: Path) -> None:
    for part, data in (("train", split.train), ("test", split.test)):
        write_csv(data.to_frame().drop(columns="rating"), folder / f"{part}.csv", exact=True)


def _write_splits(splits: Iterable[Split], validations: Iterable[Splitter], folder: Path) -> None:
    for at, (split, validation) in enumerate(zip(splits, validations, strict=True)):
        _write_split(split, folder / str(at))
        with suppress(RecfolioError):  # too little data to split again, in an untuned study
            _write_split(validation(split.train), folder / str(at) / "validation")


class Record:
    """Files are written only if there is a folder: the runner's, or the parameter ``out``."""

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self._record: dict[str, Any] = {
            "parameters": dict(parameters),
            "data": {},
            "skipped": {},
            "findings": [],
            "blocks": [],
        }
        self._left_out: dict[str, None] = {}
        self._save_record()
        _forget()
        use_style()
        show_warnings(self._warn)

    def _warn(self, text: str) -> None:
        self.say(text)
        self._record.setdefault("warnings", []).append(text)
        self._save_record()

    def _chosen_folder(self) -> str | None:
        return self._record["parameters"].get("out")

    @property
    def _out(self) -> Path | None:
        out = os.environ.get(STAGING) or self._chosen_folder()
        return Path(out) if out else None

    def _view(self, table: pd.DataFrame, caption: str) -> View:
        return View.of(table, caption)

    def _save_record(self) -> None:
        if self._out and STAGING in os.environ:
            (self._out / RECORD).write_text(json.dumps(self._record, default=repr), "utf-8")

    def _note(self, kind: str, entries: list[Any]) -> None:
        self._record[kind] += entries
        self._save_record()

    def _note_data(self, dataset: Dataset, **facts: Any) -> None:
        data = dataset.interactions
        facts |= {"sha256": data.fingerprint, **data.size(), "notes": dataset.notes}
        self._record["data"][dataset.name] = facts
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
        self._note("findings", sentences)

    def summary(self, *texts: Texts, title: str | None = None, advice: Texts = ()) -> None:
        """Say what was studied and found on the report's first screen, under any ``advice``."""
        self._record |= {"summary": _sentences(texts), "report_title": title}
        self._record["advice"] = _sentences([advice])
        self._save_record()

    def verdict(self, *texts: Texts) -> None:
        """Show sentences, and add them to the report's first screen, whichever notebook leads."""
        self._record["verdict"] = _sentences(texts)
        self.say(self._record["verdict"])
        self._save_record()

    def best_at_what(self, runs: Mapping[str, Results], metrics: Iterable[Any]) -> None:
        """Show each dataset's leaders, and what the choice comes down to. Accuracy comes first."""
        metrics = list(dict.fromkeys(as_metrics(metrics)))
        table = pd.DataFrame(
            {f"Best on {dataset_name(name)}": leaders(run, metrics) for name, run in runs.items()}
        )
        view = self._view(table.rename_axis("metric"), TIES)
        said = {name: " ".join(the_choice(run, metrics)) for name, run in runs.items()}
        choice = [f"On {dataset_name(name)}, {text}" for name, text in said.items() if text]
        self.show(table.rename_axis("metric"), TIES)
        self.say(choice)
        algorithms = dict.fromkeys(key for run in runs.values() for key in run.names)
        view.glossary.extend(
            [name_of(key), text] for key in algorithms if (text := meaning_of(key))
        )
        self._record |= {"leaders": asdict(view), "choice": choice}
        self._save_record()

    def skip(self, reasons: Mapping[str, str], where: str = "") -> None:
        """Say what was left out, and why. Later captions name any algorithm among them."""
        for key in filter(_is_algorithm, reasons if where else ()):
            self._left_out[f" {name_of(key)} is left out on {dataset_name(where)}."] = None
        named = {f"{name} on {where}" if where else name: why for name, why in reasons.items()}
        self.say(
            f"{name}: {why}" for name, why in named.items() if name not in self._record["skipped"]
        )
        self._record["skipped"] |= named
        self._save_record()

    def show(self, table: pd.DataFrame, caption: str) -> None:
        """Show a table without saving it."""
        view = self._view(table, caption)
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
        latex: bool | str = False,
        lead: int = False,
    ) -> None:
        """Save a table, and show it (or ``shown``, its form for reading) here and in the report.

        ``latex`` also saves that form as LaTeX, or is the LaTeX. A ``lead`` table opens the report.
        """
        self.save(name, table)
        if table.empty:
            return
        shown, missing = table if shown is None else shown, "".join(self._left_out)
        caption += missing
        if isinstance(latex, str):
            latex = re.sub(
                r"(?m)^(\\caption\{.*)\}$", lambda m: f"{m[1]}{as_latex(missing)}}}", latex
            )
        self.show(shown, caption)
        view, files = self._view(shown, caption), [f"tables/{name}.csv"]
        if latex and self._out:
            files.append(f"tables/{name}.tex")
            (self._out / files[1]).write_text(view.to_latex() if latex is True else latex, "utf-8")
        self._note("blocks", [{"view": asdict(view), "files": files, "lead": lead}])

    def paragraphs(self, name: str, *texts: Texts, **forms: str) -> None:
        """Show text, and save it in ``tables/`` as ``.txt``, ``.tex`` and any other ``forms``."""
        self.say(sentences := _sentences(texts))
        text = "\n\n".join(sentences) + "\n"
        forms = {"txt": text, "tex": as_latex(text)} | forms
        files = {f"tables/{name}.{suffix}": form for suffix, form in forms.items()}
        if self._out:
            (self._out / "tables").mkdir(parents=True, exist_ok=True)
            for file, form in files.items():
                (self._out / file).write_text(form, encoding="utf-8")
        self._note("blocks", [{"paragraphs": sentences, "files": list(files)}])

    def draw(self, figure: Figure, description: str) -> None:
        """Show a figure without saving it."""
        self._display(render(figure, scale=2), description)

    def _display(self, png: bytes, caption: str) -> None:
        display(Image(png, alt=caption, retina=True))
        display({"text/html": html.part("caption", caption), "text/plain": caption}, raw=True)

    def figure(self, name: str, figure: Figure, caption: str, lead: int = False) -> None:
        """Save ``figures/NAME.png`` and ``.pdf``. Those of highest ``lead`` open the report."""
        files = [f"figures/{name}.png", f"figures/{name}.pdf"]
        caption += "".join(self._left_out)
        self._display(render(figure, self._out and self._out / files[0], 2), caption)
        width = round(figure.get_figwidth() * SCREEN_DPI)
        self._note("blocks", [{"caption": caption, "files": files, "width": width, "lead": lead}])

    def _export(self, name: str, split: Split, lists: Mapping[Any, TopN]) -> None:
        if not self._out:
            return
        _write_split(split, self._out / "splits" / name)
        for key, top in lists.items():
            write_csv(top.to_frame(), self._out / "lists" / name / f"{key}.csv", exact=True)

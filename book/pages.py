"""The book's pages, made from the committed notebooks, the README and the glossary."""

import base64
import re
from html import escape
from itertools import takewhile
from pathlib import Path
from typing import Any

import yaml
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import listings
import outputs
from recfolio import METRICS
from recfolio.algorithms.catalog import BUILT_IN
from recfolio.core import equations
from recfolio.locations import shipped
from recfolio.notebook import files
from recfolio.notebook.course import copy_of
from recfolio.notebook.files import has_tag
from recfolio.report.glossary import MEANINGS, meaning_of
from recfolio.report.style import label_of

CAPTION = re.compile("<!-- caption: (.*) -->")
EXERCISE = re.compile(r"(?m)^\*\*(\d)\. |^### An investigation")
LEFT_OUT = ("answer", "check", "investigation", "not-in-book")
GITHUB = re.compile(r"[@/]github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/? \(fetch\)")


def github_repository(remotes: str) -> str | None:
    """The owner and name from the output of ``git remote -v``, with origin before any other."""
    lines = sorted(remotes.splitlines(), key=lambda line: not line.startswith("origin\t"))
    return next((found[1] for line in lines if (found := GITHUB.search(line))), None)


def ways_to_run(path: Path, repository: str | None, branch: str) -> str:
    # From disk, a browser would open a link to the file as text. It saves one that holds the file.
    name, copy = path.name, base64.b64encode(copy_of(path, student=True).encode()).decode()
    download = (
        f'<a class="button" href="data:application/x-ipynb+json;base64,{copy}" download="{name}">'
        "Download</a>"
    )
    if not repository:
        return f'<p class="run">To run this notebook: {download}</p>'
    binder = f"https://mybinder.org/v2/gh/{repository}/{branch}?labpath=notebooks/{name}"
    colab = f"https://colab.research.google.com/github/{repository}/blob/{branch}/notebooks/{name}"
    install = f"%pip install --quiet git+https://github.com/{repository}@{branch}"
    return (
        f'<p class="run">To run this notebook: {download} '
        f'<a class="button" href="{escape(binder)}">Binder</a> '
        f'<a class="button" href="{escape(colab)}">Colab</a> '
        f"On Colab, run this line first: <code>{escape(install)}</code></p>"
    )


def _fold(cell: Any) -> None:
    """Name each fold for what it holds."""
    comment = cell.source.partition("\n")[0].lstrip("# ")
    labels = {"hide-input": f"Code: {comment}", "hide-output": "Output"}
    if not (tags := [tag for tag in labels if has_tag(cell, tag)]):
        return
    label = f"Code and output: {comment}" if tags[1:] else labels[tags[0]]
    if tags[1:]:
        cell.metadata.tags = ["hide-cell"]
    cell.metadata["mystnb"] = {"code_prompt_show": label, "code_prompt_hide": label}


def _join_set_up(cells: list[Any]) -> None:
    """The parameters and the imports open every notebook. Here they are one fold."""
    start = next(at for at, cell in enumerate(cells) if cell.cell_type == "code")
    set_up = list(takewhile(lambda cell: cell.cell_type == "code", cells[start:]))
    usual_first = sorted(set_up, key=lambda cell: not has_tag(cell, "parameters"))
    source = "\n\n".join(["# The parameters and the imports.", *(c.source for c in usual_first)])
    cells[start : start + len(set_up)] = [new_code_cell(source, metadata={"tags": ["hide-input"]})]


def take_solutions(notebook: Any, path: Path) -> Any:
    """Move the solutions to a page of their own, which the search leaves out, and link to them."""
    link = f"[{files.title(notebook)}](../notebooks/{path.name})"
    back = f"These are the worked answers to the exercises of {link}."
    kept, moved = [], [new_markdown_cell(f"# Solutions to chapter {path.name[:2]}\n\n{back}")]
    is_exercises = False
    for cell in notebook.cells:
        is_exercises = is_exercises or cell.source.startswith("## Exercises")
        if has_tag(cell, "solution"):
            cell.source = cell.source.removeprefix("**Solution.** ")
            moved.append(cell)
            continue
        if is_exercises and (found := EXERCISE.search(cell.source)):
            heading = f"Exercise {found[1]}" if found[1] else "Investigation"
            moved.append(new_markdown_cell(f"## {heading}"))
            anchor = heading.lower().replace(" ", "-")
            cell.source += f" [Solution](../solutions/{path.name}#{anchor})"
        kept.append(cell)
    notebook.cells = kept
    return new_notebook(cells=moved, metadata=notebook.metadata | {"orphan": "", "nosearch": ""})


def chapter(notebook: Any, path: Path, static: Path, run: str) -> list[str]:
    """Turn a notebook into its chapter. Returns its main figure, which opens it, and later ones."""
    main: list[str] = []
    number = path.name[:2]
    notebook.cells = [c for c in notebook.cells if not any(has_tag(c, tag) for tag in LEFT_OUT)]
    _join_set_up(notebook.cells)
    for at, cell in enumerate(notebook.cells):
        if cell.cell_type == "markdown":
            cell.source = listings.linked(cell.source)
            continue
        figures = outputs.prepare(cell, f"chapter-{number}-{at}", static)
        _fold(cell)
        main += figures if main or has_tag(cell, "main-figure") else []

    title, answer = notebook.cells[:2]
    if said := CAPTION.search(answer.source):  # at the top, a figure has to explain itself
        before, _, rest = main[0].partition("<figcaption><span>")
        main[0] = f"{before}<figcaption><span>{escape(said[1])}{rest[rest.index('</span>') :]}"
    title.source = title.source.replace("# ", f"# {number}. ", 1)
    numbers = outputs.links_to([f"key_figures_{number}"], "The numbers of this summary")
    opening = f'<p>{numbers}</p>\n\n<div class="opening">{main[0]}</div>\n\n{run}'
    notebook.cells.insert(2, new_markdown_cell(opening))
    return main


def entry(notebook: Any, path: Path) -> str:
    """A chapter's line in the contents, with its question."""
    title, _, question = notebook.cells[0].source.removeprefix("# ").partition("\n\n")
    return f"- [{title}](notebooks/{path.name})<br>{question.strip('*')}"


def section(readme: str, heading: str) -> str:
    return readme.partition(f"\n## {heading}\n")[2].partition("\n## ")[0].strip()


def findings(readme: str, figures: dict[str, list[str]]) -> str:
    """The README's findings, each with a figure of the last notebook that it links to.

    That is the main figure, unless a comment such as ``<!-- figure 2 -->`` counts on from it.
    """
    parts = []
    for finding in section(readme, "Findings").split("\n\n"):
        text, _, place = finding.removesuffix(" -->").partition(" <!-- figure ")
        parts.append(text)
        for name in re.findall(r"notebooks/(\w+)\.ipynb", text)[-1:]:
            parts.append(figures[name][int(place or 1) - 1].replace("../_static/", "_static/"))
    return "\n\n".join([*parts, "## Limits", section(readme, "Limits")])


def getting_started(readme: str) -> str:
    commands = re.search(r"In a clone.*?```\n", readme, re.DOTALL)
    later = (f"## {name}\n\n{section(readme, name)}" for name in ("Installing", "On your own data"))
    return "\n\n".join(["# Getting started", commands[0] if commands else "", *later])


def glossary() -> str:
    """From the same definitions as the lines under the report's tables."""
    terms = yaml.safe_load((shipped("data") / "glossary.yml").read_bytes())["terms"]
    groups = {"Algorithms": BUILT_IN, "Metrics": METRICS, "Columns of the tables": MEANINGS}
    lines = ["# Glossary", "## Terms", *(f"{term}\n: {text}" for term, text in terms.items())]
    for heading, keys in groups.items():
        lines.append(f"## {heading}")
        for key in sorted(filter(meaning_of, keys), key=lambda key: label_of(key).lower()):
            place = listings.address(BUILT_IN.get(key) or getattr(equations, key, None))
            code = f" [The code]({place})." if place and keys is not MEANINGS else ""
            lines.append(f"{label_of(key)} (`{key}`)\n: {meaning_of(key)}{code}")
    return "\n\n".join(lines)

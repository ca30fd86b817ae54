"""The book's pages, made from the committed notebooks, the README and the glossary."""

import base64
import re
from html import escape
from itertools import takewhile
from pathlib import Path
from typing import Any

import yaml
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from recfolio import METRICS
from recfolio.algorithms.catalog import BUILT_IN
from recfolio.locations import shipped
from recfolio.notebook.files import has_tag
from recfolio.report.glossary import MEANINGS, meaning_of
from recfolio.report.style import dataset_name, label_of

CAPTION = re.compile("<!-- caption: (.*) -->")
DATASET_KEY = re.compile(r"(?<!recommend )(?<![\w/-])(lastfm|ml-(1m|100k|latest-small))(?![\w/-])")
GITHUB = re.compile(r"[@/]github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/? \(fetch\)")


def github_repository(remotes: str) -> str | None:
    """The owner and name from the output of ``git remote -v``, with origin before any other."""
    lines = sorted(remotes.splitlines(), key=lambda line: not line.startswith("origin\t"))
    return next((found[1] for line in lines if (found := GITHUB.search(line))), None)


def ways_to_run(name: str, repository: str | None, branch: str) -> str:
    download = f'<a class="button" href="../_static/notebooks/{name}" download>Download</a>'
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


def _figure(address: str, about: dict[str, Any]) -> str:
    caption, width = escape(about["alt"]), about["width"]
    image = f'<img src="{address}" alt="{caption}" width="{width}" height="{about["height"]}">'
    return (
        f'<figure class="plot{" wide" * (width > 600)}"><div><a href="{address}">{image}</a></div>'
        f"<figcaption>{caption}</figcaption></figure>"
    )


def _extract_figures(cell: Any, stem: str, static: Path) -> list[str]:
    """Save a cell's images as files, and show each with its caption as a link to its full size."""
    figures, outputs, remaining = [], [], iter(cell.outputs)
    for output in remaining:
        if png := output.get("data", {}).get("image/png"):
            name = f"figures/{stem}-{cell.id}-{len(figures)}.png"
            (static / name).write_bytes(base64.b64decode(png))
            figures.append(_figure(f"../_static/{name}", output.metadata["image/png"]))
            output = new_output("display_data", {"text/html": figures[-1]})
            next(remaining)  # its caption
        outputs.append(output)
    cell.outputs = outputs
    return figures


def _drop_constant_columns(cell: Any) -> None:
    """A report names the dataset in every row, by its key. A chapter has said it already."""
    for data in (output.get("data", {}) for output in cell.get("outputs", ())):
        if "recfolio-table" in data.get("text/html", ""):
            table = BeautifulSoup(data["text/html"], "html.parser")
            for name in ("Dataset", "Protocol"):
                column = table.select(f'td[data-label="{name}"]')
                if len({one.text for one in column}) == 1:
                    for one in (*column, *table.find_all("th", string=name)):
                        one.decompose()
            for one in table.select('td[data-label="Dataset"]'):
                one.string = dataset_name(one.text)
            data["text/html"] = str(table)
        if "text/html" in data:
            data["text/html"] = DATASET_KEY.sub(lambda key: dataset_name(key[0]), data["text/html"])


def _fold(cell: Any) -> None:
    """Name each fold for what it holds."""
    if has_tag(cell, "solution") and cell.cell_type == "markdown":
        text = cell.source.removeprefix("**Solution.** ")
        cell.source = (
            f'<details class="solution"><summary>Solution</summary>\n\n{text}\n\n</details>'
        )
        return
    comment = cell.source.partition("\n")[0].lstrip("# ")
    labels = {
        "solution": "Solution in code",
        "hide-input": f"Code: {comment}",
        "hide-output": "Output",
    }
    if not (tags := [tag for tag in labels if has_tag(cell, tag)]):
        return
    label = f"Code and output: {comment}" if tags[1:] else labels[tags[0]]
    if tags[1:] or tags == ["solution"]:
        cell.metadata.tags = ["hide-cell"]
    cell.metadata["mystnb"] = {"code_prompt_show": label, "code_prompt_hide": label}


def _join_set_up(cells: list[Any]) -> None:
    """The parameters and the imports open every notebook. Here they are one fold."""
    start = next(at for at, cell in enumerate(cells) if cell.cell_type == "code")
    set_up = list(takewhile(lambda cell: cell.cell_type == "code", cells[start:]))
    source = "\n\n".join(["# The parameters and the imports.", *(cell.source for cell in set_up)])
    cells[start : start + len(set_up)] = [new_code_cell(source, metadata={"tags": ["hide-input"]})]


def chapter(notebook: Any, path: Path, static: Path, run: str) -> list[str]:
    """Turn a notebook into its chapter. Returns its main figure, which opens it, and later ones."""
    main: list[str] = []
    for_a_pen = ("answer", "check", "investigation")
    notebook.cells = [c for c in notebook.cells if not any(has_tag(c, tag) for tag in for_a_pen)]
    _join_set_up(notebook.cells)
    for cell in notebook.cells:
        figures = _extract_figures(cell, path.stem, static) if cell.cell_type == "code" else []
        _fold(cell)
        _drop_constant_columns(cell)
        main += figures if main or has_tag(cell, "main-figure") else []
    title, answer = notebook.cells[:2]
    if said := CAPTION.search(answer.source):  # at the top, a figure has to explain itself
        main[0] = (
            main[0].partition("<figcaption>")[0]
            + f"<figcaption>{escape(said[1])}</figcaption></figure>"
        )
    title.source = title.source.replace("# ", f"# {path.name[:2]}. ", 1)
    notebook.cells.insert(2, new_markdown_cell(f'<div class="opening">{main[0]}</div>\n\n{run}'))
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
            lines.append(f"{label_of(key)} (`{key}`)\n: {meaning_of(key)}")
    return "\n\n".join(lines)

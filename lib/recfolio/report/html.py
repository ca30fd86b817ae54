"""The report and the notebooks as HTML that needs no network and no script."""

import base64
import copy
import json
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from recfolio.report.words import listed

Record = dict[str, Any]
PERSONAL_FILES: tuple[str, ...] = ("splits/", "lists/", "rerun/", "tables/study_per_user.csv")
PERSONAL_FILES += ("tables/example_lists.csv", "tables/before_and_after.csv")
PERSONAL_PARAMETERS = ("user", "favourites")
# The page shows its links to other files only if it finds this style sheet beside it.
_BESIDE = {"index-links.css": "html .beside { display: revert; }\n"}
FORMULA = re.compile(r"(`+)[^`]*\1|\$\$(?P<block>.+?)\$\$|\$(?P<inline>[^$\n]+)\$", re.DOTALL)
NOTEBOOK_LINK = re.compile(r"\[([^\]]+)\]\((\w+)\.ipynb\)")


def _text(value: str) -> Markup:
    # Jupyter takes text between two dollar signs for a formula, unless a tag parts them.
    return escape(value).replace("$", Markup("<span>$</span>"))


TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("recfolio.report"), autoescape=True)
TEMPLATES.filters["text"] = _text


def part(name: str, content: Any) -> str:
    """One macro of ``parts.html``: such as ``table``."""
    return str(getattr(TEMPLATES.get_template("parts.html").module, name)(content))


def _mathml(found: re.Match[str]) -> str:
    from latex2mathml.converter import convert

    formula = found["block"] or found["inline"]
    if not formula:
        return found[0]
    try:
        mathml = convert(formula, display="block" if found["block"] else "inline")
    except Exception:  # a reader's own formula may use LaTeX that has no MathML: show it as typed
        return found[0]
    return mathml.replace("_", "&#95;").replace("*", "&#42;")


def notebook_page(
    notebook: Any, title: str, beside: Collection[str] = (), record: Record | None = None
) -> str:
    """``beside`` names the other notebooks that have a page. ``record`` has the findings."""

    def link(found: re.Match[str]) -> str:
        return f"[{found[1]}]({found[2]}.html)" if found[2] in beside else found[1]

    from nbconvert import HTMLExporter
    from pygments.formatters import HtmlFormatter

    notebook = copy.deepcopy(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = NOTEBOOK_LINK.sub(link, FORMULA.sub(_mathml, cell.source))
    cells = Path(__file__).with_name("templates") / "cells.html"
    exporter = HTMLExporter(template_name="basic", raw_template=cells.read_text("utf-8"))
    exporter.log.setLevel("ERROR")
    body, _ = exporter.from_notebook_node(notebook)
    return TEMPLATES.get_template("notebook.html").render(
        title=title,
        body=body,
        record=record or {},
        headings=re.findall(r'<h2 id="([^"]+)">(.*?)<a class="anchor', body),
        highlighting=HtmlFormatter().get_style_defs(".highlight"),
    )


def _place(record: Record) -> tuple[bool, bool, str]:
    """A notebook with a title or a summary opens the report."""
    return not record["parameters"].get("title"), not record.get("summary"), record["name"]


def _without_folders(record: Record) -> Record:
    """The record as it is shown, without the folders of the files that its parameters name."""
    shown = {key: value for key, value in record.items() if key not in ("files", "blocks", "runs")}
    named = json.dumps([record["parameters"] | {"title": None}, record.get("inputs", {})])
    paths = re.findall(r"""(?<=["=])([^"=]*(?:/|\\\\))([^"/\\]+\.\w+)(?=[":])""", named)
    text = json.dumps(shown)
    for folder, file in sorted(set(paths), key=lambda path: -len(path[0])):
        # Only before that file's name, since a folder may be called 1 or a.
        pattern = f"{re.escape(folder)}(?={re.escape(file)})"
        text = re.sub(re.sub(r"\\\{(split|dataset)\\\}", r"[\\w.{}-]+", pattern), "", text)
    return record | json.loads(text)


def index_page(manifest: Record, locate: Callable[[Record, str], Path] | None = None) -> str:
    """``locate`` says where one of a record's files is just now."""

    def inside(record: Record, block: Record) -> Record:
        """With its figure, or its table if that is small."""
        path = locate(record, block["files"][0]) if locate else Path(block["files"][0])
        fits = path.is_file() and (path.suffix == ".png" or path.stat().st_size < 200_000)
        return block | {"inside": base64.b64encode(path.read_bytes() if fits else b"").decode()}

    sections = []
    for record in map(_without_folders, sorted(manifest["notebooks"].values(), key=_place)):
        public = (b for b in record["blocks"] if not b["files"][0].startswith(PERSONAL_FILES))
        given = (record["given"] if "given" in record else record["parameters"]).items()
        given = {k: v for k, v in given if v not in (None, [], {}) and k not in PERSONAL_PARAMETERS}
        sections.append(record | {"blocks": [inside(record, b) for b in public], "given": given})

    lead: Record = next((s for s in sections if s.get("summary")), sections[0] if sections else {})
    title = (
        lead.get("report_title") or f"Recommenders on {listed(lead.get('data') or ['your data'])}"
    )
    opening = [block for block in lead.get("blocks", ()) if block.get("lead")]
    warnings = (text.partition("\n")[0] for s in sections for text in s.get("warnings", ()))
    files = [file for record in sections for file in record["files"]]
    return TEMPLATES.get_template("index.html").render(
        title=f"{title} ({lead['in_sweep']})" if lead.get("in_sweep") else title,
        lead=lead,
        warnings=dict.fromkeys(warnings),
        opening=sorted(opening, key=lambda block: -block["lead"]),
        sections=sections,
        personal=[name for name in PERSONAL_FILES if any(f.startswith(name) for f in files)],
    )

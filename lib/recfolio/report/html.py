"""The report and the notebooks as HTML that needs no network and no script."""

import copy
import re
from typing import Any

import jinja2
from markupsafe import Markup, escape

FORMULA = re.compile(r"(`+)[^`]*\1|\$\$(?P<block>.+?)\$\$|\$(?P<inline>[^$\n]+)\$", re.DOTALL)


def _text(value: str) -> Markup:
    # Jupyter takes text between two dollar signs for a formula, unless a tag parts them.
    return escape(value).replace("$", Markup("<span>$</span>"))


TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("recfolio.report"), autoescape=True)
TEMPLATES.filters["text"] = _text


def part(name: str, content: Any) -> str:
    """One macro of ``parts.html``: ``table`` or ``paragraphs``."""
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


def notebook_page(notebook: Any, title: str) -> str:
    from nbconvert import HTMLExporter
    from pygments.formatters import HtmlFormatter

    notebook = copy.deepcopy(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = FORMULA.sub(_mathml, cell.source)
        for output in cell.get("outputs", ()):
            if alt := output.get("metadata", {}).get("image/png", {}).get("alt"):
                source = f"data:image/png;base64,{output.data['image/png']}"
                output.data = {"text/html": f'<img src="{source}" alt="{escape(alt)}">'}
    exporter = HTMLExporter(template_name="basic")
    exporter.log.setLevel("ERROR")
    body, _ = exporter.from_notebook_node(notebook)
    highlighting = HtmlFormatter().get_style_defs(".highlight")
    return TEMPLATES.get_template("notebook.html").render(
        title=title, body=body, highlighting=highlighting
    )


def index_page(manifest: dict[str, Any]) -> str:
    # The analyses first, and then what led up to them.
    records = sorted(manifest["notebooks"].values(), key=lambda r: (r["name"] < "03", r["name"]))
    datasets = {
        name + ("" if data["in_paper"] else " (not the paper's data)"): None
        for record in records
        for name, data in record["data"].items()
    }
    template = TEMPLATES.get_template("index.html")
    return template.render(records=records, datasets=datasets, skipped=manifest["skipped"])

"""The report and the notebooks as HTML that needs no network and no script."""

import copy
import re
from collections.abc import Collection
from typing import Any

import jinja2
from markupsafe import Markup, escape

FORMULA = re.compile(r"(`+)[^`]*\1|\$\$(?P<block>.+?)\$\$|\$(?P<inline>[^$\n]+)\$", re.DOTALL)
NOTEBOOK_LINK = re.compile(r"\[([^\]]+)\]\((\w+)\.ipynb\)")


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


def notebook_page(notebook: Any, title: str, beside: Collection[str] = ()) -> str:
    """``beside`` names the other notebooks that have a page, and so can be linked to."""

    def link(found: re.Match[str]) -> str:
        return f"[{found[1]}]({found[2]}.html)" if found[2] in beside else found[1]

    from nbconvert import HTMLExporter
    from pygments.formatters import HtmlFormatter

    notebook = copy.deepcopy(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = NOTEBOOK_LINK.sub(link, FORMULA.sub(_mathml, cell.source))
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

"""The report and the notebooks as HTML that needs no network and no script."""

import base64
import copy
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from recfolio.report.record import PERSONAL_FILES, Block, Record
from recfolio.report.words import listed

# The page shows its links to other files only if it finds this style sheet beside it.
BESIDE = {"index-links.css": "html .beside { display: revert; }\n"}
LARGEST_TABLE = 200_000  # bytes, for one that can be saved from the page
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


def notebook_page(notebook: Any, record: Record, beside: Collection[str] = ()) -> str:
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
    before, _, rest = body.partition("<!--opening")
    is_answered, _, after = rest.partition("-->")  # by the published run's own "In short"
    summary = [] if record.advice else record.summary[1:]
    findings = [*record.advice, *record.verdict, *summary, *record.findings]
    return TEMPLATES.get_template("notebook.html").render(
        title=record.title,
        before=before,
        findings=[] if is_answered else findings,
        after=after,
        headings=re.findall(r'<h2 id="([^"]+)">(.*?)<a class="anchor', body),
        highlighting=HtmlFormatter().get_style_defs(".highlight"),
    )


def _place(record: Record) -> tuple[bool, bool, str]:
    """A notebook with a title or a summary opens the report."""
    return not record.parameters.get("title"), not record.summary, record.name


def _shown_parameters(record: Record) -> dict[str, str]:
    """Those that the user set."""
    given = record.parameters if record.given is None else record.given
    return {
        name: ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        for name, value in given.items()
        if value not in (None, [], (), {})
    }


@dataclass(frozen=True)
class Embedded:
    """A block with the content of its file, in base 64, unless that is a large table."""

    block: Block
    content: str


@dataclass(frozen=True)
class Section:
    """A notebook's part of the report. The one that leads has its opening on the first screen."""

    record: Record
    sentences: list[str]
    blocks: list[Embedded]
    parameters: dict[str, str]


def _advice_line(sentence: str) -> tuple[str, str]:
    """The topic of a line such as "Gain: …", if it has one, and the rest."""
    topic, colon, rest = sentence.partition(": ")
    return (
        (topic, rest)
        if colon and topic.startswith(("Test", "Gain", "Cost", "Who "))
        else ("", sentence)
    )


def index_page(records: Iterable[Record], locate: Callable[[str], Path]) -> str:
    """From records that are `impersonal`. ``locate`` says where one of their files is just now."""

    def embedded(block: Block) -> Embedded:
        path = locate(block.files[0])
        fits = path.is_file() and (path.suffix == ".png" or path.stat().st_size < LARGEST_TABLE)
        return Embedded(block, base64.b64encode(path.read_bytes() if fits else b"").decode())

    records = sorted(records, key=_place)
    lead = next((record for record in records if record.summary), records[0])
    sections, opening = [], []
    for record in records:
        blocks = list(map(embedded, record.blocks))
        sentences = [*record.advice, *record.summary, *record.choice, *record.findings]
        if record is lead:
            sentences = record.findings if record.summary else []
            opening = [one for one in blocks if one.block.lead]
            blocks = [one for one in blocks if not one.block.lead]
        sections.append(Section(record, sentences, blocks, _shown_parameters(record)))

    title = lead.report_title or f"Recommenders on {listed(lead.data or ['your data'])}"
    verdicts = [text for record in records if record is not lead for text in record.verdict]
    files = [file for record in records for file in record.files]
    names = [*PERSONAL_FILES, *(file for record in records for file in record.personal)]
    personal = [name for name in dict.fromkeys(names) if any(f.startswith(name) for f in files)]
    personal += ["runs/"] * any(record.runs for record in records)
    return TEMPLATES.get_template("index.html").render(
        title=f"{title} ({lead.in_sweep})" if lead.in_sweep else title,
        lead=lead,
        advice=map(_advice_line, lead.advice),
        warnings=dict.fromkeys(text for record in records for text in record.warnings),
        summary=[*(lead.summary or lead.findings), *verdicts],
        opening=sorted(opening, key=lambda one: -one.block.lead),
        sections=sections,
        personal=[] if lead.is_shared else personal,
    )

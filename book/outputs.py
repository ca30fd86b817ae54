"""A notebook's figures and tables as the book shows them, each with a link to its numbers."""

import base64
import csv
import re
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup
from nbformat.v4 import new_output

import explorables
from recfolio.io.named import SOURCES
from recfolio.notebook.files import has_tag
from recfolio.report.style import dataset_name

KEYS = "|".join(name for name in SOURCES if name != "sample")
# Some keys are ordinary words, so a key counts only where a sentence would name a dataset.
DATASET_KEY = re.compile(rf"(?:(?<=\b[OoIi][nf] )|(?<=<p>))(?:{KEYS})(?![\w/-])")


def links_to(tables: Sequence[str], label: str = "The numbers") -> str:
    """The build fails if one of them is not among the published tables."""
    links = [f'<a href="../_static/tables/{name}.csv" download>{name}.csv</a>' for name in tables]
    return f' <span class="numbers">{label}: {", ".join(links)}</span>' if links else ""


def _made_from(output: Any) -> list[str]:
    return output.get("metadata", {}).get("recfolio", {}).get("tables", [])


def _named(text: str) -> str:
    return DATASET_KEY.sub(lambda key: dataset_name(key[0]), text)


def _figure(address: str, about: dict[str, Any], tables: list[str]) -> str:
    caption, width = escape(_named(about["alt"])), about["width"]
    image = f'<img src="{address}" alt="{caption}" width="{width}" height="{about["height"]}">'
    return (
        f'<figure class="plot{" wide" * (width > 600)}"><div><a href="{address}">{image}</a></div>'
        f"<figcaption><span>{caption}</span>{links_to(tables)}</figcaption></figure>"
    )


def _drop_constant_columns(table: Any) -> None:
    """A report names the dataset in every row. A chapter has said it already."""
    for name in ("Dataset", "Protocol"):
        column = table.select(f'td[data-label="{name}"]')
        if len({one.text for one in column}) == 1:
            for one in (*column, *table.find_all("th", string=name)):
                one.decompose()


def _with_numbers(text: str, tables: list[str], own_name: str, static: Path) -> str:
    """A table that is not among the published ones gets a file of the cells that it shows."""
    page = BeautifulSoup(text, "html.parser")
    if not page.table:
        return _named(text)
    if not tables or not (static / "tables" / f"{tables[0]}.csv").exists():
        tables = [own_name]
        rows = ([cell.text for cell in row.select("th, td")] for row in page.select("tr"))
        with (static / "tables" / f"{own_name}.csv").open(
            "w", encoding="utf-8", newline=""
        ) as file:
            csv.writer(file).writerows(rows)
    _drop_constant_columns(page)
    return f"{_named(str(page))}<p>{links_to(tables)}</p>"


def prepare(cell: Any, name: str, static: Path) -> list[str]:
    """Rewrite a cell's outputs, whose files are called after ``name``. Returns its figures."""
    figures, outputs, remaining = [], [], iter(cell.outputs)
    for output in remaining:
        data, own_name = output.get("data", {}), f"{name}-{len(outputs) + 1}"
        if png := data.get("image/png"):
            (static / "figures" / f"{own_name}.png").write_bytes(base64.b64decode(png))
            tables = _made_from(next(remaining))  # its caption
            address = f"../_static/figures/{own_name}.png"
            figures.append(_figure(address, output.metadata["image/png"], tables))
            output = new_output("display_data", {"text/html": figures[-1]})
        elif text := data.get("text/html"):
            data["text/html"] = _with_numbers(text, _made_from(output), own_name, static)
        outputs.append(output)

    for tag, (make, table) in explorables.BY_TAG.items():
        if has_tag(cell, tag):
            figure = make().replace("</figcaption>", f"{links_to([table])}</figcaption>")
            outputs.insert(0, new_output("display_data", {"text/html": figure}))
    cell.outputs = outputs
    return figures

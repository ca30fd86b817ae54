"""The report: one page with its figures inside, and with no user's id or history."""

import base64
from collections.abc import Callable
from pathlib import Path
from typing import Any

from recfolio.report.html import TEMPLATES
from recfolio.report.words import listed

Record = dict[str, Any]
PERSONAL_FILES = ("splits/", "lists/", "tables/example_lists.csv", "tables/before_and_after.csv")
PERSONAL_PARAMETERS = ("user", "favourites")
# Whose summary opens the report, and then the order of the sections.
ORDER = ("03", "04", "05", "06", "07", "08")


def _place(record: Record) -> tuple[bool, int, str]:
    number, is_titled = record["name"][:2], record["parameters"].get("title")
    return not is_titled, ORDER.index(number) if number in ORDER else len(ORDER), record["name"]


def _shown(value: Any) -> bool:
    return value is not None and value not in ([], {})


def index_page(manifest: dict[str, Any], locate: Callable[[Record, str], Path]) -> str:
    """``locate`` says where one of a record's files is just now."""

    def inside(record: Record, block: Record) -> Record:
        picture = locate(record, block["files"][0]) if block["files"][0].endswith(".png") else None
        png = picture.read_bytes() if picture and picture.is_file() else b""
        return block | {"png": base64.b64encode(png).decode()}

    sections = []
    for record in sorted(manifest["notebooks"].values(), key=_place):
        public = (b for b in record["blocks"] if not b["files"][0].startswith(PERSONAL_FILES))
        given = record["parameters"].items()
        parameters = {k: v for k, v in given if _shown(v) and k not in PERSONAL_PARAMETERS}
        blocks = [inside(record, block) for block in public]
        sections.append(record | {"blocks": blocks, "parameters": parameters})

    lead: Record = next((s for s in sections if s.get("summary")), sections[0] if sections else {})
    opening = [block for block in lead.get("blocks", ()) if block.get("lead")]
    data = lead.get("data", {})
    files = [file for record in sections for file in record["files"]]
    return TEMPLATES.get_template("index.html").render(
        title=lead.get("report_title")
        or f"Recommenders on {listed(data) if data else 'your data'}",
        lead=lead,
        warnings=dict.fromkeys(text for s in sections for text in s.get("warnings", ())),
        opening=opening,
        sections=sections,
        skipped=manifest["skipped"],
        personal=[name for name in PERSONAL_FILES if any(f.startswith(name) for f in files)],
    )

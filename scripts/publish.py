"""Rewrite the committed notebooks' outputs and the README's results from the real datasets.

    python scripts/publish.py [RUN_FOLDER]

With a folder, a finished run with default parameters is published instead of a new one.
"""

import json
import re
import shutil
import sys
from pathlib import Path

import pandas as pd

from recfolio import RecfolioError, load, notebooks, runner
from recfolio.paper.claims import FAILS, HOLDS, UNRESOLVED, UNTESTABLE
from recfolio.released import sentences, views
from recfolio.report.tables import View

ROOT = Path(__file__).resolve().parents[1]
NEEDED = ("lastfm", "ml-1m", "ml-100k", "ml-latest-small")


def markdown(table: pd.DataFrame) -> str:
    view = View.of(table, "")
    rows = [view.header, ["---"] * len(view.header), *view.rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def headline(tables: Path) -> str:
    table2 = pd.read_csv(tables / "table2_comparison.csv").query("dataset == 'lastfm'")
    figure2 = pd.read_csv(tables / "figure2_comparison.csv")
    said = [
        *sentences.against_paper(table2, "Table 2", "algorithm"),
        *sentences.against_paper(figure2, "Figure 2", "k"),
    ]
    shown = views.differences(table2, "algorithm").drop(columns="dataset")
    return f"{markdown(shown)}\n\n{' '.join(said)}"


def verdicts(tables: Path) -> str:
    claims = pd.read_csv(tables / "claims.csv")
    claims = claims[claims["source"].eq("the paper's data") & claims["verdict"].ne(UNTESTABLE)]
    rows = [
        {"dataset": dataset, "protocol": protocol}
        | {
            verdict.capitalize(): ", ".join(map(str, judged["claim"][judged["verdict"] == verdict]))
            for verdict in (HOLDS, FAILS, UNRESOLVED)
        }
        for (dataset, protocol), judged in claims.groupby(["dataset", "protocol"])
    ]
    return markdown(pd.DataFrame(rows))


def check_defaults(out: Path) -> None:
    records = json.loads((out / "manifest.json").read_text(encoding="utf-8"))["notebooks"]
    if not set(NEEDED) <= {name for record in records.values() for name in record["data"]}:
        raise RecfolioError(f"Publishing needs a run on all of {', '.join(NEEDED)}.")
    for path in notebooks.shipped_notebooks():
        ran, current = (notebooks.read(p).cells for p in (out / "notebooks" / path.name, path))
        if [cell.source for cell in ran] != [cell.source for cell in current]:
            raise RecfolioError(f"{path.name} was run with other parameters, or has changed since.")


def main() -> None:
    out = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "results"
    if not sys.argv[1:]:
        for name in NEEDED:
            load(name)
        runner.run([], {}, out)
    check_defaults(out)
    for path in notebooks.shipped_notebooks():
        shutil.copyfile(out / "notebooks" / path.name, path)
    shutil.copyfile(out / "figures" / "figure2.png", ROOT / "docs" / "figure2.png")
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    for block in (headline, verdicts):
        start, end = f"<!-- {block.__name__} -->", f"<!-- /{block.__name__} -->"
        text = f"{start}\n{block(out / 'tables')}\n{end}"
        readme = re.sub(f"{start}.*{end}", text, readme, flags=re.DOTALL)
    (ROOT / "README.md").write_text(readme, encoding="utf-8")


if __name__ == "__main__":
    try:
        main()
    except RecfolioError as error:
        sys.exit(f"Error: {error}")

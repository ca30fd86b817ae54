"""The code in a result folder that is not ours, which `verify` runs only when it is told to."""

import re
from collections.abc import Iterator
from pathlib import Path

from recfolio.errors import RecfolioError
from recfolio.notebook.files import shipped_notebooks
from recfolio.report.record import Record
from recfolio.report.words import listed
from recfolio.run.inputs import texts_in
from recfolio.run.manifest import read_records
from recfolio.run.rerun import require_inside, stored_notebook, stored_parameters
from recfolio.settings import Settings, gather_dotted

IMPORTABLE = (".py", ".pyc", ".pyd", ".so")
# These may name FILE.py:NAME or MODULE:NAME, which is then imported from anywhere.
NAMING_CODE = (
    "algorithms",
    "extra_algorithms",
    "metrics",
    "extra_metrics",
    "objective",
    "require",
    "hyperparameters",
)


def _references(record: Record, folder: Path) -> Iterator[str]:
    parameters = gather_dotted(stored_parameters(record, folder)[0])
    named = {name: parameters[name] for name in NAMING_CODE if name in parameters}
    settings = Settings(**named)
    for text in texts_in([getattr(settings, name) for name in named]):
        if ":" in text:
            yield re.sub(r"^[\w-]+ *= *", "", text)


def _named_code(folder: Path) -> Iterator[str]:
    for record in read_records(folder).values():
        require_inside(record, folder)
        for run in record.runs or ():
            yield from _named_code(folder / run.folder)
        if record.runs is None:
            if (notebook := stored_notebook(record, folder)) not in shipped_notebooks():
                yield str(notebook)
            references = _references(record, folder)
            yield from (one for one in references if not _is_held(one, folder))


def _is_held(reference: str, folder: Path) -> bool:
    file = folder / reference.rpartition(":")[0]
    return file.suffix == ".py" and file in folder.rglob("*.py")


def refuse_foreign_code(folder: Path) -> None:
    files = (str(path) for path in sorted(folder.rglob("*")) if path.suffix in IMPORTABLE)
    if found := dict.fromkeys([*files, *_named_code(folder)]):
        raise RecfolioError(
            f"{folder} holds or names code that is not recfolio's: {listed(found)}. Verifying "
            "would run it with your rights, so nothing was run. Read it, and then give --trust."
        )

"""The shipped notebooks: finding them, their parameters, and tidying them."""

import ast
import hashlib
import re
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal

import nbformat
from pydantic import BaseModel, ValidationError

from recfolio.errors import RecfolioError, unknown
from recfolio.locations import shipped
from recfolio.notebook.parameters import annotations, assignments, kind_of, misspelt
from recfolio.settings import Settings, expand, is_valid

KEPT = ("tags", "nbgrader", "jupyter")
# papermill injects values after the cell tagged "parameters", so the folded ones stand before it.
_PARAMETERS = ("more-parameters", "parameters")
PROGRESS = re.compile(
    r"(?m)\r[^\r\n]*|^.*: \d+ of \d+ jobs are done\.\n|^.* likely to take .* on this machine\.\n"
)


def shipped_notebooks() -> list[Path]:
    return sorted(shipped("notebooks").glob("[0-9][0-9]_*.ipynb"))


def find(name: str) -> Path:
    """A notebook by its number, its name or its path."""
    if name.endswith(".ipynb") and Path(name).is_file():
        return Path(name)
    for path in shipped_notebooks():
        number, _, title = path.stem.partition("_")
        if name in (number, number[1], title, path.stem, path.name):
            return path
    raise unknown("notebook", name, [path.stem for path in shipped_notebooks()])


def read(path: Path) -> Any:
    try:
        return nbformat.read(path, as_version=4)
    except (OSError, ValueError, nbformat.ValidationError) as error:
        raise RecfolioError(f"{path} is not a notebook that can be read: {error}") from None


def has_tag(cell: Any, tag: str) -> bool:
    return tag in cell.metadata.get("tags", ())


def _tagged(cell: Any, *tags: str) -> bool:
    return any(has_tag(cell, tag) for tag in tags)


def title(notebook: Any) -> str:
    texts = (cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    return next(texts, "Notebook").partition("\n")[0].lstrip("# ")


class Reads(BaseModel, extra="forbid"):
    default: list[str]
    prepare: Literal["bias", "comparative", "own"] | None = None
    always: bool = False


class About(BaseModel, extra="forbid"):
    """What a notebook says of itself, under ``recfolio`` in its metadata: see development.md."""

    options: list[str] = []
    reads: list[Reads] = []
    algorithms: list[str] | None = None
    own_rows: list[str] | None = None
    least_splits: int = 1
    code: str | None = None
    reproduces: str | None = None
    runs_on_own_data: bool = False
    suits_the_data: bool = False
    on_request: bool = False
    starts_first: bool = False


def code_hash(notebook: Any) -> str:
    """Of the code before the exercises, less the parameters."""
    cells = takewhile(lambda cell: not has_tag(cell, "answer"), notebook.cells)
    code = (cell for cell in cells if cell.cell_type == "code")
    sources = [
        cell.source for cell in code if not _tagged(cell, *_PARAMETERS, "injected-parameters")
    ]
    return hashlib.sha256(repr(sources).encode()).hexdigest()[:16]


def code_of(notebook: Any) -> list[str]:
    """All that it runs, less the parameters that papermill has put in."""
    cells = (cell for cell in notebook.cells if cell.cell_type == "code")
    return [cell.source for cell in cells if not has_tag(cell, "injected-parameters")]


def about_of(notebook: Any) -> About:
    """What it says of its own code no longer counts once that code has been edited."""
    try:
        about = About.model_validate(notebook.metadata.get("recfolio", {}))
    except ValidationError as error:
        raise RecfolioError(f"The notebook's recfolio metadata cannot be read: {error}") from None
    return about if about.code in (None, code_hash(notebook)) else About(options=about.options)


@dataclass(frozen=True)
class Declared:
    """A notebook's parameters. An executed one also has those that were ``injected``.

    `Settings` knows those that are ``checked``. The others are the notebook's own, with ``types``.
    """

    defaults: dict[str, Any]
    injected: dict[str, Any]
    checked: set[str]
    types: dict[str, Any]

    @property
    def values(self) -> dict[str, Any]:
        return self.defaults | self.injected


def parameters_source(notebook: Any, tags: tuple[str, ...] = _PARAMETERS) -> str:
    return "\n".join(cell.source for cell in notebook.cells if _tagged(cell, *tags))


def _means_the_same(name: str, default: object) -> bool:
    """Whether `Settings` takes this default for its parameter of that name, as it is."""
    if not is_valid(name, default):
        return False
    return default in (None, Settings(**{name: default}).model_dump(mode="json")[name])


def declared(path: Path) -> Declared:
    notebook = read(path)
    try:
        own, injected = (
            {
                name: ast.literal_eval(v)
                for name, v in assignments(parameters_source(notebook, tags)).items()
            }
            for tags in (_PARAMETERS, ("injected-parameters",))
        )
    except (SyntaxError, ValueError):
        raise RecfolioError(f"{path}: the parameters cell may hold only plain values.") from None
    rest = "\n".join(cell.source for cell in notebook.cells if not _tagged(cell, *_PARAMETERS))
    options = expand(about_of(notebook).options)
    defaults = Settings().model_dump(mode="json", include=set(options)) | own
    unused = set(own) - set(Settings.model_fields) - set(re.findall(r"\w+", rest))
    for message in misspelt(unused, set(defaults) - unused):
        raise RecfolioError(f"{path.name}: {message}")
    checked = set(defaults) & set(Settings.model_fields)
    if "recfolio" not in notebook.metadata:  # no copy, so a name may mean something else in it
        checked = {name for name in checked if _means_the_same(name, defaults[name])}
    types = {name: kind_of(value) for name, value in own.items()}
    types |= annotations(parameters_source(notebook))
    kept = {name: value for name, value in injected.items() if name in defaults and name != "out"}
    return Declared(defaults, kept, checked, types)


def parameters(path: Path) -> dict[str, Any]:
    """The names that a notebook accepts, with their defaults."""
    return declared(path).defaults


def tidy(notebook: Any) -> None:
    """Remove progress bars, timings and anything else that changes from run to run."""
    notebook.metadata = {
        **{name: value for name, value in notebook.metadata.items() if name == "recfolio"},
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
    }
    for cell in notebook.cells:
        cell.metadata = {name: cell.metadata[name] for name in KEPT if cell.metadata.get(name)}
        if cell.cell_type == "code":
            for output in cell.outputs:
                if output.get("name") == "stderr":
                    output.text = PROGRESS.sub("", output.text).strip()
            cell.outputs = [output for output in cell.outputs if output.get("text") != ""]

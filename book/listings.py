"""The code of the algorithms and the equations, as pages that the chapters link to."""

import ast
import inspect
import re
from pathlib import Path
from typing import Any

import recfolio as rf
from recfolio.core import equations

LIBRARY = Path(rf.__file__).parent
FOLDERS = ("core", "algorithms")
MENTION = re.compile(r"(?<!\[)`(rf|equations)\.(\w+)`")


def _page_of(file: Path) -> str:
    return f"code/{file.parent.name}-{file.stem}.md"


def address(thing: Any) -> str | None:
    """The place of a class or a function in the book, if the book has its file."""
    if not (inspect.isclass(thing) or inspect.isfunction(thing)):
        return None
    file = Path(inspect.getfile(thing))
    return f"{_page_of(file)}#{thing.__name__.lower()}" if file.parent.name in FOLDERS else None


def linked(text: str) -> str:
    """A chapter's text, in which a name such as `rf.IKNN` links to its code."""

    def link(found: re.Match[str]) -> str:
        place = address(getattr({"rf": rf, "equations": equations}[found[1]], found[2]))
        return f"[{found[0]}](../{place})" if place else found[0]

    return MENTION.sub(link, text)


def _listing(file: Path) -> str:
    """The whole file, with a heading before each class and function."""
    source = file.read_text("utf-8")
    lines, starts = source.splitlines(), {0: ""}
    for node in ast.parse(source).body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            starts[min(one.lineno for one in (node, *node.decorator_list)) - 1] = node.name
    parts = [f"# {file.parent.name}/{file.name}"]
    for (start, name), end in zip(starts.items(), [*list(starts)[1:], len(lines)], strict=True):
        code = "\n".join(lines[start:end]).strip()
        parts += [f"## `{name}`" * bool(name), f"````python\n{code}\n````"]
    return "\n\n".join(parts)


def pages() -> dict[str, str]:
    files = [file for name in FOLDERS for file in sorted((LIBRARY / name).glob("[!_]*.py"))]
    guide = ast.get_docstring(ast.parse((LIBRARY / "core" / "__init__.py").read_text("utf-8")))
    contents = "\n".join(Path(_page_of(file)).stem for file in files)
    index = (
        "# The code\n\nThese are the library's own files. The folder `core` is the paper, and "
        "`algorithms` has the later algorithms and the re-rankers.\n\n"
        f"```text\n{guide}\n```\n\n```{{toctree}}\n:maxdepth: 1\n\n{contents}\n```\n"
    )
    return {"code/index.md": index} | {_page_of(file): _listing(file) for file in files}

"""A notebook's parameters: plain variables, checked and converted where they stand."""

import ast
import sys
from collections.abc import Iterable, MutableMapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from recfolio.errors import RecfolioError, nearest, unknown
from recfolio.settings import Listed, Settings, is_valid, literal

INJECTED = "# Parameters\n"  # how papermill's cell begins
DECLARED = "_recfolio_parameters"


def assignments(source: str) -> dict[str, ast.expr]:
    """The plain assignments of a cell."""
    found: dict[str, ast.expr] = {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            found |= {one.id: node.value for one in targets if isinstance(one, ast.Name)}
    return found


def kind_of(default: Any) -> Any:
    """The type that text is converted to, for a notebook's own parameter with this default."""
    if default is None:
        return Annotated[Any, BeforeValidator(literal)]
    if isinstance(default, list | tuple):
        inner: Any = kind_of(default[0] if default else None)
        return Annotated[list[inner], Listed]
    if type(default) is int:
        return Annotated[int | float, Field(union_mode="left_to_right")]
    return type(default)


def annotations(source: str) -> dict[str, Any]:
    """The types that a cell declares, where they are plain ones."""
    plain = {"int": int, "float": float, "bool": bool, "str": str}
    return {
        node.target.id: plain[text] if text == name else plain[name] | None
        for node in ast.parse(source).body
        if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name)
        if (name := (text := ast.unparse(node.annotation)).removesuffix(" | None")) in plain
    }


def _is_literal(node: ast.expr) -> bool:
    return not any(isinstance(part, ast.Name) for part in ast.walk(node))


def _only_assigned(source: str) -> list[str]:
    """The names that a cell sets, if it does nothing else."""
    try:
        plain = all(isinstance(n, ast.Assign | ast.AnnAssign) for n in ast.parse(source).body)
    except SyntaxError:
        return []
    return list(assignments(source)) if plain else []


def refuse_unknown_injected(history: list[str], accepted: Iterable[str] = ()) -> None:
    """papermill only warns of an unknown parameter. Its cell comes right after the notebook's."""
    for folded, declared, injected in zip(["", *history], history, history[1:], strict=False):
        if injected.startswith(INJECTED) and (own := assignments(declared)):
            for name in assignments(injected):
                if name not in (known := dict.fromkeys([*own, *_only_assigned(folded), *accepted])):
                    raise unknown("parameter", name, known)


def misspelt(names: Iterable[str], known: Iterable[str]) -> list[str]:
    """A message for each name that is nearly a parameter's."""
    known = list(known)
    messages = []
    for name in (name for name in names if name not in known):
        if near := nearest(name, known, cutoff=0.75):
            messages.append(f"{name!r} is no parameter of this notebook. Did you mean {near!r}?")
    return messages


class Parameters:
    """The live values of the parameters in a notebook's ``globals()``.

    They are the known names that were set when it was first made or in a parameters cell since.
    """

    def __init__(self, namespace: MutableMapping[str, Any]) -> None:
        self._namespace = namespace
        present = [name for name in Settings.model_fields if name in namespace]
        self.names: list[str] = namespace.setdefault(DECLARED, present)
        history = namespace.get("In", [])
        refuse_unknown_injected(history, self.names)
        own_cells = (cell for cell in history[::-1] if not cell.startswith(INJECTED))
        self.typed: dict[str, Any] = {}
        self._kept = {name: namespace[name] for name in self.names}
        self._seen = dict(self._kept)
        self._convert(next(filter(self._sets_one, own_cells), ""))

    def _sets_one(self, source: str) -> bool:
        return not set(self.names).isdisjoint(_only_assigned(source))

    def _values(self) -> dict[str, Any]:
        """A reader's own variable may have a parameter's name. That parameter then stays put."""
        for name in self.names:
            if (value := self._namespace.get(name)) is not self._seen.get(name):
                self._seen[name] = value
                if is_valid(name, value):
                    self._kept[name] = value
                else:
                    print(
                        f"Your variable {name} hides a parameter, which the page keeps at "
                        f"{self._kept.get(name)!r}. Give yours another name.",
                        file=sys.stderr,
                    )
        return self._kept

    @property
    def now(self) -> Settings:
        return Settings(**self._values())

    def _convert(self, source: str) -> None:
        """Turn text such as ``false`` or ``a,b``, as papermill passes it, into what it means."""
        literals = {name for name, node in assignments(source).items() if _is_literal(node)}
        for message in misspelt(literals - set(Settings.model_fields), self.names):
            print(message, file=sys.stderr)
        for name in literals & set(self.names):  # typed as a parameter, so a bad value is an error
            self._seen[name] = self._kept[name] = self._namespace[name]
        self.typed = dict(self._values())
        checked = self.now
        for name in (name for name in self.names if self._seen.get(name) is self._kept.get(name)):
            value = list(value) if isinstance(value := getattr(checked, name), tuple) else value
            self._namespace[name] = self._seen[name] = self._kept[name] = value

    def after_cell(self, result: Any) -> None:
        """Check a parameters cell as soon as it has been run again."""
        is_current = self._namespace.get(DECLARED) is self.names  # not after a %reset
        if is_current and result and self._sets_one(source := result.info.raw_cell):
            self.names += set(_only_assigned(source)) & set(Settings.model_fields) - set(self.names)
            try:
                self._convert(source)
            except RecfolioError as error:
                print(error, file=sys.stderr)

    def watch(self) -> None:
        if get_shell := self._namespace.get("get_ipython"):
            hooks = get_shell().events.callbacks["post_run_cell"]
            hooks[:] = [h for h in hooks if not isinstance(getattr(h, "__self__", 0), Parameters)]
            hooks.append(self.after_cell)

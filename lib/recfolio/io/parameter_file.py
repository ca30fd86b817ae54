"""papermill's file of parameters."""

import json
from pathlib import Path
from typing import Any

import yaml
from papermill.iorw import NoDatesSafeLoader

from recfolio.errors import RecfolioError
from recfolio.settings import MOST_DEPTH, Settings, literal

MOST_BYTES = 1_000_000
MOST_VALUES = 100_000


class _TextLoader(yaml.BaseLoader):
    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value]
        for key in (key for key in keys if keys.count(key) > 1):
            raise yaml.YAMLError(f"{key} is given twice. Remove one of them.")
        return super().construct_mapping(node, deep)

    def construct_scalar(self, node: Any) -> Any:
        return _Quoted(node.value) if node.style else node.value


class _Quoted(str):
    """Text that stays text inside a list."""


def _inner(value: Any, text: Any) -> Any:
    """Inside a list, numbers are as Python reads them: 1e-3 is one, and 010 is not 8."""
    if isinstance(value, list):
        return list(map(_inner, value, text))
    if isinstance(value, dict):
        return dict(zip(value, map(_inner, value.values(), text.values()), strict=True))
    return None if value is None else str(text) if isinstance(text, _Quoted) else literal(text)


def _as_typed(name: str, value: Any, text: Any) -> Any:
    """What -p would give. YAML would take the user 010 for 8, and the title No for false."""
    if name == "hyperparameters" and isinstance(value, dict):
        return {
            str(key): _as_typed(f"{key}.", value.get(key, own), own) for key, own in text.items()
        }
    if value is None or (
        isinstance(value, bool) and "." not in name and name not in Settings.model_fields
    ):
        return value
    is_text = name in Settings.model_fields or isinstance(text, str)
    return json.loads(json.dumps(text)) if is_text else _inner(value, text)


def _check_size(raw: bytes, path: Path) -> None:
    """Count the values as they would be once each alias is replaced, without doing that."""
    anchors: dict[str | None, tuple[int, int]] = {}  # each one's number of values, and its depth
    opened: list[tuple[str | None, int]] = []
    depths = [0]
    count = 0
    for event in yaml.parse(raw):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
            depths.append(0)
            count += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            anchors[anchor] = count - before, depths.pop() + 1
            depths[-1] = max(depths[-1], anchors[anchor][1])
        elif isinstance(event, yaml.AliasEvent):
            is_inside_itself = any(event.anchor == anchor for anchor, _ in opened)
            size, depth = anchors.get(event.anchor, (1, 0))
            depths[-1] = MOST_DEPTH if is_inside_itself else max(depths[-1], depth)
            count += size
        elif isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = 1 + len(event.value) // 100, 0
            count += anchors[event.anchor][0]
        if len(opened) + depths[-1] > MOST_DEPTH:
            raise RecfolioError(f"{path} is nested more deeply than the limit of {MOST_DEPTH}.")
        if count > MOST_VALUES:
            raise RecfolioError(
                f"{path} has more than the limit of {MOST_VALUES:,} values, with its aliases."
            )


def read_yaml(path: Path, *loaders: Any) -> list[Any]:
    """The content, as each of the loaders has it."""
    with path.open("rb") as file:
        raw = file.read(MOST_BYTES + 1)
    if len(raw) > MOST_BYTES:
        raise RecfolioError(f"{path} is beyond the limit of {MOST_BYTES:,} bytes for parameters.")
    try:
        _check_size(raw, path)
        return [yaml.load(raw, loader) for loader in loaders]
    except yaml.YAMLError as error:
        raise RecfolioError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None


def read_parameters(path: Path) -> dict[str, Any]:
    typed, text = read_yaml(path, NoDatesSafeLoader, _TextLoader)
    if not isinstance(typed := {} if typed is None else typed, dict):
        raise RecfolioError(f"{path} must have a line for each parameter, such as 'seed: 7'.")
    return {str(name): _as_typed(str(name), v, text.get(name, v)) for name, v in typed.items()}

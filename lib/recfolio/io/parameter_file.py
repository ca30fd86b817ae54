"""papermill's file of parameters."""

import json
from pathlib import Path
from typing import Any

import yaml
from papermill.iorw import NoDatesSafeLoader

from recfolio.errors import RecfolioError
from recfolio.settings import Settings, literal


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


def read_parameters(path: Path) -> dict[str, Any]:
    try:
        typed, text = (
            yaml.load(path.read_bytes(), kind) for kind in (NoDatesSafeLoader, _TextLoader)
        )
    except yaml.YAMLError as error:
        raise RecfolioError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(typed := {} if typed is None else typed, dict):
        raise RecfolioError(f"{path} must have a line for each parameter, such as 'seed: 7'.")
    return {str(name): _as_typed(str(name), v, text.get(name, v)) for name, v in typed.items()}

"""papermill's file of parameters."""

from pathlib import Path
from typing import Any

import yaml
from papermill.iorw import NoDatesSafeLoader

from recfolio.errors import RecfolioError
from recfolio.settings import Settings


class _TextLoader(yaml.BaseLoader):
    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value]
        for key in (key for key in keys if keys.count(key) > 1):
            raise yaml.YAMLError(f"{key} is given twice. Remove one of them.")
        return super().construct_mapping(node, deep)


def _as_typed(value: Any, text: Any) -> Any:
    """YAML would take the user 010 for 8, and the title No for false."""
    if isinstance(value, dict):  # such as hyperparameters, whose lists hold numbers
        kept = {k: v for k, v in value.items() if isinstance(v, list | dict | bool | None)}
        return text | kept
    return None if value is None else text


def read_parameters(path: Path) -> dict[str, Any]:
    try:
        typed, text = (
            yaml.load(path.read_bytes(), kind) for kind in (NoDatesSafeLoader, _TextLoader)
        )
    except yaml.YAMLError as error:
        raise RecfolioError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(typed := {} if typed is None else typed, dict):
        raise RecfolioError(f"{path} must have a line for each parameter, such as 'seed: 7'.")
    return {
        str(name): _as_typed(value, text.get(name, value))
        if name in Settings.model_fields
        else value
        for name, value in typed.items()
    }

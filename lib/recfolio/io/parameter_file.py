"""papermill's file of parameters."""

from pathlib import Path
from typing import Any

import yaml
from papermill.iorw import NoDatesSafeLoader

from recfolio.errors import RecfolioError
from recfolio.settings import Settings


def read_parameters(path: Path) -> dict[str, Any]:
    try:
        typed, as_text = (
            yaml.load(path.read_bytes(), kind) for kind in (NoDatesSafeLoader, yaml.BaseLoader)
        )
    except yaml.YAMLError as error:
        raise RecfolioError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(typed := {} if typed is None else typed, dict):
        raise RecfolioError(f"{path} must have a line for each parameter, such as 'seed: 7'.")
    # YAML would take the user 010 for 8, and the title No for false.
    return {
        str(name): as_text.get(name, value)
        if name in Settings.model_fields and value is not None
        else value
        for name, value in typed.items()
    }

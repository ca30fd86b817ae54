"""Where the shipped files and the datasets are, and the environment's switches."""

import os
from pathlib import Path

from platformdirs import user_cache_dir

PACKAGE = Path(__file__).resolve().parent
IN_CHECKOUT = not (PACKAGE / "_notebooks").is_dir()
STAGING = "RECFOLIO_STAGING"  # set by the runner: where a notebook's files and record go
SEARCHES = "RECFOLIO_SEARCHES"  # set by verify: the stored searches of the notebook that runs
WATCHED = "RECFOLIO_WATCHED"  # set by the runner: whether its standard error is a terminal
RECORD = "record.json"


def is_on(variable: str) -> bool:
    return os.environ.get(variable, "").strip().lower() not in ("", "0", "false", "no", "off")


def shipped(folder: str) -> Path:
    """The ``notebooks`` or ``data`` folder, in a checkout or in the installed package."""
    return PACKAGE.parents[1] / folder if IN_CHECKOUT else PACKAGE / f"_{folder}"


def user_data_folder() -> Path:
    return Path(user_cache_dir("recfolio")) / "data"


def data_folder() -> Path:
    default = shipped("data") if IN_CHECKOUT else user_data_folder()
    return Path(os.environ.get("RECFOLIO_DATA") or default).expanduser()

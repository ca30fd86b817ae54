"""The splits of notebook 07, written for other tools without fitting anything."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from recfolio.report.exports import write_splits
from recfolio.run.folder import refuse_losses
from recfolio.run.plan import DataCheck, plan

WITHOUT_LISTS = dict.fromkeys(("lists", "baseline", "ours"))  # the lists are yet to be made


def write_study_splits(parameters: dict[str, Any], out: Path) -> list[Path]:
    """They lie as in a run's folder. No file is replaced by one that differs from it."""
    check = DataCheck(strict=True)
    check(plan(["07"], parameters | WITHOUT_LISTS))
    with TemporaryDirectory() as temporary:
        staged = Path(temporary, "splits")
        for name, task in check.tasks_by_name.items():
            write_splits(task.splits, task.validations, staged / f"{name}-study")
        new = {str(file.relative_to(temporary)): file for file in sorted(staged.rglob("*.csv"))}
        refuse_losses(out, new, (), ())
        shutil.copytree(staged, out / "splits", dirs_exist_ok=True)
    return [out / file for file in new]

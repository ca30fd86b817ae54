"""The splits of notebook 07, written for other tools without fitting anything."""

from pathlib import Path
from typing import Any

from recfolio.report.exports import write_splits
from recfolio.run.inputs import own_files
from recfolio.run.plan import DataCheck, plan
from recfolio.storage import transaction
from recfolio.storage.files import is_private
from recfolio.storage.ownership import files_under, refuse_losses

WITHOUT_LISTS = dict.fromkeys(("lists", "baseline", "ours"))  # the lists are yet to be made


def write_study_splits(parameters: dict[str, Any], out: Path) -> list[Path]:
    """They lie as in a run's folder. No file is replaced by one that differs from it."""
    steps = plan(["07"], parameters | WITHOUT_LISTS)
    check = DataCheck(strict=True)
    check(steps)
    private = is_private(own_files(steps), out)
    with transaction.staging(out, private) as staged:
        for name, task in check.tasks_by_name.items():
            write_splits(task.splits, task.validations, staged / "07" / "splits" / f"{name}-study")
        new = files_under(staged / "07")
        with transaction.locked(out, private):
            refuse_losses(out, new)
            transaction.change(out, new, (), private)
    return [out / file for file in new]

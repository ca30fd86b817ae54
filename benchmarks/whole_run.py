"""Time whole runs of one or more checkouts, in the same environment and the same sitting.

    git worktree add ../release 7aa440e
    python benchmarks/whole_run.py ../release .

Compiling is left out: each checkout first runs every algorithm once.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from scale import generate

WIDE = (20_000, 105_000, 1_000_000, 3000.0)  # users, items, likes and the size of the head
COMPILE = """
import recfolio as rf
data = rf.load("sample").interactions
others = ["popular", "uknn", "iknn", "ease", "rp3beta", "mmr", "calibration"]
rf.experiment(data, [rf.RandomSplit()], others)
for factors in (8, 32, 64, 128, 256):
    rf.WMF(factors, 1).fit(data).recommend()
"""


def seconds(checkout: Path, cache: Path, *arguments: object) -> float:
    environment = os.environ | {"PYTHONPATH": str(checkout / "lib"), "RECFOLIO_CACHE": str(cache)}
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, env=environment, check=True, stdout=sys.stderr)
    return time.perf_counter() - start


def measure(checkout: Path, folder: Path) -> dict[str, float]:
    generate(*WIDE).to_csv(folder / "wide.csv", index=False)
    wide = "--data", folder / "wide.csv", "-p", "algorithms", "uknn", "-p", "tune", "false"
    wide += "-p", "min_item_users", "1"
    tasks = {
        "00 to 09, no cache": ("--out", folder / "first"),
        "00 to 09, from the cache": ("--out", folder / "second"),
        "08 on a wide catalog": ("08", *wide, "--out", folder / "wide"),
    }
    seconds(checkout, folder / "unused", "-c", COMPILE)
    return {
        name: seconds(checkout, folder / "cache", "-m", "recfolio", "run", *arguments)
        for name, arguments in tasks.items()
    }


def main() -> None:
    times = {}
    for checkout in sys.argv[1:] or ["."]:
        with tempfile.TemporaryDirectory() as folder:
            times[checkout] = measure(Path(checkout).resolve(), Path(folder))
    print(pd.DataFrame(times).round().to_string())


if __name__ == "__main__":
    main()

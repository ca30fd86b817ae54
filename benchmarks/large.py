"""Time and peak memory of notebook 07, untuned and with one split, at the size of MovieLens 20M.

python benchmarks/large.py
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
from scale import generate

LIKES = (137_000, 20_000, 10_000_000, 100.0)  # users, items, likes and the size of the head


def resident_bytes(process: psutil.Process) -> int:
    """Of the command and its kernel together."""
    with suppress(psutil.Error):
        return sum(one.memory_info().rss for one in (process, *process.children(recursive=True)))
    return 0


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        generate(*LIKES).to_csv(Path(folder, "likes.csv"), index=False)
        words = "-m recfolio run 07 --data likes.csv -p tune false -p splits 1"
        command, environment = [sys.executable, *words.split()], {"RECFOLIO_CACHE": "off"}
        start, peak = time.perf_counter(), 0
        run = psutil.Popen(command, cwd=folder, env=os.environ | environment)
        while run.poll() is None:
            peak = max(peak, resident_bytes(run))
            time.sleep(0.2)
        if run.returncode:
            raise subprocess.CalledProcessError(run.returncode, command)
        print(f"{time.perf_counter() - start:.0f} s, and {peak / 1e9:.1f} GB at most.")
        print(pd.read_csv(Path(folder, "results/tables/study_times.csv")).round(1))


if __name__ == "__main__":
    main()

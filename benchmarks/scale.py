"""Time and peak memory on generated, long-tailed data. Writes results/scale.csv and scale.png.

Each measurement runs in a process of its own, with the result cache off.
"""

import multiprocessing
import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import recfolio as rf
from recfolio.report.style import NEUTRAL, log_axis, look, panels, shared_legend

USERS, ITEMS, INTERACTIONS = 6040, 3706, 1_000_209  # MovieLens 1M
SCALES = (1, 2, 5, 10)
PAPER = {"popular": rf.Popular(), "uknn": rf.UKNN(), "iknn": rf.IKNN(), "wmf": rf.WMF()}
ALGORITHMS = PAPER | {"ease": rf.EASE()}
STUDY = "bias analysis"


def generate(users: int, items: int, interactions: int, head: float) -> pd.DataFrame:
    """Log-normal user activity; an item's chance falls as 1 / (rank + head)."""
    random = np.random.default_rng(0)
    activity, appeal = random.lognormal(0, 1, users), 1 / (np.arange(items) + head)
    pairs = np.array([], np.int64)
    while missing := interactions - len(pairs):
        rows = random.choice(users, missing, p=activity / activity.sum())
        columns = random.choice(items, missing, p=appeal / appeal.sum())
        pairs = np.sort(np.concatenate([pairs, rows * items + columns]))
        pairs = pairs[np.diff(pairs, prepend=-1) != 0]
    return pd.DataFrame({"user": pairs // items, "item": pairs % items})


def write(path: Path, shape: tuple[int, int, int, float]) -> None:
    generate(*shape).to_csv(path, index=False)


def measure(path: Path, task: str) -> dict[str, float]:
    """An algorithm's time is for fit and top 10; the study's includes reading the file."""
    start = time.perf_counter()
    if task == STUDY:
        analysis = rf.bias_analysis(path, algorithms=list(PAPER.values()))
        _ = analysis.table2, analysis.significance, analysis.figure1
    else:
        data = rf.load(path).interactions
        start = time.perf_counter()
        ALGORITHMS[task].fit(data).recommend()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    unit = 1 if sys.platform == "darwin" else 1024
    return {"seconds": time.perf_counter() - start, "peak_gb": peak * unit / 1e9}


def draw(table: pd.DataFrame, path: Path) -> None:
    figure, ((seconds, memory),) = panels(1, 2)
    for task, rows in table[table["data"] != "very sparse"].groupby("task", sort=False):
        style = look(task) | ({"color": NEUTRAL, "ls": "--"} if task == STUDY else {})
        seconds.plot(rows["interactions"] / 1e6, rows["seconds"], **style)
        memory.plot(rows["interactions"] / 1e6, rows["peak_gb"], **style)
    log_axis(seconds, "y")
    seconds.set(xlabel="Interactions (millions)", ylabel="Seconds (log scale)")
    memory.set(xlabel="Interactions (millions)", ylabel="Peak memory (GB)", ylim=0)
    figure.suptitle("Generated data (not the paper's)")
    shared_legend(figure)
    figure.savefig(path, dpi=110)


def main() -> None:
    os.environ["RECFOLIO_CACHE"] = "off"
    out = Path("results")
    out.mkdir(exist_ok=True)
    # Users grow with the data, and the catalog with its square root, as from ML-1M to ML-10M.
    cases = {
        f"{scale}x": (USERS * scale, round(ITEMS * scale**0.5), INTERACTIONS * scale, 100.0)
        for scale in SCALES
    }
    cases["very sparse"] = 200_000, 560_000, 2_000_000, 100_000.0
    rows, path = [], out / "generated.csv"
    fresh = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as pool:
        for name, shape in cases.items():
            pool.submit(write, path, shape).result()
            size = pd.read_csv(path).nunique().add_suffix("s").to_dict() | {
                "interactions": shape[2]
            }
            for task in (
                ("popular", "uknn", "iknn") if name == "very sparse" else (*ALGORITHMS, STUDY)
            ):
                rows.append({"data": name, **size, "task": task})
                rows[-1] |= pool.submit(measure, path, task).result()
                print(rows[-1], file=sys.stderr, flush=True)
    path.unlink()
    table = pd.DataFrame(rows)
    table.to_csv(out / "scale.csv", index=False)
    draw(table, out / "scale.png")
    print(table.round(2).to_string(index=False))


if __name__ == "__main__":
    main()

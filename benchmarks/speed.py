"""Time recfolio beside its peers, and write results/benchmark.csv.

python benchmarks/speed.py [DATASET]...
"""

import io
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from peers import TASKS, WMF_SIZES, N
from scipy import sparse

import recfolio as rf
from recfolio.core.experiment import measure
from recfolio.core.splits import RandomSplit
from recfolio.data.filters import all_likes
from recfolio.engine.threads import budget, serial_blas
from recfolio.evaluation.catalog import as_metrics
from recfolio.io.loading import load_available

ROUNDS = 5
precision = rf.METRICS["precision"]
OURS: dict[str, Callable[[rf.Interactions], list[rf.TopN]]] = {
    "uknn": lambda train: [rf.UKNN(k=50).fit(train).recommend(N)],
    "iknn": lambda train: [rf.IKNN(k=300).fit(train).recommend(N)],
    "sweep": lambda train: rf.UKNN().sweep(train, range(10, 201, 10), N, 0),
    "ease": lambda train: [rf.EASE().fit(train).recommend(N)],
    "slim": lambda train: [rf.SLIM().fit(train).recommend(N)],
    "rp3beta": lambda train: [rf.RP3beta().fit(train).recommend(N)],
    "wmf": lambda train: [rf.WMF(**WMF_SIZES["wmf"]).fit(train).recommend(N)],
    "wmf-128": lambda train: [rf.WMF(**WMF_SIZES["wmf-128"]).fit(train).recommend(N)],
}
# Ties and WMF's random start differ between libraries, so precision agrees only closely.
PRECISION_TOLERANCE = 0.02
FIRST_CALL = """
import time, recfolio as rf
toy = rf.Interactions.from_pairs(list("aabbc"), list("xyyzx"))
algorithms = rf.UKNN(), rf.WMF()
start = time.perf_counter()
for algorithm in algorithms:
    algorithm.fit(toy).recommend()
print(time.perf_counter() - start)
"""


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def race(task: str, split: rf.Split) -> pd.DataFrame:
    """Each library's median time. Rounds take turns, so that a slow spell hits all of them."""
    likes = sparse.csr_matrix(split.train.matrix.copy())
    runs: dict[str, Callable[[], Any]] = {"recfolio": partial(OURS[task], split.train)}
    runs |= {name: partial(peer, likes, budget()) for name, peer in TASKS[task].items()}
    first = {name: timed(run) for name, run in runs.items()}
    ours = first["recfolio"][1]
    runs["metrics"] = lambda: [measure(top, split, [N], as_metrics(None), True) for top in ours]
    runs["metrics"]()

    # A peer that took over 10 s and twice the quickest keeps its one time: it cannot win.
    quickest = min(first[name][0] for name in TASKS[task])
    slow = {n for n in TASKS[task] if first[n][0] > max(2 * quickest, 10)}
    times = {name: [first[name][0]] if name in slow else [] for name in runs}
    for _ in range(3 if task == "sweep" else ROUNDS):
        for name in (name for name in runs if name not in slow):
            times[name].append(timed(runs[name])[0])

    lists = {name: replace(ours[-1], ranked=first[name][1]()) for name in TASKS[task]}
    lists["recfolio"] = ours[-1]
    return pd.DataFrame(
        {
            "seconds": {name: statistics.median(values) for name, values in times.items()},
            "precision": {name: precision.measure(top, split)[0] for name, top in lists.items()},
            "shared": {
                name: 1 - ours[-1].missing_from(top).sum() / ours[-1].filled.sum()
                for name, top in lists.items()
            },
        }
    )


def first_call_seconds() -> list[float]:
    """The first call in a new process: with nothing compiled, and then from Numba's cache."""
    with tempfile.TemporaryDirectory() as folder:
        command, env = [sys.executable, "-c", FIRST_CALL], os.environ | {"NUMBA_CACHE_DIR": folder}
        return [float(subprocess.check_output(command, env=env)) for _ in range(2)]


def seconds_for_help() -> float:
    command = [sys.executable, "-m", "recfolio", "--help"]
    return statistics.median(
        timed(partial(subprocess.check_output, command))[0] for _ in range(ROUNDS)
    )


def main() -> None:
    warnings.filterwarnings("ignore", "Method expects CSR input")  # implicit, of its own matrix
    datasets, missing = load_available(sys.argv[1:] or ["ml-1m", "lastfm"], rf.load)
    for reason in missing.values():
        print(reason, file=sys.stderr)
    rows, everything = [], []
    for dataset in datasets:
        split = RandomSplit(0.2, seed=0)(all_likes(dataset).compact())
        for task in TASKS:
            if task == "ease" and len(split.train.items) > 10_000:
                continue  # we invert the users' matrix there, and irspack the far larger one
            print(f"{dataset.name}: {task}", file=sys.stderr, flush=True)
            with serial_blas(), redirect_stdout(io.StringIO()):  # irspack prints progress
                table = race(task, split)
            everything.append(table.assign(dataset=dataset.name, task=task))
            ours, peers = table.loc["recfolio"], table.loc[list(TASKS[task])]
            if (abs(peers["precision"] / ours["precision"] - 1) > PRECISION_TOLERANCE).any():
                sys.exit(f"The libraries do not reach the same precision:\n{table}")
            best = peers.loc[peers["seconds"].idxmin()]
            rows.append(
                {
                    "dataset": dataset.name,
                    "task": task,
                    "ours_s": ours["seconds"],
                    "peer": best.name,
                    "peer_s": best["seconds"],
                    "speedup": best["seconds"] / ours["seconds"],
                    "metrics_s": table.at["metrics", "seconds"],
                    "ours_precision": ours["precision"],
                    "peer_precision": best["precision"],
                    "shared_items": best["shared"],
                }
            )
    out = Path("results")
    out.mkdir(exist_ok=True)
    pd.DataFrame(rows).to_csv(out / "benchmark.csv", index=False)
    pd.concat(everything).to_csv(out / "benchmark_peers.csv", index_label="library")
    print(pd.DataFrame(rows).round(4).to_string(index=False))
    print(f"recfolio --help takes {seconds_for_help():.2f} s.")
    print("First call: {:.1f} s to compile, {:.1f} s once cached.".format(*first_call_seconds()))
    print(f"Threads: {budget()}. Every library's times are in {out / 'benchmark_peers.csv'}.")


if __name__ == "__main__":
    main()

"""Time and peak memory of reading a file, beside pandas. Writes results/reading.csv.

python benchmarks/reading.py
"""

import multiprocessing
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from scale import INTERACTIONS, ITEMS, USERS, generate

import recfolio as rf

ROUNDS = 7
CASES = [("ratings", 1), ("ratings", 5), ("ratings", 10), ("text ids", 10), ("purchases", 10)]
READERS = {
    "pandas": lambda folder: pd.read_csv(folder / "data.csv", engine="pyarrow"),
    "csv": lambda folder: rf.load(folder / "data.csv"),
    "parquet": lambda folder: rf.load(folder / "data.parquet"),
}


def write(folder: Path, layout: str, scale: int) -> None:
    """Rows in a random order. A third of the purchases are repeats."""
    random = np.random.default_rng(0)
    size = INTERACTIONS * scale
    pairs = size * 2 // 3 if layout == "purchases" else size
    table = generate(USERS * scale, round(ITEMS * scale**0.5), pairs, 100.0)
    table = table.iloc[random.permutation(size) % pairs]
    table["quantity" if layout == "purchases" else "rating"] = random.integers(1, 6, size)
    table["timestamp"] = random.integers(10**9, 17 * 10**8, size)
    if layout != "ratings":
        table["user"] = "u" + table["user"].astype(str)
        table["item"] = "i" + table["item"].astype(str)
        table["timestamp"] = table["timestamp"].astype("datetime64[s]")
    table.to_csv(folder / "data.csv", index=False)
    table.to_parquet(folder / "data.parquet", index=False)


def seconds(folder: Path) -> dict[str, float]:
    """Medians, with the readers taking turns."""
    taken: dict[str, list[float]] = {name: [] for name in READERS}
    for _ in range(ROUNDS):
        for name, read in READERS.items():
            start = time.perf_counter()
            read(folder)
            taken[name].append(time.perf_counter() - start)
    return {f"{name}_seconds": statistics.median(times) for name, times in taken.items()}


def peak_gigabytes(folder: Path, reader: str) -> float:
    READERS[reader](folder)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e6
    )


def main() -> None:
    rows = []
    fresh = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as name,
        ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as pool,
    ):
        folder = Path(name)
        for layout, scale in CASES:
            pool.submit(write, folder, layout, scale).result()
            row = {"layout": layout, "million_rows": scale, **pool.submit(seconds, folder).result()}
            for reader in READERS:
                row[f"{reader}_gb"] = pool.submit(peak_gigabytes, folder, reader).result()
            rows.append(row)
    table = pd.DataFrame(rows)
    table["csv_over_pandas"] = table["csv_seconds"] / table["pandas_seconds"]
    Path("results").mkdir(exist_ok=True)
    table.to_csv("results/reading.csv", index=False)
    print(table.round(2).to_string(index=False))


if __name__ == "__main__":
    main()

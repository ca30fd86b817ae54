"""How often an algorithm is called different from itself, which should be 1 time in 20 at most.

    python benchmarks/false_verdicts.py [FIRST_SEED] [ROUNDS]

Each round draws new splits, and fits eight copies of an algorithm that differ only in their seeds.
Every pair of copies is one comparison for each metric, without Holm's correction.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

import recfolio as rf

COPIES = 8
METRICS = ["ndcg", "recall", "precision", "diversity", "novelty", "catalog_coverage_pct"]
STUDIES = {"lastfm": rf.WMF(iterations=15), "ml-100k": rf.BPR(32, 50)}


@dataclass(frozen=True)
class Copy(rf.Algorithm):
    base: Any = None
    number: int = 0

    def fit(self, train: object, seed: int = 0) -> rf.Model:
        return self.base.fit(train, seed * COPIES + self.number)


def verdicts(first_seed: int, rounds: int) -> Iterator[pd.DataFrame]:
    for name, algorithm in STUDIES.items():
        likes = rf.prepare(rf.load(name)).interactions
        copies = {number: Copy(algorithm, number) for number in range(COPIES)}
        for seed in range(first_seed, first_seed + 10 * rounds, 10):
            designs = {"five splits": range(seed, seed + 5), "one split": [seed + 5]}
            for design, seeds in designs.items():
                splits = [rf.RandomSplit(0.2, one) for one in seeds]
                tests = rf.comparisons(rf.experiment(likes, splits, copies, metrics=METRICS))
                yield tests.assign(data=name, design=design, seed=seed, wrong=tests["p"] < 0.05)


def main() -> None:
    first_seed = int(sys.argv[1]) if sys.argv[1:] else 7000
    rounds = int(sys.argv[2]) if sys.argv[2:] else 20
    table = pd.concat(verdicts(first_seed, rounds))
    print((100 * table.pivot_table("wrong", "metric", ["design", "data"])).round(1))
    # The pairs of one round share their fits, so only the rounds are independent.
    by_round = 100 * table.groupby(["design", "data", "seed"])["wrong"].mean()
    print(by_round.groupby("design").agg(["mean", "sem"]).round(2))
    print(table.groupby("design").size())


if __name__ == "__main__":
    main()

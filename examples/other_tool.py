"""Stands in for a model that is trained elsewhere. It sees only the splits that a study wrote."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
from sklearn.decomposition import TruncatedSVD

FOLDER = Path("results/example-lists")

# A quick first run of the same study, without the lists, writes its splits.
quick = ["-p", "lists", "", "-p", "tune", "false", "--out", str(FOLDER / "splits-only")]
study = [sys.executable, "-m", "recfolio", "run", "07", "-f", "examples/study.yml"]
subprocess.run([*study, *quick], check=True)

for split in sorted(FOLDER.glob("splits-only/splits/sample-study/[0-9]*")):
    train = pd.read_csv(split / "train.csv", dtype=str)
    likes = pd.crosstab(train["user"], train["item"])
    svd = TruncatedSVD(20, random_state=0)
    scores = pd.DataFrame(svd.fit_transform(likes) @ svd.components_, likes.index, likes.columns)
    unseen = scores.mask(likes > 0).stack().dropna().sort_values(ascending=False)
    unseen.groupby("user").head(50).rename("score").to_csv(FOLDER / f"svd-{split.name}.csv")

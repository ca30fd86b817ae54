"""Stands in for a model that is trained elsewhere.

Its one argument is the folder that `recfolio split` wrote. It reads only the training sets, and
saves a file of lists for each dataset and split in the same folder.
"""

import sys
from pathlib import Path

import pandas as pd
from sklearn.decomposition import TruncatedSVD

folder = Path(sys.argv[1])
for split in sorted(folder.glob("splits/*-study/[0-9]*")):
    train = pd.read_csv(split / "train.csv", dtype=str)
    likes = pd.crosstab(train["user"], train["item"])
    svd = TruncatedSVD(20, random_state=0)
    scores = pd.DataFrame(svd.fit_transform(likes) @ svd.components_, likes.index, likes.columns)
    unseen = scores.mask(likes > 0).stack().dropna().sort_values(ascending=False)
    file = folder / f"svd-{split.parent.name.removesuffix('-study')}-{split.name}.csv"
    unseen.groupby("user").head(50).rename("score").to_csv(file)

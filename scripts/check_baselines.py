"""Run the settings of Anelli et al. (2022) on their splits through notebook 07, and compare.

python scripts/check_baselines.py [OUT]
"""

import sys
from pathlib import Path

import pandas as pd

from recfolio import RecfolioError
from recfolio.io.download import download
from recfolio.locations import data_folder, shipped, user_data_folder
from recfolio.run import runner

SITE = (
    "https://raw.githubusercontent.com/sisinflab/"
    "Top-N-Recommendation-Algorithms-A-Quest-for-the-State-of-the-Art/2e6645e/"
)
THEIR_NAMES = {
    **{"popular": "MostPop", "uknn": "UserKNN", "iknn": "ItemKNN", "rp3beta": "RP3beta"},
    **{"ease": "EASE", "slim": "SLIM", "wmf": "iALS", "bpr": "BPRMF"},
}
THEIR_METRICS = {"ndcg": "nDCG", "mrr": "MRR"}
BPR_TRIALS = 20  # as they had. We do not know the settings that theirs chose, so we tune ours
BOTH_SIDES = {"normalize": True, "side": "both"}
# Their k counts the row itself, so ours is one less. WMF's alpha is their alpha · ln(1 + 1/ε).
# Their SLIM leaves an item among its own predictors.
# Their UserKNN on MovieLens uses correlation, which we do not have.
HYPERPARAMETERS = {
    "movielens_1m": {
        "popular": {},
        "iknn": {"k": 94, "side": "candidate"},
        "rp3beta": {"k": 158, "alpha": 1.4350197, "beta": 0.3265517, **BOTH_SIDES},
        "ease": {"regularization": 238.5621338},
        "slim": {"k": 518, "l1_ratio": 0.000042, "alpha": 0.2978543, "zero_diagonal": False},
        "wmf": {"factors": 51, "iterations": 27, "alpha": 1.04006, "regularization": 0.0494734},
    },
    "epinions": {
        "popular": {},
        "uknn": {"k": 138, "side": "reverse"},
        "iknn": {"k": 136, "side": "candidate"},
        "rp3beta": {"k": 144, "alpha": 0.8719344, "beta": 0.2483698, **BOTH_SIDES},
        "ease": {"regularization": 238.5621338},
        "slim": {"k": 663, "l1_ratio": 0.0000108, "alpha": 0.0486771, "zero_diagonal": False},
        "wmf": {"factors": 178, "iterations": 145, "alpha": 1.02654, "regularization": 0.0411491},
    },
}


def fetch(dataset: str, split: int, part: str) -> str:
    name = f"anelli2022/{dataset}/{split}/{part}.tsv"
    for folder in (data_folder(), user_data_folder()):
        for copy in folder.glob(f"{name}*"):
            return str(copy)
    return str(download(name, f"data/{dataset}/splitting/{split}/{part}.tsv", None, SITE, name))


def ours(dataset: str, out: Path) -> pd.DataFrame:
    fixed = HYPERPARAMETERS[dataset]
    parameters = {
        **{part: [fetch(dataset, at, part) for at in range(5)] for part in ("train", "test")},
        "metrics": list(THEIR_METRICS),
        "repeats": "exclude",  # 1 in 400 of Epinions' test pairs is in its training set too
        **{"feedback": "likes", "time_column": "none", "title": f"Baselines on {dataset}"},
    }
    settings = {f"{key}.{name}": value for key in fixed for name, value in fixed[key].items()}
    studies = {
        dataset: {"algorithms": list(fixed), "tune": False, **settings},
        f"{dataset}-bpr": {"algorithms": ["bpr"], "trials": BPR_TRIALS},
    }
    for name, own in studies.items():
        runner.run(["07"], parameters | own, out / name)
    table = pd.concat(pd.read_csv(out / name / "tables" / "study.csv") for name in studies)
    # Some pairs repeat in Epinions, so the notebook adds a baseline that they did not publish.
    return table[table["algorithm"].isin(THEIR_NAMES)].assign(dataset=dataset)


def main() -> None:
    out = Path(sys.argv[1] if sys.argv[1:] else "results/baselines")
    table = pd.concat(ours(dataset, out) for dataset in HYPERPARAMETERS)
    printed = pd.read_csv(shipped("data") / "paper" / "anelli2022.csv", index_col=[0, 1, 2])
    table["published"] = [
        printed.at[(row.dataset, THEIR_NAMES[row.algorithm], row.cutoff), THEIR_METRICS[row.metric]]
        for row in table.itertuples()
    ]
    table = table.assign(difference_pct=100 * (table["mean"] / table["published"] - 1))
    table = table[["dataset", "algorithm", "metric", "mean", "published", "difference_pct"]]
    table.to_csv(out / "comparison.csv", index=False)
    print(table.round(4).to_string(index=False))


if __name__ == "__main__":
    try:
        main()
    except (RecfolioError, runner.NotebookFailed) as error:
        sys.exit(f"Error: {error}")

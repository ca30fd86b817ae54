"""Notebook 07 on three datasets with an outside model, from `recfolio split` to a paper."""

import json
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from helpers import ROOT, planted, read_csv, recfolio, write_documented_algorithm

STUDY = """
data: [a.csv, b.csv, purchases.csv]
splits: 2
tune: false
algorithms: [popular, iknn, ease, "plain={own}", "full={own}"]
plain.damping: 0.45
lists: {{svd: "lists/svd-{{dataset}}-{{split}}.csv"}}
ours: full
labels: {{full: "Ours <b>&</b> 5%", plain: 2024, purchases: "The $hop"}}
metrics: [ndcg, popularity_pct, recall]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Only the dataset purchases has repeats. It shares its name with Most Bought's key."""
    folder = tmp_path_factory.mktemp("manuscript")
    for seed, name in enumerate(["a", "b", "purchases"]):
        rows = planted(seed=seed).query("rating >= 4")[["user", "item"]]
        rows = pd.concat([rows, rows[::7]]) if name == "purchases" else rows
        rows.to_csv(folder / f"{name}.csv", index=False)
    (folder / "study.yml").write_text(STUDY.format(own=write_documented_algorithm(folder)))
    recfolio("split", "-f", "study.yml", "--out", "lists", cwd=folder)
    subprocess.run([sys.executable, ROOT / "examples/other_tool.py", folder / "lists"], check=True)
    recfolio("run", "07", "-f", "study.yml", cwd=folder)
    return folder


@pytest.mark.long
def test_a_study_for_a_paper(folder):
    tables = folder / "results/tables"
    written = sorted((folder / "lists").glob("splits/**/*.csv"))
    assert len(written) == 3 * 2 * 4
    for file in written:
        ran = folder / "results" / file.relative_to(folder / "lists")
        assert file.read_bytes() == ran.read_bytes()

    study = read_csv(tables / "study.csv")
    assert set(study.query("algorithm == 'purchases'")["dataset"]) == {"purchases"}
    assert "purchases" not in set(read_csv(tables / "study_friedman.csv")["algorithm"])
    means = study.set_index(["dataset", "metric", "algorithm"])["mean"].sort_index()
    assert (means.xs(("ndcg", "svd"), level=[1, 2]) > 0.05).all()

    gains = read_csv(tables / "study_improvement.csv")
    assert len(gains) == 9
    for row in gains.itertuples():
        own = means[row.dataset, row.metric]
        rivals = own.drop(["plain", "full"])
        if row.metric == "popularity_pct":  # lower is better
            expected = rivals.idxmin(), 100 * (1 - own["full"] / rivals.min())
        else:
            expected = rivals.idxmax(), 100 * (own["full"] / rivals.max() - 1)
        assert (row.best_baseline, row.improvement_pct) == pytest.approx(expected)

    latex, page = (tables / "study.tex").read_text(), (folder / "results/index.html").read_text()
    assert latex.count(r"\begin{table}") == 1 and latex.count("\nImprovement &") == 3
    assert r"\textit{The \$hop}" in latex and "\n2024 &" in latex and "\nMost Bought &" in latex
    assert "Ours &lt;b&gt;&amp;&lt;/b&gt; 5%" in page and "<b>&</b>" not in page
    record = json.loads((folder / "results/manifest.json").read_text())["notebooks"]
    assert record["07_your_study"]["report_title"] == "Recommenders for a; b; The $hop"

    method = (tables / "study_method.tex").read_text()
    assert method.count("\n") == 1 and "Most Bought was left out on a, where no pair" in method
    entries = re.findall(r"@\w+\{(\w+),", (tables / "study_method.bib").read_text())
    assert set(re.findall(r"\\cite\{(\w+)\}", method)) == set(entries) >= {"steck2019"}
    if shutil.which("pdflatex"):
        command = ["pdflatex", "-interaction=nonstopmode", ROOT / "examples/paper.tex"]
        done = subprocess.run(command, cwd=tables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout


@pytest.fixture
def two(ratings_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ratings_file, "other.csv")
    return "--data", ratings_file, "--data", "other.csv", "-p", "split", "random"


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("lists", "theirs=lists-{split}.csv", "Give a file for each, as in"),
        ("algorithms", "w/o damping=iknn", "only letters, digits, _ and -"),
        ("algorithms", "Ours (full)=mine.py:Mine", "an entry in labels"),
        ("ours", "nope", "ours is 'nope'"),
    ],
)
def test_a_mistake_is_refused_before_any_work(two, cli, name, value, message):
    said = cli("run", "07", *two, "-p", name, value, code=2).stderr
    assert message in said and "[1/1]" not in said


def test_split_can_be_repeated_but_replaces_no_other_split(two, cli, tmp_path):
    files = cli("split", *two, "--out", "splits").stdout.split()
    before = [(tmp_path / file).read_bytes() for file in files]
    assert len(files) == 2 * 5 * 4 and cli("split", *two, "--out", "splits").stdout.split() == files
    refused = cli("split", *two, "-p", "seed", 1, "--out", "splits", code=2)
    assert "would be overwritten" in refused.stderr
    assert [(tmp_path / file).read_bytes() for file in files] == before

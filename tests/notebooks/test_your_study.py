"""Notebook 07, from files to a table for a paper."""

import hashlib
import shutil
import subprocess
from importlib.metadata import version

import pytest

import recfolio as rf
from helpers import read_csv, recfolio, write_documented_algorithm

pytestmark = pytest.mark.long

NAME = "50% & $more_"


@pytest.fixture(scope="module")
def study(dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    split = rf.RandomSplit()(rf.apply_filters(dataset, [rf.Likes()]).interactions)
    split.train.to_frame().to_csv(folder / "train.csv", index=False)
    split.test.to_frame().to_csv(folder / "test.csv", index=False)
    rf.IKNN(9).fit(split.train).recommend().to_frame().to_csv(folder / "theirs.csv", index=False)
    (folder / "study.yml").write_text(
        "train: train.csv\ntest: test.csv\ntitle: No <b>way</b>\ncutoffs: [5, 10]\ntrials: 3\n"
        f"algorithms: [popular, iknn, '{write_documented_algorithm(folder)}']\n"
        f"lists: {{'{NAME}': theirs.csv}}\nobjective: recall@5\nmetrics: [f1, gini]\n"
        "iknn.k: 9\niknn.shrink: 0\niknn.side: source\nseed: 5\n"
    )
    recfolio("run", "07", "-f", "study.yml", "-p", "seed", "0", cwd=folder)
    return folder / "results", split


def test_ready_files_and_other_tools_lists_stand_in_one_table(study):
    out, split = study
    table = read_csv(out / "tables/study.csv")
    assert " ".join(table) == "dataset algorithm settings cutoff metric mean low high splits fits"
    means = table.pivot(index=["cutoff", "metric"], columns="algorithm", values="mean")
    assert means.shape == (6, 4) and means["iknn"].equals(means[NAME])
    direct = rf.experiment(None, [split], [rf.IKNN(9)], [5]).summary
    assert means.at[(5, "recall"), "iknn"] == pytest.approx(direct.at[0, "recall"])
    assert set(read_csv(out / "tables/study_trials.csv")["algorithm"]) == {"secondlook"}
    tests = read_csv(out / "tables/study_tests.csv").set_index(["algorithm_a", "algorithm_b"])
    assert not tests["significant"][["iknn"]].xs(NAME, level=1).any()


def test_the_report_and_the_method(study):
    out, split = study
    page, method = (out / "index.html").read_text(), (out / "tables/study_method.txt").read_text()
    assert "<h1>No &lt;b&gt;way&lt;/b&gt;</h1>" in page and "the variation between users" in page
    assert "2015" not in page.replace(page[page.find("base64") :], "") and "the paper" not in page
    assert "Recall at 5" in method and "3 trials" in method and method.count("\n") == 1
    assert hashlib.sha256((out.parent / "train.csv").read_bytes()).hexdigest() in method
    assert (
        f"recfolio {version('recfolio')}" in method and f"{len(split.train):,} training" in method
    )


def test_the_table_compiles_with_booktabs_alone(study, tmp_path):
    tables = study[0] / "tables"
    latex = "".join((tables / f"study{end}.tex").read_text() for end in ("", "_method", "_spaces"))
    assert r"\shortstack{F-1@5} & \shortstack{F-1@10}" in latex and "Improvement" not in latex
    assert r"50\% \& \$more\_ &" in latex and r"\textbf{0." in latex
    if not shutil.which("pdflatex"):
        pytest.skip("TeX is not installed")
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{latex}\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-p objective ndgc", "Did you mean 'ndcg'"),
        ("-p metrics recal", "Did you mean 'recall'"),
        ("-p train train.csv", "one test file for each"),
        ("-p train train.csv -p test test.csv -p core 5", "core cannot apply"),
        ("--data train.csv -p split random -p lists theirs.csv", "set splits to 1"),
        ("-p train train.csv -p test test.csv -p lists iknn=theirs.csv", "both called 'iknn'"),
        ("-f train.csv", "a line for each parameter"),
        ("-f gone.yml", "gone.yml"),
    ],
)
def test_a_mistake_is_refused_before_any_work(study, cli, monkeypatch, flags, message):
    monkeypatch.chdir(study[0].parent)
    said = cli("run", "07", *flags.split(), "--out", "unused", code=2).stderr
    assert message in said and "[1/1]" not in said

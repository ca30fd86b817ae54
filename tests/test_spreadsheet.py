"""Ids stay text in a spreadsheet, and come back exactly."""

import csv
import io
from itertools import product

import pandas as pd
import pytest

import recfolio as rf
from helpers import ROOT
from recfolio.report.exports import write_lists, write_split
from recfolio.spreadsheet import inert, is_formula, quoted, unquoted

FORMULAS = ["=1+1", "=A1", "+1+1", "-A1", "@SUM(A1)", "-2+3+cmd|'/C calc'!A0"]
ORDINARY = ["-2", "+4917", "@home", "-1.5e-07", "-dQw_4", "@a@b.org", "'=1+1", "'tis", "a=b"]


def cells(text):
    return {cell for row in csv.reader(io.StringIO(text)) for cell in row}


def test_only_formulas_are_changed():
    assert all(map(is_formula, FORMULAS))
    assert list(map(quoted, ORDINARY)) == list(map(unquoted, ORDINARY)) == ORDINARY
    table = inert(pd.DataFrame({"=name": ["=1+1", "+4917"]}))
    assert table.to_dict("list") == {"'=name": ["'=1+1", "+4917"]}


def test_any_text_comes_back():
    for text in map("".join, product("'=-1(", repeat=5)):
        assert unquoted(quoted(text)) == text and not is_formula(quoted(text))


def test_splits_and_lists_are_read_back_exactly(tmp_path):
    ids = FORMULAS + ORDINARY
    pairs = [(a, b) for i, a in enumerate(ids) for j, b in enumerate(ids) if (i + j) % 3]
    data = rf.Interactions.from_pairs(*zip(*pairs, strict=True))
    results = rf.experiment(data, [rf.RandomSplit()], ["iknn"], [3])
    write_split(results.split(), tmp_path)
    write_lists(results, tmp_path)
    files = [tmp_path / f"{name}.csv" for name in ("train", "test", "iknn")]
    written = set().union(*(cells(file.read_text()) for file in files))
    assert written >= set(ORDINARY) and not any(map(is_formula, written))
    again = rf.evaluate(*files[:2], {"iknn": files[2]}, n=3)
    assert again.split.fingerprint == results.split().fingerprint
    assert again.summary["ndcg"].item() == pytest.approx(results.summary["ndcg"].item())


def test_recommend_quotes_only_formulas_and_plain_files_read_as_they_are(cli):
    file = ROOT / "tests/cases/numbers/formula-ids.csv"
    assert {"=1+1", "+4917"} <= set(rf.load(file).interactions.users)
    printed = cells(cli("recommend", file, "--algorithm", "popular").stdout)
    assert {"'=1+1'", "'=A1'", "+4917"} <= printed and not any(map(is_formula, printed))

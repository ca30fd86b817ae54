"""Exported splits and lists read back exactly, and have quotes only where an id needs them."""

import pandas as pd
import pytest

import recfolio as rf
from recfolio.report.exports import write_lists, write_split


@pytest.mark.parametrize("odd", ["007", "Zoë", "a,b", 'say "a"', "=1+1"])
def test_a_split_and_its_lists_read_back(tmp_path, odd):
    times = [1_700_000_000, 1_700_000_001, 20_000_000_002]
    train = rf.Interactions.from_pairs(["u", "u", "v"], ["x", odd, "x"], times=times)
    split = rf.Split.of(train, rf.Interactions.from_pairs(["v"], [odd], times=[20_000_000_003]))
    results = rf.experiment(None, [split], ["iknn"])
    write_split(split, tmp_path)
    write_lists(results, tmp_path)

    text = (tmp_path / "train.csv").read_text("utf-8")
    assert text.startswith("user,item,timestamp\n") and "\nv,x,20000000002\n" in text
    assert set(rf.load(tmp_path / "train.csv").interactions.items) == {"x", odd}
    made = results.lists("iknn").to_frame()
    written = pd.read_csv(tmp_path / "iknn.csv", dtype={"score": made["score"].dtype})
    assert written["score"].tolist() == made["score"].tolist() and len(made) == 1

"""The quick way from pairs to a matrix agrees with the obvious one."""

import numpy as np
import pandas as pd
import pytest

import recfolio as rf
from recfolio.engine.pairs import in_matrix_order


@pytest.mark.parametrize(("size", "largest"), [(0, 5), (1, 1), (70_000, 300), (500, 2**31 - 1)])
def test_the_order_is_a_stable_sort(size, largest):
    rows, columns = np.random.default_rng(size).integers(0, largest, (2, size))
    right = np.lexsort((columns, rows))
    for found, wanted in zip(
        in_matrix_order(rows, columns), (right, rows[right], columns[right]), strict=True
    ):
        assert found.tolist() == wanted.tolist()


@pytest.mark.parametrize("seed", range(20))
def test_a_repeated_pair_keeps_its_latest_value_or_adds_them_up(seed, monkeypatch):
    monkeypatch.setattr("recfolio.engine.pairs.PIECE", 1 + seed)  # which would cut through pairs
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        random.integers(-1, 12, (200, 4)), columns=["user", "item", "value", "time"]
    )
    users = pd.Categorical(table["user"], range(-5, 20)) if seed % 2 else table["user"]
    given = users, table["item"] + 1, table["value"], table["time"]
    table = table.assign(user=table["user"].astype(str), item=(table["item"] + 1).astype(str))
    pairs = table.sort_values(["time", "value"]).groupby(["user", "item"])["value"]
    for add, right in ((False, pairs.last()), (True, pairs.agg(lambda v: v.clip(lower=0).sum()))):
        data = rf.Interactions.from_pairs(*given, add=add)
        assert data.to_frame().set_index(["user", "item"])["rating"].to_dict() == right.to_dict()
        assert list(data.users) == sorted(set(table["user"]))

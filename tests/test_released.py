"""Programs and notebook copies written against a release keep working."""

import inspect
import json

import numpy as np
import pandas as pd
import pytest

import pinning
import recfolio as rf
from helpers import ROOT, assert_solved, recfolio
from recfolio import notebooks

RELEASE = ROOT / "tests" / "released" / "0.1.0"
INTERFACE = json.loads((RELEASE / "interface.json").read_text())
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
# WMF's solver may round otherwise, which swaps a few items near the end of some lists.
WMF_ROUNDING = {"rtol": 0.02, "atol": 0.002}
# A few swaps move these more, and WMF's values enter those of every pair.
RANK_STATISTICS = ("p", "kruskal_p", "holm_p", "paired_p", "rank_biserial")


def assert_accepts(now, then):
    """Every call that was valid is still valid, and means the same."""
    in_order = [name for name, kind, _ in then if kind in POSITIONAL]
    assert [name for name, kind, _ in now if kind in POSITIONAL][: len(in_order)] == in_order
    defaults, before = ({name: default for name, _, default in one} for one in (now, then))
    for name, kind, default in then:
        if kind.startswith("VAR"):
            assert kind in [kind for _, kind, _ in now]
        else:
            assert name in defaults and default in (None, defaults[name]), name
    assert all(d is not None or n in before or k.startswith("VAR") for n, k, d in now)


@pytest.mark.parametrize("name", INTERFACE["names"])
def test_a_released_name_takes_the_same_arguments(name):
    found, then = pinning.find(name), INTERFACE["names"][name]
    if "value" in then:
        assert repr(found) == then["value"]
    elif then.get("arguments"):
        assert_accepts(pinning.arguments(found), then["arguments"])
    else:
        assert inspect.isclass(found) or inspect.isfunction(found)
    if "members" in then:
        assert set(then["members"]) <= set(pinning.members(found))
    for method, arguments in then.get("methods", {}).items():
        assert_accepts(pinning.arguments(getattr(found, method)), arguments)


def test_released_commands_keep_their_flags():
    now = pinning.commands()
    for command, flags in INTERFACE["commands"].items():
        assert set(flags) <= set(now[command])


@pytest.mark.parametrize("name", INTERFACE["parameters"])
def test_a_notebook_keeps_its_parameters_and_their_defaults(name):
    now = notebooks.parameters(notebooks.find(name))
    then = INTERFACE["parameters"][name]
    assert rf.Settings(**then) == rf.Settings(**{name: now[name] for name in then})


def assert_same_table(path):
    then, now = pd.read_csv(RELEASE / "tables" / path.name), pd.read_csv(path)
    if path.name == "claims.csv":  # the tests of 3 and 4 were corrected, and all are reworded
        assert set(then) <= set(now)
        kept = ["claim", "dataset", "protocol", "verdict", "passed"]
        then, now = (
            t.query("claim <= 12 and claim not in (3, 4)")[kept].reset_index(drop=True)
            for t in (then, now)
        )
    assert set(then) <= set(now) and len(then) == len(now), path.name
    about_wmf = then.map(lambda cell: "wmf" in str(cell).lower()).any(axis=1).to_numpy()
    for column in then:
        where = f"{path.name}: {column}"
        if column in RANK_STATISTICS:
            np.testing.assert_allclose(now[column], then[column], atol=0.05, err_msg=where)
        elif then[column].dtype.kind in "if":
            ours, theirs = now[column].to_numpy(), then[column].to_numpy()
            np.testing.assert_allclose(
                ours[~about_wmf], theirs[~about_wmf], 1e-6, 1e-9, True, where
            )
            np.testing.assert_allclose(ours, theirs, err_msg=where, **WMF_ROUNDING)
        else:
            assert now[column].equals(then[column]), where


def test_copies_of_the_released_notebooks_give_the_released_tables(tmp_path):
    copies = sorted((RELEASE / "notebooks").glob("*.ipynb"))
    recfolio("run", *copies, *pinning.FLAGS, "--out", tmp_path)
    for path in copies:
        assert_solved(tmp_path / "notebooks" / path.name)
    for path in (RELEASE / "tables").iterdir():
        assert_same_table(tmp_path / "tables" / path.name)

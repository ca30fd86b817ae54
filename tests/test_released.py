"""Programs and notebook copies written against a release keep working."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pinning
import recfolio as rf
from helpers import ROOT, assert_solved, recfolio
from recfolio.evaluation.example import example
from recfolio.notebook import files as notebooks

RELEASES = ROOT / "tests" / "released"
FLAGS = {"ef22056": pinning.FLAGS, "3cf82ad": [*pinning.FLAGS, *pinning.TUNING_FLAGS]}


def pinned(file, part):
    """Each entry of each release, as pytest's parameters."""
    return [
        pytest.param(name, entry, id=f"{release}-{name}")
        for release in FLAGS
        for name, entry in json.loads((RELEASES / release / file).read_text())[part].items()
    ]


POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
# WMF's solver may round otherwise, which swaps a few items near the end of some lists.
WMF_ROUNDING = {"rtol": 0.02, "atol": 0.002}
# A few swaps move these more, and WMF's values enter those of every pair.
RANK_STATISTICS = ("p", "kruskal_p", "holm_p", "paired_p", "rank_biserial")
# Constants that hold prose.
REWORDED = ("recfolio.paper.CLAIMS", "recfolio.report.groups.SIZES")
# The columns whose released values were wrong.
CORRECTED = {
    ("ef22056", "over_time.csv"): "all",  # the filters counted the test period
    ("3cf82ad", "over_time.csv"): "all",  # later ids moved ties and starting values
    ("3cf82ad", "trade_off_choice.csv"): ["low", "high"],  # coverage had no interval
    ("3cf82ad", "study.csv"): ["low", "high"],  # they were over splits, and the marks over users
}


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


def assert_unbroken(name, then):
    found = pinning.find(name)
    if "value" in then:
        assert name in REWORDED or pinning.stable(found) == then["value"] or is_grown(found, then)
    elif then.get("arguments"):
        assert_accepts(pinning.arguments(getattr(found, "py_func", found)), then["arguments"])
    else:
        assert callable(found)
    if "members" in then:
        assert set(then["members"]) <= set(pinning.members(found))
    for method, arguments in then.get("methods", {}).items():
        assert_accepts(pinning.arguments(getattr(found, method)), arguments)


def is_grown(found, then):
    """A registry, such as that of the metrics, may gain entries."""
    return isinstance(found, dict) and set(re.findall(r"'(\w+)':", then["value"])) <= set(found)


@pytest.mark.parametrize("file", ["interface.json", "public.json"])
@pytest.mark.parametrize("release", FLAGS)
def test_every_released_name_takes_the_same_arguments(release, file):
    broken = []
    for name, then in json.loads((RELEASES / release / file).read_text())["names"].items():
        try:
            if (release, name) != ("ef22056", "recfolio.algorithms.kernel.rank_product"):
                assert_unbroken(name, then)
        except (AssertionError, AttributeError, ImportError) as error:
            broken.append(f"{name}: {error!r}")
    assert not broken


def test_old_packages_give_their_modules():
    from recfolio.data.reading import names
    from recfolio.studies import description

    assert names.plain("User ID") == "userid" and callable(description.table1)


def test_the_restored_functions_give_what_they_gave():
    from recfolio.algorithms import kernel, ranking
    from recfolio.data.reading.delimited import to_utf8
    from recfolio.evaluation import metrics, overlap, summary
    from recfolio.studies import claims

    lists, split = example()
    assert to_utf8("é\r\n".encode("utf-16"), "a")[0] == "é\n".encode()
    assert overlap.cosine_sums(lists.ranked, split.train) == pytest.approx([0.5**0.5, 0, 0, 0])
    assert summary.overlap(lists, lists, split)["common_items"] == 3
    assert summary.harmonic(0.5, 1) == pytest.approx(2 / 3) and metrics.catalog(split).all()
    own = claims.Claim(1, "bias", "It is so.", "A test.", lambda evidence: (True, {"x": 1}))
    assert claims.judge(own, [None])["verdict"] == "holds"

    matrix, out = ranking.unpack(split.train.matrix), ranking._blank((1, 4), 1)
    before_shrink = ranking.unpack(split.train.by_item), matrix, np.zeros(0, np.float32)
    kernel.rank_product(
        matrix, *before_shrink, np.array([9]), np.arange(4), 0, tuple(out), 4, True, 0, 1
    )
    assert out.candidates[0, 0] == 4


def test_the_first_releases_study_in_time_needs_timestamps(dataset):
    from recfolio.studies.beyond import over_time

    undated = replace(dataset, interactions=replace(dataset.interactions, times=None))
    assert "needs timestamps" in over_time(undated, rf.Settings(algorithms="popular")).problem


@pytest.mark.parametrize(("command", "flags"), pinned("interface.json", "commands"))
def test_released_commands_keep_their_flags(command, flags):
    assert set(flags) <= set(pinning.commands()[command])


@pytest.mark.parametrize(("name", "then"), pinned("interface.json", "parameters"))
def test_a_notebook_keeps_its_parameters_and_their_defaults(name, then):
    now = notebooks.parameters(notebooks.find(name))
    assert rf.Settings(**then) == rf.Settings(**{name: now[name] for name in then})


def comparable(release, name, then, now):
    """The rows and columns that no correction has moved since the release."""
    if name == "claims.csv":  # the tests of some were corrected, and all are reworded
        kept = ["claim", "dataset", "protocol", "verdict", "passed"]
        return [t.query("claim <= 12 and claim not in (3, 4)")[kept] for t in (then, now)]
    if name == "study_tests.csv":  # metrics of whole lists are now tested, over the splits
        # and a user's differences are averaged only over the splits where both are defined.
        now = now.query("over == 'users'").astype({"users": int})
        then, now = (t.query("metric not in ('diversity', 'novelty')") for t in (then, now))
    moved = CORRECTED.get((release, name), [])
    return [t.drop(columns=list(then) if moved == "all" else moved) for t in (then, now)]


def assert_same_table(release, path):
    then, now = pd.read_csv(RELEASES / release / "tables" / path.name), pd.read_csv(path)
    assert set(then) <= set(now), path.name
    then, now = (t.reset_index(drop=True) for t in comparable(release, path.name, then, now))
    assert len(then) == len(now), path.name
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


@pytest.mark.long
@pytest.mark.parametrize("release", FLAGS)
def test_copies_of_the_released_notebooks_give_the_released_tables(release, tmp_path):
    copies = sorted((RELEASES / release / "notebooks").glob("*.ipynb"))
    recfolio("run", *copies, *FLAGS[release], "--out", tmp_path)
    for path in copies:
        assert_solved(tmp_path / "notebooks" / path.name)
    for path in (RELEASES / release / "tables").iterdir():
        assert_same_table(release, tmp_path / "tables" / path.name)

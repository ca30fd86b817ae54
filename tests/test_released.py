"""Programs and notebook copies written against a release keep working."""

import ast
import json
import re
import sys
import tomllib
from dataclasses import replace
from importlib.metadata import packages_distributions
from itertools import chain

import numpy as np
import pandas as pd
import pytest

import pinning
import recfolio as rf
from helpers import ROOT, assert_solved, recfolio
from recfolio.evaluation.example import example
from recfolio.notebook import files as notebooks

RELEASES = ROOT / "tests" / "released"
FLAGS = {
    pin.name: (pin / "flags.txt").read_text().split()
    for pin in sorted(RELEASES.iterdir())
    if pin.is_dir()
}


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
# Constants that must exist, but whose value is no promise.
FREE = (
    *("CLAIMS", "SIZES", "TIES", "MARKS", "CONFIGURATION"),  # prose
    *("BLOCK", "BLOCK_CELLS"),  # sizes of the work, which change no result
    *("PACKAGES", "COUNTS"),  # what the manifest records, and a set of words in any order
)
# Numba made these in the first release. A test below calls them as they were called then.
NUMBAS_OWN = ("recfolio.algorithms.kernel.rank_product", "recfolio.algorithms.kernel.compiled")
# The columns whose released values were wrong.
CORRECTED = {
    ("ef22056", "over_time.csv"): "all",  # the filters counted the test period
    ("3cf82ad", "over_time.csv"): "all",  # later ids moved ties and starting values
    ("3cf82ad", "trade_off_choice.csv"): ["low", "high"],  # coverage had no interval
    ("202eca2", "study_times.csv"): ["fit_seconds", "recommend_seconds"],  # never the same twice
}
# Tests left out the luck of splits and seeds, and weighted the users otherwise than the tables.
TESTED = "difference low high p holm_p significant verdict matters tie margin reason"
TESTED += " theirs rival_mean"
RETESTED = ("study", "study_tests", "study_groups", "study_decision", "study_decision_groups")
RETESTED += ("beyond_tests", "decisions", "over_time_tests")
# Later splits had the first one's seed. With their own, ties and starting values move the means.
RESEEDED = {"study.csv": 0.03, "study_groups.csv": 0.08}
# A limit that refuses less breaks no call.
RAISED = {("max_items", "15000", "30000")}


def assert_accepts(now, then):
    """Every call that was valid is still valid, and means the same."""
    in_order = [name for name, kind, _ in then if kind in POSITIONAL]
    assert [name for name, kind, _ in now if kind in POSITIONAL][: len(in_order)] == in_order
    defaults, before = ({name: default for name, _, default in one} for one in (now, then))
    for name, kind, default in then:
        if kind.startswith("VAR"):
            assert kind in [kind for _, kind, _ in now]
        else:
            assert name in defaults, name
            assert default in (None, defaults[name]) or (name, default, defaults[name]) in RAISED
    assert all(d is not None or n in before or k.startswith("VAR") for n, k, d in now)


def assert_unbroken(name, then):
    found = pinning.find(name)
    if "value" in then:
        is_free = name.rpartition(".")[2] in FREE
        assert is_free or pinning.stable(found) == then["value"] or is_grown(found, then)
    elif then.get("arguments"):
        assert_accepts(pinning.arguments(getattr(found, "py_func", found)), then["arguments"])
    elif then:
        assert callable(found)
    if "members" in then:
        assert set(then["members"]) <= set(pinning.members(found))
    for method, arguments in then.get("methods", {}).items():
        assert_accepts(pinning.arguments(getattr(found, method)), arguments)


def is_grown(found, then):
    """A registry, such as that of the metrics, may gain entries."""
    if isinstance(found, tuple | list) and all(isinstance(entry, str) for entry in found):
        return set(ast.literal_eval(then["value"])) <= set(found)
    return isinstance(found, dict) and set(re.findall(r"'(\w+)':", then["value"])) <= set(found)


@pytest.mark.parametrize("file", ["interface.json", "public.json"])
@pytest.mark.parametrize("release", FLAGS)
def test_every_released_name_takes_the_same_arguments(release, file):
    broken = []
    for name, then in json.loads((RELEASES / release / file).read_text())["names"].items():
        try:
            if release == "ef22056" and name in NUMBAS_OWN:
                assert callable(pinning.find(name))
            else:
                assert_unbroken(name, then)
        except (AssertionError, AttributeError, ImportError) as error:
            broken.append(f"{name}: {error!r}")
    assert not broken


def with_members(names):
    members = (f"{name}.{one}" for name, entry in names.items() for one in entry.get("members", ()))
    return {*names, *members}


def test_no_name_becomes_public_by_accident():
    """Every public name is supported for good. Make a new one private, or list it on purpose."""
    pins = (json.loads((RELEASES / one / "public.json").read_text())["names"] for one in FLAGS)
    promised = {name for names in pins for name in with_members(names)}
    now = with_members({name: pinning.signatures(name) for name in pinning.public_names()})
    lines = (RELEASES / "next.txt").read_text().splitlines()
    assert now - promised == {line for line in lines if line and not line.startswith("#")}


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
    assert out.candidates[0, 0] == 4 and kernel.compiled(lambda x: x + 1)(1) == 2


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
    known = then.keys() & rf.Settings.model_fields
    assert rf.Settings(**{k: then[k] for k in known}) == rf.Settings(**{k: now[k] for k in known})
    assert all(now[name] == then[name] for name in then.keys() - known)


def comparable(release, name, then, now):
    """The rows and columns that no correction has moved since the release."""
    if name == "claims.csv":  # the tests of some were corrected, and all are reworded
        kept = ["claim", "dataset", "protocol", "verdict", "passed"]
        return [t.query("claim <= 12 and claim not in (3, 4)")[kept] for t in (then, now)]
    if name == "study_tests.csv" and "over" not in then:  # whole lists are now tested too
        now = now.query("over == 'users'").astype({"users": int})
        then, now = (t.query("metric not in ('diversity', 'novelty')") for t in (then, now))
    if name == "thinning.csv":  # only the first split has the seed that it had
        then, now = (t.query("split == 0") for t in (then, now))
    moved = CORRECTED.get((release, name), [])
    if name.removesuffix(".csv") in RETESTED:
        moved = [column for column in TESTED.split() if column in then]
    return [t.drop(columns=list(then) if moved == "all" else moved) for t in (then, now)]


def assert_same_table(release, path):
    then, now = pd.read_csv(RELEASES / release / "tables" / path.name), pd.read_csv(path)
    assert set(then) <= set(now), path.name
    then, now = (t.reset_index(drop=True) for t in comparable(release, path.name, then, now))
    assert len(then) == len(now), path.name
    about_wmf = then.map(lambda cell: "wmf" in str(cell).lower()).any(axis=1).to_numpy()
    for column in then:
        where = f"{path.name}: {column}"
        if column == "mean" and path.name in RESEEDED:
            np.testing.assert_allclose(
                now[column], then[column], RESEEDED[path.name], err_msg=where
            )
        elif column in RANK_STATISTICS:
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


def test_every_package_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = [*project["dependencies"], *chain(*project["optional-dependencies"].values())]
    declared = {re.match(r"[\w-]+", one)[0] for one in wanted} | {"recfolio"}
    sources = [path.read_text("utf-8") for path in (ROOT / "lib").rglob("*.py")]
    for path in notebooks.shipped_notebooks():
        sources += [c.source for c in notebooks.read(path).cells if c.cell_type == "code"]
    imported = set()
    for node in (node for source in sources for node in ast.walk(ast.parse(source))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [node.module] if hasattr(node, "module") else [one.name for one in node.names]
            imported |= {name.partition(".")[0] for name in names}
    makers = packages_distributions()
    used = {makers.get(name, [name])[0] for name in imported - sys.stdlib_module_names}
    assert {name.lower().replace("_", "-") for name in used} <= declared

"""Tests download nothing, and touch neither the user's cache nor their data folder."""

import os
from functools import cache

import pytest
from click.testing import CliRunner
from filelock import FileLock

import recfolio as rf
from helpers import planted, recfolio
from recfolio.cli import main
from recfolio.errors import Unavailable
from recfolio.locations import data_folder
from recfolio.notebook.files import shipped_notebooks

REAL_DATA = data_folder().resolve()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "course_run" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.long)


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RECFOLIO_OFFLINE", "1")
        patch.setenv("RECFOLIO_CACHE", "off")
        patch.setenv("RECFOLIO_DATA", str(tmp_path_factory.mktemp("no-data")))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("user-cache")))
        for name in ("RECFOLIO_SCHEDULER", "RECFOLIO_MIRROR", "RECFOLIO_THREADS"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def real():
    """Load a real dataset, or skip. RECFOLIO_REQUIRE_DATA turns the skip into a failure."""

    @cache
    def load(name):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("RECFOLIO_DATA", str(REAL_DATA))
            try:
                return rf.load(name)
            except Unavailable:
                if name in os.environ.get("RECFOLIO_REQUIRE_DATA", "").split():
                    raise
                pytest.skip(f"{name} is not in the data folder")

    return load


@pytest.fixture(scope="session")
def ratings_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "stars.csv"
    planted().to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def dataset(ratings_file):
    return rf.load(ratings_file)


@pytest.fixture(scope="session")
def course_run(ratings_file, tmp_path_factory):
    """The folder of one run of every notebook but the tutorial, which all workers share."""
    shared = tmp_path_factory.getbasetemp()
    out = (shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared) / "course"
    with FileLock(out.with_suffix(".lock")):
        if not out.exists():
            names = [path.stem for path in shipped_notebooks()[1:]]
            small = "-p trials 2 -p splits 2 -p folds 2 -p k_values 5,10,20,40 -p rounds 2"
            recfolio("run", *names, "--data", ratings_file, *small.split(), "--out", out)
    return out


@pytest.fixture
def cli():
    """Run the command line in this process, and check its exit code."""

    def run(*arguments, code=0):
        before = dict(os.environ)
        try:
            result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        finally:
            os.environ.clear()
            os.environ.update(before)
        assert result.exit_code == code, result.output
        return result

    return run

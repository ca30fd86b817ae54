"""The cache of compiled code."""

import subprocess
import sys


def test_the_cache_of_compiled_code_follows_inlined_code_and_survives_faults(tmp_path):
    (tmp_path / "mine.py").write_text("def double(x):\n    return 2 * x\n")
    code = """
import os, pathlib, mine
from recfolio.engine import compiling

def is_loaded():
    function = compiling.compiled(mine.double)
    assert function(2) == 4
    return bool(function.stats.cache_hits)

assert [is_loaded(), is_loaded()] == [False, True]
compiling._SOURCES_HASH = "after an edit to simd.py"
assert [is_loaded(), is_loaded()] == [False, True]
next(pathlib.Path().rglob("*.nbi")).write_bytes(b"")
assert [is_loaded(), is_loaded()] == [False, True]
compiling._SOURCES_HASH = "another"
os.replace = lambda *_: open("no/such/folder")
assert [is_loaded(), is_loaded()] == [False, False]
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_without_a_folder_for_numbas_cache_it_still_works():
    code = """
from numba.core import caching
caching.CacheImpl._locator_classes = []
import recfolio as rf
from recfolio.core.example import example
lists, split = example()
print(rf.find_hits(lists, split.test).sum())
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "1"

"""Small data for tests, and the command line as a process of its own."""

import io
import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd

import recfolio as rf

ROOT = Path(__file__).resolve().parents[1]


def likes(**users):
    """likes(ann="a b") gives the user ann the items a and b."""
    pairs = [(user, item) for user, items in users.items() for item in items.split()]
    return rf.Interactions.from_pairs(*zip(*pairs, strict=True))


def items_for(lists, user):
    return lists.to_frame().query("user == @user")["item"].tolist()


def random_interactions(seed, users=40, items=30, density=0.2, stars=False):
    random = np.random.default_rng(seed)
    rows, columns = np.nonzero(random.random((users, items)) < density * random.random(items) * 2)
    values = random.integers(1, 6, len(rows)) if stars else None
    return rf.Interactions.from_pairs(rows, columns, values)


def planted(users=90, items=120, seed=0):
    """Star ratings with a long tail and three camps of users, each liking its own items."""
    random, rows = np.random.default_rng(seed), []
    for user in range(users):
        own = np.arange(items) % 3 == user % 3
        appeal = np.where(own, 8, 1) / (np.arange(items) + 20)
        for item in random.choice(items, 36, replace=False, p=appeal / appeal.sum()):
            stars = random.choice([4, 5, 5, 5] if own[item] else [1, 2, 3, 4])
            rows.append((f"u{user}", f"i{item}", stars, 10**9 + random.integers(10**7)))
    return pd.DataFrame(rows, columns=["user", "item", "rating", "timestamp"])


def read_csv(source):
    source = io.StringIO(source) if isinstance(source, str) else source
    ids = dict.fromkeys(("user", "item"), str)
    return pd.read_csv(source, dtype=ids, keep_default_na=False, na_values=[""])


def recfolio(*arguments, code=0, cwd=None, **environment):
    command = [sys.executable, "-m", "recfolio", *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, text=True, cwd=cwd, env=os.environ | environment, timeout=900
    )
    assert done.returncode == code, done.stderr
    return done


def write_notebook(path, code, parameters=None):
    cells = [nbformat.v4.new_code_cell(code)]
    if parameters:
        cells.insert(0, nbformat.v4.new_code_cell(parameters, metadata={"tags": ["parameters"]}))
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path)
    return path


def printed(path):
    """Everything that a notebook shows as text. It must show no warning and no error."""
    outputs = [out for cell in nbformat.read(path, 4).cells for out in cell.get("outputs", ())]
    assert not [out for out in outputs if out.get("name") == "stderr" or "ename" in out]
    return "\n".join(out.get("text") or out.data.get("text/plain", "") for out in outputs)


def assert_solved(path):
    cells = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    checks = len(re.findall(r"^(check|verify)\(", "\n".join(cells), re.MULTILINE))
    assert printed(path).count("Correct.") == checks > 0


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def python_blocks(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def write_documented_algorithm(folder):
    """The class in docs/own-algorithm.md, as the reference that a user would type."""
    (folder / "mine.py").write_text(python_blocks("own-algorithm.md")[0])
    return f"{folder / 'mine.py'}:SecondLook"


def peak_megabytes(code):
    script = (
        f"import resource, sys, numpy as np, recfolio as rf\n{code}\n"
        "print(resource.getrusage(0).ru_maxrss / (1e6 if sys.platform == 'darwin' else 1e3))"
    )
    # By way of a shell, since a direct child would inherit this process's own peak.
    command = ["sh", "-c", '"$0" -c "$1"; exit $?', sys.executable, script]
    return float(subprocess.check_output(command))

"""A kernel sends nothing over a port, and does not outlive its run."""

import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from helpers import write_notebook
from recfolio.run.kernel import Kernel


@pytest.mark.long
def test_a_kernel_talks_through_sockets_in_a_closed_folder(tmp_path, monkeypatch):
    (deep := tmp_path / ("x" * 100)).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(deep))
    with Kernel() as kernel:
        kernel.begin(tmp_path, None)
        folder = Path(kernel.ip).parent
        assert folder.stat().st_mode & 0o777 == 0o700 and any(map(Path.is_socket, folder.iterdir()))
        # ipykernel keeps one, on which it only receives the output of processes that it forks.
        assert len(psutil.Process(kernel.provisioner.pid).net_connections("inet")) <= 1
    assert not folder.exists()


@pytest.mark.long
def test_a_kernel_inside_compiled_code_ends_with_a_killed_run(tmp_path):
    mark = tmp_path / "pid"
    code = f"import os; print(os.getpid(), file=open({str(mark)!r}, 'w', 1)); sum(range(10**13))"
    notebook = write_notebook(tmp_path / "busy.ipynb", code)
    command = [sys.executable, "-m", "recfolio", "run", notebook, "--out", tmp_path / "out"]
    with subprocess.Popen(command) as run:
        while not (mark.exists() and mark.read_text()):
            assert run.poll() is None
            time.sleep(0.1)
        kernel = psutil.Process(int(mark.read_text()))
        run.kill()
    _, alive = psutil.wait_procs([kernel], 30)
    assert not alive or kernel.status() == psutil.STATUS_ZOMBIE

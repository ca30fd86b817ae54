"""The Jupyter kernel that a run's notebooks execute in."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Self

from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager

from recfolio.engine.progress import is_watched
from recfolio.locations import STAGING, WATCHED

START_SECONDS = 120
LONGEST_FOLDER = 70  # the whole path of a socket must fit about 100 bytes
WATCHDOG = Path(__file__).with_name("watchdog.py")


class Kernel(KernelManager):
    """This very Python, whatever other kernels are installed.

    The shipped notebooks share one process, which spares each its imports. Any other notebook
    may change anything, and so gets a process of its own.
    """

    def __init__(self) -> None:
        super().__init__(client_class="jupyter_client.asynchronous.AsyncKernelClient")
        self._clients: list[Any] = []
        self._shared = self.aborted = False
        self._watchdog: subprocess.Popen[bytes] | None = None
        is_short = len(os.fsencode(tempfile.gettempdir())) <= LONGEST_FOLDER or os.name != "posix"
        self._folder = Path(tempfile.mkdtemp(prefix="recfolio-", dir=None if is_short else "/tmp"))
        self.connection_file = str(self._folder / "kernel.json")
        if os.name == "posix":  # any user of the machine could listen on a port
            self.transport = "ipc"
            self.ip = str(self._folder / "socket")

    @property
    def kernel_spec(self) -> KernelSpec:
        launch = [sys.executable, "-P", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        quiet = ["--log-level=CRITICAL", "--HistoryManager.hist_file=:memory:"]
        env = {"PYDEVD_DISABLE_FILE_VALIDATION": "1"}  # an old ipykernel warns at each start
        env[WATCHED] = str(is_watched())
        return KernelSpec(argv=[*launch, *quiet], language="python", env=env)

    def client(self, **options: Any) -> Any:
        self._clients.append(super().client(**options))
        return self._clients[-1]

    def _disconnect(self) -> None:
        while self._clients:
            self._clients.pop().stop_channels()

    def _unwatch(self) -> None:
        if self._watchdog:
            self._watchdog.kill()
            self._watchdog.communicate()
        self._watchdog = None

    def _watch(self) -> None:
        self._unwatch()
        pid = str(getattr(self.provisioner, "pid", ""))
        command = [sys.executable, "-I", "-S", str(WATCHDOG), pid, str(self._folder)]
        self._watchdog = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)

    def begin(self, folder: Path, home: Path | None) -> None:
        """Give the next notebook an empty namespace, and the folder for its files.

        One that is not shipped can import from its ``home``, as it does in Jupyter.
        """
        shared = home is None
        self._disconnect()
        if not self.has_kernel:
            self.start_kernel()
            self._watch()
        elif not (shared and self._shared):
            self.restart_kernel()
            self._watch()
        self._shared = shared
        self._clients.append(client := self.blocking_client())
        client.start_channels(hb=False)
        client.wait_for_ready(START_SECONDS)
        prologue = (
            "import gc, os; gc.set_threshold(50_000); "  # imports are mostly collecting otherwise
            f"os.environ[{STAGING!r}] = {str(folder)!r}; get_ipython().reset()"
        )
        if shared:  # downloads have been tried, and should not time out again in each notebook
            prologue += "; import os; os.environ['RECFOLIO_OFFLINE'] = '1'; del os"
        else:
            prologue += f"; __import__('sys').path.insert(0, {str(home)!r})"
        client.execute(prologue, silent=True, reply=True, timeout=START_SECONDS)
        self._disconnect()
        if self.aborted:
            raise KeyboardInterrupt

    def abort(self) -> None:
        """End the notebook that another thread is running in it."""
        self.aborted = True
        if process := getattr(self.provisioner, "process", None):
            process.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: Any, *_: Any) -> None:
        self._disconnect()
        if self.has_kernel:  # a reader's own notebook gets the time to close its files
            self.shutdown_kernel(now=self._shared or failure is not None)
        self._unwatch()
        shutil.rmtree(self._folder, ignore_errors=True)

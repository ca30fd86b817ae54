"""A process that ends a kernel once the run is gone: python watchdog.py PID FOLDER.

A kernel does watch its parent, but not while compiled code holds the interpreter.
"""

import os
import shutil
import signal
import sys
from contextlib import suppress

if __name__ == "__main__":
    sys.stdin.read()  # which returns when the run ends, however it ends
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(int(sys.argv[1]), signal.SIGTERM)
        else:
            os.killpg(int(sys.argv[1]), signal.SIGKILL)
    shutil.rmtree(sys.argv[2], ignore_errors=True)

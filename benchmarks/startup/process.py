"""Times fresh processes of the two small applications in this folder."""

import os
import subprocess
import sys
import time
from pathlib import Path

Command = list[str | Path]

PYTHON_CLIENT: Command = [sys.executable, Path(__file__).with_name("client.py")]
NATIVE_CLIENT = Path("build/bin/nnc-client")


def first_result_ms(command: Command, environment: dict[str, str]) -> float:
    """Until the process says that it has its result; its exit does not count."""
    start = time.perf_counter()
    with subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE) as process:
        if b"ready\n" not in (process.stdout or ()):
            raise RuntimeError(f"no result from {' '.join(map(str, command))}")
        return (time.perf_counter() - start) * 1000

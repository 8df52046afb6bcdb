"""Runs a job in a process of its own, which a crash or a hang cannot take the benchmark with.

The process prepares at once, alongside others, and then waits for its turn on the GPU.
"""

import contextlib
import importlib
import os
import signal
import subprocess
import sys
import traceback
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

from .job import NO_MATRIX, Job, Record
from .no_matrix import hide_matrix_units
from .runtimes import kind_of, module_of
from .steps import STEPS
from .timing import describe

# The defaults are one thread per core in every process, of which many run at once.
THREAD_LIMITS = {"OPENBLAS_NUM_THREADS": "1", "TORCHINDUCTOR_COMPILE_THREADS": "4"}
TORCH_THREADS = min(4, max(1, (os.cpu_count() or 1) // 4))


class JobFailed(Exception):
    pass


class Worker:
    def __init__(self, job: Job) -> None:
        job.scratch.mkdir(parents=True, exist_ok=True)
        self.log = job.scratch / "log.txt"
        self.pipe, theirs = Pipe()
        with theirs, self.log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-u", "-m", __name__, str(theirs.fileno())],
                cwd=Path(__file__).parents[1],
                env=THREAD_LIMITS | {"MKL_NUM_THREADS": str(TORCH_THREADS)} | dict(os.environ),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                process_group=0,
            )

    def ask(self, request: Job | None, timeout: float) -> Record:
        """Sends the job to have it prepared, and later None to have it timed."""
        try:
            self.pipe.send(request)
            if not self.pipe.poll(timeout):
                raise JobFailed(f"no answer in {timeout:g} s")
            answer = self.pipe.recv()
        except (EOFError, ConnectionError):
            words = " ".join(self.log.read_text(errors="replace").split())[-300:]
            raise JobFailed(f"the process ended with {self.process.wait()}: {words}") from None
        if isinstance(answer, str):
            raise JobFailed(answer)
        return answer

    def stop(self) -> None:
        """Ends the process, and any compilers that it started."""
        if not self.pipe.closed:
            self.pipe.close()
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


def serve(pipe: Connection) -> None:
    job = pipe.recv()
    try:
        if job.runtime in STEPS:
            importlib.import_module(f".steps.{job.runtime}", __package__).run(job)
            pipe.send({})
            return
        layer = hide_matrix_units(job.scratch) if job.mode == NO_MATRIX else None
        measure = module_of(job.runtime).prepare(job)
        facts = {}
        # nnc runs in other processes, and states what its program needs.
        if layer and kind_of(job.runtime) != "nnc":
            if not layer.devicesWithoutMatrixUnits():
                raise RuntimeError(
                    "its matrix units are not off: it made no device through the layer"
                )
            facts["matrix_units"] = False
        pipe.send({})
        pipe.recv()
        pipe.send(measure() | facts)
    except Exception as error:
        traceback.print_exc()
        pipe.send(describe(error))


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))

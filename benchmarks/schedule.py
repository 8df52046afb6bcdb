"""Prepares many jobs at once, and then times them one by one on an otherwise idle machine."""

import hashlib
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path

from .job import Job, Record
from .runtimes import kind_of
from .steps import STEPS, product_of, steps_before
from .suites import NETWORKS
from .worker import JobFailed, Worker

TIMING_TIMEOUT = 60
# A peer's process stays loaded until it has been timed, so this bounds the memory in use.
MOST_PEERS_LOADED = 30
# What takes longest to prepare, or has others waiting for it, starts first.
PRIORITIES = ["torch-compile", *STEPS, "iree", "ncnn", "webgpu", "torch", "nnc"]


def network_folder(work: Path, network: str) -> Path:
    """A network's folder, emptied if other code filled it."""
    here = Path(__file__).parent
    sources = sorted(file for part in ("networks", "steps") for file in here.glob(f"{part}/*.py"))
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    stamp = work / network / "version"
    if stamp.exists() and stamp.read_text() != digest:
        shutil.rmtree(stamp.parent)
    stamp.parent.mkdir(parents=True, exist_ok=True)
    stamp.write_text(digest)
    return stamp.parent


def waves(jobs: list[Job]) -> Iterator[list[Job]]:
    """Runs of jobs that are prepared together. Each has one mode."""
    wave: list[Job] = []
    for job in jobs:
        peers = sum(kind_of(each.runtime) != "nnc" for each in (*wave, job))
        if wave and (job.mode != wave[0].mode or peers > MOST_PEERS_LOADED):
            yield wave
            wave = []
        wave.append(job)
    yield wave


class Scheduler:
    def __init__(self, processes: int, timeout: float) -> None:
        self.pool = ThreadPoolExecutor(processes)
        self.processes, self.timeout = processes, timeout
        self.workers: dict[Job, Worker] = {}
        # Of each job or step that is prepared: the seconds that it took, or why it failed.
        self.prepared: dict[Job, Future[float]] = {}

    def close(self) -> None:
        self.pool.shutdown(wait=False, cancel_futures=True)
        for worker in list(self.workers.values()):
            worker.stop()

    def run(self, jobs: list[Job], exports: list[Job]) -> Iterator[tuple[Job, Record]]:
        # All conversions go with the first wave, whose long jobs would leave cores idle.
        steps = exports + [step for job in jobs for step in steps_before(job)]
        for wave in waves(jobs):
            self.prepare({*steps, *wave} - self.prepared.keys())
            for job in wave:
                yield job, self._measure(job)

    def prepare(self, jobs: set[Job]) -> None:
        """Each starts once its steps are done, so they must be among these or prepared already."""
        pending = sorted(
            jobs, key=lambda j: (PRIORITIES.index(kind_of(j.runtime)), NETWORKS.index(j.network))
        )
        running: dict[Future[float], Job] = {}
        while pending or running:
            ready = [job for job in pending if self.prepared.keys() >= set(steps_before(job))]
            for job in ready[: self.processes - len(running)]:
                pending.remove(job)
                running[self.pool.submit(self._prepare_one, job)] = job
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                self.prepared[running.pop(future)] = future

    def _prepare_one(self, job: Job) -> float:
        for step in steps_before(job):
            if error := self.prepared[step].exception():
                raise JobFailed(f"the step '{step.runtime}' failed: {error}")
        is_step, start = job.runtime in STEPS, time.monotonic()
        if is_step and product_of(job).exists():
            return 0
        worker = self.workers[job] = Worker(job)
        try:
            worker.ask(job, self.timeout)
        except JobFailed:
            worker.stop()
            raise
        if is_step:
            worker.stop()
        return round(time.monotonic() - start, 1)

    def _measure(self, job: Job) -> Record:
        try:
            self.prepared[job].result()
            seconds = {j.runtime: self.prepared[j].result() for j in (*steps_before(job), job)}
            try:
                return self.workers[job].ask(None, TIMING_TIMEOUT) | {"prepare_s": seconds}
            finally:
                self.workers[job].stop()
        except JobFailed as error:
            return {"status": "failed", "reason": str(error)}

"""footprint.py PROGRAM RUNS LOADS prints, as JSON, how this process grows over runs and loads.

It is a process of its own, as a test's has other threads and the garbage of earlier tests.
"""

import contextlib
import ctypes
import json
import os
import sys
from pathlib import Path

import numpy as np

import nnc

PF_EXITING = 4


class HeapCounts(ctypes.Structure):
    """glibc's mallinfo2."""

    _fields_ = (("counts", ctypes.c_size_t * 10),)


def count_threads():
    """One that has been joined may still be listed while it exits."""
    count = 0
    for task in Path("/proc/self/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            flags = (task / "stat").read_text().rpartition(")")[2].split()[6]
            count += not int(flags) & PF_EXITING
    return count


def footprint():
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = HeapCounts
    *_, mapped, _, _, in_use, _, _ = mallinfo().counts
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return {
        "heap KiB": (mapped + in_use) // 1024,
        "resident KiB": pages * os.sysconf("SC_PAGESIZE") // 1024,
        "mapped programs": Path("/proc/self/maps").read_text().count(".nnc"),
        "open files": len(list(Path("/proc/self/fd").iterdir())),
        "threads": count_threads(),
    }


def growth(work, count):
    for _ in range(count // 10):
        work()
    before = footprint()
    for _ in range(count):
        work()
    return {kind: amount - before[kind] for kind, amount in footprint().items()}


def main(program, runs, loads):
    device = nnc.Device()
    context = nnc.Context(nnc.Program(program, device))
    inputs = {each.name: np.ones(each.shape, each.dtype) for each in context.program.inputs}

    def run():
        context.run(inputs)

    def load():
        nnc.Context(nnc.Program(program, device)).run(inputs)
        # lavapipe frees a destroyed pipeline, 1 MiB, on its queue's thread after the next
        # submission. That has happened once a second one has ended.
        run()
        run()

    print(json.dumps({"runs": growth(run, int(runs)), "loads": growth(load, int(loads))}))


if __name__ == "__main__":
    main(*sys.argv[1:])

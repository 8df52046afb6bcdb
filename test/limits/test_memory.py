"""Many runs and loads leave the process as large as it was."""

import ctypes
import json
import os
import sys
from pathlib import Path

import pytest

import nnc
from harness import compile_model, make_model, noise

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


class HeapCounts(ctypes.Structure):
    """glibc's mallinfo2."""

    _fields_ = (("counts", ctypes.c_size_t * 10),)


def footprint():
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = HeapCounts
    *_, mapped, _, _, in_use, _, _ = mallinfo().counts
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return {
        "heap KiB": (mapped + in_use) // 1024,
        "resident KiB": pages * os.sysconf("SC_PAGESIZE") // 1024,
        "mapped programs": Path("/proc/self/maps").read_text().count("model.nnc"),
        "open files": len(list(Path("/proc/self/fd").iterdir())),
        "threads": len(list(Path("/proc/self/task").iterdir())),
    }


def assert_flat(work, count, driver_kib=0):
    for _ in range(count // 10):
        work()
    before = footprint()
    for _ in range(count):
        work()
    after = footprint()
    print(count, work.__name__, json.dumps([before, after]))
    assert after.pop("heap KiB") - before.pop("heap KiB") < 128 + driver_kib
    # Each thread's heap keeps some free pages.
    assert after.pop("resident KiB") - before.pop("resident KiB") < 8192
    assert all(after[kind] <= before[kind] for kind in before), (before, after)


@pytest.mark.parametrize(
    ("runs", "loads"), [(1000, 30), pytest.param(100_000, 1000, marks=pytest.mark.slow)]
)
def test_memory_stays_flat(tmp_path, runs, loads):
    text = "g (float[1,4,8,8] x) => (y) { a = Conv(x, w) y = Softmax<axis=1>(a) }"
    program = compile_model(make_model(text, w=noise(8, 4, 3, 3)), tmp_path)
    inputs, device = {"x": noise(1, 4, 8, 8)}, nnc.Device(0)
    context = nnc.Context(nnc.Program(program, device))

    def run():
        context.run(inputs)

    def load():
        nnc.Context(nnc.Program(program, device)).run(inputs)
        # lavapipe frees a destroyed pipeline, 1 MiB, on its queue's thread after the next
        # submission. That has happened once a second one has ended.
        run()
        run()

    assert_flat(run, runs)
    # lavapipe leaks for each kernel that it compiles, and this program has two.
    assert_flat(load, loads, driver_kib=loads // 2)

"""Many runs and loads leave the process as large as it was."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from harness import compile_model, make_model, noise, run_program

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


def assert_flat(growth, driver_kib=0):
    assert growth.pop("heap KiB") < 128 + driver_kib
    # Each thread's heap keeps some free pages.
    assert growth.pop("resident KiB") < 8192
    assert max(growth.values()) <= 0, growth


@pytest.mark.parametrize(
    ("runs", "loads"), [(1000, 30), pytest.param(100_000, 1000, marks=pytest.mark.slow)]
)
def test_memory_stays_flat(tmp_path, monkeypatch, runs, loads):
    text = "g (float[1,4,8,8] x) => (y) { a = Conv(x, w) y = Softmax<axis=1>(a) }"
    program = compile_model(make_model(text, w=noise(8, 4, 3, 3)), tmp_path)
    # Mesa writes its shader cache from threads of its own, so fill one before measuring.
    monkeypatch.setenv("MESA_SHADER_CACHE_DIR", str(tmp_path))
    run_program(program, {"x": noise(1, 4, 8, 8)})

    script = Path(__file__).with_name("footprint.py")
    output = subprocess.check_output([sys.executable, script, program, str(runs), str(loads)])
    print(growth := json.loads(output))
    assert_flat(growth["runs"])
    # lavapipe leaks for each kernel that it compiles, and this program has two.
    assert_flat(growth["loads"], driver_kib=loads // 2)

"""A full disk or a signal, in the middle of each write of each command, leaves every file whole."""

import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness import compile_model, make_model, nnc, noise

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it preloads a library")

OLD = b'{"version": 1, "records": []}'
COMMANDS = {
    "compile": "compile ../model.onnx -device portable -o model.nnc -depfile model.d",
    "run": "run ../model.nnc -input ../x.png -output-dir .",
    "bench": "bench ../model.nnc -runs 1 -output-dir .",
    "verify": "verify ../model.onnx -device portable -output-dir .",
    "inspect": "inspect ../model.nnc -extract .",
    "report": "inspect ../model.nnc -html report.html",
    "header": "header ../model.nnc -o model.h -embed model.c",
    "devices": "devices -profile mali -o gpu.json",
    "tune": "tune ../model.onnx -device portable -trials 1 -o tuning.json",
}
FAULTS = {"full": 0, "SIGINT": signal.SIGINT, "SIGTERM": signal.SIGTERM, "SIGKILL": signal.SIGKILL}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    model = make_model("g (float[1,3,6,6] x) => (y) { y = Mul(x, w) }", w=noise(3, 6, 6))
    compile_model(model, folder, "-device", "portable")
    Image.fromarray(np.zeros((6, 6, 3), np.uint8)).save(folder / "x.png")
    return folder


def run(arguments, folder, write=0, fault=0):
    """Spoils the write of that number, if any."""
    spoiler = {
        "LD_PRELOAD": str(Path(shutil.which("nnc")).parents[1] / "lib/libnnc_failing_disk.so"),
        "FAILING_FOLDER": str(folder.resolve()),
        "FAILING_WRITE": str(write),
        "FAILING_SIGNAL": str(int(fault)),
    }
    return subprocess.run(
        ["nnc", *arguments.split()],
        cwd=folder,
        env=os.environ | (spoiler if write else {}),
        capture_output=True,
        text=True,
        # A background job ignores this signal, and so would its children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("command", COMMANDS)
def test_each_file_is_old_or_new(sources, command):
    (folder := sources / command).mkdir()
    assert run(COMMANDS[command], folder).returncode == 0
    new = contents(folder)

    for write, fault in itertools.product(range(1, 20), FAULTS.values()):
        for path in folder.iterdir():
            path.unlink()
        for name in new:
            (folder / name).write_bytes(OLD)
        result = run(COMMANDS[command], folder, write, fault)
        if result.returncode == 0:
            break
        assert result.returncode == (-fault or 1), result.stderr
        assert fault or "error: cannot write the file: No space left on device" in result.stderr
        left = contents(folder)
        assert write > 1 or all(left[name] == OLD for name in new)
        for name in new:
            data = left.pop(name)
            # Timings differ from call to call.
            assert data in (OLD, new[name]) or (command == "tune" and json.loads(data)["records"])
        # Nothing can tidy up after SIGKILL.
        assert not left or (fault == signal.SIGKILL and all(n.endswith(".tmp") for n in left))
    assert result.returncode == 0
    assert write > len(new) > 0


@pytest.mark.parametrize("fault", FAULTS)
def test_the_pipeline_cache(sources, tmp_path, fault):
    (tmp_path / "cache").write_bytes(OLD)
    arguments = f"run {sources}/model.nnc -input {sources}/x.png -output-dir {sources}/out"
    result = run(f"{arguments} -cache cache", tmp_path, 1, FAULTS[fault])
    assert result.returncode == -FAULTS[fault]
    assert (tmp_path / "cache").read_bytes() == OLD


def test_a_log_on_a_full_disk(sources, tmp_path):
    arguments = f"tune {sources}/model.onnx -trials 1 -o {sources}/tuning.json -log timings"
    result = run(arguments, tmp_path, 1)
    assert result.returncode == 1
    assert "timings: error: cannot write the file: No space left" in result.stderr


def test_a_folder_with_an_odd_name(sources, tmp_path):
    (folder := tmp_path / "100% née").mkdir()
    nnc("compile", sources / "model.onnx", "-device", "portable", "-o", folder / "é %.nnc")
    assert contents(folder) == {"é %.nnc": (sources / "model.nnc").read_bytes()}

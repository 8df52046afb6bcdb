"""The models of export.py, which stay in the user's cache folder once they are made."""

import fcntl
import os
import subprocess
from pathlib import Path
from zlib import crc32

import pytest

from harness import ROOT


def trained(name):
    script = Path(__file__).with_name("export.py")
    version = crc32(script.read_bytes() + (ROOT / "scripts/torch.yml").read_bytes())
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nnc", "models")
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / f"{name}-{version}.onnx"
    with (folder / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not file.exists():
            with_torch = [ROOT / "scripts/env", "--torch"]
            if subprocess.run([*with_torch, "true"]).returncode:
                pytest.skip("`scripts/env --torch` could not install PyTorch")
            command = [*with_torch, "python", script, name, file]
            result = subprocess.run(command, capture_output=True, text=True)
            if result.returncode == os.EX_TEMPFAIL:
                pytest.skip(result.stdout.strip())
            assert result.returncode == 0, result.stderr
    return file

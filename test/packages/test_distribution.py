"""The archive and the wheel, with nothing of the checkout or its environment but the driver."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from harness import ROOT, validated

MODEL = ROOT / "examples/upscaler/upscaler.onnx"
SAMPLE = ROOT / "examples/upscaler/sample.png"
BARE = {"PATH": os.defpath, "PYTHONPATH": ""}
LINKED_IN = {"cli11", "flatbuffers", "llvmdev", "mlir", "nlohmann_json", "spirv-cross", "xxhash"}


def compile_and_run(command, folder):
    flags = ("-shape", "picture=1x3x180x320", "-o", "model.nnc")
    validated(command, "compile", MODEL, *flags, cwd=folder, env=BARE)
    validated(command, "run", "model.nnc", "-input", SAMPLE, cwd=folder, env=BARE)
    assert (folder / "upscaled.png").exists()


def assert_stands_alone(*binaries):
    for binary in binaries:
        libraries = validated("ldd", binary, env=BARE).stdout
        for stranger in (os.environ["CONDA_PREFIX"], str(ROOT), "not found"):
            assert stranger not in libraries


def assert_has_licences(tree, *others):
    """Of what is linked in, and of the conda package that each library in lib/nnc came from."""
    owners = {}
    for record in Path(os.environ["CONDA_PREFIX"]).glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        owners |= dict.fromkeys(package["files"], package["name"])
    carried = {owners[f"lib/{library.name}"] for library in (tree / "lib/nnc").iterdir()}
    assert "libonnx" in carried
    for name in LINKED_IN.union(carried, others):
        texts = [file for file in tree.glob(f"share/nnc/licenses/{name}/**/*") if file.is_file()]
        assert any(b"copyright" in file.read_bytes().lower() for file in texts), name


def test_the_archive(tmp_path):
    validated(ROOT / "scripts/bundle", tmp_path / "nnc.tar.xz")
    assert (tmp_path / "nnc.tar.xz").stat().st_size <= 25 << 20
    validated("tar", "-xf", "nnc.tar.xz", cwd=tmp_path)
    runtime, command = tmp_path / "nnc/lib/libnnc_runtime.so", tmp_path / "nnc/bin/nnc"
    assert runtime.stat().st_size <= 300 << 10
    assert_stands_alone(runtime, command)
    assert_has_licences(tmp_path / "nnc")
    compile_and_run(command, tmp_path)


def test_a_wheel_from_a_git_url(tmp_path, monkeypatch):
    """The compiler's objects come from ccache, where the main build has left them."""
    repository = tmp_path / "repository"
    listing = validated("git", "ls-files", "-zco", "--exclude-standard", cwd=ROOT).stdout
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, repository / name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    author = ("-c", "user.name=test", "-c", "user.email=test@localhost")
    for step in (("init",), ("add", "."), (*author, "commit", "-m", "The working tree")):
        subprocess.run(["git", *step], cwd=repository, check=True, capture_output=True)

    pip, offline = (sys.executable, "-m", "pip"), ("--no-deps", "--no-index", "--no-cache-dir")
    url = f"git+{repository.as_uri()}"
    validated(*pip, "wheel", *offline, "--no-build-isolation", url, cwd=tmp_path)
    shutil.rmtree(repository)
    python = tmp_path / "venv/bin/python"
    validated(
        sys.executable,
        "-m",
        "venv",
        "--system-site-packages",
        "--without-pip",
        "venv",
        cwd=tmp_path,
    )
    validated(python, "-m", "pip", "install", *offline, *tmp_path.glob("*.whl"), env=BARE)

    (package,) = tmp_path.glob("venv/lib/*/site-packages/nnc")
    assert "def run(" in (package / "_nnc.pyi").read_text()
    assert_stands_alone(package / "bin/nnc", *package.glob("_nnc*.so"))
    assert_has_licences(package, "nanobind")
    compile_and_run(tmp_path / "venv/bin/nnc", tmp_path)
    validated(python, ROOT / "examples/python/upscale.py", SAMPLE, tmp_path / "large.png", env=BARE)
    assert (tmp_path / "large.png").exists()

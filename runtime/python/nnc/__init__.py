"""Compiles neural networks into GPU programs, and runs them on NumPy arrays."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeVar

from ._nnc import TARGET, Context, Device, Error, Program, Tensor, load

__all__ = ["TARGET", "Context", "Device", "Error", "Program", "Tensor", "compile", "load"]

_Path = str | os.PathLike[str]
_Shapes = Mapping[str, Sequence[int]]
_Files = Mapping[str, _Path]
_T = TypeVar("_T")

# In a process of its own, the compiler's libraries cannot clash with those of onnx or PyTorch.
_COMMAND = Path(__file__).with_name("bin") / "nnc"


def _rounds(given: Mapping[str, _T] | Sequence[Mapping[str, _T]]) -> Iterator[tuple[str, _T]]:
    """nnc starts a round where a name comes again, so each repeats all the names before it."""
    latest: dict[str, _T] = {}
    for changes in [given] if isinstance(given, Mapping) else given:
        latest |= changes
        yield from latest.items()


def compile(
    model: _Path,
    output: _Path | None = None,
    *,
    target: Literal["vulkan", "metal"] | None = None,
    precision: Literal["fp32", "fp16"] | None = None,
    shapes: _Shapes | Sequence[_Shapes] = (),
    constants: Mapping[str, _Path] | None = None,
    outputs: Sequence[str] = (),
    devices: Sequence[_Path] = (),
    tuning: _Path | None = None,
    pictures: Sequence[str] = (),
    tiled: bool = False,
    samples: _Files | Sequence[_Files] = (),
    keep_fp32: Sequence[str] = (),
    allow_fp16: Sequence[str] = (),
    flags: Sequence[str] = (),
) -> Path:
    """Runs `nnc compile` with these options, and returns the path of the program.

    `target` defaults to `TARGET`, the one that `load` runs. Each entry of a list of `shapes` is a
    variant, and each of `samples` names a file for every input; both keep what they do not change.
    `flags` holds any further arguments.
    """
    program = Path(output or Path(model).with_suffix(".nnc"))
    options: dict[str, Sequence[_Path | None]] = {
        "o": [program],
        "target": [target or TARGET],
        "precision": [precision],
        "shape": [
            f"{name}={'x'.join(map(str, shape)) or 'scalar'}" for name, shape in _rounds(shapes)
        ],
        "const": [f"{name}={os.fspath(file)}" for name, file in (constants or {}).items()],
        "output": outputs,
        "device": devices,
        "tuning": [tuning],
        "picture": pictures,
        "sample": [f"{name}={os.fspath(file)}" for name, file in _rounds(samples)],
        "keep-fp32": keep_fp32,
        "allow-fp16": allow_fp16,
    }
    command: list[_Path] = [_COMMAND, "compile", *flags, *["-tiled"] * tiled]
    for flag, values in options.items():
        for value in (values,) if isinstance(values, str) else values:
            if value is not None:
                command += [f"-{flag}", value]
    result = subprocess.run([*command, "--", model], stderr=subprocess.PIPE, encoding="utf-8")
    if result.returncode:
        raise Error(result.stderr.strip() or f"nnc ended with status {result.returncode}")
    sys.stderr.write(result.stderr)
    return program

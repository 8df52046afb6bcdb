"""One runtime's work on one network, and the files that it reads."""

import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .matching import TOLERANCES, Array, relative_error

Record = dict[str, Any]

NO_MATRIX = "fp16-no-matrix"
MODES = ["fp16", "fp32", NO_MATRIX]


def precision_of(mode: str) -> str:
    return mode.partition("-")[0]


@dataclass(frozen=True)
class Job:
    network: str
    runtime: str
    mode: str
    folder: Path
    flags: tuple[str, ...] = ()

    @property
    def precision(self) -> str:
        return precision_of(self.mode)

    @property
    def onnx_file(self) -> Path:
        return self.folder / "model.onnx"

    @property
    def half_file(self) -> Path:
        """The model in fp16, still with fp32 inputs and outputs."""
        return self.folder / "half.onnx"

    @property
    def traced_file(self) -> Path:
        return self.folder / "model.pt"

    @property
    def ncnn_file(self) -> Path:
        """The .bin file lies beside it."""
        return self.folder / "model.ncnn.param"

    @property
    def onnx_in_precision(self) -> dict[str, Path]:
        return {"fp32": self.onnx_file, "fp16": self.half_file}

    @property
    def input_file(self) -> Path:
        return self.folder / "input.npy"

    @property
    def expected_file(self) -> Path:
        return self.folder / "expected.npz"

    @property
    def facts_file(self) -> Path:
        """Written last, so it marks a whole export."""
        return self.folder / "facts.json"

    @property
    def scratch(self) -> Path:
        """This runtime's own folder."""
        return self.folder / f"{self.runtime}.{self.mode}"

    def input(self) -> Array:
        return np.load(self.input_file)

    def expected(self) -> dict[str, Array]:
        return dict(np.load(self.expected_file))

    def judge(self, outputs: Sequence[Array]) -> Record:
        error = max(
            relative_error(actual.reshape(expected.shape), expected)
            for actual, expected in zip(outputs, self.expected().values(), strict=True)
        )
        return {
            "status": "ok" if error <= TOLERANCES[self.precision] else "wrong",
            "error": error if np.isfinite(error) else None,
        }


def call(*command: str | Path, cwd: Path | None = None, timeout: float | None = None) -> str:
    """A program's standard output. A failure carries its first error, or else its last words."""
    result = subprocess.run(
        command, cwd=cwd, capture_output=True, text=True, errors="replace", timeout=timeout
    )
    if result.returncode:
        print(result.stderr, file=sys.stderr)
        lines = result.stderr.strip().splitlines()
        words = "".join([line for line in lines if "error" in line][:1] or lines[-1:])
        raise RuntimeError(f"{Path(command[0]).name} exited with {result.returncode}: {words}")
    return result.stdout

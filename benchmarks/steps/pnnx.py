"""Converts a network's TorchScript for ncnn, with ncnn's own converter."""

import importlib.util
import json
import os
from pathlib import Path

from ..job import Job, call


def run(job: Job) -> None:
    package = importlib.util.find_spec("pnnx")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("pnnx, which converts models for ncnn, is not installed")
    shape = ",".join(map(str, json.loads(job.facts_file.read_text())["traced_shape"]))
    element = "f32" if job.input().dtype.kind == "f" else "i64"
    partial = job.scratch / job.ncnn_file.name
    call(
        Path(package.origin).with_name("pnnx"),
        job.traced_file,
        f"inputshape=[{shape}]{element}",
        "fp16=0",
        f"ncnnparam={partial}",
        *(f"{unused}={os.devnull}" for unused in ("pnnxbin", "pnnxonnx")),
    )
    partial.replace(job.ncnn_file)

"""Compiles, checks and times one case in one precision."""

import json
import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

import nnc

from ..job import Record, call
from ..matching import Array, mismatch
from ..timing import median
from .case import Case, Model

FLOATS = {"fp32": np.float32, "fp16": np.float16}
TIMING_SECONDS = 0.03
COMPILE_SECONDS = 30
# A longer run could lose the device, and the other cases with it.
LONGEST_ESTIMATE_US = 2e6
# Comparing in pieces keeps the temporaries in the processor's cache.
PIECE = 1 << 17


def _reference(model: Model) -> list[Array]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model.proto.SerializeToString(), options)
    return session.run(None, model.inputs)


def _fault(actual: Array, expected: Array, precision: str) -> str | None:
    if actual.shape != expected.shape or actual.size <= PIECE:
        return mismatch(actual, expected, precision)
    ours, theirs = (np.array_split(a.reshape(-1), a.size // PIECE) for a in (actual, expected))
    for a, b in zip(ours, theirs, strict=True):
        if not np.array_equal(a, b) and (fault := mismatch(a, b, precision)):
            return fault
    return None


class Trial:
    def __init__(self, case: Case, precision: str, device: nnc.Device, flags: Sequence[str]):
        model = Model(case.op, FLOATS[precision])
        with tempfile.TemporaryDirectory() as folder:
            source, program = Path(folder, "case.onnx"), Path(folder, "case.nnc")
            onnx.save(model.proto, source)
            call("nnc", "compile", source, *flags, timeout=COMPILE_SECONDS)
            self.dispatches = json.loads(call("nnc", "inspect", program, "-json"))["dispatches"]
            estimate = sum(dispatch["estimated_us"] for dispatch in self.dispatches)
            if estimate > LONGEST_ESTIMATE_US:
                raise RuntimeError(f"not run, as the compiler expects {estimate / 1e6:.0f} s")
            self.context = nnc.Context(nnc.Program(program, device))

        for name, values in model.inputs.items():
            np.copyto(self.context.input(name), values)
        self.context.submit()
        self.context.wait()
        outputs = [self.context.output(name) for name in model.outputs]

        written = sum(output.nbytes for output in outputs)
        read = [*(values.nbytes for values in model.inputs.values()), *model.weight_bytes]
        if case.sparse:
            read[read.index(max(read))] = written
        self.facts: Record = {"bytes": sum(read) + written, "flops": case.flops, "status": "ok"}

        floats = np.float64 if case.long_sums else np.float32
        expected = _reference(model if model.floats == floats else Model(case.op, floats))
        for actual, right in zip(outputs, expected, strict=True):
            if fault := _fault(actual, right, precision):
                self.facts |= {"status": "wrong", "reason": fault}

    def measure(self) -> Record:
        first = self.context.time_run()
        slow = first > TIMING_SECONDS * 1e6
        time = first if slow else median(self.context.time_run, TIMING_SECONDS, 3)
        samples = [self.context.time_dispatches() for _ in range(1 if slow else 5)]
        dispatches = [
            {key: dispatch[key] for key in ("kernel", "settings", "groups")}
            | {"us": statistics.median(times)}
            for dispatch, *times in zip(self.dispatches, *samples, strict=True)
        ]
        return self.facts | {"device_us": time, "dispatches": dispatches}

"""nnc, through its command line."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..job import Job, Record, call
from . import ABLATIONS


def _with_half_io(job: Job) -> tuple[Path, Path]:
    """The model and input with fp16 at both ends, which is what PyTorch is given."""
    import onnx

    model, x = onnx.load(job.onnx_file), job.input()
    graph, single, half = model.graph, onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16
    ends = [
        end for end in (*graph.input, *graph.output) if end.type.tensor_type.elem_type == single
    ]
    inner = {end.name: f"{end.name}.fp32" for end in ends}
    for node in graph.node:
        node.input[:] = [inner.get(name, name) for name in node.input]
        node.output[:] = [inner.get(name, name) for name in node.output]
    for end in ends:
        end.type.tensor_type.elem_type = half
        if end.name == "input":
            graph.node.insert(
                0, onnx.helper.make_node("Cast", ["input"], [inner["input"]], to=single)
            )
            x = x.astype(np.float16)
        else:
            graph.node.append(onnx.helper.make_node("Cast", [inner[end.name]], [end.name], to=half))
    onnx.save(model, job.scratch / "model.onnx")
    np.save(job.scratch / "input.npy", x)
    return job.scratch / "model.onnx", job.scratch / "input.npy"


def _device_flags(job: Job) -> list[str]:
    if job.runtime == "nnc-portable":
        return ["-device", "portable"]
    if not (ablation := ABLATIONS.get(job.runtime)):
        return []
    file = job.scratch / "profile.json"
    file.write_text(json.dumps({"base": "desktop"} | ablation.changes))
    return ["-device", str(file), *(word for name in ablation.forced for word in ("-force", name))]


def prepare(job: Job) -> Callable[[], Record]:
    half_io = job.runtime.endswith("half-io")
    model, x = _with_half_io(job) if half_io else (job.onnx_file, job.input_file)
    program = job.scratch / "model.nnc"
    flags = [*_device_flags(job), *job.flags]
    call("nnc", "compile", model, "-o", program, "-precision", job.precision, *flags)
    # This run fills the driver's shader cache while other jobs prepare.
    arguments = (program, "-json", "-input", f"input={x}", "-output-dir", job.scratch)
    files = [Path(out["file"]) for out in json.loads(call("nnc", "run", *arguments))["outputs"]]
    for file in files:
        file.unlink()

    def measure() -> Record:
        timings = json.loads(call("nnc", "bench", *arguments, "-seconds", "0.4"))
        del timings["outputs"]
        if not timings.pop("paths_agree"):
            raise RuntimeError("the runs from pageable and from pinned memory disagree")
        facts = json.loads(
            call("nnc", "inspect", program, "-json", "-variant", str(timings["variant"]))
        )
        return {
            **timings,
            **job.judge([np.load(file) for file in files]),
            "settings": " ".join(flags),
            "matrix_units": facts["needs"]["matrix"] is not None,
            "dispatch_count": len(facts["dispatches"]),
            "arena_bytes": facts["arena_bytes"],
            "live_bytes": facts["live_bytes"],
            "weight_bytes": facts["weight_bytes"],
        }

    return measure

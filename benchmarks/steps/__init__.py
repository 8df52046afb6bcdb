"""What is done once for each network, and then serves every runtime and precision.

Each module has a `run(job)`, which writes its product last.
"""

from pathlib import Path

from ..job import Job

STEPS = ["export", "pnnx", "half"]


def product_of(step: Job) -> Path:
    return {"export": step.facts_file, "pnnx": step.ncnn_file, "half": step.half_file}[step.runtime]


def steps_before(job: Job) -> list[Job]:
    names = [] if job.runtime == "export" else ["export"]
    if job.runtime == "ncnn":
        names.append("pnnx")
    if job.runtime in ("webgpu", "iree") and job.precision == "fp16":
        names.append("half")
    return [Job(job.network, name, "fp32", job.folder) for name in names]

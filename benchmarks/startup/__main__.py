"""Times a process from its start to its first result, with nnc and with ncnn."""

import argparse
import contextlib
import json
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np

import nnc

from ..job import Job, Record
from ..report import table
from ..schedule import Scheduler, network_folder
from ..steps import steps_before
from .process import NATIVE_CLIENT, PYTHON_CLIENT, Command, first_result_ms

CACHE_VARIABLES = ["__GL_SHADER_DISK_CACHE_PATH", "MESA_SHADER_CACHE_DIR"]


def commands(job: Job, client: Path) -> dict[str, Command]:
    program, raw = job.folder / "model.nnc", job.folder / "input.bin"
    nnc.compile(job.onnx_file, program, precision="fp16")
    job.input().tofile(raw)
    return {
        "nnc, C++": [client, "first", program, raw],
        "nnc, Python": [*PYTHON_CLIENT, "nnc", program, job.input_file],
        "ncnn, Python": [*PYTHON_CLIENT, "ncnn", job.ncnn_file, job.input_file],
    }


def start_up(job: Job, command: Command, warm_runs: int) -> Record:
    with tempfile.TemporaryDirectory() as cache:
        output, caches = Path(cache, "output.bin"), dict.fromkeys(CACHE_VARIABLES, cache)
        cold, *warm = [first_result_ms([*command, output], caches) for _ in range(1 + warm_runs)]
        verdict = job.judge([np.fromfile(output, np.float32)])
    return {"cold_ms": cold, "warm_ms": statistics.median(warm), **verdict}


def report(results: Record) -> str:
    rows = []
    for network, runs in results["start_up"].items():
        for name, run in runs.items():
            times = f"{run['cold_ms']:.0f}", f"{run['warm_ms']:.0f}"
            rows.append([network, name, *times, run["status"]])
        peer, ours = runs["ncnn, Python"], runs["nnc, Python"]
        ratios = (f"{peer[key] / ours[key]:.1f}x" for key in ("cold_ms", "warm_ms"))
        rows.append([network, "ncnn over nnc, both in Python", *ratios, ""])
    sizes = [[name, f"{size / 1024:.0f}"] for name, size in results["bytes"].items()]
    header = ["network", "process", "cold ms", "warm ms", "output"]
    return f"{table(results['device'], header, rows)}\n\n{table('Sizes', ['file', 'KiB'], sizes)}"


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.startup", description=__doc__)
    add = parser.add_argument
    add("--networks", nargs="+", default=["mobilenet_v2", "resnet50"], metavar="NAME")
    add("--client", type=Path, default=NATIVE_CLIENT)
    add("--sizes", nargs="+", type=Path, default=[], metavar="FILE", help="to list, as they are")
    add("--warm-runs", type=int, default=3, choices=range(1, 100), metavar="N")
    add("--work", type=Path, default=Path("build/benchmark"), help="keeps the exports")
    add("--output", type=Path, help="default: startup.json in the work folder")
    arguments = parser.parse_args()
    work, client = arguments.work.resolve(), arguments.client.resolve()

    jobs = [Job(name, "ncnn", "fp16", network_folder(work, name)) for name in arguments.networks]
    with contextlib.closing(Scheduler(len(jobs), timeout=240)) as scheduler:
        scheduler.prepare({step for job in jobs for step in steps_before(job)})
        for step in scheduler.prepared.values():
            step.result()

    starts = {
        job.network: {
            name: start_up(job, command, arguments.warm_runs)
            for name, command in commands(job, client).items()
        }
        for job in jobs
    }
    sizes = {file.name: file.stat().st_size for file in arguments.sizes}
    results = {"device": nnc.Device().name, "start_up": starts, "bytes": sizes}
    (arguments.output or work / "startup.json").write_text(json.dumps(results, indent=1))
    print(report(results))
    ours = [run for runs in starts.values() for name, run in runs.items() if "ncnn" not in name]
    return any(run["status"] != "ok" for run in ours)


if __name__ == "__main__":
    sys.exit(main())

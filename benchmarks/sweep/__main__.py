"""Times single operators on the device against their floors, and checks every output."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import onnx

import nnc

from ..job import Record
from ..report import PEAK_TFLOPS
from ..timing import describe, median
from . import products, streaming
from .case import Case, Model, Op, x
from .report import against_floor, report
from .trial import FLOATS, Trial

WARM_UP_SECONDS = 0.3


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.sweep", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="REGEX", help="keeps the cases whose names hold one")
    add("--device", default="desktop", metavar="PROFILE", help="default: desktop")
    add("--flags", default="", help="more for nnc compile, as in --flags='-force conv.precise'")
    add("--scale", type=float, default=1, help="of the large cases; 0.004 suits lavapipe")
    add("--bandwidth", type=float, metavar="GB/S", help="default: that of CUDA's copy, or nnc's")
    add("--tflops", type=float, nargs=2, metavar=("FP32", "FP16"), help="default: an H200's")
    add("--batch", type=int, default=80, help="cases in memory at once, at about 300 MB each")
    add("--output", type=Path, default=Path("build/benchmark/sweep.json"))
    add("--export", type=Path, metavar="DIR", help="only writes each case's NAME.onnx")
    return parser.parse_args()


def scaled(factor: float, length: int) -> int:
    return max(1, round(length * factor))


def all_cases(scale: float) -> dict[str, tuple[Case, str]]:
    cases: dict[str, tuple[Case, str]] = {}
    for family in streaming.FAMILIES + products.FAMILIES:
        # A streaming case moves as many bytes in fp16 as in fp32.
        half_scale = 2 * scale if family in streaming.FAMILIES else scale
        cases |= {case.name: (case, "fp32") for case in family(partial(scaled, scale))}
        halves = [case for case in family(partial(scaled, half_scale)) if case.half]
        cases |= {f"{case.name}.fp16": (case, "fp16") for case in halves}
    return cases


def cuda_bandwidth() -> float:
    """Zero where there is no PyTorch or no CUDA."""
    script = Path(__file__).with_name("cuda_copy.py")
    result = subprocess.run([sys.executable, "-P", script], capture_output=True)
    return 0 if result.returncode else float(result.stdout)


def measure(trial: Future[Trial]) -> Record:
    try:
        return trial.result().measure()
    except Exception as error:
        return {"status": "failed", "reason": describe(error)}


def sweep(cases: dict[str, tuple[Case, str]], arguments: argparse.Namespace) -> Record:
    start, device = time.monotonic(), nnc.Device()
    flags = ["-device", arguments.device, *shlex.split(arguments.flags)]
    peaks = dict(zip(FLOATS, arguments.tflops, strict=True)) if arguments.tflops else PEAK_TFLOPS
    results: Record = {"device": device.name, "flags": flags, "scale": arguments.scale}
    results |= {"tflops": peaks, "cases": {}}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        cuda = pool.submit(lambda: arguments.bandwidth or cuda_bandwidth())
        least, copy = (
            pool.submit(Trial, Case("", Op("Neg", x(count))), "fp32", device, flags)
            for count in (4, scaled(arguments.scale, 1 << 25))
        )
        for first in range(0, len(cases), arguments.batch):
            names = list(cases)[first : first + arguments.batch]
            trials = {name: pool.submit(Trial, *cases[name], device, flags) for name in names}
            for name in names:
                trials[name].exception()
            cuda.result()
            # The GPU's clock has dropped while it idled.
            median(copy.result().context.time_run, WARM_UP_SECONDS, 1)
            if first == 0:
                own = copy.result().measure()
                rates = {"nnc": own["bytes"] / own["device_us"] / 1e3, "CUDA": cuda.result()}
                source = max(rates, key=rates.__getitem__)
                results["copy_source"] = "as given, it" if arguments.bandwidth else source
                results["copy_gb_per_second"] = arguments.bandwidth or rates[source]
                results["dispatch_us"] = least.result().measure()["device_us"]
            for name in names:
                case = results["cases"][name] = measure(trials[name])
                case["precision"] = cases[name][1]
                case |= against_floor(case, results) if "device_us" in case else {}
            trials.clear()
            arguments.output.write_text(json.dumps(results, indent=1))
            seconds = time.monotonic() - start
            print(f"{seconds:.0f} s: {len(results['cases'])} of {len(cases)}", file=sys.stderr)
    return results


def main() -> int:
    arguments = parse_arguments()
    pattern = re.compile("|".join(arguments.patterns))
    cases = {name: c for name, c in all_cases(arguments.scale).items() if pattern.search(name)}
    if not cases:
        sys.exit(f"error: no case matches; they are: {' '.join(all_cases(1))}")
    if arguments.export:
        arguments.export.mkdir(parents=True, exist_ok=True)
        for name, (case, precision) in cases.items():
            onnx.save(Model(case.op, FLOATS[precision]).proto, arguments.export / f"{name}.onnx")
        return 0
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    results = sweep(cases, arguments)
    print(report(results))
    return any(case["status"] != "ok" for case in results["cases"].values())


if __name__ == "__main__":
    sys.exit(main())

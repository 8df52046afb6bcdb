"""Times the command line and the C, C++ and Python interfaces, on small and large pictures.

The model is one small convolution, so that what is timed is the way to the GPU and back.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from PIL import Image

import nnc

from .job import Record, call
from .matching import Array
from .report import number, table
from .startup.process import NATIVE_CLIENT, PYTHON_CLIENT, Command, first_result_ms
from .timing import median, wall_clock

RUN_SECONDS, PROCESS_SECONDS = 0.2, 0.7
# An output picture is rounded to bytes, and two JPEG decoders differ by a few steps.
STEPS_ALLOWED = 3


@dataclass(frozen=True)
class Workload:
    """A program with its input, as floats in planes or as RGB bytes."""

    program: Path
    input: Array
    expected: Array
    # The same input as PNG and JPEG files.
    pictures: list[Path]

    def check(self, path: str, output: Array) -> None:
        step = 1 if self.expected.dtype == np.uint8 else 1 / 255
        limit = STEPS_ALLOWED if path.endswith(".jpg") else 1 if step == 1 else 0.01
        difference = np.subtract(output.reshape(-1), self.expected.reshape(-1), dtype=np.float32)
        if not (error := np.abs(difference).max() / step) <= limit:
            raise RuntimeError(f"{path}: the output is wrong by {error:.3g} steps of a byte")


def workloads(folder: Path, width: int, height: int) -> dict[str, Workload]:
    random = np.random.default_rng(0)
    # Smooth with a little grain, so that it compresses as a photograph does.
    smooth = Image.fromarray(random.integers(8, 240, (9, 16, 3), np.uint8)).resize((width, height))
    pixels = np.asarray(smooth) + random.integers(0, 4, (height, width, 1), np.uint8)
    files = [folder / "input.png", folder / "input.jpg"]
    Image.fromarray(pixels).save(files[0], compress_level=1)
    Image.fromarray(pixels).save(files[1], quality=98, subsampling=0)

    shape = f"float[1,3,{height},{width}]"
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": 21]> blur ({shape} input) => ({shape} output) '
        "{ output = Conv<pads=[1,1,1,1]>(input, weights) }"
    )
    weights = random.dirichlet(np.ones(27), 3).astype(np.float32).reshape(3, 3, 3, 3)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "weights"))
    onnx.save(model, source := folder / "blur.onnx")
    planes = np.ascontiguousarray(pixels.transpose(2, 0, 1)[None]) / np.float32(255)
    (blurred,) = onnxruntime.InferenceSession(source).run(None, {"input": planes})
    blurred_pixels = np.rint(blurred[0] * 255).astype(np.uint8).transpose(1, 2, 0).copy()

    plain = nnc.compile(source, folder / "floats.nnc")
    converting = nnc.compile(source, folder / "bytes.nnc", pictures=["input=rgb", "output=rgb"])
    return {
        "floats": Workload(plain, planes, blurred, files),
        "RGB bytes": Workload(converting, pixels, blurred_pixels, files),
    }


def one_run_us(work: Workload, device: nnc.Device, client: Path) -> Record:
    c, cpp = map(float, call(client, "overhead", work.program, str(2 * RUN_SECONDS)).split())
    context, inputs = nnc.Context(nnc.Program(work.program, device)), {"input": work.input}
    work.check("Python", context.run(inputs)["output"])
    np.copyto(context.input("input"), work.input)

    def in_place() -> None:
        context.submit()
        context.wait()

    timers = {
        "Python": wall_clock(partial(context.run, inputs)),
        "Python, in place": wall_clock(in_place),
        "device": context.time_run,
    }
    median(timers["Python"], RUN_SECONDS, 1)
    times = {name: median(timer, RUN_SECONDS / 2, 5) for name, timer in timers.items()}
    work.check("Python, in place", context.output("output"))
    return {"C": c, "C++": cpp, **times}


def one_process_ms(work: Workload, client: Path) -> Iterator[tuple[str, float]]:
    folder = work.program.parent
    array, raw, output = folder / "input.npy", folder / "input.bin", folder / "output.bin"
    np.save(array, work.input)
    work.input.tofile(raw)
    commands: dict[str, Command] = {
        "C++": [client, "first", work.program, raw],
        "Python": [*PYTHON_CLIENT, "nnc", work.program, array],
    }
    for name, command in commands.items():
        yield name, median(partial(first_result_ms, [*command, output], {}), PROCESS_SECONDS, 1)
        work.check(name, np.fromfile(output, work.expected.dtype))
    for file in (array, *work.pictures):
        name = f"nnc run, {file.suffix}"
        run = partial(call, "nnc", "run", work.program, "-input", file, "-output-dir", folder)
        yield name, median(wall_clock(run), PROCESS_SECONDS, 1) / 1000
        work.check(name, np.load(folder / "output.npy"))


def report(results: Record) -> str:
    titles = {"run_us": "One run, in microseconds", "process_ms": "One process, in milliseconds"}
    tables = [results["device"]]
    for key, title in titles.items():
        columns = list(next(iter(results[key].values())))
        rows = [
            [name, *(number(t, ".1f") for t in row.values())] for name, row in results[key].items()
        ]
        tables.append(table(title, ["input", *columns], rows))
    return "\n\n".join(tables)


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.paths", description=__doc__)
    add = parser.add_argument
    add("--sizes", nargs="+", default=["224x224", "3840x2160"], metavar="WIDTHxHEIGHT")
    add("--client", type=Path, default=NATIVE_CLIENT)
    add("--output", type=Path, default=Path("build/benchmark/paths.json"))
    arguments = parser.parse_args()
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    client, device = arguments.client.resolve(), nnc.Device()
    results: Record = {"device": device.name, "run_us": {}, "process_ms": {}}
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder:
            for form, work in workloads(Path(folder), *map(int, size.split("x"))).items():
                results["run_us"][f"{size}, {form}"] = one_run_us(work, device, client)
                results["process_ms"][f"{size}, {form}"] = dict(one_process_ms(work, client))
                arguments.output.write_text(json.dumps(results, indent=1))
    print(report(results))
    return 0


if __name__ == "__main__":
    sys.exit(main())

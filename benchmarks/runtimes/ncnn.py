"""ncnn's Vulkan back end, on the model that its own converter makes from TorchScript."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import ncnn
import numpy as np

from ..job import Job, Record
from ..matching import Array
from ..timing import Setup, contest, wall_clock

THREADS = min(8, ncnn.get_cpu_count())

STORAGE = {"use_fp16_packed": True, "use_fp16_storage": True, "use_fp16_arithmetic": False}
ARITHMETIC = dict.fromkeys(STORAGE, True)
FP32 = dict.fromkeys(STORAGE, False)
NO_WINOGRAD = {"use_winograd_convolution": False}

SETTINGS = {
    "fp16": {
        "fp16 arithmetic": ARITHMETIC,
        "fp16 arithmetic, no Winograd": ARITHMETIC | NO_WINOGRAD,
        "fp16 storage": STORAGE,
        "fp16 storage, no Winograd": STORAGE | NO_WINOGRAD,
    },
    "fp32": {
        "fp32": FP32,
        "fp32, no F(4,3)": FP32 | {"use_winograd43_convolution": False},
        "fp32, no Winograd": FP32 | NO_WINOGRAD,
    },
}


def _suits_winograd(param: Path) -> bool:
    """Whether it has a 3x3 convolution with no stride, by the keys of ncnn's layers."""
    layers = [line.split() for line in param.read_text().splitlines()]
    return any(words[0] == "Convolution" and {"1=3", "3=1"} <= set(words) for words in layers)


def _load(param: Path, options: dict[str, bool]) -> ncnn.Net:
    net = ncnn.Net()
    net.opt.num_threads = THREADS
    for name, value in (options | {"use_vulkan_compute": True, "use_bf16_storage": False}).items():
        setattr(net.opt, name, value)
    if net.load_param(str(param)) or net.load_model(str(param.with_suffix(".bin"))):
        layers = {line.split()[0] for line in param.read_text().splitlines()[2:]}
        foreign = sorted(name for name in layers if "." in name or "::" in name)
        raise RuntimeError(f"ncnn cannot load what pnnx wrote; unconverted layers: {foreign}")
    return net


def prepare(job: Job) -> Callable[[], Record]:
    param = job.ncnn_file
    if ncnn.get_gpu_count() == 0:
        raise RuntimeError("ncnn sees no Vulkan device")
    array = job.input()
    array = array.astype(np.int32) if array.dtype == np.int64 else array
    x = ncnn.Mat(array, batch_index=0).clone()
    pool = ncnn.PoolAllocator()
    settings = {
        name: options
        for name, options in SETTINGS[job.precision].items()
        if options.keys() == STORAGE.keys() or _suits_winograd(param)
    }
    nets: dict[str, ncnn.Net] = {}
    output_names = [f"out{index}" for index in range(len(job.expected()))]

    def load(name: str, threads: int) -> Setup:
        if name not in nets:
            nets[name] = _load(param, settings[name])
        net = nets[name]
        net.opt.blob_allocator = net.opt.workspace_allocator = pool

        def extract() -> list[ncnn.Mat]:
            net.opt.num_threads = threads
            outputs = [ncnn.Mat() for _ in output_names]
            with net.create_extractor() as extractor:
                extractor.input("in0", x)
                for output_name, output in zip(output_names, outputs, strict=True):
                    if status := extractor.extract(output_name, output):
                        raise RuntimeError(f"ncnn's run failed with {status}")
            return outputs

        def run() -> list[Array]:
            return [output.numpy(batch_index=0).copy() for output in extract()]

        return Setup(run, {"host_to_host_us": wall_clock(extract)}, owner=pool)

    # The threads convert inputs and outputs on the host, which pays only for large ones.
    loaders: dict[str, Callable[[], Setup]] = {
        f"{name}, {threads} threads": partial(load, name, threads)
        for name in settings
        for threads in sorted({1, THREADS})
    }
    return contest(job, loaders, version=ncnn.__version__, device=ncnn.get_gpu_info().device_name())

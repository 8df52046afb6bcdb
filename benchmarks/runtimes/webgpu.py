"""ONNX Runtime's WebGPU plug-in, which runs on Vulkan through Dawn."""

import os
import traceback
from collections.abc import Callable
from functools import partial

import onnxruntime
import onnxruntime_ep_webgpu as plugin

from ..job import Job, Record
from ..matching import Array
from ..timing import Setup, contest, wall_clock

FASTEST = {"validationMode": "disabled", "enableRobustness": "0", "enableInt64": "1"}


def _load(job: Job, precision: str, capture: bool, **choices: str) -> Setup:
    devices = [d for d in onnxruntime.get_ep_devices() if d.ep_name == plugin.get_ep_name()]
    if not devices:
        raise RuntimeError("ONNX Runtime sees no WebGPU device")
    options = onnxruntime.SessionOptions()
    options.enable_mem_pattern = False
    options.intra_op_num_threads = 1
    choices["enableGraphCapture"] = str(int(capture))
    options.add_provider_for_devices(devices[:1], FASTEST | choices)
    file = job.onnx_in_precision[precision]
    session = onnxruntime.InferenceSession(file, options, enable_fallback=False)
    if plugin.get_ep_name() not in session.get_providers():
        raise RuntimeError("ONNX Runtime fell back to the CPU")
    x = job.input()
    if capture:
        binding = session.io_binding()
        on_device = session.create_ortvalue_from_shape_and_type(x.shape, x.dtype, "webgpu")
        binding.bind_ortvalue_input("input", on_device)
        for name, y in job.expected().items():
            value = session.create_ortvalue_from_shape_and_type(y.shape, y.dtype, "webgpu")
            binding.bind_ortvalue_output(name, value)

    def run() -> list[Array]:
        if not capture:
            return session.run(None, {"input": x})
        on_device.update_inplace(x)
        session.run_with_iobinding(binding)
        return binding.copy_outputs_to_cpu()

    # The capture happens on one of the first runs.
    run()
    run()
    return Setup(run, {"host_to_host_us": wall_clock(run)})


def _load_best(job: Job, precision: str, **choices: str) -> Setup:
    """A captured graph is always faster, but cannot hold a node that runs on the CPU."""
    try:
        return _load(job, precision, True, **choices)
    except Exception:
        traceback.print_exc()
        return _load(job, precision, False, **choices)


def prepare(job: Job) -> Callable[[], Record]:
    # ONNX Runtime lists GPUs from sysfs, which a virtual machine may lack. Dawn still picks one.
    os.environ.setdefault("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER", "1")
    onnxruntime.register_execution_provider_library("webgpu", plugin.get_library_path())
    # Its other layout, NCHW, has never been the fastest.
    loaders: dict[str, Callable[[], Setup]] = {"fp32": partial(_load_best, job, "fp32")}
    if job.precision == "fp16":
        # Dawn lacks fp16 on some drivers, and sums in fp16 may miss the tolerance.
        loaders["fp16"] = partial(_load_best, job, "fp16")
        loaders["fp16, fp32 sums"] = partial(
            _load_best, job, "fp16", enableMatmulFp32Accumulation="1"
        )
    return contest(job, loaders, version=onnxruntime.__version__)

"""IREE's Vulkan back end."""

import sys
from collections.abc import Callable
from functools import partial
from importlib.metadata import version

import iree.runtime
from iree.compiler.tools.binaries import find_tool

from ..job import Job, Record, call
from ..matching import Array
from ..timing import Setup, contest, wall_clock

# IREE compiles for a named architecture; its default assumes little more than a phone.
TARGETS = {"NVIDIA": "ampere", "Radeon": "rdna3"}


def _read_back(device: iree.runtime.HalDevice, array: iree.runtime.DeviceArray) -> Array:
    """DeviceArray.to_host fails on Vulkan, by importing host memory that it has not aligned."""
    source = array._buffer_view.get_buffer()
    memory, usage = iree.runtime.MemoryType, iree.runtime.BufferUsage
    staging = device.allocator.allocate_buffer(
        memory_type=int(memory.HOST_LOCAL | memory.DEVICE_VISIBLE),
        allowed_usage=int(usage.TRANSFER_TARGET | usage.MAPPING_SCOPED),
        allocation_size=source.byte_length(),
    )
    semaphore = device.create_semaphore(0)
    before, after = (iree.runtime.HalFence.create_at(semaphore, value) for value in (0, 1))
    device.queue_copy(source, staging, wait_semaphores=before, signal_semaphores=after)
    after.wait()
    return staging.map().asarray(array.shape, array.dtype).copy()


def _load(job: Job, device_name: str, precision: str) -> Setup:
    source, program = (job.scratch / f"{precision}.{suffix}" for suffix in ("mlir", "vmfb"))
    importer = "iree.compiler.tools.import_onnx"
    call(sys.executable, "-m", importer, job.onnx_in_precision[precision], "-o", source)
    target = [f"--iree-vulkan-target={t}" for name, t in TARGETS.items() if name in device_name]
    flags = ["--iree-hal-target-device=vulkan", "--iree-opt-level=O3", *target]
    call(find_tool("iree-compile"), source, "-o", program, *flags)
    config = iree.runtime.Config("vulkan")
    module = iree.runtime.VmModule.mmap(config.vm_instance, str(program))
    function = iree.runtime.load_vm_module(module, config)["main_graph"]
    x = job.input()

    def run() -> list[Array]:
        outputs = function(x)
        outputs = outputs if isinstance(outputs, tuple) else (outputs,)
        return [_read_back(config.device, y) for y in outputs]

    on_device = iree.runtime.asdevicearray(config.device, x)
    timers = {"host_to_host_us": run, "device_us": lambda: function(on_device)}
    return Setup(run, {name: wall_clock(work) for name, work in timers.items()}, owner=module)


def prepare(job: Job) -> Callable[[], Record]:
    device = iree.runtime.get_driver("vulkan").query_available_devices()[0]["name"]
    precisions = ["fp16", "fp32"] if job.precision == "fp16" else ["fp32"]
    loaders: dict[str, Callable[[], Setup]] = {
        p: partial(_load, job, device, p) for p in precisions
    }
    return contest(job, loaders, version=version("iree-base-runtime"), device=device)

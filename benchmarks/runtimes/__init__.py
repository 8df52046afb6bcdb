"""One module for each runtime, whose `prepare(job)` returns the function that times it."""

import importlib
from types import ModuleType

MODULES = {
    "nnc": "nnc",
    "ncnn": "ncnn",
    "webgpu": "webgpu",
    "iree": "iree",
    "torch": "pytorch",
    "torch-compile": "pytorch",
}

# nnc with one of its methods switched off, by these changes to the profile `desktop`.
ABLATIONS: dict[str, dict[str, bool | float]] = {
    "nnc-no-winograd": {"winograd": False},
    "nnc-no-nc4hw4": {"block_channels": False},
    "nnc-always-grid": {"precise_ratio": 1e9},
    "nnc-always-linear": {"precise_ratio": 1e-9},
}

RUNTIMES = [*MODULES, "nnc-half-io", "nnc-portable", *ABLATIONS]

VULKAN_PEERS = ["ncnn", "webgpu", "iree"]


def kind_of(runtime: str) -> str:
    """The runtime's name, less the label that a variant of nnc has."""
    return "nnc" if runtime.startswith("nnc-") else runtime


def module_of(runtime: str) -> ModuleType:
    return importlib.import_module(f".{MODULES[kind_of(runtime)]}", __name__)

"""One module for each runtime, whose `prepare(job)` returns the function that times it."""

import importlib
from dataclasses import dataclass
from types import ModuleType

MODULES = {
    "nnc": "nnc",
    "ncnn": "ncnn",
    "webgpu": "webgpu",
    "iree": "iree",
    "torch": "pytorch",
    "torch-compile": "pytorch",
}


@dataclass(frozen=True)
class Ablation:
    """nnc with one of its methods switched off, by these changes to the profile `desktop`."""

    changes: dict[str, bool | float]
    forced: tuple[str, ...] = ()
    baseline: str = "nnc"


# The thread-count ratio only chooses among these, which other families often beat.
DIRECT = ("conv.generic", "conv.1x1", "conv.precise", "conv.precise_1x1")

ABLATIONS = {
    "nnc-no-winograd": Ablation({"winograd": False}),
    "nnc-no-nc4hw4": Ablation({"block_channels": False}),
    "nnc-direct": Ablation({"winograd": False, "precise_ratio": 1.2}, DIRECT),
    "nnc-always-grid": Ablation({"winograd": False, "precise_ratio": 1e9}, DIRECT, "nnc-direct"),
    "nnc-always-linear": Ablation({"winograd": False, "precise_ratio": 1e-9}, DIRECT, "nnc-direct"),
}

RUNTIMES = [*MODULES, "nnc-half-io", "nnc-portable", *ABLATIONS]

VULKAN_PEERS = ["ncnn", "webgpu", "iree"]


def kind_of(runtime: str) -> str:
    """The runtime's name, less the label that a variant of nnc has."""
    return "nnc" if runtime.startswith("nnc-") else runtime


def module_of(runtime: str) -> ModuleType:
    return importlib.import_module(f".{MODULES[kind_of(runtime)]}", __name__)

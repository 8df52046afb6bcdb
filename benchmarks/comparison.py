"""Compares nnc's results with its peers', like with like."""

from dataclasses import dataclass

from .job import Record
from .runtimes import VULKAN_PEERS


@dataclass(frozen=True)
class Rival:
    title: str
    runtimes: list[str]
    figure: str

    def speed_up(self, network: Record, runtime: str) -> float | None:
        """How many times as fast as the fastest of these a runtime is, where both are right."""
        ours = time_of(network, runtime, self.figure)
        theirs = [t for peer in self.runtimes if (t := time_of(network, peer, self.figure))]
        return min(theirs) / ours if ours and theirs else None


VULKAN = Rival("fastest Vulkan peer", VULKAN_PEERS, "host_to_host_us")
TORCH_COMPILE = Rival("torch.compile, pinned", ["torch-compile"], "pinned_us")
RIVALS = [VULKAN, TORCH_COMPILE, Rival("torch.compile, on device", ["torch-compile"], "device_us")]


def time_of(network: Record, runtime: str, figure: str) -> float | None:
    result = network["runtimes"].get(runtime, {})
    return result.get(figure) if result.get("status") == "ok" else None

"""The comparisons that nnc's speed is judged by, each with the jobs that it needs."""

from dataclasses import dataclass

from .comparison import TORCH_COMPILE, VULKAN, Rival
from .job import NO_MATRIX
from .runtimes import ABLATIONS


@dataclass(frozen=True)
class Target:
    """Speed-ups over a rival: the least geometric mean, the least on each network, and the aim."""

    rival: Rival
    mean: float | None = None
    each: float | None = None
    aim: float | None = None


@dataclass(frozen=True)
class Goal:
    suite: str
    mode: str
    # The first is the one that is judged.
    runtimes: list[str]
    targets: tuple[Target, ...] = ()


# IREE takes minutes to compile a suite, and has never been the fastest.
PEERS = ["ncnn", "webgpu"]

GOALS = {
    "transformers": Goal(
        "transformers",
        "fp16",
        ["nnc", "nnc-half-io", "torch-compile", *PEERS],
        (Target(TORCH_COMPILE, mean=0.8, aim=1.5), Target(VULKAN, each=3)),
    ),
    "unseen": Goal("unseen", "fp16", ["nnc", *PEERS], (Target(VULKAN, 4, 2, 8),)),
    "fp16": Goal("convolutional", "fp16", ["nnc"]),
    "fp32": Goal("convolutional", "fp32", ["nnc", *PEERS], (Target(VULKAN, 2, 1.2, 4),)),
    "portable": Goal(
        "convolutional", "fp32", ["nnc-portable", *PEERS], (Target(VULKAN, 1.5, aim=3),)
    ),
    "no-matrix": Goal("convolutional", NO_MATRIX, ["nnc", *PEERS], (Target(VULKAN, 2, 1.2, 4),)),
    "ablation": Goal("convolutional", "fp32", ["nnc", *ABLATIONS]),
}

DEFAULT_GOALS = [name for name in GOALS if name != "ablation"]

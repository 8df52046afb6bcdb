"""How each batch of graphs is compiled."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness import nnc, nnc_json

LIMITS = ["workgroup_threads", "shared_memory_bytes", "storage_buffers", "binding_range_bytes"]
# Under this one, even small grids are folded.
CRAMPED = {"name": "cramped", "workgroups_per_axis": 3}
# Kernels that the cost model seldom takes for layers as small as these. UNITS is matrix or tiled.
FORCED = [
    ["winograd.f23", "winograd.input"],
    ["winograd.f43", "winograd.input"],
    ["winograd.f23", "winograd.fused"],
    ["winograd.f43", "winograd.fused"],
    ["matmul.dense_pair"],
    ["matmul.UNITS"],
    ["matmul.UNITS_normalized"],
    ["conv.UNITS"],
    ["conv.UNITS_depthwise", "conv.UNITS_pool"],
]


@dataclass(frozen=True)
class Settings:
    profile: dict
    precision: str = "fp32"
    forced: tuple = ()
    # If there is one, each layer gets a random kernel and tile.
    tuning_seed: int | None = None

    def flags(self):
        forced = (word for name in self.forced for word in ("-force", name))
        return [*["-precision", "fp16"] * (self.precision == "fp16"), *forced]

    def save_profile(self, folder):
        path = Path(folder, self.profile["name"] + ".json")
        path.write_text(json.dumps(self.profile))
        return path


def fit(profile, device):
    """`profile` without whatever the device lacks, so that one GPU can run them all."""
    fitted = profile | {key: min(profile[key], device[key]) for key in LIMITS}
    fitted["offset_alignment"] = max(profile["offset_alignment"], device["offset_alignment"])
    fitted.pop("vendor", None)
    if profile.get("matrix") != device.get("matrix"):
        fitted.pop("matrix", None)
    return fitted


def rotation():
    """The GPU's name, and the profiles that batches take in turn."""
    listing = nnc_json("devices")
    device = listing["devices"][0]
    names = [profile["name"] for profile in listing["profiles"]]
    profiles = [fit(json.loads(nnc("devices", "-profile", name).stdout), device) for name in names]
    # The default profile comes twice. So does one with matrix units, where they compile quickly.
    profiles += [profiles[names.index("portable")], CRAMPED]
    if device["kind"] != "software":
        profiles += [profile for profile in profiles if profile.get("matrix")] * 2
    return device["name"], profiles


def settings_of(batch, profiles):
    random = np.random.default_rng(batch)
    profile = profiles[batch % len(profiles)]
    # lavapipe takes minutes over large matrix tiles, which a random tuning leaves out.
    tuning_seed = batch if random.random() < 0.5 or profile["name"] == "lavapipe" else None
    on_matrices = profile.get("matrix") and (batch < len(profiles) or random.random() < 0.75)
    precision = "fp16" if on_matrices or random.random() < 0.3 else "fp32"
    forced = ["attention.UNITS"] * (random.random() < 0.6)
    forced += FORCED[random.integers(len(FORCED))] * (random.random() < 0.6)
    forced = (name.replace("UNITS", "matrix" if on_matrices else "tiled") for name in forced)
    return Settings(profile, precision, tuple(forced), tuning_seed)

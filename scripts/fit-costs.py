"""Fits a profile's cost factors to the timings that `nnc tune -log` wrote.

    nnc tune model.onnx -precision fp16 -o tuning.json -log timings.jsonl
    nnc compile model.onnx -precision fp16 -device PROFILE -emit candidates > candidates.jsonl
    python scripts/fit-costs.py --timings timings.jsonl --candidates candidates.jsonl PROFILE.json

Both kinds of file may cover many models. Only families with enough timings change.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

Floats = npt.NDArray[np.float64]
Key = tuple[str, str, str]

# The order within a layer picks its tile. The level only compares one layer with another.
LEVEL_WEIGHT = 0.3
# Keeps the factors that the timings say little about near a neutral value.
NEUTRAL, PULL = 0.3, 2e-5


def read_lines(paths: list[Path]) -> list[dict[str, Any]]:
    return [json.loads(line) for path in paths for line in path.read_text().splitlines()]


def key_of(line: dict[str, Any]) -> Key:
    return line["signature"], line["kernel"], line["settings"]


def fit(terms: Floats, times: Floats, layers: npt.NDArray[np.intp]) -> Floats:
    """Minimises the error in the logarithm of the time, mostly among each layer's fastest."""
    fastest = np.full(layers.max() + 1, np.inf)
    np.minimum.at(fastest, layers, times)
    weights = (fastest[layers] / times) ** 2
    weights /= np.bincount(layers, weights)[layers]
    # A long layer matters more to a network's time than a short one.
    importance = (fastest / np.median(fastest)) ** 0.5

    logs = np.full(terms.shape[1], np.log(NEUTRAL))
    momentum, scale = np.zeros_like(logs), np.zeros_like(logs)
    for step in range(6000):
        estimates = terms @ np.exp(logs)
        errors = np.log(estimates / times)
        level = np.bincount(layers, weights * errors)[layers]
        slopes = weights * (errors - (1 - LEVEL_WEIGHT) * level) / estimates
        slopes *= importance[layers] / importance.sum()
        gradient = slopes @ terms * np.exp(logs) + PULL * (logs - np.log(NEUTRAL))
        momentum = 0.9 * momentum + 0.1 * gradient
        scale = 0.99 * scale + 0.01 * gradient**2
        logs -= 0.02 * (1 - step / 6000) * momentum / (np.sqrt(scale) + 1e-12)
    return np.exp(logs)


def regret(estimates: Floats, times: Floats, layers: npt.NDArray[np.intp]) -> float:
    """The time of each layer's estimated best over that of its measured best, on average."""
    groups = [layers == layer for layer in np.unique(layers)]
    ratios = [times[group][estimates[group].argmin()] / times[group].min() for group in groups]
    return float(np.exp(np.mean(np.log(ratios))))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--timings", type=Path, action="append", required=True)
    parser.add_argument("--candidates", type=Path, action="append", required=True)
    parser.add_argument("profiles", type=Path, nargs="+", help="the JSON files to update")
    arguments = parser.parse_args()

    timings: dict[Key, list[float]] = defaultdict(list)
    for line in read_lines(arguments.timings):
        timings[key_of(line)].append(line["microseconds"])
    families: dict[str, dict[Key, dict[str, float]]] = defaultdict(dict)
    for line in read_lines(arguments.candidates):
        if key_of(line) in timings:
            families[line["family"]][key_of(line)] = line["terms"]

    factors: dict[str, float] = {}
    for family, candidates in sorted(families.items()):
        names = sorted(next(iter(candidates.values())))
        terms = np.array([[each[name] for name in names] for each in candidates.values()])
        times = np.array([np.median(timings[key]) for key in candidates])
        layers = np.unique([key[0] for key in candidates], return_inverse=True)[1]
        if len(times) < 2 * len(names):
            print(f"{family}: unchanged, as it has {len(times)} timings and needs {2 * len(names)}")
            continue
        fitted = fit(terms, times, layers)
        error = np.median(np.abs(terms @ fitted / times - 1))
        print(
            f"{family}: {len(times)} timings of {layers.max() + 1} layers, median error "
            f"{error:.0%}, choices {regret(terms @ fitted, times, layers):.2f}x the best"
        )
        for name, factor, column in zip(names, fitted, terms.T, strict=True):
            if column.any():
                factors[f"{family}.{name}"] = round(factor, 3)

    for path in arguments.profiles:
        profile = json.loads(path.read_text())
        profile["cost_factors"] = dict(sorted((profile.get("cost_factors", {}) | factors).items()))
        path.write_text(json.dumps(profile, indent=2) + "\n")


if __name__ == "__main__":
    main()

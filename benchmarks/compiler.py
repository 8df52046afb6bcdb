"""Measures how the compiler's CPU time and peak memory grow with the model. It needs no GPU.

Each family of models is compiled at one size and at ten times that. The exit status is 1 if either
figure grows more than twelve times. Further arguments go to `nnc compile`.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx

MOST_GROWTH = 12

Weights = dict[str, tuple[int, ...]]


class Graph(NamedTuple):
    """Nodes in ONNX's text syntax, which compute y from t0."""

    input_shape: tuple[int, ...]
    nodes: list[str]
    weights: Weights


def residual_blocks(count: int, channels: int = 16) -> Graph:
    nodes = [
        f"""c{i} = Conv<pads = [1, 1, 1, 1]>(t{i}, w{i})
            n{i} = BatchNormalization(c{i}, s{i}, s{i}, s{i}, s{i})
            r{i} = Relu(n{i})  t{i + 1} = Add(t{i}, r{i})"""
        for i in range(count)
    ]
    weights: Weights = {f"w{i}": (channels, channels, 3, 3) for i in range(count)}
    weights |= {f"s{i}": (channels,) for i in range(count)}
    return Graph((1, channels, 14, 14), [*nodes, f"y = Neg(t{count})"], weights)


def attention_blocks(count: int) -> Graph:
    nodes = [
        f"""n{i} = LayerNormalization(t{i}, s)  q{i} = MatMul(n{i}, wq{i})
            k{i} = MatMul(n{i}, wk{i})  v{i} = MatMul(n{i}, wv{i})
            u{i} = Transpose<perm = [0, 2, 1]>(k{i})  a{i} = MatMul(q{i}, u{i})
            p{i} = Softmax(a{i})  o{i} = MatMul(p{i}, v{i})  t{i + 1} = Add(t{i}, o{i})"""
        for i in range(count)
    ]
    weights: Weights = {f"w{part}{i}": (32, 32) for i in range(count) for part in "qkv"}
    return Graph((1, 16, 32), [*nodes, f"y = Neg(t{count})"], weights | {"s": (32,)})


def elementwise_chain(count: int) -> Graph:
    nodes = [f"a{i} = Mul(t{i}, s)  t{i + 1} = Tanh(a{i})" for i in range(count)]
    return Graph((8, 32), [*nodes, f"y = Neg(t{count})"], {"s": (32,)})


def branches(count: int) -> Graph:
    """Every branch reads one tensor, and all their results are live at once."""
    nodes = [f"b{i} = Conv(t0, w{i})" for i in range(count)]
    joined = f"c = Concat<axis = 1>({', '.join(f'b{i}' for i in range(count))})"
    weights: Weights = {f"w{i}": (8, 8, 1, 1) for i in range(count)}
    return Graph((1, 8, 8, 8), [*nodes, joined, "y = GlobalMaxPool(c)"], weights)


def wide_products(width: int) -> Graph:
    nodes = ["a = MatMul(t0, up)  r = Relu(a)  y = MatMul(r, down)"]
    return Graph((16, 1024), nodes, {"up": (1024, width), "down": (width, 1024)})


FAMILIES: dict[str, Callable[[int], Graph]] = {
    "nodes: residual blocks": lambda scale: residual_blocks(250 * scale),
    "nodes: attention blocks": lambda scale: attention_blocks(100 * scale),
    "nodes: elementwise chain": lambda scale: elementwise_chain(500 * scale),
    "nodes: branches": lambda scale: branches(1000 * scale),
    "weights: convolutions": lambda scale: residual_blocks(8, round(256 * scale**0.5)),
    "weights: matrix products": lambda scale: wide_products(4096 * scale),
}


def write_model(family: str, scale: int, path: Path) -> str:
    """Returns the model's size in words."""
    graph = FAMILIES[family](scale)
    shape = ",".join(map(str, graph.input_shape))
    model = onnx.parser.parse_model(
        f"""<ir_version: 10, opset_import: ["": 21]>
        g (float[{shape}] t0) => (y) {{ {" ".join(graph.nodes)} }}"""
    )
    random = np.random.default_rng(0)
    for name, sizes in graph.weights.items():
        values = random.random(sizes, np.float32) / sizes[0]
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    onnx.save(model, path)
    return f"{len(model.graph.node)} nodes, {path.stat().st_size / 2**20:.0f} MiB"


def compile_cost(model: Path, flags: list[str]) -> tuple[float, float]:
    """The CPU seconds and the peak MiB of one compilation."""
    process = os.posix_spawnp("nnc", ["nnc", "compile", str(model), *flags], os.environ)
    _, status, usage = os.wait4(process, 0)
    if status != 0:
        sys.exit("nnc compile failed")
    unit = 1 if sys.platform == "darwin" else 1024
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 2**20


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the families whose name holds this text")
    options, flags = parser.parse_known_args()
    print("| ten times the | larger model | CPU seconds | growth | peak MiB | growth |")
    print("|---|---|---:|---:|---:|---:|")
    worst = 0.0
    # A child starts with its parent's peak of memory, so another process makes the models.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as maker:
        model = Path(folder, "model.onnx")
        for family in (name for name in FAMILIES if options.only in name):
            costs = []
            for scale in (1, 10):
                size = maker.submit(write_model, family, scale, model).result()
                costs.append(compile_cost(model, flags))
            cells = [family, size]
            for (small, large), digits in zip(zip(*costs, strict=True), (2, 0), strict=True):
                cells += [f"{small:.{digits}f} to {large:.{digits}f}", f"{large / small:.1f}"]
                worst = max(worst, large / small)
            print("|", " | ".join(cells), "|", flush=True)
    return int(worst > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())

"""Builds a graph node by node. ONNX Runtime computes each as it comes, so every value is known."""

import numpy as np
from onnx import helper
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidGraph, NotImplemented

from benchmarks.matching import TOLERANCES, relative_error
from harness import reference_session
from layers import Layers

from .model import Graph

FLOATS = [np.float32] * 5 + [np.float16]
INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
MOST_ELEMENTS = 160_000
LARGEST_VALUE = 200

# These keep an exact float exact. Only such a float may be compared or made an integer, since
# either would magnify a rounding error.
EXACT = {
    *("Reshape", "Transpose", "Slice", "Expand", "Tile", "Concat", "Pad", "Split", "Identity"),
    *("Gather", "GatherElements", "Where", "Relu", "Neg", "Abs", "Max", "Min", "MaxPool", "Trilu"),
    *("DepthToSpace", "SpaceToDepth", "ReduceMax", "ReduceMin", "TopK", "GatherND", "Clip"),
    *("Unsqueeze", "Flatten", "GlobalMaxPool", "Floor", "Round"),
}

# Each tensor has shadows: its value if every float on the way had an error of about twice fp16's
# rounding. A node whose shadows stray is refused, so no tolerance has to excuse a cancellation.
SHADOWS = 3
SHADOW_NOISE = 2.0**-11
MOST_STRAYING = 0.4 * TOLERANCES["fp16"]


class UnfitError(Exception):
    """The node that was drawn does not suit its operand."""


def require(condition):
    if not condition:
        raise UnfitError


class Builder(Layers):
    def __init__(self, seed):
        super().__init__(seed)
        self.graph = Graph(self.nodes, self.outputs)
        self.values = self.graph.values
        # Names differ between seeds, so that graphs can share a model.
        self.suffix = f"_{seed}"
        self.shadows, self.inexact = {}, set()
        # The tensors that later moves may use.
        self.pool = []

    def chance(self, probability):
        return self.random.random() < probability

    def data(self, shape, dtype):
        """Floats are multiples of 1/16, which every float type holds."""
        if np.dtype(dtype).kind in "iu":
            limits = np.iinfo(dtype)
            low, high = self.pick((limits.min, limits.max), (max(limits.min, -9), 9))
            return self.random.integers(low, high, shape, dtype, endpoint=True)
        value = np.round(self.noise(shape) * 16) / 16
        return np.asarray(value > 0 if dtype == np.bool_ else value.astype(dtype))

    def define(self, name, value, shadows, exact):
        self.values[name] = value
        if not exact and value.dtype.kind == "f":
            self.inexact.add(name)
            factors = 1 + self.noise((SHADOWS, *value.shape), SHADOW_NOISE)
            with np.errstate(over="ignore"):
                shadows = (np.array(shadows) * factors).astype(value.dtype)
        self.shadows[name] = [np.asarray(shadow) for shadow in shadows]
        if value.dtype == np.float16:
            self.graph.halves.add(name)
        return name

    def feed(self, value, letter="x"):
        value = np.asarray(value)
        with np.errstate(over="ignore"):
            exact = np.array_equal(value, value.astype(np.float16))
        name = f"{letter}{len(self.values)}{self.suffix}"
        return self.define(name, value, [value] * SHADOWS, exact)

    def constant(self, value):
        name = self.feed(value, "w")
        self.graph.constants.add(name)
        return name

    def indices(self, values):
        return self.constant(np.int64(values))

    def scalar(self, number, x):
        return self.constant(self.values[x].dtype.type(number))

    def either(self, value):
        return self.pick(self.feed, self.constant)(value)

    def weight(self, value):
        """A constant, which may be quantised."""
        if value.dtype != np.float32 or self.chance(0.85):
            return self.constant(value)
        scales = np.full(len(value), np.abs(value).max() / 100, np.float32)
        codes = self.constant((value / scales[0]).astype(np.int8))
        return self.node("DequantizeLinear", codes, self.constant(scales), axis=0)

    def source(self):
        channels = self.pick(1, 2, 3, 4, 5, 6, 8, 8, 12, 16, 17)
        picture = [self.pick(1, 1, 1, 2), channels, *self.between(1, 9, 2)]
        tokens = [self.pick(1, 1, 2), self.length(), self.pick(6, 8, 15, 16, 24, 32, 64)]
        long = [*self.between(1, 3, self.between(0, 2))]
        long.insert(self.between(0, len(long)), self.pick(255, 1024, self.between(100, 12_000)))
        any_rank = self.between(1, 9, self.between(0, 5))
        shape = self.pick(*[picture] * 6, *[any_rank] * 3, tokens, tokens, long)
        # Only a large map is dealt out to its threads in tiles.
        if self.chance(0.02):
            sides = self.between(257, 300, 2)
            shape = self.pick(sides, [1, channels, *(int(n * channels**-0.5) for n in sides)])
        dtype = self.pick(*FLOATS, *FLOATS, self.pick(*INTEGERS), self.pick(np.bool_, *INTEGERS))
        return self.feed(self.data(shape, dtype))

    def length(self):
        """A count of tokens, often at or beside a tile's side."""
        return self.pick(1, self.between(2, 12), self.between(15, 17), self.pick(32, 33, 50, 65))

    def partner(self, shape, dtype):
        """A tensor of this form: one that the graph has already, or else a new one."""
        form = (tuple(shape), dtype)
        known = [n for n in self.pool if (self.values[n].shape, self.values[n].dtype) == form]
        if known and self.chance(0.8):
            return self.pick(*known)
        return self.either(self.data(shape, dtype))

    def axis(self, value):
        require(value.ndim > 0)
        axis = self.between(0, value.ndim - 1)
        longest = int(np.argmax(value.shape))
        return self.pick(axis, axis, min(1, value.ndim - 1), value.ndim - 1, longest)

    def node(self, operator, *inputs, results=1, masked=False, **attributes):
        """Adds a node, and returns one of its outputs. Unless it is `masked`, they stay small."""
        names = [f"{operator}{len(self.values) + n}{self.suffix}" for n in range(results)]
        node = helper.make_node(operator, inputs, names, names[0], **attributes)
        model, feeds = Graph([node], names, self.values).model()
        try:
            session = reference_session(model)
        except (InvalidGraph, NotImplemented) as error:
            raise UnfitError from error
        values = session.run(names, feeds)
        for value in values:
            require(0 < value.size <= MOST_ELEMENTS and value.ndim <= 6)
            require(value.dtype.kind != "f" or masked or np.abs(value).max() < LARGEST_VALUE)
        runs = [values] * SHADOWS
        if is_inexact := bool(self.inexact.intersection(inputs)):
            noisy = [{name: self.shadows[name][n] for name in feeds} for n in range(SHADOWS)]
            runs = [session.run(names, shadows) for shadows in noisy]
            for run in runs:
                require(max(map(relative_error, run, values)) <= MOST_STRAYING)
        for name, value, *shadows in zip(names, values, *runs, strict=True):
            self.define(name, value, shadows, operator in EXACT)
            if is_inexact and value.dtype.kind == "f":
                self.inexact.add(name)
        if self.graph.halves.intersection(inputs):
            self.graph.halves.update(names)
        self.nodes.append(node)
        return self.pick(*names)

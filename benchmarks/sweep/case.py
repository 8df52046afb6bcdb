"""A case of the sweep: a small expression of ONNX operators, and the model that it becomes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import prod
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ..matching import Array

Shape = tuple[int, ...]
# Gives the length of an axis at the sweep's scale.
Scaled = Callable[[int], int]

# A prime, so that no two rows of a tensor are alike.
NOISE_PERIOD = 1_000_003


@dataclass(frozen=True)
class Input:
    """Normally distributed floats of the case's precision, or integers from 0 below `limit`."""

    shape: Shape
    dtype: type | None = None
    limit: int = 100
    distinct: bool = False
    factor: float = 1.0

    def values(self, floats: type, seed: int) -> Array:
        count, dtype = prod(self.shape), np.dtype(self.dtype or floats)
        random = np.random.default_rng(seed)
        if self.distinct:
            return random.choice(self.limit, count, replace=False).reshape(self.shape)
        if dtype.kind == "f":
            period: Array = np.roll(_noise(), seed * 7919)[:count] * self.factor
        else:
            period = random.integers(self.limit, size=min(count, NOISE_PERIOD))
        return np.resize(period.astype(dtype), self.shape)


class Weight(Input):
    """The same, known when compiling."""


class Op:
    """An operand is an Op, an Input, a constant, or None where it is left out."""

    def __init__(self, kind: str, *operands: object, results: int = 1, **attributes: Any) -> None:
        self.kind, self.operands = kind, operands
        self.results, self.attributes = results, attributes


@dataclass(frozen=True)
class Case:
    name: str
    op: Op
    flops: float = 0
    # Whether it also runs in fp16.
    half: bool = False
    # Whether it reads only as much of its largest operand as it writes.
    sparse: bool = False
    # Whether its sums are too long for a reference in fp32.
    long_sums: bool = False


def x(*shape: int) -> Input:
    return Input(shape)


def w(*shape: int, fan_in: int = 1) -> Weight:
    return Weight(shape, factor=fan_in**-0.5)


@cache
def _noise() -> Array:
    return np.random.default_rng(0).standard_normal(NOISE_PERIOD, np.float32)


class Model:
    """A case's graph and inputs, with one type for its floats."""

    def __init__(self, op: Op, floats: type) -> None:
        self.floats = floats
        self.inputs: dict[str, Array] = {}
        self.weight_bytes: list[int] = []
        self.names: dict[int, list[str]] = {}
        opsets = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]
        graph = helper.make_graph([], "case", [], [])
        self.proto = helper.make_model(graph, opset_imports=opsets, ir_version=11)
        self.outputs = self._add(op)
        self.proto.graph.output.extend(onnx.ValueInfoProto(name=name) for name in self.outputs)

    def _add(self, operand: object) -> list[str]:
        if operand is None:
            return [""]
        if id(operand) in self.names:
            return self.names[id(operand)]
        graph, number = self.proto.graph, len(self.names)
        names = self.names[id(operand)] = [f"t{number}"]
        if isinstance(operand, Op):
            names += [f"t{number}.{index}" for index in range(1, operand.results)]
            inputs = [self._add(each)[0] for each in operand.operands]
            graph.node.append(helper.make_node(operand.kind, inputs, names, **operand.attributes))
        elif isinstance(operand, Weight):
            values = operand.values(self.floats, number)
            self.weight_bytes.append(values.nbytes)
            graph.initializer.append(numpy_helper.from_array(values, names[0]))
        elif isinstance(operand, Input):
            values = self.inputs[names[0]] = operand.values(self.floats, number)
            element = helper.np_dtype_to_tensor_dtype(values.dtype)
            graph.input.append(helper.make_tensor_value_info(names[0], element, values.shape))
        else:
            values = np.asarray(operand, self.floats if isinstance(operand, float) else None)
            graph.initializer.append(numpy_helper.from_array(values, names[0]))
        return names

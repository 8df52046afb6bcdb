"""Builds models of many independent layers, so that one compile and one run test them all."""

import json
from pathlib import Path

import numpy as np
import onnx
from onnx import helper

from harness import nnc

MICROSOFT = "com.microsoft"


class Layers:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.nodes, self.weights, self.outputs = [], [], []
        self.inputs = {}

    def pick(self, *options):
        return options[self.random.integers(len(options))]

    def between(self, low, high, count=None):
        return self.random.integers(low, high + 1, count).tolist()

    def noise(self, shape, scale=1.0):
        return (self.random.standard_normal(shape) * scale).astype(np.float32)

    def input(self, *shape):
        return self.feed(self.noise(shape))

    def feed(self, value):
        name = f"x{len(self.inputs)}"
        self.inputs[name] = value
        return name

    def constant(self, value):
        name = f"w{len(self.weights)}"
        self.weights.append(onnx.numpy_helper.from_array(np.asarray(value), name))
        return name

    def node(self, operator, *inputs, **attributes):
        name = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def conv(self, x, inputs, outputs, window, group=1, **attributes):
        shape = (outputs, inputs // group, *window)
        weights = self.constant(self.noise(shape, np.prod(shape[1:]) ** -0.5))
        bias = self.constant(self.noise(outputs))
        return self.node("Conv", x, weights, bias, group=group, **attributes)

    def random_conv(self, pointwise=False, group=None, channels=None):
        """A convolution of any rank with awkward sizes, on an input of its own."""
        rank = self.pick(1, 2, 2, 2, 3)
        group = group or self.pick(1, 1, 1, 2, 3)
        inputs, outputs = (group * count for count in channels or self.between(2, 37, 2))
        window = [1] * rank if pointwise else self.between(2, 4, 1) + self.between(1, 3, rank - 1)
        dilations = self.between(1, 2, rank)
        spans = [(size - 1) * step + 1 for size, step in zip(window, dilations, strict=True)]
        sides = [span + self.between(0, 6 if rank == 3 else 17) for span in spans]
        x = self.input(self.pick(1, 1, 2), inputs, *sides)
        if pointwise:
            return self.conv(x, inputs, outputs, window, group)
        strides = self.pick([1] * rank, self.between(1, 3, rank))
        geometry = {
            "strides": strides,
            "dilations": dilations,
            "pads": self.between(0, 2, 2 * rank),
        }
        return self.conv(x, inputs, outputs, window, group, **geometry)

    def model(self):
        def describe(name, value):
            kind = helper.np_dtype_to_tensor_dtype(value.dtype)
            return helper.make_tensor_value_info(name, kind, value.shape)

        inputs = [describe(*item) for item in self.inputs.items()]
        outputs = [onnx.ValueInfoProto(name=name) for name in self.outputs]
        graph = helper.make_graph(self.nodes, "layers", inputs, outputs, self.weights)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(MICROSOFT, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        return onnx.shape_inference.infer_shapes(model)


def unrolled_products(settings):
    """Roughly, a matrix kernel's products in its code. lavapipe compiles each for a long time."""
    tile = {name: int(value) for name, value in (word.split("=") for word in settings.split())}
    counts = [tile.get(name, 1) for name in ("fragments_m", "fragments_n", "depth", "batch")]
    return np.prod(counts) * (9 if tile.get("patch") else 3)


def operations(kernels):
    """What each kernel computes, whichever variant runs it."""
    return [kernel.split(".")[0] for kernel in kernels]


def random_tuning(model_path, profile, flags, random):
    """Writes a tuning file that gives each layer a random one of its candidates, and returns it."""
    listing = nnc("compile", model_path, "-device", profile, "-emit", "candidates", *flags).stdout
    # A profile's file has the profile's name.
    profile, by_layer = Path(profile).stem, {}
    for line in listing.splitlines():
        candidate = json.loads(line)
        if profile == "lavapipe" and unrolled_products(candidate["settings"]) > 18:
            continue
        by_layer.setdefault(candidate["signature"], {}).setdefault(candidate["kernel"], []).append(
            candidate["settings"]
        )
    records = []
    for layer, kernels in by_layer.items():
        forced = [kernel for kernel in kernels if kernel in flags]
        kernel = random.choice(forced or list(kernels))
        settings = random.choice(kernels[kernel])
        record = {"profile": profile, "layer": layer, "kernel": kernel, "settings": settings}
        records.append(record | {"microseconds": 1})
    path = model_path.with_suffix(".json")
    path.write_text(json.dumps({"version": 1, "records": records}))
    return path

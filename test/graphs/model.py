"""Nodes whose every tensor has a known value, as ONNX models."""

from dataclasses import dataclass, field, replace

import onnx
from onnx import helper


@dataclass
class Graph:
    nodes: list = field(default_factory=list)
    outputs: list = field(default_factory=list)
    values: dict = field(default_factory=dict)
    constants: set = field(default_factory=set)
    # Tensors that a float16 has gone into, which are judged by its tolerance.
    halves: set = field(default_factory=set)

    def model(self):
        """The model and its inputs, which are the tensors that it reads and does not define."""
        values = self.values

        def describe(name):
            if name not in values:
                return onnx.ValueInfoProto(name=name)
            kind = helper.np_dtype_to_tensor_dtype(values[name].dtype)
            return helper.make_tensor_value_info(name, kind, values[name].shape)

        defined = {"", *(name for node in self.nodes for name in node.output)}
        read = [name for node in self.nodes for name in node.input] + self.outputs
        free = [name for name in dict.fromkeys(read) if name not in defined]
        inputs = {name: values[name] for name in free if name not in self.constants}
        weights = [onnx.numpy_helper.from_array(values[n], n) for n in free if n not in inputs]
        ports = (list(map(describe, names)) for names in (inputs, self.outputs))
        graph = helper.make_graph(self.nodes, "random", *ports, weights)
        opsets = [helper.make_opsetid("", 21)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10), inputs

    def part(self, nodes, outputs):
        """Those of `nodes` that lead to `outputs`. What any other computed becomes an input."""
        needed, used = set(outputs), []
        for node in reversed(nodes):
            if needed.intersection(node.output):
                needed.update(node.input)
                used.append(node)
        return replace(self, nodes=used[::-1], outputs=outputs)


def side_by_side(graphs):
    whole = Graph()
    for graph in graphs:
        whole.nodes += graph.nodes
        whole.outputs += graph.outputs
        whole.values |= graph.values
        whole.constants |= graph.constants
        whole.halves |= graph.halves
    return whole


def smaller_parts(graph):
    nodes, outputs = graph.nodes, graph.outputs
    if len(outputs) > 1:
        middle = len(outputs) // 2
        choices = [outputs[:middle], outputs[middle:]]
        choices += [[name for name in outputs if name != gone] for gone in outputs]
        yield from (graph.part(nodes, kept) for kept in choices)
    for gone in nodes:
        rest = [node for node in nodes if node is not gone]
        kept = [name for name in outputs if name not in gone.output]
        computed = {name for node in rest for name in node.output}
        if kept := kept or [name for name in dict.fromkeys(gone.input) if name in computed]:
            yield graph.part(rest, kept)


def shrink(graph, fails):
    """A part of `graph` that fails, and from which no single node or output can go."""
    while smaller := next(filter(fails, smaller_parts(graph)), None):
        graph = smaller
    return graph

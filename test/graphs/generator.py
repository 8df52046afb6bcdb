"""Draws the graph of a seed."""

import numpy as np

from .builder import LARGEST_VALUE, Builder, UnfitError
from .moves import arithmetic, indexing, layers, shapes, transformer

# A move adds a few nodes after a tensor. It is called with the builder, the tensor's name and its
# value, and returns the name of its result. Its number says how often it is drawn.
MOVES = arithmetic.MOVES | indexing.MOVES | layers.MOVES | shapes.MOVES | transformer.MOVES


def random_graph(seed, steps=None):
    builder = Builder(seed)
    pool, nodes, values = builder.pool, builder.nodes, builder.values
    moves = [move for move, weight in MOVES.items() for _ in range(weight)]
    steps = steps or (builder.between(8, 16) if builder.chance(0.05) else builder.between(3, 5))
    pool.append(builder.source())
    while steps:
        x = builder.pick(*[pool[-1]] * 4, builder.pick(*pool))
        if builder.chance(0.02):
            x = builder.source()
        known, usable = len(nodes), len(pool)
        try:
            result = builder.pick(*moves)(builder, x, values[x])
        except UnfitError:
            del nodes[known:], pool[usable:]
            continue
        # A second use of a pattern's inner value must keep the pattern from swallowing it.
        inner = [node.output[0] for node in nodes[known:-1]]
        inner = [name for name in inner if np.abs(values[name].astype(float)).max() < LARGEST_VALUE]
        if inner and builder.chance(0.15):
            builder.pick(pool, builder.outputs).append(builder.pick(*inner))
        pool.append(result)
        steps -= 1

    graph = builder.graph
    read = {name for node in nodes for name in node.input}
    graph.outputs += [name for name in pool if name not in read or builder.chance(0.05)]
    if graph.constants and builder.chance(0.03):
        graph.outputs.append(builder.pick(*sorted(graph.constants)))
    return graph.part(nodes, list(dict.fromkeys(graph.outputs)))

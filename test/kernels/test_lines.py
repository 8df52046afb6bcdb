"""Scans, sorts and scatters, in one kernel and in several steps, with random teams."""

import numpy as np

EXTREMES = [-(2**63), -1, 2**31, 2**32 - 1, 2**32, 2**63 - 1]


def top(layers, x, count, largest):
    values = layers.node("TopK", layers.feed(x), layers.constant([count]), axis=1, largest=largest)
    layers.nodes[-1].output.append(f"{values}_positions")
    layers.outputs += layers.nodes[-1].output


def test_scans(layers, check):
    for shape in [(3, 1), (70, 13), (2, 1100), (2, 75, 37), (2, 4200), (1, 1500, 3)]:
        flags = {"reverse": layers.pick(0, 1), "exclusive": layers.pick(0, 1)}
        x = layers.feed(layers.noise(shape).round())
        layers.outputs.append(layers.node("CumSum", x, layers.constant(1), **flags))
    wide = layers.feed(layers.random.integers(-(2**40), 2**40, (2, 300)))
    layers.outputs.append(layers.node("CumSum", wide, layers.constant(1)))
    assert check().count("scan.lines") >= 7


def test_selections(layers, check):
    for shape, count in [
        ((70, 21, 3), 2),
        ((3, 1000), 5),
        ((40, 1999), 2),
        ((1, 2500), 8),
        ((5, 3), 3),
    ]:
        top(layers, layers.noise(shape).round(1), count, layers.pick(0, 1))
    top(layers, layers.random.choice(EXTREMES, (9, 7)), 6, 1)
    for operator in ("ArgMax", "ArgMin"):
        for x in (layers.noise((2, 9001)).round(), layers.random.integers(0, 2, (40, 3), np.uint8)):
            last = layers.pick(0, 1)
            node = layers.node(operator, layers.feed(x), axis=1, select_last_index=last)
            layers.outputs.append(node)
    assert "sort.lines" not in check()


def test_sorts(layers, check):
    for shape, count in [((3, 333, 2), 17), ((50, 9), 9), ((2, 4100), 20), ((1, 4500), 2100)]:
        top(layers, layers.noise(shape).round(1), count, layers.pick(0, 1))
    top(layers, layers.random.choice(EXTREMES, (2, 1030)), 1000, 1)
    assert check().count("sort.lines") >= 5


def test_scatters_of_elements(layers, check):
    for shape, places, reduction in [
        ((5, 90), (5, 70), "none"),
        ((2, 2500), (2, 301), "add"),
        ((2, 9, 37), (2, 50, 37), "max"),
        ((4, 9), (3, 5), "mul"),
        ((1, 50, 2), (1, 600, 2), "add"),
        ((2, 900), (2, 600), "none"),
    ]:
        indices = layers.feed(layers.random.integers(-shape[1], shape[1], places))
        operands = layers.input(*shape), indices, layers.input(*places)
        layers.outputs.append(
            layers.node("ScatterElements", *operands, axis=1, reduction=reduction)
        )
    assert check().count("scatter.lines") == 4


def test_scatters_of_slices(layers, check):
    for count in (1, 7, 40):
        for reduction in ("none", "add"):
            # ONNX Runtime applies slices in any order, so those that replace are distinct.
            places = layers.random.choice(45, count, replace=reduction != "none")
            indices = layers.feed(np.stack(np.divmod(places, 9), axis=1))
            operands = layers.input(5, 9, 6), indices, layers.input(count, 6)
            layers.outputs.append(layers.node("ScatterND", *operands, reduction=reduction))
    check()

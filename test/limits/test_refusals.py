"""Tiny models that ask for too much are refused, with little memory and processor time."""

import resource
import sys

import numpy as np
import onnx
import pytest

from harness import make_model, nnc

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's limits")

MEMORY_BYTES, PROCESSOR_SECONDS = 1 << 30, 30
WEIGHTS = {
    "huge": [10**6] * 2,
    "large": [40_000] * 2,
    "row": [1, 40_000],
    "maps": [1, 16, 16, 16],
    "filters": [16, 16, 7, 7],
    "square": [1, 1, 2048, 2048],
    "window": [1, 1, 1024, 1024],
    "ones": [1] * 17,
    "page": [128, 128],
    "many": 10**9,
    "steps": 9999,
    "one": 1,
    "dot": np.ones((1, 1, 1, 1), np.float32),
    "gates": np.ones((1, 1, 1), np.float32),
}


def loop(count, body, state="x", name="v"):
    signature = f"b (i{name}, c{name}, {name}) => (d{name}, w{name})"
    steps = f"d{name} = Identity(c{name}) w{name} = {body}"
    return f"Loop<body = {signature} {{ {steps} }}>({count}, , {state})"


def functions(depth, calls):
    """Each calls the next, so many times."""
    header = '<domain: "local", opset_import: ["": 21, "local": 1]>'
    text = f"{header} f{depth} (a0) => (b) {{ b = Identity(a0) }}"
    for level in range(depth):
        body = " ".join(f"a{n + 1} = local.f{level + 1}(a{n})" for n in range(calls))
        text += f" {header} f{level} (a0) => (a{calls}) {{ {body} }}"
    return text


AS_SHAPE = "m = ReduceMax<keepdims=0>(c) n = Cast<to=7>(m) y = Expand(x, n)"
POOL = "AveragePool<kernel_shape=[30000,30000], pads=[15000,15000,15049,15049]>(dot)"
CASES = {
    "size": ("y = ConstantOfShape(huge)", "more than 2147483647 elements"),
    "rank": ("y = Reshape(one, ones)", "17 axes; the limit is 16"),
    "a huge constant": ("y = ConstantOfShape(large)", "bytes, and the profile"),
    "huge weights": (
        "w = ConstantOfShape(large) y = MatMul(w, w)",
        "bytes, and the profile",
    ),
    "a shape from a huge constant": (f"c = ConstantOfShape(large) {AS_SHAPE}", "to work out"),
    "a shape from endless sums": (
        f"a = ConstantOfShape(square) w = ConstantOfShape(window) c = Conv(a, w) {AS_SHAPE}",
        "to work out",
    ),
    "a shape from an endless window": (f"c = {POOL} {AS_SHAPE}", "to work out"),
    "many constants": (
        f"a = ConstantOfShape(page) y = {loop('many', 'Transpose(v)', 'a')}",
        "MiB of constants beyond its own weights",
    ),
    "many sums": (
        "a = ConstantOfShape(maps) k = ConstantOfShape(filters) "
        f"y = {loop('many', 'Conv<pads=[3,3,3,3]>(v, k)', 'a')}",
        "constants take over 1073741824 operations",
    ),
    "a long loop": (f"y = {loop('many', 'Identity(v)')}", "runs for over 10000 steps"),
    "a long recurrence": (
        "s = Constant<value_ints=[1000000,1,1]>() a = Expand(x, s) "
        "y = RNN<hidden_size=1>(a, gates, gates)",
        "1000000 steps, and the limit is 10000",
    ),
    "loops in loops": (f"y = {loop('steps', loop('steps', 'Identity(u)', 'v', 'u'))}", "200000"),
    "deep functions": ("y = local.f0(x)", "nest more than 64 deep", functions(70, 1)),
    "functions that double": ("y = local.f0(x)", "over 200000 nodes", functions(60, 2)),
}


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS,) * 2)


def compile_capped(folder, body, functions="", status=1):
    model = make_model(f"g (float[1] x) => (y) {{ {body} }} {functions}", **WEIGHTS)
    onnx.save(model, folder / "model.onnx")
    # fp16 looks at the values of more constants than fp32 does.
    arguments = ["compile", folder / "model.onnx", "-precision", "fp16"]
    return nnc(*arguments, status=status, preexec_fn=cap).stderr


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.slow] * (n == "many sums")) for n in CASES]
)
def test_refusal(tmp_path, name):
    body, message, *rest = CASES[name]
    assert message in compile_capped(tmp_path, body, *rest)
    assert not (tmp_path / "model.nnc").exists()


@pytest.mark.parametrize(
    "body",
    ["w = ConstantOfShape(large) a = Expand(x, row) y = MatMul(a, w)", f"c = {POOL} y = Add(c, x)"],
)
def test_a_costly_constant_is_left_to_the_gpu(tmp_path, body):
    compile_capped(tmp_path, body, status=0)
    assert (tmp_path / "model.nnc").stat().st_size < 1 << 20

"""The checks themselves: each must catch the fault that it is there for."""

import re

import numpy as np
import pytest

from harness import compile_model, make_model
from metal import rules
from metal.device import checked_modules, needs_emulator, run_program
from metal.msl import Module, build_library, functions_of

KERNEL = """#include <metal_stdlib>

using namespace metal;

constant uint3 gl_WorkGroupSize [[maybe_unused]] = uint3(64u, 1u, 1u);

float first(threadgroup float (&values)[64])
{
    return values[0];
}

kernel void probe(device float* y [[buffer(0)]], const device float* x [[buffer(1)]], \
uint index [[thread_index_in_threadgroup]])
{
    threadgroup float shared[64];
    shared[index % 64] = x[index % 64];
    threadgroup_barrier(mem_flags::mem_threadgroup);
    float value = shared[63 - index % 64];
    y[index] = value + first(shared);
}
"""


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("", "", None),
        ("float value", "double value", "it uses 'double'"),
        ("first(shared)", "fast::max(value, 0.0)", "it uses 'fast'"),
        ("float value", "float vertex", "'vertex' is reserved"),
        ("first", "rotate", "'rotate' is in the standard library"),
        ("constant uint3", "const uint3", "not in the constant address space"),
        ("(threadgroup float (&", "(float (&", "'values' has no address space"),
        ("(threadgroup float (&", "(thread float (&", "the arguments of 'first' are not in"),
        ("device float* y", "thread float* y", "not in the device or constant address space"),
        ("    return", "    threadgroup float more[4];\n    return", "outside the kernel"),
        ("values[0]", "first(values)", "'first' is recursive"),
        ("buffer(1)", "buffer(0)", "two buffers have one index"),
        ("buffer(1)", "buffer(31)", "beyond the bindings or the argument table"),
        ("uint index", "float index", "is not known for float"),
        ("float shared[64]", "float3 shared[1025]", "16400 bytes of threadgroup memory"),
    ],
)
def test_rules(old, new, fault):
    faults = "\n".join(rules.faults(KERNEL.replace(old, new), 40, 16384))
    assert fault in faults if fault else not faults


X = np.arange(64, dtype=np.float32) + 1


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    """Runs a changed KERNEL in the place of a one-kernel program's own."""
    folder = tmp_path_factory.mktemp("probe")
    model = make_model("g (float[256] x) => (float[256] y) { y = Neg(x) }")
    program = compile_model(model, folder, "-target", "metal", "-device", "apple-a11")
    (module,) = checked_modules(program)
    (size,) = re.findall(r"WorkGroupSize .*(uint3.*);", module.source)
    name = functions_of(module.source)[-1].name

    def run(old, new):
        source = KERNEL.replace(old, new).replace("probe", name).replace("uint3(64u, 1u, 1u)", size)
        library = folder / "probe.metallib"
        build_library([Module(source, module.bindings)], library)
        return run_program(program, {"x": np.resize(X, 256)}, kernels=library)["y"][:64]

    return run


@needs_emulator
def test_a_barrier_orders_threadgroup_memory(probe):
    assert np.array_equal(probe("", ""), X[::-1] + 1)
    assert np.isnan(probe("threadgroup_barrier", "(void)")).any()


@needs_emulator
@pytest.mark.parametrize(
    ("old", "new", "report"),
    [
        ("x[index % 64]", "x[index % 64 + 193]", "heap-buffer-overflow"),
        ("63 - index", "64 - index", "heap-buffer-overflow"),
        ("63 - index % 64", "int(index) + 2147483647 - 2147483647", "signed integer overflow"),
        ("    threadgroup_barrier", "    if (index < 40) threadgroup_barrier", "only some threads"),
    ],
)
def test_faults_stop_the_run(probe, old, new, report):
    with pytest.raises(AssertionError, match=report):
        probe(old, new)

"""Which variants a program gets, what they share, and the IR on the way."""

import onnx
import pytest

from harness import (
    assert_matches,
    compile_model,
    make_model,
    nnc,
    nnc_json,
    noise,
    reference,
    run_program,
    validated,
)

PHASES = ["import", "shapes", "simplify", "precision", "fuse", "select", "layout", "weights"]


def convolution(channels, side, window=1):
    text = f"g (float[1,{channels},{side},{side}] x) => (y) {{ y = Conv(x, w) }}"
    return make_model(text, w=noise(channels, channels, window, window))


def profiles(program):
    return [variant["profile"] for variant in nnc_json("inspect", program)["variants"]]


def test_a_small_model_is_only_portable(tmp_path):
    assert profiles(compile_model(convolution(8, 8), tmp_path)) == ["portable"]


def test_fp16_puts_matrix_units_in_front(tmp_path):
    program = compile_model(convolution(256, 8), tmp_path, "-precision", "fp16")
    assert profiles(program) == ["desktop", "portable"]
    assert nnc_json("inspect", program)["dispatches"][0]["kernel"] == "conv.matrix"


def test_a_gpu_without_matrix_units_keeps_the_larger_limits(tmp_path):
    program = compile_model(convolution(64, 128), tmp_path, "-precision", "fp16")
    assert profiles(program)[-2:] == ["desktop-scalar", "portable"]
    assert (
        nnc_json("inspect", program, "-variant", len(profiles(program)) - 2)["needs"]["matrix"]
        is None
    )
    assert profiles(compile_model(convolution(64, 128), tmp_path)) == ["desktop", "portable"]


def test_large_tiles_get_a_fallback_with_less_shared_memory(tmp_path):
    model = make_model(
        "g (float[1,64,512,512] x) => (y) { a = Conv(x, w) b = Conv(a, w) y = Conv(b, w) }",
        w=noise(64, 64, 3, 3),
    )
    program = compile_model(model, tmp_path, "-precision", "fp16")
    assert profiles(program) == ["desktop", "desktop-32k", "desktop-scalar", "portable"]
    assert nnc_json("inspect", program, "-variant", 1)["needs"]["shared_memory_bytes"] <= 32768


@pytest.mark.parametrize(("target", "expected"), [("vulkan", ["desktop"]), ("metal", ["apple-m"])])
def test_a_profile_that_cannot_bind_an_inner_tensor_is_dropped(tmp_path, target, expected):
    """The product takes 512 MiB, and is neither an output nor the input of a stage."""
    text = """g (float[16384,1] x, float[1,8192] z, int64[2] i) => (y) {
        b = MatMul(x, z)  y = Gather(b, i) }"""
    onnx.save(make_model(text), tmp_path / "model.onnx")
    warnings = nnc("compile", tmp_path / "model.onnx", "-target", target).stderr
    assert warnings.count("for desktop GPUs only") == 1
    assert profiles(tmp_path / "model.nnc") == expected
    refusal = nnc("compile", tmp_path / "model.onnx", "-device", "portable", status=1).stderr
    assert "a tensor takes 536870912 bytes" in refusal


def test_profiles_and_shapes_share_weights(tmp_path):
    model = make_model("g (float[1,512,h,w] x) => (y) { y = Conv(x, k) }", k=noise(512, 512, 1, 1))
    shapes = ["-shape", "x=1x512x4x4", "-shape", "x=1x512x40x40"]
    program = compile_model(model, tmp_path, "-precision", "fp16", *shapes)
    assert len(profiles(program)) >= 4
    assert program.stat().st_size < 1.5 * 512 * 512 * 2


def test_long_work_is_several_submissions(tmp_path):
    """On this profile each dispatch takes 30 ms, so no two fit in one segment."""
    (tmp_path / "slow.json").write_text('{"dispatch_microseconds": 30000}')
    model = make_model(
        "g (float[1,16,12,12] x) => (y) { a = Conv(x, w) b = Conv(a, w) y = Conv(b, w) }",
        w=noise(16, 16, 3, 3),
    )
    assert nnc_json("inspect", compile_model(model, tmp_path))["variants"][0]["segments"] == 1
    program = compile_model(model, tmp_path, "-device", tmp_path / "slow.json")
    (variant,) = nnc_json("inspect", program)["variants"]
    assert variant["segments"] == variant["dispatch_count"] >= 3
    inputs = {"x": noise(1, 16, 12, 12)}
    assert_matches(run_program(program, inputs), reference(model, inputs))


def test_shapes_share_an_embedding_that_is_fused_with_their_own_constants(tmp_path):
    model = make_model(
        """g (int64[1,t] ids) => (y) {
            length = Shape<start = 1>(ids)  zero = Constant<value_ints = [0]>()
            places = Slice(positions, zero, length)
            words = Gather(table, ids)  y = Add(words, places) }""",
        table=noise(4096, 64),
        positions=noise(32, 64),
    )
    shapes = ["-shape", "ids=1x8", "-shape", "ids=1x16", "-shape", "ids=1x32"]
    program = compile_model(model, tmp_path, "-device", "desktop", "-device", "portable", *shapes)
    assert program.stat().st_size < 1.2 * 4096 * 64 * 4


def test_the_same_inputs_give_the_same_bytes(tmp_path):
    first, second = (
        compile_model(convolution(32, 12, 3), tmp_path, "-precision", "fp16").read_bytes()
        for _ in range(2)
    )
    assert first == second


def test_a_forced_kernel_that_no_layer_takes_is_named(tmp_path):
    onnx.save(convolution(8, 8), tmp_path / "conv.onnx")
    flags = ["-force", "conv.1x1", "-force", "conv.presise"]
    warnings = nnc("compile", tmp_path / "conv.onnx", *flags).stderr
    assert "no layer can run as 'conv.presise'" in warnings
    assert "conv.1x1" not in warnings


@pytest.mark.parametrize("phase", [*PHASES, "program"])
def test_each_phase_prints_what_nnc_opt_reads(tmp_path, phase):
    onnx.save(convolution(16, 40, 3), tmp_path / "conv.onnx")
    text = nnc("compile", tmp_path / "conv.onnx", "-emit", phase, "-force", "winograd.f23").stdout
    assert "graph.conv" in validated("nnc-opt", input=text).stdout

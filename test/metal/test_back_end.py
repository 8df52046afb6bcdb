"""runtime/metal, through the command line and through nnc_metal.h."""

import json

import numpy as np
import pytest

from harness import assert_matches, compile_model, make_model, nnc, noise, reference
from metal.device import EMULATED, execute, make_library, needs_emulator, nnc_on_metal, run_program

NETWORK = make_model(
    """g (float[1,8,12,12] x) => (float[1,8,12,12] y) {
        a = Conv<pads = [1,1,1,1]>(x, w)
        b = Conv(x, v)
        c = Add(a, b)
        y = Softmax(c)
    }""",
    w=noise(8, 8, 3, 3) / 8,
    v=noise(8, 8, 1, 1),
)
INPUTS = {"x": noise(1, 8, 12, 12)}

INTEROP = make_model(
    """g (float[3,5,4] x, uint8[3,5,4] picture, float[3,5,4] sum, int64[1] index,
          float[1,3,5,4] frame)
      => (float[3,5,4] y, uint8[3,5,4] same, float[3,5,4] next, float[1] picked,
          float[3,5,4] noise, float[1,3,5,4] negative) {
        levels = Cast<to = 1>(picture)
        y = Add(x, levels)
        same = Identity(picture)
        next = Add(sum, x)
        picked = Gather(table, index)
        noise = RandomUniformLike(x)
        negative = Neg(frame)
    }""",
    table=np.float32([10, 20]),
)


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    """A program for the default profiles, and its library."""
    program = compile_model(NETWORK, tmp_path_factory.mktemp("network"), "-target", "metal")
    return program, make_library(program)


@pytest.mark.parametrize("family", [7, 0] if EMULATED else [None])
def test_the_applications_objects(tmp_path, family):
    """Family 0 is a discrete GPU, whose memory the host cannot map."""
    flags = ["-target", "metal", "-picture", "frame=bgra,layout=nhwc,scale=255"]
    library = make_library(compile_model(INTEROP, tmp_path, *flags))

    def run(suite, **options):
        command = "nnc-metal-interop", f"--gtest_filter={suite}.*"
        result = execute(*command, status=None, cwd=tmp_path, family=family, **options)
        assert result.returncode == 0 and "[       OK ]" in result.stdout, (
            result.stdout + result.stderr
        )

    run("Metal", kernels=library)
    run("Library")
    if EMULATED:
        run("Lost", kernels=library, failure=0)


@pytest.mark.parametrize("family", [0, 3, 4] if EMULATED else [None])
def test_the_default_program_runs_on_any_gpu(network, family):
    program, library = network
    outputs = run_program(program, INPUTS, kernels=library, family=family)
    assert_matches(outputs, reference(NETWORK, INPUTS))


@needs_emulator
def test_a_variant_needs_its_family(tmp_path):
    program = compile_model(NETWORK, tmp_path, "-target", "metal", "-device", "apple-m")
    error = nnc_on_metal("bench", program, family=6, status=1).stderr
    assert "variant 0 (apple-m) needs a GPU of the family Apple7 or later" in error


def test_timing(network):
    program, library = network
    result = nnc_on_metal("bench", program, "-runs", 3, "-json", kernels=library)
    report = json.loads(result.stdout)
    assert report["device_us"] > 0
    assert len(report["dispatches"]) > 1


def test_an_onnx_file_is_compiled_for_the_gpu_at_hand(tmp_path):
    nnc_on_metal("devices", "-o", tmp_path / "gpu.json")
    program = compile_model(NETWORK, tmp_path, "-target", "metal", "-device", tmp_path / "gpu.json")
    outputs = run_program(tmp_path / "model.onnx", INPUTS, kernels=make_library(program))
    assert_matches(outputs, reference(NETWORK, INPUTS))


@needs_emulator
def test_metals_failures_are_reported(network):
    program, library = network
    assert "cannot compile the kernel" in nnc_on_metal("bench", program, status=1).stderr
    error = nnc_on_metal("bench", program, kernels=library, failure=0, status=1).stderr
    assert "cannot finish the run: it timed out" in error


def test_a_vulkan_program_is_refused(tmp_path):
    error = nnc_on_metal("bench", compile_model(NETWORK, tmp_path), status=1).stderr
    assert "the program is for Vulkan, and this runtime uses Metal" in error


@needs_emulator
def test_vulkan_refuses_a_metal_program(network):
    error = nnc("bench", network[0], status=1).stderr
    assert "the program is for Metal, and this runtime uses Vulkan" in error

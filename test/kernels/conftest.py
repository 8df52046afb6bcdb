import os
from functools import partial

import onnx
import pytest

from harness import assert_matches, reference, run_command
from layers import Layers, random_tuning


@pytest.fixture(params=range(int(os.environ.get("NNC_TEST_SEEDS", "1"))))
def layers(request):
    """Seeded by the test's name. NNC_TEST_SEEDS runs each test with more seeds."""
    return Layers(list(request.node.name.encode()))


@pytest.fixture
def matrix_profile():
    """A profile whose matrix units the GPU under test has."""
    return os.environ.get("NNC_TEST_MATRIX_PROFILE", "lavapipe")


@pytest.fixture
def roomy_profile():
    """A profile without matrix units that allows larger workgroups than the default one."""
    return os.environ.get("NNC_TEST_SCALAR_PROFILE", "mali")


@pytest.fixture
def target():
    """The default profile, the flags of the target, and how to run. test/metal overrides it."""
    return "portable", [], partial(run_command, "verify")


@pytest.fixture
def check(layers, target, tmp_path):
    """Runs `layers` with a random tile for each kernel, and returns the dispatches' kernels.

    ONNX Runtime judges the outputs, and under `nnc verify` so does the host evaluator.
    """
    default_profile, target_flags, execute = target

    def run(*forced, precision="fp32", profile=default_profile):
        path = tmp_path / "layers.onnx"
        onnx.save(layers.model(), path)
        flags = ["-precision", precision, *(word for name in forced for word in ("-force", name))]
        flags += target_flags
        tuning = random_tuning(path, profile, flags, layers.random)
        flags += ["-device", profile, "-tuning", tuning]
        report, outputs = execute(path, layers.inputs, *flags)
        assert_matches(outputs, reference(path, layers.inputs), precision)
        return [dispatch["kernel"] for dispatch in report["dispatches"]]

    return run

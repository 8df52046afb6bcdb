"""The tests of test/kernels, on Metal, but for those of matrix units."""

import pytest

from harness import compile_model, nnc_json
from kernels import (
    test_convolution,
    test_lines,
    test_other_kernels,
    test_rows_and_windows,
    test_transformers,
)
from kernels.conftest import check, layers  # noqa: F401
from kernels.test_rows_and_windows import source  # noqa: F401
from metal.device import metal_flags, run_program

globals().update(
    (name, test)
    for module in (
        test_transformers,
        test_convolution,
        test_lines,
        test_other_kernels,
        test_rows_and_windows,
    )
    for name, test in vars(module).items()
    if name.startswith("test_") and "matrix" not in name
)


@pytest.fixture
def matrix_profile():
    return "apple-a11"


@pytest.fixture
def roomy_profile():
    return "apple-a11"


@pytest.fixture
def target(matrix_profile):
    def execute(model, inputs, *flags):
        program = compile_model(model, model.parent, *flags)
        return nnc_json("inspect", program), run_program(program, inputs)

    return matrix_profile, metal_flags(matrix_profile)[:2], execute


@pytest.mark.parametrize("kernel", ["matmul.precise_1x1", "matmul.1x1", "matmul.tiled"])
def test_matmul(layers, check, matrix_profile, kernel):  # noqa: F811
    test_convolution.test_matmul(layers, check, matrix_profile, kernel)

"""What the Python tests share: running nnc, making small models and judging results."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from benchmarks.matching import mismatch

ROOT = Path(__file__).resolve().parents[1]

VALIDATION = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_KHRONOS_VALIDATION_VALIDATE_SYNC": "true",
    "VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC": "true",
    "VK_KHRONOS_VALIDATION_REPORT_FLAGS": "error,warn",
    "VK_KHRONOS_VALIDATION_DEBUG_ACTION": "VK_DBG_LAYER_ACTION_LOG_MSG",
}


class ValidationError(AssertionError):
    """The Vulkan validation layer had something to say."""


def validated(*command, status=0, env=None, validate=True, **options):
    """Runs a command under the validation layer, which must stay silent.

    `status` is the expected exit status, or None for any. The result is a CompletedProcess
    with text streams, whose `used_vulkan` tells whether the layer was loaded.
    """
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "validation.log")
        layer = VALIDATION | {"VK_KHRONOS_VALIDATION_LOG_FILENAME": str(log)}
        settings = (layer if validate else {}) | (env or {})
        result = subprocess.run(
            list(map(str, command)),
            env=os.environ | settings,
            capture_output=True,
            text=True,
            errors="replace",
            **options,
        )
        result.used_vulkan = log.exists()
        # The layer announces its log on the command's standard output.
        announcement = f"Validation Layer Info - Logging validation error to {log}\n"
        result.stdout = result.stdout.replace(announcement, "")
        if result.used_vulkan and (messages := log.read_text(errors="replace").strip()):
            raise ValidationError(messages)
    assert status in (None, result.returncode), (
        f"{' '.join(result.args)} exited with {result.returncode}:\n{result.stderr}"
    )
    return result


def nnc(*arguments, **options):
    """Runs nnc; the options are those of `validated`."""
    return validated("nnc", *arguments, **options)


def nnc_json(*arguments, **options):
    return json.loads(nnc(*arguments, "-json", **options).stdout)


def make_model(text, opset=21, **weights):
    """Parses a graph in ONNX's text syntax; keyword arguments become its initialisers.

    make_model("g (float[1,3,8,8] x) => (float[1,4,6,6] y) { y = Conv(x, w) }", w=noise(4,3,3,3))
    """
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]>\n{text}')
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(np.asarray(value), name) for name, value in weights.items()
    )
    return model


def model_of(body, inputs, outputs="y", opset=21, functions="", **weights):
    """A model of the nodes in `body`, whose outputs' types are left to inference."""
    model = make_model(f"g () => ({outputs}) {{ {body} }} {functions}", opset, **weights)
    model.opset_import.extend(onnx.helper.make_opsetid(d, 1) for d in ("com.microsoft", "local"))
    for name, value in inputs.items():
        element = onnx.helper.np_dtype_to_tensor_dtype(value.dtype)
        model.graph.input.append(onnx.helper.make_tensor_value_info(name, element, value.shape))
    return model


def noise(*shape, seed=0, dtype=np.float32):
    """Normally distributed values, which depend on the shape and the seed alone."""
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def compile_model(model, folder, *flags):
    """Compiles a ModelProto or an .onnx path into `folder`, and returns the program's path."""
    if isinstance(model, onnx.ModelProto):
        onnx.save(model, folder / "model.onnx")
        model = folder / "model.onnx"
    program = folder / "model.nnc"
    nnc("compile", model, "-o", program, *flags)
    return program


def nnc_on_vulkan(*arguments, **options):
    result = nnc(*arguments, **options)
    assert result.used_vulkan, "the validation layer was not loaded: use scripts/env"
    return result


def run_command(command, program, inputs, *flags, tool=nnc_on_vulkan):
    """`nnc run` or `nnc verify` on a dict of arrays. Returns the JSON and the outputs by name."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = []
        for index, (name, value) in enumerate(inputs.items()):
            file = Path(folder, f"{index}.npy")
            np.save(file, value)
            arguments += ["-input", f"{name}={file}"]
        result = tool(command, program, *arguments, "-output-dir", f"{folder}/out", "-json", *flags)
        report = json.loads(result.stdout)
        return report, {out["name"]: np.load(out["file"]) for out in report["outputs"]}


def run_program(program, inputs, *flags, **options):
    """Runs a program on a dict of arrays, and returns its outputs by name, in the model's order."""
    return run_command("run", program, inputs, *flags, **options)[1]


def run_model(model, inputs, *flags):
    """Compiles a model with the given flags, and runs it."""
    with tempfile.TemporaryDirectory() as folder:
        return run_program(compile_model(model, Path(folder), *flags), inputs)


def reference_session(model):
    """ONNX Runtime without its rewrites, for a ModelProto or an .onnx path."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else model
    return onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])


def reference(model, inputs):
    """ONNX Runtime's outputs by name."""
    session = reference_session(model)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, inputs), strict=True))


def assert_matches(actual, expected, precision="fp32"):
    """Compares two arrays, or two dicts of arrays, by the measure of benchmarks/matching.py."""
    if not isinstance(expected, dict):
        actual, expected = {"output": actual}, {"output": expected}
    assert list(actual) == list(expected)
    for name, value in expected.items():
        value = np.asarray(value)
        assert actual[name].dtype == value.dtype, f"{name}: {actual[name].dtype}, not {value.dtype}"
        reason = mismatch(actual[name], value, precision)
        assert reason is None, f"{name}: {reason}"


def check_model(model, inputs, *flags, precision="fp32"):
    """Compiles and runs a model, compares it with ONNX Runtime, and returns its outputs."""
    if precision != "fp32":
        flags += ("-precision", precision)
    outputs = run_model(model, inputs, *flags)
    assert_matches(outputs, reference(model, inputs), precision)
    return outputs


def shared_file(name):
    """A file of the folder `shared` beside the checkout; skips the test where it is absent."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"../shared/{name} is not beside the checkout")
    return path

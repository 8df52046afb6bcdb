"""A model that cannot be compiled gets an error that says where, why and what to do."""

import os
import re

import numpy as np
import onnx
import pytest

from harness import make_model, nnc, noise


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "model").mkdir()
    return tmp_path / "model"


@pytest.fixture
def imported(folder):
    """Imports a model, its text or its bytes, and returns the IR, or the errors if they are due."""

    def run(model, *flags, status=0):
        model = make_model(model) if isinstance(model, str) else model
        path = folder / "m.onnx"
        path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
        result = nnc("compile", path, "-emit", "import", *flags, status=status)
        return result.stderr if status else result.stdout

    return run


@pytest.fixture
def errors(imported):
    return lambda model, *flags: imported(model, *flags, status=1)


PICTURE = "g (float[n,3,height,width] x) => (y) { y = Relu(x) }"


def test_unknown_dimensions(errors):
    text = errors(PICTURE)
    assert "m.onnx: error: input 'x' has unknown dimensions 'height' and 'width'" in text
    assert "  note: give them, for example: -shape x=1x3x320x320" in text


def test_named_dimensions_are_shared(imported):
    model = "g (float[n,t] a, float[n,t] b, float[m,2] c) => (y) { y = Add(a, b) }"
    text = imported(model, "-shape", "a=4x5")
    assert "%arg1: tensor<4x5xf32>" in text
    assert "%arg2: tensor<1x2xf32>" in text


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-shape", "x=1x4x8x8"], "has the shape [n, 3, height, width], which [1, 4, 8, 8] does"),
        (["-shape", "z=1"], "the model's inputs are 'x'"),
        (["-shape", "y=1"], "-shape names 'y', which is an output"),
        (["-output", "z"], "-output names 'z', which is not a tensor of the model"),
    ],
)
def test_flags_that_do_not_fit(errors, flags, message):
    assert message in errors(PICTURE, *flags)


def test_all_unsupported_operators_at_once(errors):
    text = errors("g (float[2] x) => (y) { a = Foo(x) b = Relu(a) c = Unique(b) y = Foo(c) }")
    assert "node 'a': unsupported operator 'Foo'\n  note: other nodes that use it: 'y'" in text
    assert "node 'c': unsupported operator 'Unique'" in text


def test_detector_is_cut_before_suppression(errors, imported):
    model = """g (float[1,5,4] x, float[1,2,5] s) => (y) {
        boxes = Abs(x)  scores = Sigmoid(s)  y = NonMaxSuppression(boxes, scores) }"""
    assert "-output boxes -output scores" in errors(model)
    assert 'graph.name = "scores"' in imported(model, "-output", "boxes", "-output", "scores")


def test_a_size_from_the_data_is_cut_out_or_fixed(errors, imported, folder):
    model = """g (float[40] x, float[2] gain) => (y) {
        a, b = Split<num_outputs=2>(x)  mask = Greater(a, b)  where = NonZero(mask)
        picked = Gather(b, where)  y = Mul(picked, gain) }"""
    assert "cut the model before this node with: -output mask" in errors(model)

    after = imported(model, "-shape", "picked=7x2")
    assert re.findall(r'graph.name = "(\w+)"', after) == ["gain", "picked", "y"]
    assert "tensor<7x2xf32>" in after

    np.save(folder / "mask.npy", np.arange(20) < 2)
    fixed = imported(model, "-const", f"mask={folder}/mask.npy")
    assert re.findall(r'graph.name = "(\w+)"', fixed) == ["x", "gain", "y"]


def test_shape_from_an_input(errors, imported, folder):
    model = "g (float[6] x, int64[2] size) => (y) { s = Abs(size) y = Reshape(x, s) }"
    assert "-const size=FILE.npy" in errors(model)
    np.save(folder / "size.npy", np.int64([2, 3]))
    assert "tensor<2x3xf32>" in imported(model, "-const", f"size={folder}/size.npy")


def test_float64_needs_consent(errors, imported):
    model = "g (double[2] x) => (y) { y = Exp(x) }"
    assert "-precision fp32" in errors(model)
    assert "math.exp" in imported(model, "-precision", "fp32")


LOOP = "Loop<body = b (i, c, v) => (d, w) {{ d = Identity(c) w = {} }}>"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = Add(x, missing)", "'missing' is used, but no input"),
        ("a = Relu(y) y = Relu(a)", "is used, but no input"),
        ("y = Add(x, huge)", "must have one type, but have float and int64"),
        ("y = Softmax<axis=2>(x)", "node 'y': axis 2 is out of range for rank 2"),
        ("y = Softmax<axes=1>(x)", "Unrecognized attribute: axes"),
        ("y = Reshape(x, huge)", "cannot reshape [2, 3] to [1000000, 1000000]"),
        ("y = ConstantOfShape(huge)", "more than 2147483647 elements"),
        ("y = Gemm<transB=1>(x, row, x)", "shape [2, 3] does not broadcast to [2, 1]"),
        ("y = LayerNormalization(row, x)", "does not broadcast to [1, 3]"),
        ("y = QuantizeLinear<axis=0>(row, wide)", "does not broadcast to [1, 3]"),
        ("y = MatMul(square, ones)", "cannot multiply [1, 1] by [17, 1]"),
        ("y = STFT(x, one, wide, one)", "as long as a frame"),
        ("y = Gather(x, many)", "node 'y'"),
        ("y = Reshape(one, ones)", "17 axes; the limit is 16"),
        ("y = NonZero(wide)", "depends on the data"),
        (
            "a = Expand(many, large) b = ReduceMax<keepdims=0>(a) y = Reshape(x, b)",
            "takes tensors of over 4194304 elements",
        ),
        (f"y = {LOOP.format('Neg(v)')}(many, , x)", "runs for over 10000 steps"),
        (
            f"a = ConstantOfShape(page) y = {LOOP.format('Transpose(v)')}(many, , a)",
            "MiB of constants beyond its own weights",
        ),
    ],
)
def test_bad_node(errors, body, message):
    weights = {
        "huge": [10**6] * 2,
        "large": [40_000] * 2,
        "many": 10**9,
        "ones": [1] * 17,
        "one": 1,
        "page": [128, 128],
        "row": noise(1, 3),
        "square": [[1]],
    }
    model = make_model(f"g (float[2,3] x, float[99] wide) => (y) {{ {body} }}", **weights)
    assert message in errors(model)


def test_function_that_calls_itself(errors):
    model = """g (float[2] x) => (y) { y = local.f(x) }
        <domain: "local", opset_import: ["local": 1]> f (a) => (b) { b = local.f(a) }"""
    assert "nest more than 64 deep" in errors(model)


@pytest.mark.parametrize(("opset", "message"), [(6, "is too old"), (99, "the newest that nnc")])
def test_opset_out_of_range(errors, opset, message):
    assert message in errors(make_model("g (float[2] x) => (y) { y = Add(x, x) }", opset))


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "the file is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "git lfs pull"),
        (b"PK\x03\x04" + bytes(30), "ZIP archive"),
        (b"\x1c\0\0\0TFL3" + bytes(30), "TensorFlow Lite"),
        (make_model(PICTURE).SerializeToString()[:30], "damaged or cut off"),
    ],
)
def test_file_that_is_no_model(errors, contents, message):
    assert message in errors(contents)


def with_weights_in(location):
    model = make_model("g (float[4] x) => (y) { y = Add(x, w) }", w=noise(4))
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], location, 4, 16)
    model.graph.initializer[0].ClearField("raw_data")
    return model


def test_external_weights(imported, errors, folder):
    model = with_weights_in("w.bin")
    assert "cannot read the external weights 'w.bin'" in errors(model)
    (folder / "w.bin").write_bytes(bytes(19))
    assert "may be cut off" in errors(model)
    (folder / "w.bin").write_bytes(np.float32([9, 1, 2, 3, 4]).tobytes())
    assert "[1.000000e+00, 2.000000e+00, 3.000000e+00, 4.000000e+00]" in imported(model)


@pytest.mark.parametrize("location", ["../other.bin", "{parent}/other.bin", "link.bin"])
def test_external_weights_stay_in_the_folder(errors, folder, location):
    (folder.parent / "other.bin").write_bytes(bytes(20))
    (folder / "link.bin").symlink_to(folder.parent / "other.bin")
    model = with_weights_in(location.format(parent=folder.parent))
    assert "outside the model's folder" in errors(model)


def test_external_weights_in_a_pipe(errors, folder):
    os.mkfifo(folder / "pipe")
    assert "cannot read the external weights" in errors(with_weights_in("pipe"))

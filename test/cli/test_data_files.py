"""The files that `nnc run` reads and writes."""

from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
from PIL import Image

from harness import compile_model, make_model, nnc, nnc_json, noise


def identity(folder, tensor):
    model = make_model(f"g ({tensor} x) => ({tensor} y) {{ y = Identity(x) }}")
    return compile_model(model, folder)


def run(program, file, *flags):
    arguments = ["-input", f"x={file}", "-output-dir", file.parent / "out", *flags]
    return nnc_json("run", program, *arguments)["outputs"][0]


def refusal(program, file, status=1):
    folder = file.parent / "out"
    error = nnc("run", program, "-input", f"x={file}", "-output-dir", folder, status=status).stderr
    assert not folder.exists()
    return error


def pixels(*shape, dtype=np.uint8):
    return np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


@pytest.fixture(scope="module")
def rgb(tmp_path_factory):
    """A program that copies a picture 10 wide and 6 high."""
    return identity(tmp_path_factory.mktemp("rgb"), "float[1,3,6,10]")


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("dtype", "version"), [("<f4", (2, 0)), (">f4", (1, 0))])
def test_npy_in_any_order(rgb, tmp_path, order, dtype, version):
    value, path = noise(1, 3, 6, 10), tmp_path / "é = x.npy"
    with path.open("wb") as file:
        np.lib.format.write_array(file, value.astype(dtype, order=order), version)
    output = run(rgb, path)
    np.testing.assert_array_equal(np.load(output["file"]), value, strict=True)
    assert "picture" not in output


@pytest.mark.parametrize(
    ("tensor", "value"),
    [
        ("int64", np.array(-(2**40))),
        ("bool[3]", np.array([True, False, True])),
        ("float[0,2]", np.zeros((0, 2), np.float32)),
        ("bfloat16[3]", np.array([1.5, -2, 300], ml_dtypes.bfloat16)),
        ("float8e5m2[3]", np.array([1.5, -2, 0.25], ml_dtypes.float8_e5m2)),
        ("int4[3]", np.array([-8, 7, -1], ml_dtypes.int4)),
    ],
)
def test_types_as_npy_and_as_raw_bytes(tmp_path, tensor, value):
    program = identity(tmp_path, tensor)
    np.save(tmp_path / "x.npy", value)
    (tmp_path / "x.bin").write_bytes(onnx.numpy_helper.from_array(value).raw_data)
    for name in ("x.npy", "x.bin"):
        output = run(program, tmp_path / name)
        assert output["dtype"] == value.dtype.name
        result = np.load(output["file"]).view(value.dtype)
        np.testing.assert_array_equal(result, value, strict=True)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (noise(1, 3, 6, 9), "holds float32 1x3x6x9, and input 'x' takes float32 1x3x6x10"),
        (noise(1, 3, 6, 10, dtype=np.float64), "holds float64 1x3x6x10"),
        (np.array(["text"]), "'<U4', is not a real number"),
    ],
)
def test_a_wrong_array_is_named(rgb, tmp_path, value, message):
    np.save(tmp_path / "x.npy", value)
    error = refusal(rgb, tmp_path / "x.npy")
    assert error.startswith(f"{tmp_path / 'x.npy'}: error: ")
    assert message in error


def test_damaged_and_missing_files_are_named(rgb, tmp_path):
    np.save(tmp_path / "x.npy", noise(1, 3, 6, 10))
    for name in ("x.png", "x.jpg"):
        Image.fromarray(pixels(6, 10, 3)).save(tmp_path / name)
    for path in sorted(tmp_path.iterdir()):
        whole = path.read_bytes()
        for size in (0, 7, 40, len(whole) - 30):
            path.write_bytes(whole[:size])
            assert refusal(rgb, path).startswith(f"{path}: error: ")
    assert "cannot read the file" in refusal(rgb, tmp_path / "absent.npy")


@pytest.mark.parametrize(
    "kind", ["RGB.png", "RGBA.png", "L.png", "LA.png", "P.png", "1.png", "RGB.jpg", "L.jpg"]
)
def test_pictures_of_each_kind(rgb, tmp_path, kind):
    path = tmp_path / kind
    Image.fromarray(pixels(6, 10, 4)).convert(path.stem).save(path)
    expected = np.asarray(Image.open(path).convert("RGBA"))[..., :3]
    output = run(rgb, path)
    np.testing.assert_allclose(np.load(output["file"])[0].transpose(1, 2, 0), expected / 255, 1e-6)
    np.testing.assert_array_equal(Image.open(output["picture"]), expected)


def test_sixteen_bit_samples_keep_their_values(rgb, tmp_path):
    samples = pixels(6, 10, dtype=np.uint16)
    Image.fromarray(samples).save(tmp_path / "x.png")
    result = np.load(run(rgb, tmp_path / "x.png")["file"])
    np.testing.assert_allclose(result[0], [samples / 65535] * 3, 1e-6)


def test_scale_bias_and_channel_order_apply_both_ways(rgb, tmp_path):
    samples = pixels(6, 10, 3)
    Image.fromarray(samples).save(tmp_path / "x.png")
    output = run(rgb, tmp_path / "x.png", "-scale", "2", "-bias", "-1,0,1", "-bgr")
    expected = samples[..., ::-1] / 255 * 2 + [-1, 0, 1]
    np.testing.assert_allclose(np.load(output["file"])[0].transpose(1, 2, 0), expected, atol=1e-6)
    np.testing.assert_array_equal(Image.open(output["picture"]), samples)

    output = run(rgb, tmp_path / "x.png", "-scale", "255", "-output-scale", "1")
    np.testing.assert_array_equal(Image.open(output["picture"]), (samples > 0) * 255)


@pytest.mark.parametrize(
    ("tensor", "mode"), [("uint8[1,6,10,4]", "RGBA"), ("float16[1,6,10]", "L")]
)
def test_other_picture_tensors(tmp_path, tensor, mode):
    picture = Image.fromarray(pixels(6, 10, 4)).convert(mode)
    picture.save(tmp_path / "x.png")
    output = run(identity(tmp_path, tensor), tmp_path / "x.png")
    values = np.load(output["file"])[0] * (255.0 if mode == "L" else 1)
    np.testing.assert_array_equal(values.round(), picture)
    np.testing.assert_array_equal(Image.open(output["picture"]), picture)


def test_a_picture_as_small_as_its_pixels_keeps_its_axes(tmp_path):
    model = make_model("g (float[1,3,3,3] x) => (y) { y = Identity(x) }")
    Image.fromarray(samples := pixels(3, 3, 3)).save(tmp_path / "x.png")
    output = run(
        compile_model(model, tmp_path, "-picture", "x=rgb,layout=nchw"), tmp_path / "x.png"
    )
    np.testing.assert_allclose(np.load(output["file"])[0].transpose(1, 2, 0), samples / 255, 1e-6)


def test_a_picture_of_another_size_is_refused(rgb, tmp_path):
    Image.fromarray(pixels(10, 6, 3)).save(tmp_path / "x.png")
    error = refusal(rgb, tmp_path / "x.png")
    assert "a picture 6 wide and 10 high" in error
    advised = compile_model(rgb.with_suffix(".onnx"), tmp_path, *error.split()[-2:])
    assert run(advised, tmp_path / "x.png")["shape"] == [1, 3, 6, 10]


def test_no_name_steers_an_output_path(tmp_path):
    names = ["../up", "/root", "a:b", "a/b", "A_B", "NUL", "-x", "n" * 300, "名\x1b[2J"]
    model = make_model("g (float[2] x) => (float[2] y) { y = Neg(x) }")
    graph = model.graph
    del graph.node[:], graph.output[:]
    for name in names:
        graph.node.append(onnx.helper.make_node("Neg", ["x"], [name]))
        graph.output.append(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [2]))
    program, folder = compile_model(model, tmp_path), tmp_path / "out"
    np.save(tmp_path / "x.npy", noise(2))
    report = nnc_json("run", program, "-input", tmp_path / "x.npy", "-output-dir", folder)
    assert [output["name"] for output in report["outputs"]] == names
    files = [Path(output["file"]) for output in report["outputs"]]
    assert sorted(files) == sorted(folder.iterdir())
    assert len({file.name.lower() for file in files}) == len(names)
    assert "\x1b" not in nnc("inspect", program).stdout

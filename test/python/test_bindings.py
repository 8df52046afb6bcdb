import gc
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from PIL import Image

import nnc
from harness import ROOT, make_model, nnc_json, noise, validated


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("python") / "sums.onnx"
    text = """g (float[2,n] x, float[2,n] total) => (float[2,n] next, bool[2,n] big, int64[2,n] i) {
      next = Add(x, total)
      big = Greater(next, x)
      i = Cast<to=7>(next) }"""
    onnx.save(make_model(text), path)
    return path


@pytest.fixture(scope="module")
def program(model):
    return nnc.compile(model, shapes=[{"x": (2, 3)}, {"x": (2, 5)}])


def test_runs_with_the_models_names_types_and_order(program):
    context = nnc.load(program)
    assert [(t.name, t.dtype, t.shape) for t in context.program.outputs] == [
        ("next", "float32", (2, 3)),
        ("big", "bool", (2, 3)),
        ("i", "int64", (2, 3)),
    ]
    x, total = noise(3, 2).T * 9, noise(2, 3)
    outputs = context.run({"total": total, "x": x})
    context.run({"x": total, "total": total})
    assert list(outputs) == ["next", "big", "i"]
    for name, value in {"next": x + total, "big": total > 0, "i": np.int64(x + total)}.items():
        np.testing.assert_array_equal(outputs[name], value, strict=True)


def test_each_entry_of_shapes_is_a_variant(tmp_path):
    text = "g (float[n] a, float[m] b) => (y) { y = Concat<axis = 0>(a, b) }"
    onnx.save(make_model(text), tmp_path / "join.onnx")
    program = nnc.compile(tmp_path / "join.onnx", shapes=[{"a": [2]}, {"b": [3]}, {"a": [4]}])
    variants = nnc_json("inspect", program)["variants"]
    assert [variant["outputs"][0]["shape"] for variant in variants] == [[3], [5], [7]]


def test_samples_keep_a_node_in_fp32(tmp_path):
    text = "g (float[4,8] x) => (float[4,8] y) { [mix] y = MatMul(x, w) }"
    onnx.save(make_model(text, w=noise(8, 8)), tmp_path / "mix.onnx")
    loud = noise(4, 8) * 1e6
    np.save(tmp_path / "quiet.npy", noise(4, 8))
    np.save(tmp_path / "loud.npy", loud)

    def is_finite(**options):
        program = nnc.compile(tmp_path / "mix.onnx", precision="fp16", **options)
        return np.isfinite(nnc.load(program).run({"x": loud})["y"]).all()

    samples = [{"x": tmp_path / "quiet.npy"}, {"x": tmp_path / "loud.npy"}]
    assert is_finite(samples=samples) and is_finite(keep_fp32=["mix"])


def test_state_stays_on_the_gpu(program):
    context = nnc.load(program, shapes={"x": (2, 5)}, states={"next": "total"})
    ones = np.ones((2, 5), np.float32)
    assert [context.run({"x": ones})["i"][0, 0] for _ in range(3)] == [1, 2, 3]
    context.set_state("total", ones * 10)
    outputs = context.run({"x": ones})
    assert list(outputs) == ["big", "i"]
    assert outputs["i"][1, 4] == 11


def test_views_keep_their_context_alive(program):
    context = nnc.Context(nnc.Program(program, nnc.Device()))
    context.input("x")[:] = 2
    context.input("total")[:] = 3
    context.submit()
    context.wait()
    assert context.poll()
    view = context.output("next")
    del context
    gc.collect()
    assert (view == 5).all()


def test_the_device_times_a_run_and_its_dispatches(program):
    context = nnc.load(program)
    times = [context.time_run(), *context.time_dispatches()]
    assert len(times) > 1 and min(times) > 0


def test_threads_may_share_a_context(program):
    context = nnc.load(program)

    def double(value):
        x = np.full((2, 3), value, np.float32)
        return context.run({"x": x, "total": x})["i"][0, 0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(double, range(40))) == list(range(0, 80, 2))


def test_errors(model, program):
    with pytest.raises(nnc.Error, match="unknown dimension 'n'"):
        nnc.compile(model, model.with_name("other.nnc"))
    with pytest.raises(nnc.Error, match="not an nnc program"):
        nnc.load(model)
    context, x = nnc.load(program), noise(2, 3)
    for inputs, message in [
        ({"x": x}, "'total' is missing"),
        ({"y": x}, "no input 'y'; it has 'x', 'total'"),
        ({"x": x.T}, r"'x' is float32 \(2, 3\), and the array is float32 \(3, 2\)"),
        ({"x": np.int32(x)}, "the array is int32"),
    ]:
        with pytest.raises(ValueError, match=message):
            context.run(inputs)


def test_the_default_target_is_the_one_that_loads(tmp_path, monkeypatch):
    assert nnc.TARGET == "vulkan"
    monkeypatch.setattr(nnc, "TARGET", "metal")
    model = ROOT / "examples/cmake/edges.onnx"
    program = nnc.compile(model, tmp_path / "edges.nnc", shapes={"image": (1, 1, 4, 4)})
    with pytest.raises(nnc.Error, match="is for Metal"):
        nnc.load(program)


def test_the_example(tmp_path):
    small = Image.open(ROOT / "examples/upscaler/sample.png").crop((0, 0, 150, 128))
    small.save(tmp_path / "small.png")
    script = ROOT / "examples/python/upscale.py"
    validated(sys.executable, script, tmp_path / "small.png", tmp_path / "large.png")
    smooth = np.float32(small.convert("RGB").resize((300, 256), Image.Resampling.BICUBIC))
    assert 0 < np.abs(np.float32(Image.open(tmp_path / "large.png")) - smooth).mean() < 10

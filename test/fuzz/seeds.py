"""Writes the first inputs of a fuzzer: seeds.py TARGET FOLDER."""

import io
import itertools
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx

from conformance.test_nodes import NODE_TESTS, load_tensors, shape_deciding_names
from harness import ROOT, compile_model, make_model, noise, validated


def npy():
    types = ["<f2", ">f4", "<f8", "i1", "u1", "<u2", ">i8", "?", "V2", "<U3"]
    shapes = [(), (5,), (2, 0), (2, 3, 2)]
    for dtype, shape, order, version in itertools.product(types, shapes, "CF", (1, 2)):
        file = io.BytesIO()
        np.lib.format.write_array(file, np.zeros(shape, dtype, order), (version, 0))
        yield file.getvalue()


def without_code(program):
    """The loader does not look into modules, and they are most of a file's bytes."""
    contents = program.read_bytes()
    start = int.from_bytes(contents[24:32], "little")
    packed, text = program.with_name("description.bin"), program.with_name("description.json")
    flatc = ["flatc", "--no-warnings", "-o", program.parent, ROOT / "runtime/format/program.fbs"]
    packed.write_bytes(contents[start:])
    validated(*flatc, "--json", "--strict-json", "--raw-binary", "--", packed)
    description = json.loads(text.read_text())
    for module in description["modules"]:
        module["code"] = []
    text.write_text(json.dumps(description))
    validated(*flatc, "--binary", text)
    return contents[:start] + packed.read_bytes()


def loader():
    picture = (
        "g (float[1,3,h,w] x) => (y) { a = Conv<pads=[1,1,1,1]>(x, w) y = Softmax<axis=1>(a) }"
    )
    step = """g (float[4] x, int64[2] i, float[2] state) => (y, next) {
        y = RandomUniformLike(x)  picked = Gather(x, i)  next = Add(picked, state) }"""
    shape = "-shape x=1x3x8x8"
    for text, flags in [
        (step, ""),
        (picture, f"{shape} -tiled"),
        (picture, f"{shape} -tiled -picture x=rgba -picture y=rgba16f"),
        (picture, f"{shape} -shape x=1x3x2x4 -picture x=nv12"),
        ("g (float[2] x) => (y) { y = Neg(x) }", "-target metal"),
        ("g (int4[0,3] x) => (y) { y = Identity(x) }", ""),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            model = make_model(text, w=noise(3, 3, 3, 3))
            flags = ["-device", "portable", *flags.split()]
            yield without_code(compile_model(model, Path(folder), *flags))


def with_constants(model, values):
    result = onnx.ModelProto()
    result.CopyFrom(model)
    result.graph.initializer.extend(onnx.numpy_helper.from_array(v, k) for k, v in values.items())
    return result


def importer():
    """ONNX's node tests: with their shapes fixed, and with all inputs fixed, so that they fold."""
    for folder in sorted(NODE_TESTS.iterdir()):
        model = onnx.load(folder / "model.onnx")
        # The importer expands functions itself, and ignores what a model says of its outputs.
        if "expanded" in folder.name:
            continue
        for output in model.graph.output:
            output.ClearField("type")
        values = load_tensors(folder / "test_data_set_0", "input", model.graph.input)
        shapes = {name: values[name] for name in shape_deciding_names(model.graph) & set(values)}
        for constants in (shapes, values):
            if (seed := with_constants(model, constants)).ByteSize() < 4000:
                yield seed.SerializeToString()

    yield make_model(
        """g (float[n,2] x) => (y) { y = local.f<slope=0.5>(x) }
        <domain: "local", opset_import: ["": 21]>
        f <slope> (a) => (b) { b = LeakyRelu<alpha: float = @slope>(a) }"""
    ).SerializeToString()
    model = make_model("g (float[4] x) => (y) { y = Add(x, w) }", w=noise(4))
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], "weights.bin", 4, 16)
    yield model.SerializeToString()


if __name__ == "__main__":
    target, folder = sys.argv[1:]
    for number, seed in enumerate({"npy": npy, "loader": loader, "importer": importer}[target]()):
        Path(folder, f"seed-{number}").write_bytes(seed)

"""The flags, exit statuses and JSON fields of each command."""

import numpy as np
import onnx
import pytest

from harness import compile_model, make_model, nnc, nnc_json, noise, run_program, validated

SUM = "g (float[N,4] a, float[M,4] b) => (float[?,4] y) { [plus] y = Add(a, b) }"


@pytest.fixture
def model(tmp_path):
    onnx.save(make_model(SUM), tmp_path / "a sum.onnx")
    return tmp_path / "a sum.onnx"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_model(make_model(SUM), tmp_path_factory.mktemp("sum"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "compile"),
        ("frobnicate", "no command 'frobnicate'\n  note: the commands are bench, compile"),
        ("compile", "model is required"),
        ("compile m.onnx -outptu y", "outptu"),
        ("compile m.onnx -target cuda", "cuda"),
        ("compile m.onnx -emit nothing", "import"),
        ("compile m.onnx -shape 1x3", "NAME=1x3x224x224"),
        ("compile m.onnx -shape x=1x-3", "NAME=1x3x224x224"),
        ("compile m.onnx -shape x=1x3x", "NAME=1x3x224x224"),
        ("compile m.onnx -const x", "NAME=FILE.npy"),
        ("compile m.onnx -const x=16000", "numpy.save('value.npy', 16000)"),
        ("run m.nnc -precision fp16", "need an .onnx file"),
        ("bench m.nnc -runs -1", "negative"),
    ],
)
def test_a_wrong_call_exits_with_2(arguments, message):
    result = nnc(*arguments.split(), status=2)
    assert message in result.stderr
    assert result.stdout == ""


def test_options_take_one_dash_or_two():
    spellings = ["-profile mali", "--profile mali", "-profile=mali", "--profile=mali"]
    assert len({nnc("devices", *each.split()).stdout for each in spellings}) == 1
    assert "--shape" in nnc("compile", "-help").stdout


@pytest.mark.parametrize("command", ["run", "bench", "inspect"])
def test_a_bad_program_exits_with_1(program, tmp_path, command):
    path = tmp_path / "bad.nnc"
    assert nnc(command, path, status=1).stderr.startswith(f"{path}: error: cannot read")
    path.write_bytes(program.read_bytes()[:-1])
    assert nnc(command, path, status=1).stderr.startswith(f"{path}: error: the file is damaged")


def test_compile_writes_beside_the_model_and_keeps_that_on_failure(model):
    nnc("compile", model)
    before = model.with_suffix(".nnc").read_bytes()
    model.write_bytes(b"not a model")
    nnc("compile", model, status=1)
    assert model.with_suffix(".nnc").read_bytes() == before
    assert len(list(model.parent.iterdir())) == 2


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("compile", "-o -depfile"),
        ("bench", "-html -cache"),
        ("inspect", "-html"),
        ("header", "-o -embed"),
        ("tune", "-o -log"),
    ],
)
def test_no_output_replaces_the_model(model, command, flags):
    for flag in flags.split():
        refusal = nnc(command, model, flag, model.name, status=2, cwd=model.parent)
        assert "would replace the model" in refusal.stderr


def test_each_round_of_shapes_is_a_variant_that_inputs_choose(model):
    shapes = ["-shape", "a=2x4", "-shape", "b=1x4", "-shape", "a=3x4"]
    program = compile_model(model, model.parent, "-device", "portable", *shapes)
    variants = nnc_json("inspect", program)["variants"]
    assert [[each["shape"][0] for each in v["inputs"]] for v in variants] == [[2, 1], [3, 1]]
    for rows in (2, 3):
        a, b = noise(rows, 4), noise(1, 4)
        np.testing.assert_array_equal(run_program(program, {"a": a, "b": b})["y"], a + b)


def test_run_compiles_onnx_for_its_inputs(model, tmp_path):
    a, b = noise(5, 4), noise(1, 4)
    np.save(tmp_path / "b.npy", b)
    outputs = run_program(model, {"a": a}, "-const", f"b={tmp_path / 'b.npy'}")
    np.testing.assert_array_equal(outputs["y"], a + b)


def test_run_asks_for_each_input_by_name(program, tmp_path):
    np.save(file := tmp_path / "a.npy", noise(1, 4))
    assert "add -input b=FILE" in nnc("run", program, "-input", f"a={file}", status=2).stderr
    assert "it takes a, b" in nnc("run", program, "-input", f"c={file}", status=2).stderr
    assert "needs a name" in nnc("run", program, "-input", file, status=2).stderr


def test_a_device_that_lacks_something_says_what(model, tmp_path):
    (tmp_path / "alien.json").write_text('{"vendor": "0xFFFE"}')
    program = compile_model(model, tmp_path, "-device", tmp_path / "alien.json")
    assert "(alien) needs a GPU of vendor 0xFFFE" in nnc("bench", program, status=1).stderr


def test_inspect_describes_and_extracts(program, tmp_path):
    report = nnc_json("inspect", program, "-extract", tmp_path)
    assert report["outputs"] == [{"name": "y", "dtype": "float32", "shape": [1, 4]}]
    assert [each["name"] for each in report["inputs"]] == ["a", "b"]
    assert report["arena_bytes"] == report["weight_bytes"] == 0
    assert [each["nodes"] for each in report["dispatches"]] == [["plus"]]
    magics = [file.read_bytes()[:4] for file in tmp_path.glob("*.spv")]
    assert magics == [b"\x03\x02\x23\x07"] * report["modules"]
    assert report["dispatches"][0]["kernel"] in nnc("inspect", program).stdout


def test_bench_reports_each_figure_and_saves_seeded_outputs(program, tmp_path):
    def bench(seed):
        report = nnc_json("bench", program, "-runs", 3, "-seed", seed, "-output-dir", tmp_path)
        return report, np.load(report["outputs"][0]["file"]).tolist()

    report, output = bench(1)
    assert report["device"] == nnc_json("devices")["devices"][0]["name"]
    assert report["runs"] == 3
    assert report["paths_agree"]
    for key in ("load_ms", "host_to_host_us", "pinned_us", "device_us"):
        assert report[key] > 0
    assert [(each["nodes"], each["us"] > 0) for each in report["dispatches"]] == [(["plus"], True)]
    assert output == bench(1)[1] != bench(2)[1]


def test_run_keeps_a_cache_and_replaces_a_damaged_one(program, tmp_path):
    cache, inputs = tmp_path / "pipelines", {"a": noise(1, 4), "b": noise(1, 4)}
    cache.write_bytes(b"damaged" * 20)
    for _ in range(2):
        y = run_program(program, inputs, "-cache", cache)["y"]
        np.testing.assert_array_equal(y, inputs["a"] + inputs["b"])
        assert b"damaged" not in cache.read_bytes()


def test_a_cache_of_objects_sees_that_an_embedded_program_changed(model, tmp_path):
    for rows in (2, 3):
        program = compile_model(model, tmp_path, "-shape", f"a={rows}x4")
        nnc("header", program, "-embed", tmp_path / "model.c")
        cache = {"CCACHE_DIR": str(tmp_path / "cache")}
        validated("ccache", "clang", "-c", "model.c", cwd=tmp_path, env=cache)
        assert program.read_bytes() in (tmp_path / "model.o").read_bytes()


@pytest.mark.parametrize("machine", ["x64", "arm64"])
def test_header_writes_an_object_that_links_for_windows(program, tmp_path, machine):
    embed = ("-embed", tmp_path / "model.obj", "-windows", machine)
    nnc("header", program, "-o", tmp_path / "model.nnc.h", *embed)
    options = ("/dll", "/noentry", f"/machine:{machine}", "/export:model_nnc_data,DATA")
    validated("lld-link", *options, "model.obj", cwd=tmp_path)
    assert program.read_bytes() in (tmp_path / "model.dll").read_bytes()

"""nnc tune, and what nnc compile makes of a tuning file."""

import json

import onnx
import pytest

from harness import compile_model, make_model, nnc, nnc_json, noise

CONVOLUTION = "g (float[1,8,9,9] x) => (float[1,8,9,9] y) { y = Conv(x, w) }"


@pytest.fixture
def model(tmp_path):
    onnx.save(make_model(CONVOLUTION, w=noise(8, 8, 1, 1)), tmp_path / "conv.onnx")
    return tmp_path / "conv.onnx"


def tune(model, trials, *flags):
    file, log = model.with_suffix(".json"), model.with_suffix(".log")
    result = nnc("tune", model, "-o", file, "-log", log, "-trials", trials, *flags)
    assert f"{trials} of {trials} trials" in result.stderr
    timings = [json.loads(line) for line in log.read_text().splitlines()]
    return file, json.loads(file.read_text())["records"], timings


def test_the_fastest_candidate_is_recorded_and_used(model, tmp_path):
    file, [record], timings = tune(model, 3)
    assert record["trials"] == len({(t["kernel"], t["settings"]) for t in timings}) == 3
    assert all(timing["right"] for timing in timings)
    assert record["profile"] in ("nvidia", "desktop", "desktop-scalar", "portable")
    [dispatch] = nnc_json("inspect", compile_model(model, tmp_path, "-tuning", file))["dispatches"]
    assert dispatch["signature"] == record["layer"]
    assert (dispatch["kernel"], dispatch["settings"]) == (record["kernel"], record["settings"])


def test_the_gpu_can_be_chosen(model):
    count = len(nnc_json("devices")["devices"])
    result = nnc("tune", model, "-o", model.with_suffix(".json"), "-gpu", count, status=1)
    assert f"device {count}" in result.stderr
    assert tune(model, 1, "-gpu", count - 1)[1]


@pytest.mark.parametrize(
    ("target", "expected"),
    [("vulkan", ["mali", "portable"]), ("metal", ["apple-m", "apple-a11", "apple-a9"])],
)
def test_one_file_serves_both_targets(model, tmp_path, target, expected):
    record = {"layer": "map", "kernel": "", "settings": "", "microseconds": 1}
    records = [record | {"profile": name} for name in ("apple-a9", "apple-m", "mali")]
    (file := tmp_path / "both.json").write_text(json.dumps({"version": 1, "records": records}))
    program = compile_model(model, tmp_path, "-target", target, "-tuning", file)
    assert [each["profile"] for each in nnc_json("inspect", program)["variants"]] == expected


def test_tuning_resumes(model):
    _, [first], _ = tune(model, 2)
    _, [second], timings = tune(model, 3)
    assert (first["trials"], second["trials"]) == (2, 3)
    assert second["microseconds"] <= first["microseconds"]
    # Each call times the untuned choice once more, to check the others against.
    assert len(timings) == 3 + 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "this is not JSON"),
        ('{"version": 2, "records": []}', "version 2"),
        ('{"version": 1, "records": [{"layr": ""}]}', "record 1: unknown key 'layr'"),
        (
            '{"version": 1, "records": [{"profile": "mine", "layer": "map", "kernel": "",'
            ' "settings": "", "microseconds": 1}]}',
            "for the profile 'mine'",
        ),
    ],
)
def test_a_bad_tuning_file_is_named(model, tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    error = nnc("compile", model, "-tuning", tmp_path / "bad.json", status=1).stderr
    assert "bad.json: error:" in error
    assert message in error


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"layer": "conv\u00a01x8x9x9xf32"}, "'layer' cannot hold 'conv\u00a01x8x9x9xf32'"),
        ({"layer": "Conv 1x8x9x9xf32"}, "'layer' cannot hold 'Conv'"),
        ({"layer": " "}, "'layer' is empty"),
        ({"kernel": None}, "'kernel' must be a string"),
        ({"microseconds": "N/A"}, "'microseconds' must be a number"),
        ({"trials": 1.5}, "'trials' must be a whole number"),
    ],
)
def test_a_bad_record_is_named(model, tmp_path, change, message):
    record = {
        "profile": "portable",
        "layer": "map",
        "kernel": "",
        "settings": "",
        "microseconds": 1,
    }
    file = tmp_path / "bad.json"
    file.write_text(json.dumps({"version": 1, "records": [record, record | change]}))
    assert f"record 2: {message}" in nnc("compile", model, "-tuning", file, status=1).stderr


def test_a_record_that_was_typed_by_hand(model, tmp_path):
    lines = nnc("compile", model, "-device", "portable", "-emit", "candidates").stdout.splitlines()
    worst = [each for each in map(json.loads, lines) if each["family"] == "direct"][-1]
    record = {
        "profile": "portable",
        "layer": f" {worst['signature'].replace(' ', '  ')} ",
        "kernel": worst["kernel"],
        "settings": " ".join(reversed(worst["settings"].split())),
        "microseconds": 1,
    }
    file = tmp_path / "typed.json"
    file.write_text(f'\ufeff// mine\r\n{{"version": 1.0, "records": [{json.dumps(record)}]}}')
    [dispatch] = nnc_json("inspect", compile_model(model, tmp_path, "-tuning", file))["dispatches"]
    assert (dispatch["kernel"], dispatch["settings"]) == (worst["kernel"], worst["settings"])

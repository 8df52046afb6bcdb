"""`nnc devices`, and profiles as JSON files."""

import json

import onnx
import pytest

from harness import ROOT, compile_model, make_model, nnc, nnc_json, noise

BUILT_IN = sorted((ROOT / "compiler/profiles").glob("*.json"), key=lambda path: path.stem)


def profile(source):
    return json.loads(nnc("devices", "-profile", source).stdout)


def test_each_json_file_is_a_built_in_profile():
    listed = [entry["name"] for entry in nnc_json("devices")["profiles"]]
    assert listed == [path.stem for path in BUILT_IN]
    for path in BUILT_IN:
        stated = json.loads(path.read_text())
        base = profile(stated.pop("base", "portable"))
        assert profile(path.stem) == base | stated


def test_native_has_the_limits_of_the_best_device(tmp_path):
    device = nnc_json("devices")["devices"][0]
    native = profile("native")
    for key in ("workgroup_threads", "shared_memory_bytes", "subgroup_size", "matrix"):
        assert native[key] == device[key]
    nnc("devices", "-o", tmp_path / "gpu.json")
    assert profile(tmp_path / "gpu.json") == native


@pytest.mark.parametrize("flags", [[], ["-device", "native"], ["-force", "conv.matrix"]])
def test_emulated_matrix_units_are_used_only_on_request(tmp_path, flags):
    device = nnc_json("devices")["devices"][0]
    if device["kind"] != "software" or not device["matrix"]:
        pytest.skip("the best device does not emulate matrix units")
    model = make_model("g (float[1,64,16,16] x) => (y) { y = Conv(x, w) }", w=noise(64, 64, 1, 1))
    onnx.save(model, path := tmp_path / "model.onnx")
    (dispatch,) = nnc_json("bench", path, "-precision", "fp16", *flags)["dispatches"]
    assert (dispatch["kernel"] == "conv.matrix") == bool(flags)


def test_a_hand_written_profile_starts_from_portable(tmp_path):
    path = tmp_path / "my gpü.json"
    path.write_text('\ufeff{ // mine\n "vendor": 4098.0, "cost_factors": {"conv.load": 2} }')
    changes = {"name": "my gpü", "description": "", "vendor": "0x1002"}
    assert profile(path) == profile("portable") | changes | {"cost_factors": {"conv.load": 2}}


def test_a_profile_can_start_from_another(tmp_path):
    (path := tmp_path / "mine.json").write_text('{"base": "nvidia", "cost_factors": {"a.b": 2}}')
    base = profile("nvidia")
    base["cost_factors"]["a.b"] = 2
    assert profile(path) == base | {"name": "mine", "description": ""}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"shared_memory": 1}', "unknown key 'shared_memory'"),
        ('{"workgroup_threads": "many"}', "'workgroup_threads' must be a whole number"),
        ('{"storage_buffers": 18446744073709551615}', "'storage_buffers' must be a whole number"),
        ('{"offset_alignment": 48}', "'offset_alignment' must be a power of two"),
        ('{"base": "destkop"}', "'base' must be one of adreno, "),
        ('{"base": 1}', "'base' must be one of adreno, "),
        ('{"clock_ghz": 0}', "'clock_ghz' must be a number above zero"),
        ('{"matrix": {"m": 16}}', "'matrix' must be null, or"),
        ('{"vendor": "acme"}', "'vendor' must be a PCI vendor ID"),
        ('{"name": "a",}', "line 1, column 14"),
        ('{"clock_ghz": 1, "clock_ghz": 2}', "the key 'clock_ghz' is given twice"),
        ('{"subgroup_size": 16.5}', "'subgroup_size' must be a power of two"),
        ("[]", "a profile is a JSON object"),
        pytest.param('{"vendor":' + "[" * 10**5 + "]" * 10**5 + "}", "'vendor' must", id="deep"),
    ],
)
def test_a_bad_profile_is_explained(tmp_path, text, message):
    path = tmp_path / "bad.json"
    path.write_text(text)
    error = nnc("devices", "-profile", path, status=1).stderr
    assert error.startswith(f"{path}: error: ")
    assert message in error


def test_an_unknown_cost_factor_is_named(tmp_path):
    (path := tmp_path / "mine.json").write_text('{"cost_factors": {"direct.lanuch": 2}}')
    compile_model(make_model("g (float[2] x) => (y) { y = Neg(x) }"), tmp_path)

    def warnings(*sources):
        flags = [word for source in sources for word in ("-device", source)]
        return nnc("compile", tmp_path / "model.onnx", "-emit", "fuse", *flags).stderr

    assert "mine: warning: unknown key 'direct.lanuch' in 'cost_factors'" in warnings(path)
    assert warnings(*BUILT_IN) == ""


def test_an_unknown_profile_lists_the_known_ones():
    assert "desktop-scalar, intel" in nnc("devices", "-profile", "destkop", status=1).stderr


def test_a_machine_with_no_driver_still_lists_profiles(tmp_path):
    env = {"VK_DRIVER_FILES": str(tmp_path / "none.json")}
    report = nnc_json("devices", env=env)
    assert report["devices"] == []
    assert report["profiles"]
    assert "driver" in nnc("devices", "-profile", "native", env=env, status=1).stderr

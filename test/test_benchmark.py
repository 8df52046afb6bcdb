"""The benchmark's machinery, on a network small enough for a software driver."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest

from benchmarks import chart, report
from benchmarks.schedule import network_folder
from benchmarks.suites import SUITES
from benchmarks.sweep.report import against_floor
from harness import ROOT, make_model, noise, reference, validated


def benchmark(work, runtimes, fault=1.0, mode="fp16"):
    """Runs the benchmark with one small convolution in the place of an exported network."""
    folder = network_folder(work, "resnet18")
    graph = "g (float[1,3,8,8] input) => (float[1,4,6,6] output0) { output0 = Conv(input, w) }"
    model, x = make_model(graph, w=noise(4, 3, 3, 3)), noise(1, 3, 8, 8)
    onnx.save(model, folder / "model.onnx")
    np.save(folder / "input.npy", x)
    np.savez(folder / "expected.npz", output0=reference(model, {"input": x})["output0"] * fault)
    (folder / "facts.json").write_text('{"flops": 7776, "values_moved": 444}')
    flags = ["--work", work, "--networks", "resnet18", "--precision", mode, "--runtimes", *runtimes]
    status = subprocess.run([sys.executable, "-m", "benchmarks", *flags], cwd=ROOT).returncode
    results = json.loads((work / "results.json").read_text())
    return status, results[mode]["resnet18"]["runtimes"]


def test_a_missing_peer_does_not_stop_the_run(tmp_path):
    status, results = benchmark(tmp_path, ["ncnn", "nnc", "nnc-half-io"])
    assert "pnnx, which converts models for ncnn, is not installed" in results["ncnn"]["reason"]
    for name in ("nnc", "nnc-half-io"):
        assert results[name]["status"] == "ok", results[name]
        assert report.FIGURES.keys() <= results[name].keys()
    assert status == 0


def test_a_wrong_output_fails_the_run(tmp_path):
    status, results = benchmark(tmp_path, ["nnc"], fault=1.05)
    assert (status, results["nnc"]["status"]) == (1, "wrong")


def test_the_layer_hides_the_matrix_units(tmp_path):
    script = """if True:
        import sys, nnc
        from benchmarks import job, no_matrix
        print(job.call("nnc", "devices", "-profile", "native"), end=",")
        layer = no_matrix.hide_matrix_units(job.Path(sys.argv[1]))
        print(job.call("nnc", "devices", "-profile", "native"), end=",")
        nnc.Device()
        print(layer.devicesWithoutMatrixUnits())"""
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path], cwd=ROOT, text=True)
    before, after, devices = json.loads(f"[{output}]")
    if not before["matrix"]:
        pytest.skip("this GPU has no matrix units to hide")
    assert (after["matrix"], devices) == (None, 1)


def test_a_goal_needs_its_mean_its_worst_and_every_network():
    def verdict(*peer_times):
        def network(time):
            times = {"nnc": 100, "ncnn": time}
            return {
                "runtimes": {r: {"status": "ok", "host_to_host_us": t} for r, t in times.items()}
            }

        networks = dict(zip(SUITES["convolutional"], map(network, peer_times), strict=False))
        return report.goal_table({"fp32": networks}).split()[-2]

    assert verdict(*[250] * 9, 130) == "met"
    assert verdict(*[250] * 9, 110) == verdict(*[190] * 10) == "missed"
    assert verdict(*[250] * 9) == "incomplete"


def test_ratios_compare_like_with_like_and_ignore_wrong_results():
    def network(ncnn):
        ours = {"host_to_host_us": 100, "pinned_us": 50, "device_us": 40}
        theirs = {"host_to_host_us": 900, "pinned_us": 150, "device_us": 20}
        runtimes = {
            "nnc": {"status": "ok", **ours},
            "torch-compile": {"status": "ok", **theirs},
            "ncnn": {"status": "ok", "host_to_host_us": ncnn},
            "webgpu": {"status": "ok", "host_to_host_us": 800},
            "iree": {"status": "wrong", "host_to_host_us": 1},
        }
        return {"runtimes": runtimes}

    networks = {"resnet18": network(200), "vgg16": network(5000)}
    table = report.ratio_table(networks, "nnc")
    assert "| resnet18 | 2.00 | 3.00 | 0.50 |" in table
    assert "geometric mean** | **4.00** (2 of 10) |" in table
    assert "worst** | **2.00** |" in table
    assert "8.00x" in ElementTree.fromstring(chart.draw(networks, "nnc")).itertext()


def test_the_sweep_checks_and_times_the_cases_that_match(tmp_path):
    output = tmp_path / "sweep.json"
    flags = ["--device", "portable", "--scale", "0.001", "--bandwidth", "1", "--output", output]
    validated(sys.executable, "-m", "benchmarks.sweep", "^gather.rows", *flags, cwd=ROOT)
    cases = json.loads(output.read_text())["cases"]
    assert list(cases) == ["gather.rows", "gather.rows.fp16"]
    case = cases["gather.rows"]
    assert (case["status"], case["bytes"]) == ("ok", 33 * (2 * 4096 + 8))
    assert case["device_us"] > 0 and case["dispatches"]


def test_a_case_is_set_against_the_largest_floor():
    sweep = {"copy_gb_per_second": 1000, "tflops": {"fp32": 10}, "dispatch_us": 2, "scale": 1}

    def floor(size, flops):
        case = {"bytes": size, "flops": flops, "precision": "fp32", "device_us": 400}
        return list(against_floor(case, sweep).values())

    assert floor(2e8, 1e9) == ["memory", 200, 2, 0.5]
    assert floor(2e7, 0) == ["memory", 20, 20]
    assert floor(2e8, 4e9) == ["arithmetic", 400, 1]
    assert floor(100, 100) == ["latency", 2, 200]

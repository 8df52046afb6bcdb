"""What SPIR-V modules really use, against what their file states and what Vulkan 1.1 promises."""

import numpy as np
import onnx
import pytest

from graphs.generator import random_graph
from harness import compile_model, nnc_json
from layers import Layers, random_tuning

# The specification's table of required limits.
LEAST_LIMITS = {
    "workgroup_threads": 128,
    "shared_memory_bytes": 16384,
    "storage_buffers": 4,
    "binding_range_bytes": 2**27,
    "workgroups_per_axis": 65535,
}
COARSEST_ALIGNMENT = 256

# From the SPIR-V specification: opcodes, then enumerants.
EXTENSION, EXECUTION_MODE, CAPABILITY, CONSTANT, VARIABLE, DECORATE = 10, 16, 17, 43, 59, 71
BOOL, INT, FLOAT, VECTOR, ARRAY, STRUCT, POINTER = 20, 21, 22, 23, 28, 30, 32
SHADER, LOCAL_SIZE, WORKGROUP, BINDING = 1, 17, 4, 33


class Module:
    def __init__(self, path):
        words = np.fromfile(path, np.uint32).tolist()
        self.version, self.instructions = words[1], []
        place = 5
        while place < len(words):
            end = place + (words[place] >> 16)
            self.instructions.append((words[place] & 0xFFFF, words[place + 1 : end]))
            place = end

    def operands(self, opcode):
        return [operands for code, operands in self.instructions if code == opcode]

    def threads(self):
        return next(np.prod(o[2:]) for o in self.operands(EXECUTION_MODE) if o[1] == LOCAL_SIZE)

    def bindings(self):
        return {operands[2] for operands in self.operands(DECORATE) if operands[1] == BINDING}

    def shared_bytes(self):
        constants = {operands[1]: operands[2] for operands in self.operands(CONSTANT)}
        sizes = {}
        for opcode, operands in self.instructions:
            if opcode in (BOOL, INT, FLOAT):
                sizes[operands[0]] = 4 if opcode == BOOL else operands[1] // 8
            elif opcode == VECTOR:
                sizes[operands[0]] = sizes[operands[1]] * (operands[2] + operands[2] % 2)
            elif opcode == ARRAY and operands[1] in sizes:
                sizes[operands[0]] = sizes[operands[1]] * constants[operands[2]]
            elif opcode == STRUCT and all(member in sizes for member in operands[1:]):
                sizes[operands[0]] = sum(sizes[member] for member in operands[1:])
            elif opcode == POINTER and operands[2] in sizes:
                sizes[operands[0]] = sizes[operands[2]]
        return sum(sizes[o[0]] for o in self.operands(VARIABLE) if o[2] == WORKGROUP)


def check_requirements(program, folder):
    """Returns the report of `nnc inspect` and the modules."""
    report = nnc_json("inspect", program, "-extract", folder)
    modules = {int(path.name.split("-")[0]): Module(path) for path in folder.iterdir()}
    needs = report["needs"]
    for dispatch in report["dispatches"]:
        module, bindings = modules[dispatch["module"]], dispatch["bindings"]
        what = f"{dispatch['kernel']} {dispatch['settings']}"
        assert module.threads() <= needs["workgroup_threads"], what
        assert module.shared_bytes() <= needs["shared_memory_bytes"], what
        assert max(dispatch["groups"]) <= needs["workgroups_per_axis"], what
        assert max(module.bindings()) < len(bindings) <= needs["storage_buffers"], what
        assert all(binding["size"] <= needs["binding_range_bytes"] for binding in bindings), what
        assert all(binding["offset"] % needs["offset_alignment"] == 0 for binding in bindings), what
    return report, modules.values()


def check_portable(program, folder):
    report, modules = check_requirements(program, folder)
    needs = report["needs"]
    assert all(needs[limit] <= least for limit, least in LEAST_LIMITS.items()), needs
    assert needs["offset_alignment"] == COARSEST_ALIGNMENT
    assert not (needs["vendor"] or needs["subgroup_size"] or needs["matrix"])
    for module in modules:
        assert module.version <= 0x10300
        assert module.operands(CAPABILITY) == [[SHADER]]
        assert module.operands(EXTENSION) == []
    return modules


def save_large_layers(path):
    """Each wants all the threads and shared memory that it can get."""
    layers = Layers(0)
    block = layers.conv(layers.input(1, 32, 56, 56), 32, 96, (1, 1))
    block = layers.conv(block, 96, 96, (3, 3), 96, pads=[1] * 4)
    hidden = layers.node("MatMul", layers.input(1, 256), layers.constant(layers.noise((256, 64))))
    pair = layers.node("MatMul", hidden, layers.constant(layers.noise((64, 256))))
    layers.outputs = [
        layers.conv(block, 96, 24, (1, 1)),
        pair,
        layers.conv(layers.input(1, 64, 56, 56), 64, 64, (3, 3), pads=[1] * 4),
        layers.conv(layers.input(1, 3, 224, 224), 3, 32, (7, 7), strides=[2, 2]),
        layers.node("MatMul", layers.input(4, 128, 64), layers.input(4, 64, 128)),
        layers.node("Softmax", layers.input(2, 50_000)),
        layers.node("ReduceMax", layers.input(3, 9000)),
    ]
    onnx.save(layers.model(), path)
    return path


@pytest.mark.parametrize("seed", range(3))
def test_portable_tiles(tmp_path, precision, seed):
    path, flags = save_large_layers(tmp_path / "layers.onnx"), ["-precision", precision]
    if seed:
        flags += ["-tuning", random_tuning(path, "portable", flags, np.random.default_rng(seed))]
    program = compile_model(path, tmp_path, "-device", "portable", *flags)
    modules = check_portable(program, tmp_path / "modules")
    assert any(module.shared_bytes() for module in modules)


@pytest.mark.parametrize("seed", range(1000, 1008))
def test_portable_graphs(tmp_path, seed):
    model, _ = random_graph(seed, steps=20).model()
    check_portable(compile_model(model, tmp_path, "-device", "portable"), tmp_path / "modules")


@pytest.mark.parametrize("profile", ["desktop", "nvidia", "powervr"])
def test_other_profiles_state_what_they_use(tmp_path, profile):
    path = save_large_layers(tmp_path / "layers.onnx")
    program = compile_model(path, tmp_path, "-device", profile, "-precision", "fp16")
    check_requirements(program, tmp_path / "modules")

"""An index that is out of range at run time is reported, and reaches no other memory."""

import numpy as np
import pytest

import nnc
from harness import assert_matches, check_model, compile_model, model_of, noise, reference
from metal import device

NODES = {
    "rows": ("Gather(x, {})", (2,)),
    "embedded": ("Gather(table, {})", (2,)),
    "elements": ("GatherElements<axis=1>(x, {})", (3, 3)),
    "tuples": ("GatherND(x, {})", (2, 2)),
    "scattered": ('ScatterElements<reduction="add">(x, {}, x)', (3, 3)),
    "placed": ("ScatterND(x, {}, row)", (1, 1)),
}
VALID = {"x": noise(3, 3)} | {f"{name}_at": np.full(each[1], -3) for name, each in NODES.items()}
MODEL = model_of(
    " ".join(f"{name} = {call.format(name + '_at')}" for name, (call, _) in NODES.items()),
    VALID,
    ", ".join(NODES),
    table=noise(3, 5),
    row=noise(1, 3),
)
# The low halves of the last three would be in range.
WRONG = [3, -4, 1000, 2**31 - 1, -(2**31), 2**32 + 1, -(2**32), -(2**63)]


def test_the_run_names_the_node_and_the_next_is_right(tmp_path):
    context = nnc.load(compile_model(MODEL, tmp_path, "-device", "portable"))
    for name in NODES:
        for index in WRONG:
            indices = VALID[f"{name}_at"].copy()
            indices.flat[-1] = index
            with pytest.raises(nnc.Error, match=f"^node '{name}': an index is out of range$"):
                context.run(VALID | {f"{name}_at": indices})
    assert_matches(context.run(VALID), reference(MODEL, VALID))


def test_indices_that_the_model_cuts_off_are_not_checked():
    """Each reader takes in the gather, and looks past the edges of its result."""
    readers = {
        "normalised": "LRN<size=3>({})",
        "pooled": "MaxPool<kernel_shape=[3,3], pads=[1,1,1,1]>({})",
        "convolved": "Conv<pads=[1,1,1,1]>({}, w)",
        "resized": 'Resize<mode="linear">({}, , twice)',
    }
    body = " ".join(
        f"{name}_at = Slice(at, starts, ends)  {name}_in = Gather({name}_from, {name}_at) "
        f"{name} = {call.format(name + '_in')}"
        for name, call in readers.items()
    )
    inputs = {f"{name}_from": noise(9) for name in readers}
    inputs["at"] = np.pad(np.full((1, 3, 4, 5), 2), 1, constant_values=99)
    weights = {"w": noise(2, 3, 3, 3), "twice": np.float32([1, 1, 2, 2])}
    model = model_of(body, inputs, ", ".join(readers), starts=[1] * 4, ends=[-1] * 4, **weights)
    check_model(model, inputs)


@device.needs_emulator
def test_kernels_stay_inside_their_bindings(tmp_path):
    """The Metal emulator runs the same kernels under AddressSanitizer, with exact bounds."""
    program = compile_model(MODEL, tmp_path, *device.metal_flags("apple-a11"))
    library = device.make_library(program)
    for index in WRONG:
        arguments = ["run", program, "-output-dir", tmp_path / "out"]
        for name, value in VALID.items():
            np.save(tmp_path / name, value if name == "x" else np.full_like(value, index))
            arguments += ["-input", f"{name}={tmp_path / name}.npy"]
        errors = device.nnc_on_metal(*arguments, status=1, kernels=library).stderr
        assert errors.count("an index is out of range") == len(NODES), errors
        assert "Sanitizer" not in errors
    assert not (tmp_path / "out").exists()

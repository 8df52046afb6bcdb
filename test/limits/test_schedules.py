"""The checker catches faults that are seeded into compiled programs, and runs repeat exactly."""

import itertools
import re

import numpy as np
import onnx
import pytest

from harness import compile_model, make_model, nnc, noise, run_command, validated

MODELS = {
    "nested joins": make_model(
        """g (float[1,4,8,8] x) => (y) {
          a = Conv(x, w4)  b = Conv<pads=[1,1,1,1]>(a, w3)  ab = Concat<axis=1>(a, b)
          c = Conv(ab, w8)  abc = Concat<axis=1>(ab, c)  d = Conv(abc, w12)
          e = Softmax<axis=1>(d)  y = Conv(e, w4) }""",
        w3=noise(4, 4, 3, 3),
        **{f"w{count}": noise(4, count, 1, 1) for count in (4, 8, 12)},
    ),
    "a loop with state": make_model(
        """g (float[3,2,4] x, float[1,2,4] h, float[1,2,4] c) => (y, h2, c2) {
          y, h2, c2 = LSTM<hidden_size=4>(x, w, r, , , h, c) }""",
        w=noise(1, 16, 4),
        r=noise(1, 16, 4, seed=1),
    ),
}


@pytest.fixture(params=MODELS)
def lines(request, tmp_path):
    onnx.save(MODELS[request.param], tmp_path / "model.onnx")
    text = nnc("compile", tmp_path / "model.onnx", "-device", "portable", "-emit", "program").stdout
    validated("nnc-opt", input=text)
    assert " of %" in text or request.param != "nested joins"
    # Moved tensors still fit, so that only their overlap is wrong.
    return re.sub(r"arena_bytes = \d+", "arena_bytes = 1000000", text).splitlines()


def assert_all_refused(programs, pattern):
    text = "\n// -----\n".join("\n".join(lines) for lines in programs)
    result = validated("nnc-opt", "-split-input-file", input=text, status=1)
    errors = re.findall(r"error: .*'program\.\w+' op (.*)", result.stderr)
    assert len(errors) == len(programs) > 0
    assert all(re.search(pattern, error) for error in errors), errors


def test_each_dropped_barrier_is_caught(lines):
    barriers = [at for at, line in enumerate(lines) if "program.barrier" in line]
    assert_all_refused([lines[:at] + lines[at + 1 :] for at in barriers], "with no barrier")


def test_each_overlap_of_live_tensors_is_caught(lines):
    places, parts, steps, step = {}, {}, {}, 0
    for at, line in enumerate(lines):
        step += "program.barrier" in line
        if buffer := re.search(r"(%\w+)\S* = program.buffer arena (\d+)(.*)", line):
            places[buffer[1]] = at, buffer[2]
            inner = [leaf for part in re.findall(r"%\w+", buffer[3]) for leaf in parts[part]]
            parts[buffer[1]] = inner or [buffer[1]]
        if "program.dispatch" in line:
            for name in re.findall(r"%\w+", line):
                for leaf in parts.get(name, []):
                    steps.setdefault(leaf, []).append(step)

    # Moving a part away from its whole is another fault, which the lit tests have.
    bound = {leaf for name, leaves in parts.items() for leaf in leaves if leaf != name}
    programs = []
    for moved, other in itertools.permutations(steps, 2):
        live = steps[moved][0] <= steps[other][-1] and steps[other][0] <= steps[moved][-1]
        if live and moved not in bound:
            at = places[moved][0]
            line = re.sub(r"arena \d+", f"arena {places[other][1]}", lines[at])
            programs.append([*lines[:at], line, *lines[at + 1 :]])
    assert_all_refused(programs, "with no barrier|has been overwritten")


def test_a_run_repeats_bit_for_bit(tmp_path):
    """Sums whose order could vary, with other counts of threads and other rubbish in the arena."""
    model = make_model(
        """g (float[1,8,20,20] x, float[1,256] rows, int64[1,256] at) => (y, sum, scan, added) {
          a = Conv(x, w)  y = Softmax<axis=1>(a)  sum = ReduceSum(x)  scan = CumSum(rows, one)
          added = ScatterElements<axis=1, reduction="add">(rows, at, rows) }""",
        w=noise(8, 8, 3, 3),
        one=1,
    )
    at = np.arange(256).reshape(1, 256) % 7
    inputs = {"x": noise(1, 8, 20, 20), "rows": noise(1, 256), "at": at}
    program = compile_model(model, tmp_path, "-device", "portable")

    def outputs(threads, *flags):
        def tool(*arguments):
            return nnc(*arguments, env={"LP_NUM_THREADS": threads})

        results = run_command("run", program, inputs, *flags, tool=tool)[1]
        return [value.tobytes() for value in results.values()]

    assert outputs("1") == outputs("4") == outputs("3", "-poison")

"""Tries graphs on the GPU and on the host evaluator, and shrinks those that fail.

Starting the compiler and the driver costs more than a graph does, so a batch is one model.
"""

import shlex
import shutil
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import onnx

from backends import RefusedError
from harness import assert_matches, compile_model, nnc, nnc_json, nnc_on_vulkan, run_program
from layers import random_tuning

from .generator import random_graph
from .model import shrink, side_by_side
from .settings import settings_of

BATCH = 20
# A run that takes this many seconds hangs.
PATIENCE = 1200


@dataclass
class Outcome:
    faults: list = field(default_factory=list)
    # Graphs by profile and by precision, nodes by operator, and dispatches by kernel.
    counts: dict = field(default_factory=dict)


class Trial:
    def __init__(self, settings, evaluator, folder, validate):
        self.settings, self.evaluator, self.folder = settings, evaluator, Path(folder)
        self.tool = nnc_on_vulkan if validate else partial(nnc, validate=False)
        self.tool = partial(self.tool, timeout=PATIENCE)
        self.profile = settings.save_profile(folder)
        self.flags = ["-device", self.profile, *settings.flags()]
        self.model = self.folder / "graph.onnx"
        self.program = None

    def tune(self):
        """The first model, which is the whole batch, chooses the tiles for its parts too."""
        if self.settings.tuning_seed is not None and "-tuning" not in self.flags:
            random = np.random.default_rng(self.settings.tuning_seed)
            tuning = random_tuning(self.model, self.profile, self.settings.flags(), random)
            self.flags += ["-tuning", tuning]

    def faults(self, graph):
        """What is wrong, by output. If nnc itself fails, that is wrong with each of them."""
        model, inputs = graph.model()
        onnx.save(model, self.model)
        try:
            on_host = self.evaluator(self.model, inputs)
            self.tune()
            self.program = compile_model(self.model, self.folder, *self.flags)
            on_gpu = run_program(self.program, inputs, "-poison", tool=self.tool)
        except (AssertionError, RefusedError, subprocess.TimeoutExpired) as error:
            return dict.fromkeys(graph.outputs, str(error)[-2000:])
        faults = {}
        for name in graph.outputs:
            stated = "fp16" if name in graph.halves else "fp32"
            computed = "fp16" if name in graph.halves else self.settings.precision
            for sides, actual, expected, precision in (
                ("the GPU departs from the evaluator", on_gpu, on_host, computed),
                ("the evaluator departs from ONNX Runtime", on_host, graph.values, stated),
            ):
                try:
                    assert_matches({name: actual[name]}, {name: expected[name]}, precision)
                except AssertionError as error:
                    faults[name] = f"{sides} in {str(error).splitlines()[0]}"
        return faults

    def report(self, graph, faults, folder):
        """Shrinks a graph that fails, and saves all that it takes to see the fault again."""
        alone = graph.part(graph.nodes, list(faults)[:1])
        graph = shrink(alone if self.faults(alone) else graph, self.faults)
        fault = next(iter(self.faults(graph).values()), None)
        fault = fault or f"only now and then: {next(iter(faults.values()))}"
        model, inputs = graph.model()
        folder = Path(folder, graph.outputs[0])
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        command = ["nnc", "verify", self.model.name]
        command += [flag.name if isinstance(flag, Path) else flag for flag in self.flags]
        for name, value in inputs.items():
            np.save(folder / f"{name}.npy", value)
            command += ["-input", f"{name}={name}.npy"]
        text = onnx.printer.to_text(onnx.shape_inference.infer_shapes(model).graph)
        lines = "\n".join(line[:600] for line in text.splitlines())
        return f"{fault}\n{lines}\ncd {shlex.quote(str(folder))} && {shlex.join(command)}"


def span(text):
    """The seeds of FIRST:END."""
    first, end = map(int, text.split(":"))
    return range(first, end)


def batches(seeds):
    """A seed is in the same batch, and so has the same settings, whatever range it is part of."""
    starts = range(seeds.start // BATCH * BATCH, seeds.stop, BATCH)
    return [range(max(start, seeds.start), min(start + BATCH, seeds.stop)) for start in starts]


def try_batch(seeds, profiles, evaluator, failures, validate):
    """`failures` is the folder that gets the small model of the batch's first fault."""
    settings = settings_of(seeds.start // BATCH, profiles)
    graph = side_by_side(map(random_graph, seeds))
    outcome = Outcome()
    outcome.counts["profiles"] = Counter({settings.profile["name"]: len(seeds)})
    outcome.counts["precisions"] = Counter({settings.precision: len(seeds)})
    outcome.counts["nodes"] = Counter(node.op_type for node in graph.nodes)
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(settings, evaluator, folder, validate)
        if faults := trial.faults(graph):
            outcome.faults.append(trial.report(graph, faults, failures))
        else:
            dispatches = nnc_json("inspect", trial.program)["dispatches"]
            outcome.counts["dispatches"] = Counter(each["kernel"] for each in dispatches)
    return outcome

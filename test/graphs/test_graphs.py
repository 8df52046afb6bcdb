"""The first random graphs, under the validation layer. NNC_TEST_GRAPHS=FIRST:END chooses others."""

import os

import numpy as np
import onnx
import pytest

from graphs.builder import Builder
from graphs.settings import Settings, rotation
from graphs.trial import BATCH, Trial, batches, span, try_batch

PROFILES = rotation()[1]
# By default, each profile gets one batch.
SEEDS = span(os.environ.get("NNC_TEST_GRAPHS", f"0:{BATCH * len(PROFILES)}"))


@pytest.mark.parametrize("seeds", batches(SEEDS), ids=lambda seeds: f"{seeds.start}:{seeds.stop}")
def test_graphs(seeds, run_on_host, tmp_path):
    outcome = try_batch(seeds, PROFILES, run_on_host, tmp_path, validate=True)
    if outcome.faults:
        pytest.fail("\n\n".join(outcome.faults), pytrace=False)


def test_a_fault_is_found_and_shrunk(run_on_host, tmp_path):
    """The evaluator here gets one node wrong."""
    builder = Builder(0)
    x = builder.node("Abs", builder.feed(builder.data(5, np.float32)))
    culprit = builder.node("Neg", x)
    builder.outputs += [builder.node("Relu", x), culprit]
    graph = builder.graph

    def evaluator(model, inputs):
        outputs = run_on_host(model, inputs)
        return {name: value + (name == culprit) for name, value in outputs.items()}

    (tmp_path / "work").mkdir()
    trial = Trial(Settings({"name": "plain"}), evaluator, tmp_path / "work", validate=False)
    faults = trial.faults(graph)
    assert list(faults) == [culprit]
    assert culprit in trial.report(graph, faults, tmp_path)
    (node,) = onnx.load(tmp_path / culprit / "graph.onnx").graph.node
    assert culprit in node.output

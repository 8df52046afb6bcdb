"""Writes a network's ONNX file, TorchScript, input, fp32 reference outputs and cost."""

import json

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from ..job import Job
from ..networks import as_tuple, build

# pnnx runs a network many times. What it makes of these suits any size, so a corner will do.
FULLY_CONVOLUTIONAL = {"upscaler", "unet", "style_transfer"}


def _weights_read(model: nn.Module, x: Tensor) -> int:
    """Counts the weights that a run reads: of an embedding table, at most a row per token."""
    tables = [layer for layer in model.modules() if isinstance(layer, nn.Embedding)]
    unread = sum(max(0, t.num_embeddings - x.shape[-1]) * t.embedding_dim for t in tables)
    return sum(parameter.numel() for parameter in model.parameters()) - unread


def run(job: Job) -> None:
    # The fused attention layer can be neither counted nor exported.
    torch.backends.mha.set_fastpath_enabled(False)
    model, x = build(job.network)
    with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        outputs = as_tuple(model(x))
    names = [f"output{index}" for index in range(len(outputs))]
    np.save(job.input_file, x.numpy())
    np.savez(job.expected_file, **{n: y.numpy() for n, y in zip(names, outputs, strict=True)})
    torch.onnx.export(
        model,
        (x,),
        str(job.onnx_file),
        input_names=["input"],
        output_names=names,
        opset_version=17,
        dynamo=False,
    )
    sample = x[..., :64, :64] if job.network in FULLY_CONVOLUTIONAL else x[:2]
    torch.jit.trace(model, sample, check_trace=False).save(job.traced_file)
    facts = {
        "input_shape": list(x.shape),
        "traced_shape": list(sample.shape),
        "flops": counter.get_total_flops(),
        "values_moved": _weights_read(model, x) + x.numel() + sum(y.numel() for y in outputs),
    }
    job.facts_file.write_text(json.dumps(facts))

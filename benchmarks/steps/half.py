"""Converts a network to fp16, for peers that take their precision from the ONNX file."""

import onnx
from onnxruntime.transformers.onnx_model import OnnxModel

from ..job import Job


def run(job: Job) -> None:
    model = OnnxModel(onnx.load(job.onnx_file))
    model.convert_float_to_float16(use_symbolic_shape_infer=False, keep_io_types=True)
    model.topological_sort()
    partial = job.scratch / job.half_file.name
    onnx.save(model.model, partial)
    partial.replace(job.half_file)

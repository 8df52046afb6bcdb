"""Hides the GPU's matrix units from this process and its children, through NoMatrixLayer.cpp."""

import ctypes
import json
import os
from pathlib import Path

NAME = "VK_LAYER_NNC_no_matrix"
LIBRARY = Path(
    os.environ.get(
        "NNC_NO_MATRIX_LAYER", Path(__file__).parents[1] / "build/lib/libnnc_no_matrix.so"
    )
).resolve()


def hide_matrix_units(folder: Path) -> ctypes.CDLL:
    """Call this before Vulkan starts. It writes the layer's manifest into `folder`."""
    layer = {
        "name": NAME,
        "type": "GLOBAL",
        "library_path": str(LIBRARY),
        "api_version": "1.4.0",
        "implementation_version": "1",
        "description": "Hides cooperative matrices",
    }
    manifest = folder / "layer" / "no_matrix.json"
    manifest.parent.mkdir(exist_ok=True)
    manifest.write_text(json.dumps({"file_format_version": "1.1.2", "layer": layer}))
    os.environ.update(VK_LAYER_PATH=str(manifest.parent), VK_INSTANCE_LAYERS=NAME)
    # ncnn opens a driver that these name by itself, past the loader and its layers.
    for name in ("VK_DRIVER_FILES", "VK_ICD_FILENAMES"):
        if name in os.environ:
            os.environ["VK_ADD_DRIVER_FILES"] = os.environ.pop(name)
    return ctypes.CDLL(str(LIBRARY))

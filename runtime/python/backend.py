"""The build back end for pip: scikit-build-core, with the compilers of scripts/env."""

import os
import subprocess
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import build_sdist, prepare_metadata_for_build_wheel

__all__ = ["build_sdist", "build_wheel", "prepare_metadata_for_build_wheel"]


def build_wheel(*arguments: Any, **options: Any) -> str:
    subprocess.run(["scripts/system-packages"], check=True)
    for name in ("PATH", "CONDA_PREFIX", "CCACHE_BASEDIR", "CCACHE_NOHASHDIR"):
        line = subprocess.check_output(["scripts/env", "printenv", name], text=True)
        os.environ[name] = line.removesuffix("\n")
    return build.build_wheel(*arguments, **options)

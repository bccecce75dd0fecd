"""MLIR's own `mlir-opt`, as the judge of what we print."""

import shutil
import subprocess

import pytest

MLIR_OPT = shutil.which("mlir-opt-22") or shutil.which("mlir-opt")

needs_mlir_opt = pytest.mark.skipif(MLIR_OPT is None, reason="mlir-opt is not on PATH")


def mlir_opt(text, *options):
    done = subprocess.run(
        [MLIR_OPT, *options], input=text, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr[:2000]
    return done.stdout

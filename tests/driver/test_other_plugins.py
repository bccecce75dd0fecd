"""Another plug-in may define `stablehlo` too, as xdsl-jax does."""

import os
import subprocess
import sys
from pathlib import Path

PLUGIN = """
from xdsl.ir import Dialect
from xdsl.universe import Universe

UNIVERSE = Universe(all_dialects={"stablehlo": lambda: Dialect("stablehlo")})
"""
PROGRAM = """func.func @main() -> tensor<i32> {
  %c = stablehlo.constant dense<42> : tensor<i32>
  return %c : tensor<i32>
}"""


def test_it_keeps_the_name_in_xdsl_opt_and_anf_still_reads_stablehlo(tmp_path):
    (tmp_path / "other.py").write_text(PLUGIN)
    (metadata := tmp_path / "other-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: other\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(
        "[xdsl.universe]\nother = other:UNIVERSE"
    )
    (path := tmp_path / "program.mlir").write_text(PROGRAM)

    def output_of(command, *arguments):
        return subprocess.run(
            [Path(sys.executable).with_name(command), *arguments, path],
            env=os.environ | {"PYTHONPATH": str(tmp_path)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ).stdout

    assert "stablehlo.constant is not registered" in output_of("xdsl-opt")
    assert "42" in output_of("anf", "run")

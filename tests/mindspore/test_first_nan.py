"""`anf run --first-nan` on the dumps of real training steps."""

import json
from pathlib import Path

import numpy as np
import pytest

from support.command import anf
from support.real_mindspore import compile_program

SOURCE = Path(__file__).with_name("nan_steps.py")


@pytest.mark.parametrize(
    ("name", "primitive", "phase"),
    [
        ("log_of_negative", "Log", "forward"),
        ("overflow", "Mul", "forward"),
        ("nan_in_backward", "SqrtGrad", "backward"),
    ],
)
def test_the_node_the_line_and_the_layer(name, primitive, phase, tmp_path):
    inputs, weights, outcome = compile_program(SOURCE, name, tmp_path)
    assert not all(np.isfinite(weight).all() for weight in outcome.weights.values())
    np.savez(given := tmp_path / "in.npz", arg0=inputs[0], arg1=inputs[1])
    np.savez(checkpoint := tmp_path / "weights.npz", **weights)
    data = "--inputs", given, "--weights", checkpoint
    result = anf("run", tmp_path / "dumps", *data, "--first-nan", "--json")
    assert result.exit_code == 1
    assert result.stdout, result.stderr
    report = json.loads(result.stdout)
    site = report["site"]
    assert site["node"].split()[2] == primitive
    assert (site["layer"], site["phase"]) == ("body.1", phase)
    assert SOURCE.read_text().splitlines()[site["line"] - 1].endswith("# culprit")
    assert [mask["layer"] for mask in report["masks"]] == ["attention"]

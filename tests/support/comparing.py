"""Compares what MindSpore computes with what it should, for `tests/mindspore`."""

from io import StringIO

from support.models import written
from support.real_mindspore import Outcome, run_model
from support.running import arrays_in, assert_close, case_of
from xdsl_anf.evaluator import run


def interpret(module, inputs):
    """Our own run as an `Outcome`, with only the weights that changed."""
    result = run(module, inputs, stream=(printed := StringIO()))
    weights = {weight.key: weight.value for weight in result.changed}
    return Outcome(result.outputs, weights, printed.getvalue())


def assert_same(actual, expected, rtol=None, atol=None):
    """The outputs, and each weight that `expected` has."""
    assert len(actual.outputs) == len(expected.outputs)
    for index, pair in enumerate(zip(actual.outputs, expected.outputs, strict=True)):
        assert_close(*pair, f"out{index}", rtol, atol)
    for name, array in expected.weights.items():
        assert_close(actual.weights[name], array, name, rtol, atol)


def assert_runs_alike(module, inputs, folder):
    assert_same(run_model(written(module, folder), inputs), interpret(module, inputs))


def _numbered(arrays, prefix):
    count = sum(key.startswith(prefix) for key in arrays)
    return [arrays[f"{prefix}{index}"] for index in range(count)]


def assert_gives_expected(model, folder):
    """MindSpore runs the file `model` on the inputs of the corpus case in `folder`."""
    inputs = _numbered(arrays_in(folder / "inputs.npz"), "arg")
    outputs = _numbered(arrays_in(folder / "expected.npz"), "out")
    after = folder / "weights_after.npz"
    expected = Outcome(outputs, arrays_in(after) if after.exists() else {})
    case = case_of(folder)
    assert_same(run_model(model, inputs), expected, case.get("rtol"), case.get("atol"))

"""Checks a module against the arrays of a corpus case."""

import json
from io import StringIO

import numpy as np

from support.corpus import corpus_paths
from xdsl_anf.dialect import UNKNOWN, entry_of, graphs_of
from xdsl_anf.evaluator import run

MAX_STEPS = 50_000_000


def case_of(folder):
    return json.loads((folder / "case.json").read_text(encoding="utf-8"))


def runnable_files(*folders, suffix=""):
    """The files that the cases in these folders, such as `dat/*`, list as runnable."""
    return [
        case.parent / name
        for case in corpus_paths(*(f"{folder}/case.json" for folder in folders))
        for name in case_of(case.parent).get("runnable", ())
        if name.endswith(suffix)
    ]


def arrays_in(path):
    with np.load(path) as archive:
        return dict(archive)


def check_case(module, folder):
    """Runs `module` on the case's inputs, checks all that it gives, and returns it."""
    inputs = arrays_in(folder / "inputs.npz")
    result = run(module, inputs, stream=StringIO(), max_steps=MAX_STEPS)
    actual = {f"out{index}": array for index, array in enumerate(result.outputs)}
    expected = arrays_in(folder / "expected.npz")
    if (folder / "weights_after.npz").exists():
        expected |= arrays_in(folder / "weights_after.npz")
        changed = {weight.key: weight for weight in result.changed}
    else:
        changed = {f"after{weight.index}": weight for weight in result.changed}
    actual |= {key: weight.value for key, weight in changed.items()}
    assert sorted(actual) == sorted(expected)
    case = case_of(folder)
    for key, array in expected.items():
        assert_close(actual[key], array, key, case.get("rtol"), case.get("atol"))
    return result


def assert_close(actual, expected, name="", rtol=None, atol=None):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (
        f"{name} is {actual.dtype}{actual.shape}, not {expected.dtype}{expected.shape}"
    )
    if expected.dtype.kind not in "fc":
        np.testing.assert_array_equal(actual, expected, err_msg=name)
        return
    default = (2e-3, 1e-3) if expected.dtype == np.float16 else (1e-4, 1e-5)
    rtol = default[0] if rtol is None else rtol
    atol = default[1] if atol is None else atol
    np.testing.assert_allclose(actual, expected, rtol, atol, err_msg=name)


def strip_types(module):
    """Leaves only the types of the entry's parameters."""
    entry = entry_of(module)
    for graph in graphs_of(module).values():
        results = [value for op in graph.block.ops for value in op.results]
        for value in [*results, *(() if graph is entry else graph.arguments)]:
            value._type = UNKNOWN

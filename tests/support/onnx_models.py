"""Exports a module, has ONNX's checker accept it, and runs it in onnxruntime."""

import numpy as np
import onnx
import onnxruntime

from support.running import arrays_in, assert_close, case_of
from xdsl_anf.dialect import entry_of
from xdsl_anf.dialect.types import is_monad
from xdsl_anf.driver import save
from xdsl_anf.driver.pipeline import ensure_anf
from xdsl_anf.formats.onnx import UPDATED


def export(module, folder, **options):
    save(module, path := folder / "model.onnx", **options)
    onnx.checker.check_model(path, full_check=True)
    return path


def session_of(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(path, options)


def run_onnx(path, *inputs, **weights):
    """The outputs by name, in their order."""
    session = session_of(path)
    names = [spec.name for spec in session.get_inputs()]
    feeds = dict(zip(names, map(np.asarray, inputs), strict=True)) | weights
    outputs = [spec.name for spec in session.get_outputs()]
    return dict(zip(outputs, session.run(None, feeds), strict=True))


def operators_of(path):
    """Those of the main graph, in their order."""
    model = onnx.load(path, load_external_data=False)
    return [node.op_type for node in model.graph.node]


def check_case(module, case, folder):
    """Holds the export of `module` to the arrays of a corpus case."""
    path = export(module, folder)
    ensure_anf(module)
    given = arrays_in(case / "inputs.npz")
    places = [p.index for p in entry_of(module).parameters if not is_monad(p.type)]
    inputs = [given[f"arg{i}"] for i in places if f"arg{i}" in given]
    actual = run_onnx(path, *inputs)
    expected = arrays_in(case / "expected.npz")
    names = [spec.name for spec in session_of(path).get_inputs()]
    if (case / "weights_after.npz").exists():
        after = arrays_in(case / "weights_after.npz")
        expected |= {name + UPDATED: array for name, array in after.items()}
    for key in [key for key in expected if key.startswith("after")]:
        index = places.index(int(key.removeprefix("after")))
        expected[names[index] + UPDATED] = expected.pop(key)
    assert all(key in expected or key.endswith(UPDATED) for key in actual)
    tolerance = [case_of(case).get(key) for key in ("rtol", "atol")]
    for key, array in expected.items():
        assert_close(actual[key], array, key, *tolerance)
    return path

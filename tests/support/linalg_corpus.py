"""A corpus case on its way through `convert-anf-to-linalg`."""

from dataclasses import dataclass

import numpy as np
from xdsl.dialects.builtin import ModuleOp, f32

from support.linalg_runners import entry_function, with_signs
from support.running import arrays_in, assert_close, case_of
from xdsl_anf import driver
from xdsl_anf.dialect import entry_of
from xdsl_anf.dialect.weights import weight_name
from xdsl_anf.driver.pipeline import apply_passes
from xdsl_anf.evaluator import run
from xdsl_anf.evaluator.running.inputs import default_inputs


@dataclass
class Converted:
    module: ModuleOp
    inputs: list
    expected: dict
    tolerance: tuple

    def check(self, outputs):
        outputs = with_signs(outputs, list(self.expected.values()))
        types = entry_function(self.module).function_type.outputs
        pairs = zip(outputs, types, self.expected.items(), strict=True)
        for got, type, (name, wanted) in pairs:
            # An archive holds BFloat16 as Float32, and a Python float as Float64.
            if got.dtype.name == "bfloat16" or (type == f32 and wanted.itemsize == 8):
                got = got.astype(wanted.dtype)
            assert_close(got, wanted, name, *self.tolerance)


def converted(path):
    """Raises `FaultError` if the pass refuses the program."""
    module, folder = driver.load(path), path.parent
    if path.suffix == ".mlir":
        apply_passes(module, "convert-to-anf,anf-dce")
    given, entry = arrays_in(folder / "inputs.npz"), entry_of(module)
    weights = dict(sorted(default_inputs(entry).items()))
    by_name = {weight_name(entry.arguments[i]): x for i, x in weights.items()}
    apply_passes(module, "convert-anf-to-linalg")

    function, expected = entry_function(module), arrays_in(folder / "expected.npz")
    inputs = [given[f"arg{index}"] for index in range(len(given))]
    inputs += [by_name[name] for name in _weights(function.arg_attrs)[len(inputs) :]]
    wanted = {f"out{index}": expected[f"out{index}"] for index in range(len(expected))}
    if written := [name for name in _weights(function.res_attrs) if name]:
        changed = folder / "weights_after.npz"
        if changed.exists():
            after = by_name | arrays_in(changed)
        else:
            result = run(driver.load(path), given)
            after = by_name | {weight.key: weight.value for weight in result.changed}
        wanted |= {name: np.asarray(after[name]) for name in written}
    case = case_of(folder)
    return Converted(module, inputs, wanted, (case.get("rtol"), case.get("atol")))


def _weights(attributes):
    names = (each.data.get("anf.weight") for each in attributes or ())
    return [name and name.data for name in names]

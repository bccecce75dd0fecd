"""An index out of range stops a converted program, as it stops MindSpore."""

import numpy as np
import pytest

from support.linalg_runners import run_with_iree, run_with_mlir, text_of
from support.mlir import parse
from support.mlir_opt import needs_mlir_opt
from xdsl_anf.evaluator import run
from xdsl_anf.transforms.export.linalg import convert_to_linalg

X = np.arange(6, dtype=np.float32).reshape(2, 3)
BODIES = {
    "Gather": '%y = anf.primitive "Gather"(%x, %i, %one) : tensor<2x1x2xf32>',
    "GatherD": '%y = anf.primitive "GatherD"(%x, %one, %i) : tensor<1x2xf32>',
    "GatherNd": '%y = anf.primitive "GatherNd"(%x, %i) : tensor<1xf32>',
    "TensorScatterAdd": """
        %u = anf.constant #anf.tensor<[9.0] : tensor<1xf32>>
        %y = anf.primitive "TensorScatterAdd"(%x, %i, %u) : tensor<2x3xf32>""",
    "tuple": """
        %n = anf.primitive "Neg"(%x) : tensor<2x3xf32>
        %e = anf.primitive "Square"(%x) : tensor<2x3xf32>
        %t = anf.make_tuple(%x, %n, %e)
        %k = anf.primitive "ReduceSum"(%i) : tensor<i32>
        %y = anf.switch_layer(%k, %t) : tensor<2x3xf32>""",
}


def program(body, parameter=", %i: tensor<1x2xi32>"):
    return parse(f"""anf.graph @main(%x: tensor<2x3xf32>{parameter}) {{
        %one = anf.constant 1 : i64
        {body}
        anf.return %y
    }}""")


def inputs(index):
    return [X, np.array([[0, index]], np.int32)]


@needs_mlir_opt
@pytest.mark.parametrize("name", BODIES)
def test_only_an_index_out_of_range_stops_the_run(name):
    convert_to_linalg(module := program(BODIES[name]))
    inside = [inputs(-3), inputs(2)]
    results = run_with_mlir([(module, given) for given in inside])
    for given, (result,) in zip(inside, results, strict=True):
        np.testing.assert_array_equal(result, run(program(BODIES[name]), given).value)
    for index in (-4, 3):
        with pytest.raises(AssertionError, match="abort"):
            run_with_mlir([(module, inputs(index))])


def test_iree_stops_too():
    pytest.importorskip("iree.compiler")
    convert_to_linalg(module := program(BODIES["GatherNd"]))
    assert run_with_iree(module, inputs(2)) == [2]
    with pytest.raises(RuntimeError, match="GatherNd: an index is out of range"):
        run_with_iree(module, inputs(3))


def test_constant_indexes_need_no_check():
    picks = "%i = anf.constant #anf.tensor<[-3, 2] : tensor<1x2xi32>>\n"
    convert_to_linalg(module := program(picks + BODIES["Gather"], parameter=""))
    assert "cf.assert" not in text_of(module)

"""A run stops where a dump's rounded or left-out constants decide, until it is told."""

import io

import numpy as np
import pytest

from support.command import anf
from xdsl_anf.dialect import FaultError
from xdsl_anf.evaluator import InputError, run
from xdsl_anf.reader.ir import read_ir


def text(*nodes):
    body = "".join(f"  %{i}(n{i}) = {node}\n" for i, node in enumerate(nodes))
    return (
        "# IR entry: @f\n%para1_x: <Tensor[Float32], (2)>\n"
        f"subgraph @f() {{\n{body}  Return(%{len(nodes) - 1})\n}}\n"
    )


def dump(*nodes):
    return read_ir(text(*nodes))


def f32(value):
    return f"Tensor(shape=[], dtype=Float32, value={value})"


MILLIONS = [np.float32([1e6, 2e6])]
SUBTRACT = f"PrimFunc_Sub(%para1_x, {f32('1e+06')})"


def test_a_rounded_float_that_decides_stops_the_run_until_it_is_given():
    with pytest.raises(FaultError, match=r"rounded away\n  float0: .* operand 2 of"):
        run(dump(SUBTRACT), MILLIONS)
    for true in (1000001, 1000000):
        result = run(dump(SUBTRACT), MILLIONS, constants={"float0": true})
        assert result.value[0] == 1000000 - true


@pytest.mark.parametrize("value", ["0.797885", "-1e+09", "-3.40282e+38"])
def test_one_that_does_not_decide_needs_no_option_and_prints_once(value):
    module = dump(
        "Print(%para1_x)", f"PrimFunc_Add(%para1_x, {f32(value)})", "Depend(%1, %0)"
    )
    result = run(module, [np.float32([1, 2])], stream=(printed := io.StringIO()))
    assert result.value[0] == 1 + np.float32(value)
    assert printed.getvalue().count("Tensor") == 1


def test_a_rounded_attribute_or_element_counts_too():
    module = dump(
        "TupleGetItem((I64(0), F32(1e+06)), I64(1))", "PrimFunc_Sub(%para1_x, %0)"
    )
    with pytest.raises(FaultError, match="float0"):
        run(module, MILLIONS)
    assert run(module, MILLIONS, constants={"float0": 999999}).value[0] == 1
    module = dump(
        "DropoutGrad(%para1_x, %para1_x) primitive_attrs: {keep_prob: F32(1)}"
    )
    assert run(module, [np.float32([1, 1])], constants={"float0": 0.5}).value[0] == 2


def test_a_changed_weight_counts_as_a_result():
    module = read_ir(
        text(SUBTRACT, "PrimFunc_Assign(%para1_x, %0)", "Depend(I64(0), %1)").replace(
            "<Tensor[Float32], (2)>", "<Ref[Tensor[Float32]], (2)>"
        )
    )
    with pytest.raises(FaultError, match="rounded away"):
        run(module, MILLIONS)


def test_an_inf_that_a_seventh_digit_avoids_names_that_float():
    module = dump(
        f"PrimFunc_Minimum(%para1_x, {f32(1)})",
        f"PrimFunc_Sub({f32(1)}, %0)",
        "PrimFunc_Log(%1)",
    )
    inputs = [np.float32([0.5, 1])]
    with pytest.raises(
        FaultError, match=r"inf or NaN.*\n  float0: .*Minimum.*\n  give"
    ):
        run(module, inputs)
    assert np.isfinite(run(module, inputs, constants={"float0": 1 - 1e-7}).value).all()


def test_a_nan_that_no_digit_avoids_is_a_result():
    module = dump(f"PrimFunc_Sub(%para1_x, {f32(3)})", "PrimFunc_Log(%0)")
    assert np.isnan(run(module, [np.float32([1, 2])]).value).all()


def test_each_left_out_tensor_is_named_and_can_be_given():
    absent = "Tensor(shape=[2], dtype=Float32, value=[...])"
    module = dump(f"PrimFunc_Mul(%para1_x, {absent})", f"PrimFunc_Add(%0, {absent})")
    inputs = [np.float32([1, 2])]
    with pytest.raises(FaultError, match=r"(?s)data0: .*data1: .*--constant data0="):
        run(module, inputs)
    result = run(module, inputs, constants={"data0": [3, 4], "data1": 1})
    assert result.value.tolist() == [4, 9]
    for wrong in ({"data0": [1, 2, 3]}, {"data2": 1}, {"data0": "one"}):
        with pytest.raises(InputError, match=next(iter(wrong))):
            run(module, inputs, constants=wrong)


def test_a_conversion_says_which_were_rounded(tmp_path):
    (path := tmp_path / "f.ir").write_text(text(SUBTRACT))
    assert "float0" in anf("opt", path, "-o", tmp_path / "f.mindir").stderr
    assert not anf("opt", path).stderr

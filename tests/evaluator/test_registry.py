"""The registry, and primitives that users add to it."""

import numpy as np
import pytest

from support.corpus import SHARED, needs_corpus
from support.mlir import parse, run_passes, show
from xdsl_anf.dialect import FaultError, PrimitiveAttr
from xdsl_anf.evaluator import (
    AbstractTensor,
    Inferred,
    PrimitiveError,
    expect,
    lookup,
    primitive,
    registered,
    run,
)
from xdsl_anf.evaluator.primitives import declared
from xdsl_anf.evaluator.primitives.registry import built_ins, is_legal, is_white_listed


def infer_repeat(x, *, times):
    if len(expect(x, AbstractTensor).shape) != 1:
        raise PrimitiveError("x must be a vector")
    size = x.shape[0] * times
    return Inferred(AbstractTensor(x.dtype, (size,)), {"size": size})


@primitive("Stutter", infer=infer_repeat, white_listed=True, aliases=["stutter"])
def stutter(x, /, times=2):
    return np.repeat(x, times)


PROGRAM = """
anf.graph @main(%x: tensor<2xi32>) {
  %three = anf.constant 3
  %by_default = anf.primitive "Stutter"(%x)
  %by_attribute = anf.primitive "stutter"(%x) [times = 1]
  %by_operand = anf.primitive "Stutter"(%x, %three)
  %all = anf.make_tuple(%by_default, %by_attribute, %by_operand)
  anf.return %all
}"""


def test_a_custom_primitive_is_inferred_validated_and_run():
    with registered(stutter):
        module = run_passes(parse(PROGRAM), "anf-infer,anf-validate")
        result = run(module, [[1, 2]])
    assert '"Stutter"(%x, %three) [size = 6] : tensor<6xi32>' in show(module)
    assert "tuple<tensor<4xi32>, tensor<2xi32>, tensor<6xi32>>" in show(module)
    expected = [[1, 1, 2, 2], [1, 2], [1, 1, 1, 2, 2, 2]]
    assert [output.tolist() for output in result.outputs] == expected
    with pytest.raises(FaultError, match="Illegal primitive: Stutter"):
        run_passes(module, "anf-validate")


def test_a_custom_rule_objects():
    module = parse(PROGRAM.replace("2xi32", "2x2xi32"))
    with registered(stutter), pytest.raises(FaultError, match="x must be a vector"):
        run_passes(module, "anf-infer")


def test_a_custom_primitive_hides_a_built_in_for_a_while():
    built_in, own = lookup("Add"), primitive("Add")(np.subtract.__call__)
    with registered(own):
        assert lookup("Add") is own
    assert lookup("Add") is built_in


def test_the_white_list_goes_by_name():
    assert is_white_listed("scalar_lt")
    assert lookup("scalar_lt").kernel is lookup("ScalarLt").kernel
    assert not is_white_listed("ScalarLt")
    assert not is_white_listed("tuple_reversed")
    assert lookup("NobodyKnowsThis") is None


@needs_corpus
def test_the_white_list_is_that_of_mindspore():
    listed = (SHARED / "formats" / "white-list-1.6.txt").read_text().split()
    names = {*built_ins(), *built_ins(declared.__name__)}
    # The validator names TensorMove apart from its list.
    assert set(filter(is_white_listed, names)) == {*listed, "TensorMove"}


@pytest.mark.parametrize(
    "name",
    [
        "StandardNormal",
        "RandomGamma",
        "AllReduce",
        "PyExecute",
        "ImageSummary",
        "Print",
    ],
)
def test_effects(name):
    assert lookup(name).effect


def test_writes_and_views_are_known_by_their_names():
    for name in ("InplaceNewThing", "ApplyFtrl", "ScatterNdUpdate", "Lamb"):
        assert lookup(name).effect
        assert 0 in lookup(name).writes
    assert lookup("ReshapeAndCache").writes == (2, 3)
    assert lookup("LambApplyWeightAssign").effect
    assert lookup("NewThingView").view
    assert not lookup("NewThingView").effect
    assert not lookup("TensorScatterUpdate").effect


def test_every_option_of_a_built_in_has_a_type():
    untyped = [
        f"{name}.{parameter.name}"
        for name, definition in built_ins().items()
        if definition.signature is not None
        for parameter in definition.signature.parameters
        if parameter.is_option and parameter.codec is None
    ]
    assert untyped == []


def test_a_built_in_has_the_effect_that_its_name_implies():
    pure = {name for name, found in built_ins().items() if not found.effect}
    suspects = {name for name in pure if getattr(declared.by_name(name), "effect", 0)}
    assert suspects == {"InplaceAdd", "InplaceSub", "InplaceUpdateV2"}


def test_a_primitive_with_a_kernel_is_not_declared_as_well():
    assert not built_ins().keys() & built_ins(declared.__name__).keys()


@pytest.mark.parametrize("name", ["Add", "ReduceSum", "AllReduce", "scalar_add"])
def test_a_primitive_built_with_default_arguments_is_legal(name):
    assert is_legal(PrimitiveAttr(name))
    assert not is_legal(PrimitiveAttr(f"S-Prim-{name}"))

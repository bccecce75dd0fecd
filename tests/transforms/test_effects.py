"""What passes must keep, and must not copy."""

import subprocess
import sys

import numpy as np
import pytest

from support.mlir import parse, run_passes
from xdsl_anf.dialect import ConstantOp, PrimitiveOp
from xdsl_anf.evaluator import lookup, primitive, registered, run
from xdsl_anf.transforms.analysis.effects import may_copy

PASSES = ["anf-dce", "dce", "cse", "canonicalize"]


def unused_twice(call):
    return parse(f"""
anf.graph @main(%x: tensor<2x2xf32>, %w: !anf.ref<tensor<2xf32>>) {{
  %first = {call}
  %second = {call}
  anf.return %x
}}""")


def nodes(module, kind=PrimitiveOp):
    return [op for op in module.walk() if isinstance(op, kind)]


@pytest.mark.parametrize("passes", PASSES)
@pytest.mark.parametrize(
    "name", ["CheckNumerics", "Custom", "Custom_mine", "PutMem", "Dropout2dExt"]
)
def test_an_unused_effect_stays(name, passes):
    module = run_passes(unused_twice(f'anf.primitive "{name}"(%x)'), passes)
    assert len(nodes(module)) == 2


@pytest.mark.parametrize("passes", PASSES)
@pytest.mark.parametrize(("training", "left"), [("true", 2), ("false", 0)])
def test_batch_norm_stays_only_in_training(training, left, passes):
    call = f'anf.primitive "BatchNorm"(%x, %w, %w, %w, %w) [is_training = {training}]'
    assert len(nodes(run_passes(unused_twice(call), passes))) == left


@pytest.mark.parametrize("name", ["AllReduce", "InplaceNewThing", "Dropout", "Print"])
def test_a_kernel_does_not_hide_an_effect(name):
    with registered(primitive(name)(lambda x, /: x + 1)):
        module = run_passes(unused_twice(f'anf.primitive "{name}"(%x)'), "anf-dce")
        assert len(nodes(module)) == 2
        assert lookup(name).random == (name == "Dropout")


@pytest.mark.parametrize(
    ("call", "copyable"),
    [
        ('anf.primitive "Dropout"(%x)', False),
        ('anf.primitive "S-Prim-StandardNormal"(%x)', False),
        ('anf.primitive "InplaceUniform"(%x)', False),
        ('anf.primitive "Unheard"(%x) [side_effect_hidden = true]', False),
        ('anf.constant (#anf.primitive<"Dropout">, 1)', False),
        ('anf.constant #anf.primitive<"Neg">', True),
        ('anf.primitive "Print"(%x)', True),
    ],
)
def test_no_generator_may_be_copied(call, copyable):
    assert may_copy(nodes(unused_twice(call), PrimitiveOp | ConstantOp)[0]) == copyable


@pytest.mark.parametrize(("name", "copies"), [("Dropout", 1), ("Print", 2)])
def test_specialising_does_not_copy_a_generator(name, copies):
    module = parse(f"""
anf.graph @main(%x) {{
  %f = anf.closure @pair
  %zero = anf.constant 0
  %one = anf.constant 1
  %s = anf.call %f(%x)
  %t = anf.call %f(%x)
  %a = anf.tuple_getitem(%s, %zero)
  %b = anf.tuple_getitem(%t, %one)
  %r = anf.make_tuple(%a, %b)
  anf.return %r
}}
anf.graph private @pair(%x) {{
  %y = anf.primitive "{name}"(%x)
  %sin = anf.primitive "Sin"(%y)
  %cos = anf.primitive "Cos"(%y)
  %both = anf.make_tuple(%sin, %cos)
  anf.return %both
}}""")
    assert str(run_passes(module, "anf-dce{specialize=true}")).count(name) == copies


def test_embedding_rescales_the_rows_that_it_reads():
    module = parse("""
anf.graph @main(%picks: tensor<1xi64>, %table: !anf.ref<tensor<2x2xf32>>) {
  %y = anf.primitive "Embedding"(%picks, %table) [max_norm = 1.0]
  anf.return %y
}""")
    result = run(module, [[0], np.float32([[3, 4], [6, 8]])])
    np.testing.assert_allclose(result.value, [[0.6, 0.8]], rtol=1e-6)
    np.testing.assert_allclose(result.changed[0].value, [[0.6, 0.8], [6, 8]], rtol=1e-6)


BARE_CONTEXT = """
from xdsl.context import Context
from xdsl.parser import Parser
from xdsl.transforms.canonicalize import CanonicalizePass
from xdsl_anf.dialect import ANF

context = Context()
context.load_dialect(ANF)
module = Parser(context, '''anf.graph @main(%x: tensor<f32>) {
  %dead = anf.primitive "Cos"(%x)
  %said = anf.primitive "Print"(%x)
  %zero = anf.constant 0
  %pair = anf.make_tuple(%x, %x)
  %y = anf.tuple_getitem(%pair, %zero)
  anf.return %y
}''').parse_module()
CanonicalizePass().apply(context, module)
print(module)
"""


def test_the_first_context_of_a_process_has_the_traits():
    text = subprocess.check_output([sys.executable, "-c", BARE_CONTEXT], text=True)
    assert "Print" in text
    assert "Cos" not in text
    assert "tuple_getitem" not in text

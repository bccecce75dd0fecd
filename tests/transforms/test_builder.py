"""The typed builder: nodes, branches, loops, inlining and the order of effects."""

from io import StringIO

import numpy as np
import pytest

from support.mlir import parse, run_passes, show
from support.new_write import EXPECTED, INPUTS, with_new_write
from xdsl_anf.dialect import CallOp, PrimitiveOp, Provenance, entry_of, graphs_of
from xdsl_anf.evaluator import run
from xdsl_anf.evaluator.errors import PrimitiveError
from xdsl_anf.evaluator.primitives.binary import add, less, mul
from xdsl_anf.evaluator.primitives.convolution import conv2d
from xdsl_anf.evaluator.primitives.unary import neg
from xdsl_anf.transforms.analysis.effects import has_effect
from xdsl_anf.transforms.builder import Builder, dtype_of, shape_of

I32 = np.dtype(np.int32)


def built(parameters, build, body="", header=""):
    """A module whose entry returns `build(b, *parameters)`."""
    module = parse(
        f"""builtin.module attributes {{{header}}} {{ anf.graph @main({parameters}) {{
          {body} %none = anf.constant 0
          anf.return %none
        }} }}"""
    )
    graph = entry_of(module)
    end = graph.return_op
    b = Builder.before(end)
    result = b.pack(build(b, *graph.arguments))
    holder = end if end.value.name_hint == "none" else end.value.owner
    holder.operands[0] = result
    module.verify()
    return module


def value_of(module, *numbers, **options):
    return run(module, [np.array(n, I32) for n in numbers], **options).value


def test_a_node_is_typed_by_its_rule():
    def build(b, x, w):
        y = b.apply(mul, b.apply(conv2d, x, w, stride=2), 0.5)
        assert (dtype_of(y), shape_of(y)) == (np.float16, (1, 4, 3, 3))
        z = b.cast(y, I32)
        assert shape_of(z) == (1, 4, 3, 3)
        return z

    module = built("%x: tensor<1x2x7x7xf16>, %w: tensor<4x2x3x3xf16>", build)
    inputs = [np.ones((1, 2, 7, 7), "f2"), np.ones((4, 2, 3, 3), "f2")]
    assert (run(run_passes(module, "anf-validate"), inputs).value == 9).all()


def test_a_rule_that_objects_raises():
    with pytest.raises(PrimitiveError, match="broadcast"):
        built("%x: tensor<2xf32>, %y: tensor<3xf32>", lambda b, *xs: b.apply(add, *xs))


@pytest.mark.parametrize(("version", "is_operator"), [("1.x", False), ("2.x", True)])
def test_a_node_is_spelled_for_the_version_of_its_module(version, is_operator):
    header = f'anf.version = "{version}"'
    module = built("%x: tensor<i32>", lambda b, x: b.apply(neg, x), header=header)
    [node] = (op for op in module.walk() if isinstance(op, PrimitiveOp))
    assert node.primitive.is_operator == is_operator


def test_constants_that_python_holds_equal_stay_apart():
    values = [(1,), (True,), 0.0, -0.0, (1,)]
    module = built("", lambda b: [b.constant(value) for value in values])
    assert repr(run(module, []).value[:2]) == "((1,), (True,))"
    assert np.signbit(run(module, []).value[2:4]).tolist() == [False, True]
    assert show(module).count("anf.constant (1") == 1


def test_branches_capture_what_they_use():
    def build(b, x, y):
        def inner(b):
            doubled = b.apply(mul, x, 2)
            cases = [lambda b: doubled, lambda b: b.apply(add, doubled, y)]
            return b.switch(y, cases)

        result = b.cond(b.apply(less, x, 0), lambda b: b.apply(neg, x), inner)
        assert result.type == x.type
        return result

    module = run_passes(
        built("%x: tensor<i32>, %y: tensor<i32>", build), "anf-validate"
    )
    assert [value_of(module, *pair) for pair in [(-3, 0), (3, 0), (3, 1)]] == [3, 6, 7]


def test_nested_loops():
    def build(b, n):
        zero, one = b.scalar(0, I32), b.scalar(1, I32)

        def row(b, i, total):
            return b.for_loop(
                (zero, i, one), [total], lambda b, j, t: [b.apply(add, t, j)]
            )

        [total] = b.for_loop((zero, n, one), [zero], row)
        return b.while_loop(
            [one],
            lambda b, p: b.apply(less, p, total),
            lambda b, p: [b.apply(mul, p, 2)],
        )

    module = run_passes(built("%n: tensor<i32>", build), "anf-validate")
    assert value_of(module, 6) == 32  # The first power of 2 from 20 on.


PRINTS = """
  %io = anf.constant #anf.io
  %first = anf.primitive "Print"(%n, %io)
  %io1 = anf.update_state(%io, %first) : !anf.iomonad
"""


def test_effects_in_a_loop_join_the_chain_of_the_graph_around_it():
    def build(b, n):
        def body(b, i):
            b.apply("Print", i)
            return []

        b.for_loop((b.scalar(0, I32), n, b.scalar(1, I32)), [], body)
        b.apply("Print", b.apply(neg, n))
        return n

    module = built("%n: tensor<i32>", build, PRINTS)
    value_of(module, 2, stream=(stream := StringIO()))
    assert [line[-3:].strip("=) ") for line in stream.getvalue().splitlines()] == [
        "2", "0", "1", "-2"
    ]  # fmt: skip
    nodes = entry_of(module).block.ops
    [loop] = (op for op in nodes if isinstance(op, CallOp))
    *_, last = (op for op in nodes if isinstance(op, PrimitiveOp))
    assert loop.operands[-1].name_hint == "io1"
    assert loop.result in last.operands[-1].owner.attached


def test_inlining_keeps_locations_and_starts_from_the_present_state():
    module = parse(
        """anf.graph @main(%w: !anf.ref<tensor<i32>>, %x: tensor<i32>) {
          %u = anf.constant #anf.u
          %set = anf.primitive "Assign"(%w, %x, %u)
          %u1 = anf.update_state(%u, %set) : !anf.umonad
          %f = anf.closure @read
          %r = anf.call %f(%w)
          %result = anf.depend(%r, %u1)
          anf.return %result
        }
        anf.graph @read(%w: !anf.ref<tensor<i32>>) {
          %u = anf.constant #anf.u
          %v = anf.load(%w, %u) : tensor<i32> loc("net.py":7:0)
          anf.return %v
        }"""
    )
    [call] = (op for op in module.walk() if isinstance(op, CallOp))
    result = Builder.before(call).inline(graphs_of(module)["read"], call.arguments)
    call.result.replace_all_uses_with(result)
    call.parent.erase_op(call)
    module.verify()
    assert str(Provenance.of(result.owner.location).source) == "net.py:7"
    assert value_of(module, 1, 5) == 5


@pytest.mark.parametrize("in_branch", [False, True])
def test_a_load_above_a_new_write_reads_a_copy_that_the_write_follows(in_branch):
    module = with_new_write(in_branch)
    nodes = {op.results[0].name_hint: op for op in module.walk() if op.results}
    copy = nodes["old"].ref.owner
    assert copy.prim.prim_name == "TensorMove"
    write = next(op for op in entry_of(module).nodes() if has_effect(op))
    assert copy.result in write.operands[-1].owner.attached
    # A branch may write any Ref, but `Assign` leaves the other weight alone.
    assert (nodes["other"].ref in entry_of(module).arguments) != in_branch
    outcome = run(run_passes(module, "anf-validate{strict=true}"), INPUTS)
    assert outcome.value.tolist() == EXPECTED


def test_a_switch_takes_the_arm_at_its_index():
    def build(b, i):
        return b.switch(i, [lambda b: i, lambda b: b.apply(neg, i)])

    module = built("%i: tensor<i32>", build)
    assert [value_of(module, i) for i in (0, 1)] == [0, -1]

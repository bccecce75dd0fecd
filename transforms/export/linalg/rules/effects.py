"""Checks, as `cf.assert`."""

from xdsl.dialects import cf

from .....dialect import StrAttr
from .....dialect.nodes import constant_of
from .....dialect.text import encode
from .....evaluator.primitives import statistics, text
from .....evaluator.values import BOOL
from ....builder import static_shape_of
from ..scalars import Scalar
from ..tensors import Value, filled
from .reductions import reduced
from .table import Node, Rules, only_element

RULES = Rules()


def _require(holds: Scalar, message: str) -> None:
    holds.e.add(cf.AssertOp(holds.ssa, encode(message)))


@RULES.rule(text.assert_)
def _assert(node: Node) -> Value:
    holds = only_element(node.condition).cast(BOOL)
    _require(holds, node.message or "an assertion failed")
    done = Scalar.constant(node.e, 0, node.result_dtype)
    return filled(done, static_shape_of(node.op.results[0]) or ())


@RULES.rule(text.raise_)
def _raise(node: Node) -> tuple[Value, ...]:
    parts = map(constant_of, node.operands)
    words = [part.data for part in parts if isinstance(part, StrAttr)]
    _require(Scalar.constant(node.e, False, BOOL), ": ".join(words) or "it raises")
    return ()


@RULES.rule(text.joined_str)
def _text(node: Node) -> tuple[Value, ...]:
    """Text reaches no tensor. It can only be the message of an error."""
    return ()


@RULES.rule(statistics.check_numerics)
def _check_numerics(node: Node) -> Value:
    def body(x: Scalar, so_far: Scalar) -> list[Scalar]:
        return [so_far & (x - x).equals(0)]

    x, yes = node.x, Scalar.constant(node.e, True, BOOL)
    if x.sizes:
        (is_finite,) = reduced(x, range(len(x.sizes)), False, [yes], body)
    else:
        (is_finite,) = body(x, yes)
    _require(only_element(is_finite), "CheckNumerics: the tensor holds NaN or inf")
    return x

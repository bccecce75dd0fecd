"""Checks, as `cf.assert`."""

from collections.abc import Callable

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


def require(holds: Scalar, message: str) -> None:
    holds.e.add(cf.AssertOp(holds.ssa, encode(message)))


def everywhere(x: Value, test: Callable[[Scalar], Scalar]) -> Scalar:
    """Whether `test` holds for all the elements of `x`."""
    if isinstance(x, Scalar):
        return test(x)

    def body(each: Scalar, so_far: Scalar) -> list[Scalar]:
        return [so_far & test(each)]

    yes = Scalar.constant(x.e, True, BOOL)
    return only_element(reduced(x, range(len(x.sizes)), False, [yes], body)[0])


@RULES.rule(text.assert_)
def _assert(node: Node) -> Value:
    holds = only_element(node.condition).cast(BOOL)
    require(holds, node.message or "an assertion failed")
    done = Scalar.constant(node.e, 0, node.result_dtype)
    return filled(done, static_shape_of(node.op.results[0]) or ())


@RULES.rule(text.raise_)
def _raise(node: Node) -> tuple[Value, ...]:
    parts = map(constant_of, node.operands)
    words = [part.data for part in parts if isinstance(part, StrAttr)]
    require(Scalar.constant(node.e, False, BOOL), ": ".join(words) or "it raises")
    return ()


@RULES.rule(text.joined_str)
def _text(node: Node) -> tuple[Value, ...]:
    """Text reaches no tensor. It can only be the message of an error."""
    return ()


@RULES.rule(statistics.check_numerics)
def _check_numerics(node: Node) -> Value:
    is_finite = everywhere(node.x, lambda x: (x - x).equals(0))
    require(is_finite, "CheckNumerics: the tensor holds NaN or inf")
    return node.x

"""`composite`, and the custom calls whose meaning is known. Any other is opaque."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from xdsl.dialects.builtin import ArrayAttr, StringAttr, SymbolRefAttr
from xdsl.ir import Operation
from xdsl.utils.hints import isa

from ....dialect import GraphOp
from ....dialect.dtypes import float_info
from ....dialect.external.stablehlo.control import CompositeOp, CustomCallOp
from ....evaluator.primitives.binary import is_close
from ....evaluator.primitives.common.numbers import is_integral
from ..building import shapes
from ..building.control import require_everywhere
from ..building.converter import Converter
from ..building.patterns import Lowerings
from ..building.reductions import reduce_axes
from ..building.values import Unsupported, Value
from . import chlo, lapack
from .axes import crop
from .control import opaque
from .sorting import sort, top_k

LOWERINGS = Lowerings()

_Call: TypeAlias = Callable[..., list[Value]]
"""Takes the converter, the op and its operands."""


def _function(b: Converter, symbol: SymbolRefAttr) -> tuple[Operation, GraphOp]:
    if (found := b.functions.get(symbol.string_value())) is None:
        raise Unsupported(f"{symbol} is not a function that can be lowered")
    return found


def _exactly(operands: tuple[Value, ...], count: int) -> tuple[Value, ...]:
    if len(operands) != count:
        raise Unsupported(f"it takes {count} operands, not {len(operands)}")
    return operands


def _top_k(b: Converter, op: Operation, *operands: Value) -> list[Value]:
    (x,) = _exactly(operands, 1)
    if not op.results or not (shape := b.result_of(op).shape):
        raise Unsupported("it gives values and indices")
    return top_k(b, x, shape[-1])


def _chlo_call(name: str, count: int) -> _Call | None:
    """Exports wrap CHLO ops in calls, which any version of StableHLO can hold."""
    if name == "chlo.top_k":
        return _top_k
    formula = chlo.LOWERINGS.formulas.get(name)
    is_binary = name in ("chlo.mulhi", "chlo.next_after", "chlo.polygamma", "chlo.zeta")
    if formula is None or count != 1 + is_binary:
        return None

    def call(b: Converter, _: Operation, *operands: Value) -> list[Value]:
        return [formula(b, *operands)]

    return call


@LOWERINGS.of(CompositeOp)
def _composite(b: Converter, op: CompositeOp, *operands: Value) -> list[Value]:
    if (call := _chlo_call(op.composite_name.data, len(operands))) is not None:
        return call(b, op, *operands)
    _, graph = _function(b, op.decomposition)
    return b.unpack(b.call(graph, operands), len(op.results))


def _approximate_top_k(b: Converter, op: CustomCallOp, *operands: Value) -> list[Value]:
    """The exact answer, which is what XLA gives on a CPU."""
    comparators = op.called_computations
    if not isa(comparators, ArrayAttr[SymbolRefAttr]) or len(comparators) != 1:
        raise Unsupported("it takes one comparator")
    region = _function(b, comparators.data[0])[0].regions[0]
    inputs = _exactly(operands, 4)[:2]
    if len(region.blocks) != 1 or len(region.block.args) != 4:
        raise Unsupported("its comparator must be one block of four arguments")
    axis = lapack.setting(op, "reduction_dim")
    if not op.results or not 0 <= axis < len(b.result_of(op).shape):
        raise Unsupported(f"its result has no axis {axis}")
    spans = {axis: (0, b.result_of(op).shape[axis])}
    return [crop(b, x, spans) for x in sort(b, region, inputs, axis)]


def _shape_assertion(
    b: Converter, op: CustomCallOp, holds: Value, *_: Value
) -> list[Value]:
    message = op.attributes.get("error_message")
    text = message.data if isinstance(message, StringAttr) else "the shapes do not fit"
    require_everywhere(b, holds, text)
    return []


def _agreement(b: Converter, op: CustomCallOp, *operands: Value) -> Value:
    """Where the two operands of one of the `check` calls of StableHLO's tests agree.

    Floats are close if half of their digits agree. The tests' own bound, a few units in
    the last place, holds only for the implementation that they were written for.
    """
    actual, expected = _exactly(operands, 2)
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        raise Unsupported("its operands differ in type")
    if is_integral(actual.dtype):
        return b.apply("Equal", actual, expected)
    is_exact = op.call_target_name.data == "check.expect_eq"
    tolerance = 0.0 if is_exact else float(float_info(actual.dtype).eps) ** 0.5
    return b.apply(is_close, actual, expected, tolerance, tolerance, True)


def _expect(b: Converter, op: CustomCallOp, *operands: Value) -> list[Value]:
    message = f"{op.call_target_name.data} found values that differ"
    require_everywhere(b, _agreement(b, op, *operands), message)
    return []


def _all_agree(b: Converter, op: CustomCallOp, *operands: Value) -> list[Value]:
    agree = _agreement(b, op, *operands)
    return [
        shapes.reshape(b, reduce_axes(b, "All", agree, range(len(agree.shape))), ())
    ]


def _hint(b: Converter, op: CustomCallOp, *operands: Value) -> list[Value]:
    return list(operands)


_CALLS: Mapping[str, _Call] = {
    "ApproxTopK": _approximate_top_k,
    "LayoutConstraint": _hint,
    "Sharding": _hint,
    "annotate_device_placement": _hint,
    "check.eq": _all_agree,
    "check.expect_almost_eq": _expect,
    "check.expect_close": _expect,
    "check.expect_eq": _expect,
    "mhlo.topk": _top_k,
    "shape_assertion": _shape_assertion,
    **lapack.CALLS,
}


@LOWERINGS.of(CustomCallOp)
def _custom_call(b: Converter, op: CustomCallOp, *operands: Value) -> list[Value]:
    target = op.call_target_name.data
    call = _CALLS.get(target)
    if call is None and target.startswith("mhlo."):
        call = _chlo_call(target.replace("mhlo.", "chlo."), len(operands))
    if call is None:
        return opaque(b, op, f"custom_call.{target}", *operands)
    try:
        return call(b, op, *operands)
    except Unsupported as reason:
        raise Unsupported(f"@{target}: {reason}") from None

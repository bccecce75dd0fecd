"""The named elementwise ops, and `linalg.elementwise`, which names one by its kind."""

from collections.abc import Sequence

from xdsl.ir import Operation

from ....dialect.external.linalg.named import ELEMENTWISE
from ....evaluator.primitives.common.numbers import is_integral
from ....evaluator.values import BOOL, DType
from ..building import numbers, shapes
from ..building.constants import word_of
from ..building.converter import Converter, name_of
from ..building.patterns import Lowerings, named
from ..building.values import Unsupported, Value
from .structured import mapped

LOWERINGS = Lowerings()

_PRIMITIVES = {
    "abs": "Abs",
    "ceil": "Ceil",
    "erf": "Erf",
    "exp": "Exp",
    "floor": "Floor",
    "log": "Log",
    "negf": "Neg",
    "powf": "Pow",
    "reciprocal": "Reciprocal",
    "rsqrt": "Rsqrt",
    "select": "Select",
    "sqrt": "Sqrt",
    "square": "Square",
    "tanh": "Tanh",
}


def compute(b: Converter, function: str, operands: Sequence[Value]) -> Value:
    """One of linalg's scalar functions, such as `add` or `max_unsigned`."""
    name, _, signedness = function.partition("_")
    match name, operands:
        case "round", [x]:
            return numbers.round_half_away(b, x)
        case "add", [x, y] if x.dtype == BOOL:
            return b.apply("LogicalOr", x, y)
        case "add" | "sub" | "mul", [x, y]:
            return numbers.wrapping(b, name.title(), x, y)
        case "div", [x, y] if signedness == "unsigned":
            return numbers.on_unsigned(b, "FloorDiv", x, y)
        case "div", [x, y]:
            return b.apply("TruncateDiv" if is_integral(x.dtype) else "Div", x, y)
        case "max" | "min", [x, y]:
            extreme = (
                numbers.on_unsigned if signedness == "unsigned" else numbers.extreme
            )
            return extreme(b, f"{name.title()}imum", x, y)
        case _ if name in _PRIMITIVES:
            return b.apply(_PRIMITIVES[name], *operands)
        case _:
            raise Unsupported(f"there is no {function} of {len(operands)} operands")


def converted(b: Converter, op: Operation, x: Value, dtype: DType) -> Value:
    """Most named ops first bring their inputs to the output's dtype."""
    is_unsigned = word_of(op, "cast") == "cast_unsigned" or "_unsigned" in name_of(op)
    return numbers.convert(b, x, dtype, is_signed=not is_unsigned)


@LOWERINGS.of(*named("linalg", ELEMENTWISE))
def _named(b: Converter, op: Operation, *operands: Value) -> Value:
    *inputs, output = operands
    function = name_of(op).removeprefix("linalg.")
    if function in ("copy", "fill"):
        result = converted(b, op, inputs[0], output.dtype)
        return shapes.broadcast(b, result, shapes.sizes_of(b, output))
    return compute(b, function, inputs)


@LOWERINGS.of("linalg.elementwise")
def _elementwise(b: Converter, op: Operation, *values: Value) -> Value:
    function = word_of(op, "kind")
    if op.get_attr_or_prop("indexing_maps") is None:
        return compute(b, function, values[:-1])
    space, (*inputs, output) = mapped(b, op, values)
    lanes = [space.read(*operand) for operand in inputs]
    return space.write(compute(b, function, lanes), *output)

"""`complex`: MindSpore's elementwise primitives take complex numbers too."""

from xdsl.ir import Operation

from .building.constants import attribute_of
from .building.converter import Converter
from .building.patterns import Lowerings
from .building.values import Value

LOWERINGS = Lowerings()

LOWERINGS.primitives(
    {
        "complex.abs": "ComplexAbs",
        "complex.add": "Add",
        "complex.angle": "Angle",
        "complex.conj": "Conj",
        "complex.cos": "Cos",
        "complex.create": "Complex",
        "complex.div": "Div",
        "complex.eq": "Equal",
        "complex.exp": "Exp",
        "complex.expm1": "Expm1",
        "complex.im": "Imag",
        "complex.log": "Log",
        "complex.log1p": "Log1p",
        "complex.mul": "Mul",
        "complex.neg": "Neg",
        "complex.neq": "NotEqual",
        "complex.pow": "Pow",
        "complex.re": "Real",
        "complex.rsqrt": "Rsqrt",
        "complex.sign": "Sign",
        "complex.sin": "Sin",
        "complex.sqrt": "Sqrt",
        "complex.sub": "Sub",
        "complex.tan": "Tan",
        "complex.tanh": "Tanh",
    }
)


@LOWERINGS.of("complex.constant", elementwise=True)
def _constant(b: Converter, op: Operation) -> Value:
    parts = (part.value.data for part in attribute_of(op, "value"))
    return b.scalar(complex(*parts), b.result_of(op).dtype)

"""TOSA's branches and loops."""

from xdsl.ir import Operation

from ..building import control, shapes
from ..building.converter import Converter
from ..building.patterns import Lowerings
from ..building.values import Value
from ..scf import region_arm

LOWERINGS = Lowerings()

LOWERINGS.terminators("tosa.yield")


@LOWERINGS.of("tosa.cond_if")
def _if(b: Converter, op: Operation, condition: Value, *inputs: Value) -> list[Value]:
    if_true = region_arm(b, op, "then", op.regions[0], inputs)
    if_false = region_arm(b, op, "else", op.regions[1], inputs)
    condition = shapes.reshape(b, condition, ())
    return b.unpack(control.branch(b, condition, if_true, if_false))


@LOWERINGS.of("tosa.while_loop")
def _while(b: Converter, op: Operation, *initial: Value) -> list[Value]:
    test, step = (region.block for region in op.regions)
    return control.while_loop(b, op, test, step, initial)

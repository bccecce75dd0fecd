"""`func`, with calls that verify in linear time and inside unknown ops."""

from collections.abc import Iterator
from typing import ClassVar

from xdsl.dialects import func
from xdsl.dialects.builtin import FlatSymbolRefAttrConstr, FunctionType, ModuleOp
from xdsl.ir import Operation
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from .amending import amended
from .signatures import Signature, Types
from .syntax import CustomOp, Properties


class CallOp(func.CallOp):
    """Its callee is checked by `bad_calls`, for the whole module at once."""

    def verify_(self) -> None:
        if (callee := self.properties.get("callee")) is None:
            raise VerifyException("it names no callee")
        if not FlatSymbolRefAttrConstr.verifies(callee):
            raise VerifyException(f"{callee} is not the name of a function")


def bad_calls(module: ModuleOp) -> Iterator[tuple[Operation, str]]:
    """Each call that does not fit a function of its module, with the reason."""
    scopes = [module]
    for scope in scopes:
        scopes += [op for op in scope.ops if isinstance(op, ModuleOp)]
        functions = [op for op in scope.ops if isinstance(op, func.FuncOp)]
        types = {op.sym_name.data: op.function_type for op in functions}
        for call in (op for function in functions for op in function.walk()):
            if isinstance(call, CallOp):
                used = FunctionType.from_lists(call.operand_types, call.result_types)
                if (type := types.get(call.callee.string_value())) is None:
                    yield call, f"the module has no function {call.callee}"
                elif type != used:
                    yield call, f"{call.callee} is {type}, but is called as {used}"


@irdl_op_definition
class ConstantOp(IRDLOperation):
    """A function as a value."""

    name = "func.constant"

    value = prop_def(FlatSymbolRefAttrConstr)
    result = result_def(FunctionType)
    traits = traits_def(Pure())

    assembly_format = "attr-dict $value `:` type($result)"


class _CalleeType(Signature):
    """The type of the first operand, a function that takes the others."""

    def parse(self, parser: Parser, count: int) -> tuple[Types, Types]:
        arguments, results = super().parse(parser, count)
        return [FunctionType.from_lists(arguments, results), *arguments], results

    def print(self, printer: Printer, op: Operation) -> None:
        printer.print_string(" : ")
        printer.print_attribute(op.operands[0].type)


@irdl_op_definition
class CallIndirectOp(CustomOp):
    name = "func.call_indirect"

    SIGNATURE: ClassVar[Signature] = _CalleeType()

    callee = operand_def(FunctionType)
    arguments = var_operand_def()
    res = var_result_def()

    @classmethod
    def parse_head(cls, parser: Parser, found: Properties) -> list[UnresolvedOperand]:
        return [parser.parse_unresolved_operand(), *parser.parse_op_args_list()]

    def print_head(self, printer: Printer, left: Properties) -> None:
        printer.print_string(" ")
        printer.print_operand(self.callee)
        printer.print_operands(self.arguments)


FUNC = amended(func.Func, [CallIndirectOp, CallOp, ConstantOp])

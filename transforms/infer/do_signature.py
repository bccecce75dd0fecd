"""DoSignature: `S-Prim-Add(x, 1)` becomes `Add(x, Cast(1, F32))`."""

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from ...dialect.applications import PrimitiveOp, apply_primitive
from ...dialect.faults import graph_of
from ...dialect.nodes import CallOp
from ...dialect.primitive import PrimitiveAttr
from ...dialect.version import in_version, version_of
from ...evaluator.abstract import AbstractFunction, PrimitiveTarget
from ...evaluator.errors import NotConstantError, PrimitiveError
from ...evaluator.inference.do_signature import (
    expand_signature,
    precision_of,
    wrapped_primitive,
)
from ..builder import Builder
from .informed import InformedPattern, untyped_cast


class ExpandDoSignature(InformedPattern):
    """Appends defaults and inserts casts. Waits if those depend on an unknown type."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if isinstance(op, PrimitiveOp):
            wrapper, operands = op.prim, tuple(op.operands)
        elif isinstance(op, CallOp):
            wrapper, operands = self._only_primitive(op.operands[0]), op.operands[1:]
        else:
            return
        if wrapper is None or (inner := wrapped_primitive(wrapper)) is None:
            return
        graph = graph_of(op)
        precision = None if graph is None else precision_of(graph)
        try:
            arguments = expand_signature(
                in_version(inner, version_of(op)), self.known(operands), precision
            )
        except (NotConstantError, PrimitiveError):
            # Inference has reported each type error in a node that can be reached.
            return
        b = Builder.before(op, rewriter)
        b.version = in_version(inner, b.version).version
        values: list[SSAValue] = []
        for argument in arguments:
            if argument.index is None:
                value = b.constant(argument.abstract.value)
            else:
                value = operands[argument.index]
            for dtype in argument.casts:
                value = untyped_cast(b, value, dtype)
            values.append(value)
        node = apply_primitive(inner, values, op.result.type, location=op.location)
        node.attributes.update(op.attributes)
        self.replace(op, b.add(node).result, rewriter)

    def _only_primitive(self, callee: SSAValue) -> PrimitiveAttr | None:
        function = self.values.get(callee)
        targets = function.targets if isinstance(function, AbstractFunction) else None
        match list(targets or ()):
            case [PrimitiveTarget(primitive=primitive)]:
                return primitive
            case _:
                return None

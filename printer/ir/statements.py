"""A node's line, its type lines and its comments."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache

from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from ...dialect import (
    FUNC,
    NONE,
    STRING,
    AmbiguousOp,
    ApplyOp,
    CallOp,
    CallTargetAttr,
    ClosureOp,
    ConstantOp,
    GraphOp,
    OpaqueAttr,
    PrimitiveAttr,
    Provenance,
    ReturnOp,
    TensorAttr,
    TupleAttr,
    marker_of,
)
from ...dialect.nodes import TARGETS, constant_of
from ...dialect.types import NONE_TYPE
from ...formats.ir import decorations, words
from ...formats.ir.decorations import Stamps
from ..layout import Layout
from . import text as raw
from .comments import comments
from .names import IrNames
from .tensors import LEFT_OUT
from .types import TypePrinter
from .value_printer import ValuePrinter, quoted_primitive, splits_again

_INDENT = " " * 6
_DEPEND = PrimitiveAttr("Depend")
_BARE_CALLEE = re.compile(r"(?:\[[A-Za-z]++\])?[^\s()\[\]{},:\"%$@]++")


class StatementPrinter:
    def __init__(self, layout: Layout, names: IrNames, types: TypePrinter) -> None:
        self._layout = layout
        self._names = names
        self._types = types
        self._values = ValuePrinter(types, self._graph_name)
        self._node_names = cache(names.node_names)
        self._none = ConstantOp(NONE, NONE_TYPE).result
        self.stamps = Stamps()

    def _graph_name(self, symbol: str) -> str:
        return self._names.of_symbol.get(symbol) or raw.graph_name(symbol)

    def lines(self, graph: GraphOp) -> Iterator[str]:
        for op in (*self._names.statements[graph], graph.return_op):
            if (marker := marker_of(op)) is not None:
                yield f"\n#------------------------> {marker}"
            yield from self._statement(op, graph)

    def _statement(self, op: Operation, graph: GraphOp) -> Iterator[str]:
        named = None if type(op) is ReturnOp else self._names.of[op.results[0]]
        about = Provenance.of(op.location) if named is None else named.about
        operands = self._layout.operands(op)
        meanings: list[str] = []
        if isinstance(op, ReturnOp):
            callee, suffix = "Return", self._values.callee(op.primitive)[1]
        elif isinstance(op, ApplyOp):
            callee, suffix = self._primitive(op.primitive, graph)
        elif isinstance(op, CallOp):
            meanings += self._meaning(0, operands[0], graph)
            callee, suffix = self._callee(operands.pop(0), op, graph)
        else:
            operands = [op.results[0], self._none]
            callee, suffix = self._primitive(_DEPEND, graph)
        for index, value in enumerate(operands, 1):
            meanings += self._meaning(index, value, graph)
        fitting = self._fitting(op, operands, about)
        listed = self._operands(operands, graph, fitting)
        suffix += about.extra(decorations.SUFFIX) or ""
        start = "" if named is None else f"%{named.number}({named.name}) = "
        yield f"  {start}{callee}({listed}){suffix}"
        yield from self._type_lines(op, operands, fitting)
        for comment in (*comments(about), *meanings):
            yield f"{_INDENT}# {comment}"

    def _fitting(
        self, op: Operation, operands: Sequence[SSAValue], about: Provenance
    ) -> dict[str, str]:
        """The node's decorations, if its types and constants are still as read."""
        if (stamp := about.extra(decorations.STAMP)) is None:
            return {}
        slots = [(value.type, type(value.owner) is ConstantOp) for value in operands]
        slots += ((result.type, False) for result in op.results)
        return dict(about.extras) if self.stamps.of(slots) == stamp else {}

    def _type_lines(
        self, op: Operation, operands: Sequence[SSAValue], fitting: dict[str, str]
    ) -> Iterator[str]:
        listed: list[str] = []
        for index, value in enumerate(operands):
            known = type(constant_of(value)) is TensorAttr
            tail = decorations.KNOWN_VALUE if known else ""
            tail = fitting.get(f"{decorations.TAIL}{index}", tail) if fitting else tail
            listed.append(self._types.text(value.type, tail))
        line = f"{_INDENT}: ({', '.join(listed)})"
        for result in op.results:
            tail = fitting.get(decorations.TAIL, "")
            line += f" -> ({self._types.text(result.type, tail)})"
        yield line
        if more := fitting.get(decorations.MORE):
            yield from (f"{_INDENT}: {one}" for one in more.split("\n"))

    def _operands(
        self, operands: Sequence[SSAValue], graph: GraphOp, fitting: dict[str, str]
    ) -> str:
        texts = [self._operand(value, graph) for value in operands]
        if not splits_again(texts) and not _are_told_apart(operands, texts):
            for index, value in enumerate(operands):
                if '"' in texts[index] and (constant := constant_of(value)) is not None:
                    texts[index] = self._values.escaped_operand(constant, value.type)
        for index, text in enumerate(texts) if fitting else ():
            if shown := fitting.get(f"{decorations.EXCERPT}{index}"):
                texts[index] = _with_excerpts(text, shown)
        return ", ".join(texts)

    def _operand(self, value: SSAValue, graph: GraphOp) -> str:
        op = value.owner
        if type(op) is ConstantOp:
            return self._values.operand(op.value, value.type)
        if type(op) is ClosureOp:
            return f"@{self._graph_name(op.symbol)}"
        if type(op) is AmbiguousOp:
            name = raw.node_name(op.reference.data)
            if not op.operands:
                return f"%para_{name}"
            first = self._names.of[self._layout.origin(op.operands[0])]
            return self._free(first.graph, name)
        named = self._names.of[value]
        if isinstance(value, BlockArgument) or named.graph is graph:
            return self._numbered(value, graph)
        return self._free(named.graph, named.name)

    def _numbered(self, value: SSAValue, graph: GraphOp) -> str:
        named = self._names.of[value]
        if not isinstance(value, BlockArgument):
            text = f"%{named.number}"
            return text if named.graph is graph else self._free(named.graph, text)
        alias = named.about.extra(decorations.ALIAS)
        name = named.name if alias is None else raw.node_name(alias)
        text = f"para{named.number}_{name}"
        return f"%{text}" if named.graph is graph else self._free(named.graph, text)

    def _free(self, owner: GraphOp, name: str) -> str:
        return f"$(@{self._graph_name(owner.symbol)}:{name})"

    def _meaning(self, index: int, value: SSAValue, graph: GraphOp) -> list[str]:
        """The `words.MEANING` comment that an operand needs, if any."""
        if type(op := value.owner) is AmbiguousOp and op.operands:
            listed = (self._numbered(v, graph) for v in self._layout.operands(op))
            return [f"Input {index} is one of ({', '.join(listed)})"]
        named = self._names.of.get(value)
        if named is not None and named.shared and named.graph is not graph:
            return [f"Input {index} is ({self._numbered(value, graph)})"]
        return []

    def _primitive(self, primitive: PrimitiveAttr, graph: GraphOp) -> tuple[str, str]:
        name, suffix = self._values.callee(primitive)
        if not suffix and name in self._names.parameters[graph]:
            return quoted_primitive(name), suffix
        return name, suffix

    def _callee(self, value: SSAValue, op: CallOp, graph: GraphOp) -> tuple[str, str]:
        constant = constant_of(value)
        if isinstance(constant, PrimitiveAttr):
            return self._primitive(constant, graph)
        if type(value.owner) is ClosureOp or isinstance(constant, SymbolRefAttr):
            return f"call {self._operand(value, graph)}", ""
        if constant is not None:
            return self._values.operand(constant, FUNC), ""
        text = self._called_parameter(value, graph) or self._operand(value, graph)
        return text + _hint(op.attributes.get(TARGETS)), ""

    def _called_parameter(self, value: SSAValue, graph: GraphOp) -> str | None:
        """A parameter that is called loses its prefix, if its name alone tells."""
        if not isinstance(value, BlockArgument) or not words.may_be_called(value.type):
            return None
        named = self._names.of[value]
        name, owner = named.name, named.graph
        if self._names.parameters[owner][name] > 1 or not _BARE_CALLEE.fullmatch(name):
            return None
        if owner is graph:
            return name
        return None if name in self._node_names(owner) else self._free(owner, name)


def _are_told_apart(operands: Sequence[SSAValue], texts: list[str]) -> bool:
    """Whether the type line is enough to find where each string ends."""
    return all(
        '"' not in text or (value.type == STRING and '", ' not in text[1:])
        for value, text in zip(operands, texts, strict=True)
    )


def _with_excerpts(text: str, shown: str) -> str:
    first, *rest = text.split(f"value={LEFT_OUT}")
    excerpts = shown.split(decorations.EXCERPT_SEPARATOR)
    if len(excerpts) != len(rest):
        return text
    return first + "".join(f"value={e}{r}" for e, r in zip(excerpts, rest, strict=True))


def _hint(targets: Attribute | None) -> str:
    texts: list[str] = []
    for target in targets if isinstance(targets, TupleAttr) else ():
        if isinstance(target, CallTargetAttr):
            name = f"@{raw.graph_name(target.graph_name.data)}"
            texts.append(f"Partial({name})" if target.partial else name)
        elif isinstance(target, OpaqueAttr):
            texts.append(raw.whole(raw.one_line(target.data)))
    if len(texts) > 1:
        return f"[@FuncUnion({', '.join(texts)})]"
    return f"[@{texts[0]}]" if texts else ""

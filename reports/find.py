"""The nodes of a primitive, a dtype, a layer or a source line."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue

from ..dialect.dtypes import DTYPES
from ..dialect.labels import counted, shorten, type_text, value_text
from ..dialect.layers import Phase, is_within, phase_of
from ..dialect.names import Names, arguments_of
from ..dialect.nodes import constant_of
from ..dialect.primitive import wrapped_name
from ..dialect.types import as_tensor, flattened_types, is_monad, without_ref
from ..transforms.analysis.selection import SelectionError, find_nodes, is_at_line
from .report import Line, Report, Site
from .stats import count_primitives, nodes_of, primitive_name, primitives_text

_PYTHON = ("PyExecute", "PyInterpret", "PyFunc")
"""What MindSpore leaves for the Python interpreter to run."""

_WIDTH = 60
"""How many characters an operand or a type may have in the text."""


@dataclass(frozen=True)
class FoundNode:
    site: Site
    primitive: str
    operands: tuple[str, ...]
    """The type of each, or its value if it is a constant. Monads are left out."""
    type: str


@dataclass(frozen=True)
class Found(Report):
    nodes: tuple[FoundNode, ...]
    primitives: dict[str, int]

    def lines(self) -> Iterator[Line]:
        graphs = {node.site.graph for node in self.nodes}
        if len(graphs) == 1:
            yield Line(f"In graph {self.nodes[0].site.graph}:", "faint")
        heading = None
        for node in self.nodes:
            site = node.site
            if heading != (site.within, site.position):
                heading = (site.within, site.position)
                if text := "  at ".join(filter(None, heading)):
                    yield Line(text, "strong")
                elif node is not self.nodes[0]:
                    yield Line("(no layer and no source line)", "strong")
            operands = ", ".join(shorten(text, _WIDTH) for text in node.operands)
            types = f"({operands}) -> {shorten(node.type, _WIDTH)}"
            graph = f"{site.graph}:" if len(graphs) > 1 else ""
            yield Line(f"    {graph}{site.node} : {types}")
        total = counted(len(self.nodes), "node")
        yield Line(f"{total}: {primitives_text(self.primitives)}".rstrip(": ") + ".")


def find(
    module: ModuleOp,
    node: str | None = None,
    *,
    primitive: str | Sequence[str] = (),
    dtype: str | Sequence[str] = (),
    layer: str | Sequence[str] = (),
    line: str | Sequence[str] = (),
    phase: Phase | None = None,
    python: bool = False,
) -> Found:
    """The nodes that meet every condition given, in the module's order.

    Several values of one condition are alternatives. `node` is a NODE of `anf why`,
    `dtype` is that of a result, and `python` keeps what falls back to Python.
    """
    names = Names()
    tests: list[Callable[[Operation], bool]] = []
    if node is not None:
        tests.append(set(find_nodes(module, node)).__contains__)
    if primitives := _each(primitive):
        tests.append(lambda op: _applies(op, primitives))
    if python:
        tests.append(lambda op: _applies(op, _PYTHON))
    if dtypes := {_element_type(name) for name in _each(dtype)}:
        tests.append(lambda op: _holds(op.results[0].type, dtypes))
    if layers := _each(layer):
        tests.append(lambda op: any(is_within(names.layers.of(op), p) for p in layers))
    if lines := [_file_and_line(text) for text in _each(line)]:
        tests.append(lambda op: any(is_at_line(op, *each) for each in lines))
    if phase is not None:
        tests.append(lambda op: phase_of(op) == phase)
    ops = [op for op in nodes_of(module) if all(test(op) for test in tests)]
    return Found(tuple(_found(op, names) for op in ops), count_primitives(ops))


def _each(values: str | Sequence[str]) -> Sequence[str]:
    return [values] if isinstance(values, str) else values


def _applies(op: Operation, patterns: Sequence[str]) -> bool:
    name = wrapped_name(primitive_name(op)).lower()
    wanted = (wrapped_name(p.removeprefix("PrimFunc_")).lower() for p in patterns)
    return any(fnmatchcase(name, pattern) for pattern in wanted)


def _element_type(name: str) -> Attribute:
    for dtype in DTYPES:
        if name.lower() in (dtype.name.lower(), dtype.short_name.lower()):
            return dtype.type
    known = [f"{dtype.short_name} or {dtype.name}" for dtype in DTYPES]
    raise SelectionError(f"no dtype is called '{name}'; there are:", known)


def _holds(type: Attribute, dtypes: set[Attribute]) -> bool:
    """Whether it is a scalar or a tensor of one of `dtypes`, or a tuple with one."""
    for part in flattened_types(type):
        tensor = as_tensor(without_ref(part))
        if (part if tensor is None else tensor.element_type) in dtypes:
            return True
    return False


def _file_and_line(text: str) -> tuple[str, int | None]:
    if parts := re.fullmatch(r"(.+):([0-9]{1,9})", text):
        return parts[1], int(parts[2])
    if text.isdigit():
        raise SelectionError(f"a line needs its file, as in net.py:{text}")
    return text, None


def _found(op: Operation, names: Names) -> FoundNode:
    data = (value for value in arguments_of(op) if not is_monad(value.type))
    operands = tuple(map(_operand_text, data))
    site = Site.of(op, names, own_code=True)
    return FoundNode(site, primitive_name(op), operands, type_text(op.results[0].type))


def _operand_text(value: SSAValue) -> str:
    constant = constant_of(value)
    return type_text(value.type) if constant is None else value_text(constant)

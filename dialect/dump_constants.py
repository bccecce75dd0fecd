"""The constants that a dump does not give exactly, each under a name.

`data0`, `data1`, ... are the tensors whose data it left out, and `float0`, `float1`,
... the floats that it printed with few digits. They are numbered in the module's order.
Each use has a name of its own, since two that print alike may differ.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from typing import TypeAlias

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation

from .applications import PrimitiveOp
from .constants import leaves, map_leaves
from .faults import describe
from .labels import value_text
from .layers import Layers
from .module import defined_graphs
from .nodes import constant_of
from .rounding import PrintedFloats, has_printed_floats, looks_rounded
from .tensors import TensorAttr

Slot: TypeAlias = tuple[Operation, int | str]
"""A node, and the index of an operand or the key of its primitive's attribute."""

_MAX_LISTED = 20


@dataclass(frozen=True, eq=False)
class DumpConstant:
    name: str
    value: Attribute
    """The scalar or tensor as the dump has it."""
    user: Operation
    key: int | str
    holder: Attribute
    """The whole operand or attribute: `value`, or a tuple around it."""
    position: int
    """Where `value` is among the `leaves` of `holder`."""

    def text(self, layers: Layers) -> str:
        """`float0: 1e+06, operand 2 of node %0 = Sub in graph f, at f.py:3: x - n`"""
        is_operand = isinstance(self.key, int)
        role = f"operand {int(self.key) + 1}" if is_operand else f"attribute {self.key}"
        where = describe(self.user, layers)
        return f"{self.name}: {value_text(self.value)}, {role} of {where}"


def left_out_constants(module: ModuleOp) -> list[DumpConstant]:
    """The tensors without data. Weights are parameters, and so are not among them."""
    return list(_find(module, "data", is_left_out))


def float_constants(module: ModuleOp) -> list[DumpConstant]:
    """Every float that came through a dump's text, rounded or not."""
    if not has_printed_floats(module):
        return []
    return list(_find(module, "float", lambda x: PrintedFloats.of(x) is not None))


def rounded_constants(module: ModuleOp) -> list[DumpConstant]:
    """The `float_constants` that count as rounded."""
    return [found for found in float_constants(module) if looks_rounded(found.value)]


def is_left_out(leaf: Attribute) -> bool:
    return isinstance(leaf, TensorAttr) and leaf.data is None


def listed(constants: list[DumpConstant]) -> tuple[str, ...]:
    """A line for each, up to a screenful."""
    layers, more = Layers(), len(constants) - _MAX_LISTED
    lines = tuple(constant.text(layers) for constant in constants[:_MAX_LISTED])
    return (*lines, f"... and {more:,} more") if more > 0 else lines


def with_values(values: Mapping[DumpConstant, Attribute]) -> dict[Slot, Attribute]:
    """What each slot holds once these constants have these values."""
    groups: dict[Slot, list[DumpConstant]] = defaultdict(list)
    for constant in values:
        groups[constant.user, constant.key].append(constant)

    def filled(group: list[DumpConstant]) -> Attribute:
        new, positions = {c.position: values[c] for c in group}, count()
        return map_leaves(group[0].holder, lambda old: new.get(next(positions), old))

    return {slot: filled(group) for slot, group in groups.items()}


def _find(
    module: ModuleOp, prefix: str, wanted: Callable[[Attribute], bool]
) -> Iterator[DumpConstant]:
    numbers = count()
    # Readers share attributes, so most are searched once.
    hits: dict[int, list[tuple[int, Attribute]]] = {}
    for graph in defined_graphs(module).values():
        for op in graph.block.ops:
            for key, holder in _slots(op):
                if id(holder) not in hits:
                    found = enumerate(leaves(holder))
                    hits[id(holder)] = [pair for pair in found if wanted(pair[1])]
                for position, leaf in hits[id(holder)]:
                    name = f"{prefix}{next(numbers)}"
                    yield DumpConstant(name, leaf, op, key, holder, position)


def _slots(op: Operation) -> Iterable[tuple[int | str, Attribute]]:
    for index, operand in enumerate(op.operands):
        if (value := constant_of(operand)) is not None:
            yield index, value
    if isinstance(op, PrimitiveOp):
        yield from op.prim.attrs.items()

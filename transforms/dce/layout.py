"""Which dead parameters and tuple slots can go, and what that does to types.

Functions that one call can reach must keep taking the same arguments, and tuples that
one read can reach must keep the same slots. So a position goes only if it is dead in
all of them.
"""

from collections.abc import Iterable, Iterator
from itertools import chain

from xdsl.ir import Attribute

from ...dialect import ListType
from ...dialect.types import element_types, sequence_type
from ..analysis.flow import TRACKED, USED, WHOLE, Flow
from ..analysis.program import CALL, OPAQUE


class _Sets:
    """Disjoint sets of numbers. A number that was never joined is on its own."""

    def __init__(self) -> None:
        self._parents: dict[int, int] = {}

    def find(self, item: int) -> int:
        parents, root = self._parents, item
        while (parent := parents.get(root)) is not None:
            root = parent
        while item != root:
            parents[item], item = root, parents[item]
        return root

    def link(self, child: int, root: int) -> None:
        """Joins two different sets, given by their roots."""
        self._parents[child] = root

    def __iter__(self) -> Iterator[int]:
        return iter(list(self._parents))


class Layout:
    """`joined` pairs further values that must have one type."""

    def __init__(self, flow: Flow, joined: Iterable[tuple[int, int]]) -> None:
        self._flow = flow
        self._positions, self._shapes = _Sets(), _Sets()
        self._slots = {
            site: dict(slots)
            for site, slots in flow.slots.items()
            if slots and not flow.is_summary(site)
        }
        self._foreign: list[int] = []
        """Parameters that share an operand with a callee that we cannot see."""
        self._types: dict[tuple[int, int], tuple[Attribute, Attribute]] = {}

        pairs = [*joined, *self._join_positions()]
        pairs += [
            (source, value)
            for value, inputs in flow.inputs.items()
            if flow.flags[value] & TRACKED
            for source in inputs
        ]
        fixed = [
            value
            for group in chain(pairs, map(dict[int, int].values, self._slots.values()))
            for value in group
            if flow.flags[value] & WHOLE or flow.kinds[value] == OPAQUE
        ]
        self._unify(pairs)
        self._sizes = self._tuple_sizes(fixed)
        self._freeze(fixed)
        self._kept_positions = self._find_kept_positions()
        self._renumbering = {
            shape: {old: new for new, old in enumerate(sorted(slots))}
            for shape, slots in self._slots.items()
        }

    def keeps(self, parameter: int) -> bool:
        flow = self._flow
        return (
            bool(flow.flags[parameter] & USED)
            or parameter in flow.pinned
            or self._positions.find(parameter) in self._kept_positions
        )

    def slots_of(self, value: int) -> dict[int, int] | None:
        """The new index of each slot that stays, or None if the layout is fixed."""
        return self._renumbering.get(self._shapes.find(value))

    def size_of(self, value: int) -> int:
        """How many slots a value that has `slots_of` had."""
        return self._sizes[self._shapes.find(value)]

    def element_of(self, value: int, slot: int) -> int | None:
        """A value with the layout of what `value` holds in `slot`, if that changes."""
        return self._slots.get(self._shapes.find(value), {}).get(slot)

    def retyped(self, type: Attribute, value: int | None) -> Attribute:
        """`type` with the slots removed that `value` loses. Unchanged, it is itself."""
        if value is None or (shape := self._shapes.find(value)) not in self._slots:
            return type
        if (known := self._types.get((id(type), shape))) is None:
            known = self._types[id(type), shape] = type, self._retyped(type, shape)
        return known[1]

    def _retyped(self, type: Attribute, shape: int) -> Attribute:
        old, slots = element_types(type), self._slots[shape]
        if old is None or len(old) != self._sizes[shape]:
            return type
        new = [self.retyped(old[i], slots[i]) for i in self._renumbering[shape]]
        if len(new) == len(old) and all(a is b for a, b in zip(old, new, strict=True)):
            return type
        return sequence_type(new, isinstance(type, ListType))

    def _join_positions(self) -> list[tuple[int, int]]:
        """Joins the parameters that one operand is bound to; gives the pairs."""
        flow = self._flow
        parameters: list[tuple[int, int]] = []
        results: list[tuple[int, int]] = []
        for site, callees in flow.callees.items():
            count = len(flow.operands[site]) - 1
            known = [callee for callee in callees if callee >= 0]
            for callee in known[1:]:
                parameters += [(known[0] + i, callee + i) for i in range(count)]
            if known and len(known) < len(callees):
                self._foreign += range(known[0], known[0] + count)
            if flow.kinds[site] == CALL and not flow.flags[site] & USED:
                results += [(site, callee + count) for callee in known]
        for summary, member in flow.summarised:
            count = flow.unbound(summary)
            parameters += [(summary + i, member + i) for i in range(count)]
            results.append((summary + count, member + count))
        for pair in parameters:
            first, second = map(self._positions.find, pair)
            if first != second:
                self._positions.link(second, first)
        return parameters + results

    def _find_kept_positions(self) -> set[int]:
        flow, find = self._flow, self._positions.find
        members = [m for child in self._positions for m in (child, find(child))]
        needed = [m for m in members if flow.flags[m] & USED or m in flow.pinned]
        return set(map(find, needed + self._foreign))

    def _unify(self, pairs: list[tuple[int, int]]) -> None:
        """Gives each pair one shape, and so too whatever they hold in the same slot."""
        shapes, slots = self._shapes, self._slots
        while pairs:
            child, root = map(shapes.find, pairs.pop())
            if child == root:
                continue
            if len(slots.get(child, ())) > len(slots.get(root, ())):
                child, root = root, child
            shapes.link(child, root)
            for slot, element in slots.pop(child, {}).items():
                if (other := slots[root].setdefault(slot, element)) != element:
                    pairs.append((element, other))

    def _tuple_sizes(self, fixed: list[int]) -> dict[int, int]:
        """The size of each shape's tuples. Adds to `fixed` those that cannot change."""
        flow = self._flow
        sizes: dict[int, int] = {}
        for value, sources in flow.sources.items():
            if value in sources and flow.is_tuple(value):
                size = len(flow.operands[value])
                if sizes.setdefault(self._shapes.find(value), size) != size:
                    fixed.append(value)
            if flow.flags[value] & WHOLE or min(sources, default=0) < 0:
                fixed.append(value)
        fixed += [flow.operands[read][0] for read in flow.misread]
        fixed += [*flow.pinned, *self._foreign]
        return sizes

    def _freeze(self, fixed: list[int]) -> None:
        while fixed:
            fixed += self._slots.pop(self._shapes.find(fixed.pop()), {}).values()

"""Which dead parameters and tuple slots can go, and what that does to types.

Functions that one call can reach must keep taking the same arguments, and tuples that
one read can reach must keep the same slots:

    %f = switch(%c, @uses_x, @ignores_x)        %t = switch(%c, %first, %second)
    %f(%x)                                      %t[1]

So this is unification. Parameters that one operand is bound to form a class, and so do
tuples that flow together. A position goes only if it is dead in all of its class.
"""

from collections.abc import Iterable
from itertools import chain
from operator import is_
from typing import TypeAlias

from xdsl.ir import Attribute
from xdsl.utils.disjoint_set import DisjointSet

from ...dialect import ListType
from ...dialect.literals import SequenceAttr
from ...dialect.types import element_types, sequence_type
from ..analysis.flow_facts import TRACKED, USED, WHOLE, FlowFacts
from ..analysis.program import CALL, OPAQUE

_Pairs: TypeAlias = list[tuple[int, int]]


def _classes_over(values: Iterable[int]) -> tuple[DisjointSet[int], set[int]]:
    members = set(values)
    return DisjointSet(list(members)), members


class Layout:
    """The positions that stay. `joined` pairs more values that must have one type."""

    def __init__(self, flow: FlowFacts, joined: Iterable[tuple[int, int]]) -> None:
        self._flow = flow
        self._foreign: list[int] = []
        """Parameters that share an operand with a callee that we cannot see."""
        parameters, results = self._bound_together()
        self._kept_for_others = self._needed_by_class(parameters)

        self._slots = {
            site: dict(slots)
            for site, slots in flow.slots.items()
            if slots and not flow.is_summary(site)
        }
        """For each class of tuples that can shrink, an element of each live slot."""
        self._class_of: dict[int, int] = {}
        """For each value that holds such a tuple, its key in `_slots`."""
        self._sizes: dict[int, int] = {}
        if self._slots:
            self._classify_tuples([*joined, *parameters, *results])
        self._renumbering = {
            key: {old: new for new, old in enumerate(sorted(slots))}
            for key, slots in self._slots.items()
        }
        self._types: dict[tuple[int, int], tuple[Attribute, Attribute]] = {}

    def keeps(self, parameter: int) -> bool:
        flow = self._flow
        return (
            bool(flow.flags[parameter] & USED)
            or parameter in flow.pinned
            or parameter in self._kept_for_others
        )

    def shrinks(self, value: int) -> bool:
        """Whether it holds a tuple that is free to lose slots."""
        return value in self._class_of

    def slots_of(self, value: int) -> dict[int, int] | None:
        """The new index of each slot that stays, or None unless `value` shrinks."""
        return self._renumbering.get(self._class_of.get(value, -1))

    def size_of(self, value: int) -> int:
        """How many slots a value that shrinks had."""
        return self._sizes[self._class_of[value]]

    def element_of(self, value: int, slot: int) -> int | None:
        """A value with the layout of what `value` holds in `slot`, if that changes."""
        return self._slots.get(self._class_of.get(value, -1), {}).get(slot)

    def retyped(self, type: Attribute, value: int | None) -> Attribute:
        """`type` with the slots removed that `value` loses. Unchanged, it is itself."""
        if value is None or (key := self._class_of.get(value)) is None:
            return type
        if (known := self._types.get((id(type), key))) is None:
            known = self._types[id(type), key] = type, self._retyped(type, key)
        return known[1]

    def _retyped(self, type: Attribute, key: int) -> Attribute:
        old, slots = element_types(type), self._slots[key]
        if old is None or len(old) != self._sizes[key]:
            return type
        new = [self.retyped(old[i], slots[i]) for i in self._renumbering[key]]
        if len(new) == len(old) and all(map(is_, old, new)):
            return type
        return sequence_type(new, isinstance(type, ListType))

    def shrunk(self, constant: Attribute, value: int | None) -> Attribute:
        """Likewise for the `constant` that `value` holds."""
        if value is None or (slots := self.slots_of(value)) is None:
            return constant
        if not isinstance(constant, SequenceAttr) or len(constant) != self.size_of(
            value
        ):
            return constant
        new = [self.shrunk(constant.data[i], self.element_of(value, i)) for i in slots]
        if len(new) == len(constant) and all(map(is_, new, constant)):
            return constant
        return type(constant)(tuple(new))

    # Parameters.

    def _bound_together(self) -> tuple[_Pairs, _Pairs]:
        """Pairs of parameters that share an operand, and of results of one call."""
        flow = self._flow
        parameters: _Pairs = []
        results: _Pairs = []
        for site, callees in flow.callees.items():
            count = len(flow.operands[site]) - 1
            known = [callee for callee in callees if callee >= 0]
            for callee in known[1:]:
                parameters += [(known[0] + i, callee + i) for i in range(count)]
            if known and len(known) < len(callees):
                self._foreign += range(known[0], known[0] + count)
            if flow.kinds[site] == CALL and not flow.flags[site] & USED:
                results += [(site, flow.result_of(callee)) for callee in known]
        for summary, member in flow.summarised:
            count = flow.unbound(summary)
            parameters += [(summary + i, member + i) for i in range(count)]
            results.append((flow.result_of(summary), flow.result_of(member)))
        return parameters, results

    def _needed_by_class(self, pairs: _Pairs) -> set[int]:
        """The parameters whose class has a member that must stay."""
        flow = self._flow
        classes, members = _classes_over(chain(self._foreign, *pairs))
        for pair in pairs:
            classes.union(*pair)
        needed = [m for m in members if flow.flags[m] & USED or m in flow.pinned]
        kept = set(map(classes.find, needed + self._foreign))
        return {member for member in members if classes.find(member) in kept}

    # Tuples.

    def _classify_tuples(self, pairs: _Pairs) -> None:
        flow, slots = self._flow, self._slots
        pairs += [
            (source, value)
            for value, inputs in flow.inputs.items()
            if flow.flags[value] & TRACKED
            for source in inputs
        ]
        elements = (site.values() for site in slots.values())
        classes, members = _classes_over(chain(slots, *pairs, *elements))
        self._unify(classes, pairs)
        keys = {member: classes.find(member) for member in members}
        self._freeze(keys, self._fixed(keys))
        self._class_of = {member: key for member, key in keys.items() if key in slots}

    def _unify(self, classes: DisjointSet[int], pairs: _Pairs) -> None:
        """Puts each pair in one class, and also what they hold in the same slot."""
        slots = self._slots
        while pairs:
            larger, smaller = map(classes.find, pairs.pop())
            if len(slots.get(smaller, ())) > len(slots.get(larger, ())):
                larger, smaller = smaller, larger
            if not classes.union_left(larger, smaller):
                continue
            for slot, element in slots.pop(smaller, {}).items():
                if (other := slots[larger].setdefault(slot, element)) != element:
                    pairs.append((element, other))

    def _fixed(self, keys: dict[int, int]) -> list[int]:
        """The values whose layout something depends on. It notes the classes' sizes."""
        flow = self._flow
        fixed = [*flow.pinned, *self._foreign]
        fixed += [flow.operands[read][0] for read in flow.misread]
        for value, key in keys.items():
            sources = flow.sources.get(value, ())
            is_unknown = flow.kinds[value] == OPAQUE or min(sources, default=0) < 0
            if is_unknown or flow.flags[value] & WHOLE:
                fixed.append(value)
            if value in sources and flow.is_tuple(value):
                size = len(flow.operands[value])
                if self._sizes.setdefault(key, size) != size:
                    fixed.append(value)
        return fixed

    def _freeze(self, keys: dict[int, int], fixed: list[int]) -> None:
        """A tuple that cannot change cannot have elements that change either."""
        while fixed:
            fixed += self._slots.pop(keys.get(fixed.pop(), -1), {}).values()

"""Makes the `scf.while` of a loop.

    %i1, %w1, %y = scf.while (%i = %start, %w = %weight) {
      ...                                  one iteration, from the header on
      scf.condition(%again) %next, %written, %left_with
    } do {
      scf.yield %next, %written
    }

The loop carries the header's arguments that change, and its Refs. What its exits
need are further results.
"""

from collections.abc import Callable
from dataclasses import replace

from xdsl.dialects import scf
from xdsl.ir import Attribute, Block, Region, SSAValue

from ....dialect import UNKNOWN, RefType
from ....dialect.types import element_types
from ...analysis.control_flow import Loop
from ...builder.inference import common_type
from .emitter import Emitter
from .joins import Jumps, Outflow, as_flag, was_taken
from .values import (
    Cell,
    Refusal,
    Static,
    Traced,
    View,
    cell_of,
    is_data,
    is_same,
    leaves,
    map_parts,
    opened,
    plain_type,
)


class While(Outflow):
    def __init__(self, emitter: Emitter, loop: Loop) -> None:
        super().__init__(emitter)
        self._header, self._invariants = loop.header, set(loop.invariants)
        self._block = Block()
        self._store = dict(emitter.store)
        self._initial: list[SSAValue] = []
        self._passed: list[SSAValue] = []
        """The operands of the `scf.condition`."""
        self._arguments: dict[Cell, SSAValue] = {}
        """What each cell holds when an iteration starts."""

    def build(self, start: Traced, iterate: Callable[[Traced], Jumps]) -> Jumps:
        """`iterate` traces one iteration. The result is the jumps out of the loop."""
        emitter = self.emitter
        assert isinstance(start, tuple)
        current = tuple(
            value
            if argument in self._invariants
            else self._carried(value, argument.type)
            for argument, value in zip(self._header.arguments, start, strict=True)
        )
        outer = {cell: self._carry(emitter.store[cell]) for cell in _cells_in(start)}
        self._store.update(outer)
        self._arguments.update(outer)
        read_before, emitter.read_cells = emitter.read_cells, set()
        with emitter.at(self._block, self._store):
            jumps = iterate(current)
            again = as_flag(emitter, was_taken(emitter, jumps, self._header))
            if (back := jumps.pop(self._header, None)) is None or not jumps:
                raise Refusal("the loop never ends")
            self._pass_back(current, back.arguments)
            self._check_aliases()
        emitter.read_cells |= read_before
        for cell, argument in outer.items():
            result = self._pass(self._store[cell])
            if self._store[cell] is not argument:
                emitter.store[cell] = result
        carried = len(self._passed)
        exits = {
            target: replace(
                jump,
                arguments=map_parts(self._passed_out, jump.arguments),
                flag=self._pass(jump.flag) if jump.flag and len(jumps) > 1 else None,
            )
            for target, jump in jumps.items()
        }
        with emitter.at(self._block, self._store):
            emitter.add(scf.ConditionOp(emitter.test(again), *self._passed))
        types = [value.type for value in self._passed]
        after = Block(arg_types=types)
        after.add_op(scf.YieldOp(*after.args[:carried]))
        op = scf.WhileOp(self._initial, types, Region(self._block), Region(after))
        return self.resolve(exits, list(emitter.add(op)))

    def _carry(self, initial: SSAValue) -> SSAValue:
        self._initial.append(initial)
        return self._block.insert_arg(initial.type, len(self._block.args))

    def _carried(self, value: Traced, declared: Attribute) -> Traced:
        """`value` as an iteration sees it, under the type that fits all of them."""
        if isinstance(value := opened(value), tuple):
            types = element_types(declared) or [UNKNOWN] * len(value)
            if len(types) != len(value):
                raise Refusal("the loop changes the length of a tuple")
            return tuple(map(self._carried, value, types))
        if isinstance(value, Static) and not value.is_data:
            return value
        initial = self.emitter.data(value)
        if is_data(declared):
            type = plain_type(common_type([initial.type, plain_type(declared)]))
            initial = self.emitter.cast(initial, type)
        argument = self._carry(initial)
        if not isinstance(value, Cell | View) and not isinstance(declared, RefType):
            return argument
        sources = [cell_of(value)] if isinstance(value, Cell | View) else []
        with self.emitter.at(self._block, self._store):
            cell = self.emitter.new_cell(argument, sources)
        self._arguments[cell] = argument
        return cell

    def _pass_back(self, current: tuple[Traced, ...], following: Traced) -> None:
        assert isinstance(following, tuple)
        for argument, old, new in zip(
            self._header.arguments, current, following, strict=True
        ):
            if argument in self._invariants:
                continue
            olds, news = list(leaves(old)), list(leaves(new))
            if len(olds) != len(news):
                raise Refusal("the loop changes the length of a tuple")
            for before, after in zip(olds, news, strict=True):
                self._pass_leaf(before, after)

    def _pass_leaf(self, before: Traced, after: Traced) -> None:
        if isinstance(before, Static):
            if not is_same(before, after):
                raise Refusal("the loop carries what is no tensor or number")
            return
        value, type = self.emitter.data(after), self._initial[len(self._passed)].type
        if plain_type(common_type([value.type, type])) != type:
            raise Refusal("the loop changes the type of a value")
        self._pass(self.emitter.cast(value, type))
        source = cell_of(after) if isinstance(after, Cell | View) else None
        if isinstance(before, Cell) and source in self._arguments:
            self.emitter.note_aliases(before, [source])

    def _check_aliases(self) -> None:
        """A write in one iteration comes before every read in the next."""
        emitter, cells = self.emitter, set(self._arguments)
        for cell, at_start in self._arguments.items():
            if self._store[cell] is not at_start:
                emitter.outdate(cell.may_alias & cells, emitter.read_cells)

    def _pass(self, value: SSAValue, *sources: Traced) -> SSAValue:
        self._passed.append(value)
        return self.reserve(value, *sources)

    def _passed_out(self, value: Traced) -> Traced:
        if not self.is_inside(value, self._block):
            return value
        with self.emitter.at(self._block, self._store):
            return self._pass(self.emitter.data(value), value)


def _cells_in(value: Traced) -> list[Cell]:
    cells: dict[Cell, None] = {}

    def note(part: Traced) -> Traced:
        if isinstance(part, Cell | View):
            cells[cell_of(part)] = None
        return part

    map_parts(note, value)
    return list(cells)

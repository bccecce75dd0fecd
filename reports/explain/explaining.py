"""Puts an explanation together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument, Operation

from ...dialect import (
    AbsentAttr,
    CallOp,
    ClosureOp,
    ConstantOp,
    Provenance,
    RefType,
    SourceLine,
    SwitchLayerOp,
    SwitchOp,
    error_text_of,
    type_of,
)
from ...dialect.labels import counted, type_text
from ...dialect.layers import phase_of
from ...dialect.names import Names, arguments_of, is_node, operation_name, place_of
from ...dialect.sources import Place, graph_of, is_definition, is_library, users_line
from ...dialect.types import as_tensor, shape_of_type, without_ref
from ..report import Site
from .error_text import message_in, traceback_in
from .layers import StackLayers
from .origins import elements_of, first_untyped, producer_of
from .report import Explanation, Operand, Suspect
from .stack import Frame, Value, frames_of, receiver_of

if TYPE_CHECKING:
    from .replay import Replay

_ABSENT = "a value that the dump does not hold"
_MAX_ELEMENTS = 8
"""A longer tuple is not listed by element."""


def explain(module: ModuleOp, *, all_frames: bool = False) -> Explanation:
    """Where and why the compilation that left `module` failed.

    Its text folds the frames of libraries, unless `all_frames` is set.
    """
    text = error_text_of(module) or ""
    message = message_in(text)
    if frames := frames_of(module):
        report = _Failure(module, frames).explanation(message)
    else:
        lines = traceback_in(text)
        folded = _folded([not is_library(line.file) for line in lines])
        report = Explanation(message, tuple(map(Site.at, lines)), folded=folded)
    return replace(report, folded=()) if all_frames else report


def _folded(is_users: Sequence[bool]) -> tuple[int, ...]:
    """The frames of libraries. Where there are no others, the last is kept."""
    indexes = tuple(index for index, own in enumerate(is_users) if not own)
    return indexes if any(is_users) else indexes[:-1]


class _Failure:
    """Describes the nodes and values of one stack."""

    def __init__(self, module: ModuleOp, frames: list[Frame]) -> None:
        self._frames = frames
        self._names = Names()
        self._layers = StackLayers(module, frames, self._names.layers)

    @cached_property
    def _replay(self) -> Replay:
        """Most files need no inference, and its rules take long to import."""
        from .replay import Replay

        return Replay()

    def explanation(self, message: str | None) -> Explanation:
        last = self._frames[-1]
        latest = {frame.op: frame for frame in self._frames}
        marked = [frame for frame in self._frames if latest[frame.op] is frame]
        users = _users_frame(last)
        untyped = first_untyped(last.node)
        cause = self._cause(untyped) if message is None else None
        layer = self._layers.of_frame(last) or self._weights_layer(last)
        waited_for = user_call = None
        if untyped is not None and untyped.op is not None:
            waited_for = self._suspect(untyped.op, untyped.frame)
        if users is not None and users is not last:
            user_call = self._suspect(users.op, users)
        has_cause = message is not None or cause is not None
        return Explanation(
            message,
            frames=tuple(self._site(frame.op, frame) for frame in marked),
            diagnosis=cause,
            failing=self._suspect(last.op, last),
            first_untyped=waited_for,
            user_call=user_call,
            layer=layer,
            layer_class=self._layers.classes.get(layer),
            notes=() if has_cause else tuple(_without_cause(last, untyped)),
            folded=_folded([frame.is_users for frame in marked]),
        )

    def _cause(self, untyped: Value | None) -> str | None:
        from .causes import find_cause

        return find_cause(self._frames, untyped, self._replay)

    def _weights_layer(self, frame: Frame) -> str | None:
        """The owner of a weight that a library's node reads, where no scope tells."""
        producers = () if frame.is_users else map(producer_of, frame.node.operands)
        weights = (v for v in producers if isinstance(v.ssa.type, RefType))
        return next(filter(None, map(self._layers.of_value, weights)), None)

    def _suspect(self, op: Operation, frame: Frame) -> Suspect:
        node = frame.value((*op.results, *op.operands)[0])
        is_raise = operation_name(op) == "raise"  # Its operands are the message.
        operands = () if is_raise else map(frame.value, arguments_of(op))
        receiver = receiver_of(node)
        return Suspect(
            self._site(op, frame),
            tuple(map(self._with_elements, operands)),
            tuple(map(self._result, frame.branches(node))),
            receiver and self._operand(receiver),
        )

    def _result(self, branch: Frame) -> Operand:
        result = self._operand(producer_of(branch.node))
        site = self._site(branch.op, branch)
        return result if site.file is None else replace(result, origin=site)

    def _with_elements(self, value: Value) -> Operand:
        elements = elements_of(value)
        if len(elements) > _MAX_ELEMENTS or not any(map(_is_tensor, elements)):
            elements = []
        operand = self._operand(value)
        return replace(operand, elements=tuple(map(self._operand, elements)))

    def _operand(self, value: Value) -> Operand:
        op, type = value.op, value.ssa.type
        if isinstance(op, ConstantOp):
            type = type_of(op.value) if value.is_untyped else type
            if isinstance(op.value, AbsentAttr):
                return Operand(_ABSENT, type_text(type), None)
        if isinstance(op, ConstantOp | ClosureOp):
            return Operand(self._names.operand(value.ssa), type_text(type), None)
        label = self._names.label(place_of(value.ssa))
        origin = self._origin(producer_of(value))
        is_whole = _is_tensor(value) and not value.frame.round
        if is_whole or not (value.is_data or value.is_untyped):
            return Operand(label, type_text(type), origin)
        inferred, known = self._replay.describe(value)
        is_stale = inferred is None and value.frame.round > 0 and not value.is_untyped
        type = inferred or type
        return Operand(label, type_text(type), origin, known, first_round=is_stale)

    def _origin(self, producer: Value) -> Site | None:
        if producer.op is not None and not is_node(producer.op):
            return None
        place = place_of(producer.ssa)
        site = self._site_at(_origin_line(producer), place, producer.frame)
        return replace(site, layer=self._layers.of_value(producer))

    def _site(self, place: Place, frame: Frame) -> Site:
        return self._site_at(Provenance.of(place.location).source, place, frame)

    def _site_at(self, line: SourceLine | None, place: Place, frame: Frame) -> Site:
        """With the graph's name as the file has it, shared or not."""
        graph, name = graph_of(place), self._names.graph(place)
        if graph is not None and name == self._names.short(graph):
            name = graph.graph_name
        site = Site.at(line, name, self._names.label(place))
        return replace(site, layer=self._layers.of_frame(frame), phase=phase_of(place))


def _users_frame(frame: Frame) -> Frame | None:
    return next((outer for outer in frame.outwards() if outer.is_users), None)


def _is_tensor(value: Value) -> bool:
    """Whether the file gives it as a tensor with its shape."""
    tensor = as_tensor(without_ref(value.ssa.type))
    return tensor is not None and shape_of_type(tensor) is not None


def _origin_line(producer: Value) -> SourceLine | None:
    """Its own line or `def` in the user's code, else the user's call that led to it."""
    place = place_of(producer.ssa)
    line, graph = Provenance.of(place.location).source, graph_of(place)
    is_weight = isinstance(producer.ssa.type, RefType)
    if line is None and graph and isinstance(place, BlockArgument) and not is_weight:
        head = graph.provenance.source
        line = head if head and is_definition(head) else None
    if line is not None and not is_library(line.file):
        return line
    if is_weight:
        return None
    users = producer.frame.caller and _users_frame(producer.frame.caller)
    return users.line if users else line


def _without_cause(last: Frame, untyped: Value | None) -> Iterator[str]:
    """Where it stopped, which is all that the file tells."""
    callee = last.node.operands[0].op if isinstance(last.op, CallOp) else None
    if untyped is None and isinstance(callee, SwitchOp | SwitchLayerOp):
        yield (
            "It stopped at a choice between branches, which must all give the same"
            " types and shapes."
        )
    elif untyped is None and isinstance(callee, ClosureOp):
        name = operation_name(last.op).removeprefix("call ")
        count = counted(len(arguments_of(last.op)), "argument")
        yield f"It stopped on entering {name}, with {count}."
    if (line := _last_users_line(last)) is None:
        yield "No line of your own code is on the stack."
    else:
        yield f"Your last line: {Site.at(line).position}"


def _last_users_line(last: Frame) -> SourceLine | None:
    """That of a frame or, once calls are inlined, of a node's trail or its function."""
    if (users := _users_frame(last)) is not None:
        return users.line
    places = (place for frame in last.outwards() for place in (frame.op, frame.graph))
    lines = filter(None, map(users_line, places))
    return next((line for line in lines if not is_library(line.file)), None)

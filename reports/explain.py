"""A failed compilation as a Python-style traceback."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from ..dialect import (
    ClosureOp,
    ConstantOp,
    GraphOp,
    Provenance,
    RefType,
    SourceLine,
    error_text_of,
)
from ..dialect.labels import shorten, type_text
from ..dialect.names import Names, arguments_of, place_of
from ..dialect.sources import Place, graph_of, is_definition, is_library
from .error_text import message_in, traceback_in
from .failure import Failure
from .report import Line, Report, Site

_WIDTH = 160
"""Where a constant or a type is cut short in the text form."""


@dataclass(frozen=True)
class Operand:
    value: str
    type: str
    origin: Site | None
    """The node that made it, or the parameter that it is. A constant has none."""

    def lines(self, heading: str) -> Iterator[Line]:
        value, type = (shorten(text, _WIDTH) for text in (self.value, self.type))
        yield Line(f"  {heading}: {value} : {type}")
        if self.origin is not None and self.origin.position:
            yield Line(f"    from {self.origin.position}", "faint")


@dataclass(frozen=True)
class Suspect:
    """A node with its operands."""

    site: Site
    operands: tuple[Operand, ...]
    branches: tuple[Operand, ...] = ()
    """Where it calls a switch: what each branch gives, with its return as origin."""

    def lines(self, heading: str) -> Iterator[Line]:
        yield Line("")
        yield Line(f"{heading}: {self.site.node}, in {self.site.graph}", "strong")
        if self.site.position:
            yield Line(f"  at {self.site.position}")
        for number, operand in enumerate(self.operands, 1):
            yield from operand.lines(f"operand {number}")
        for branch in self.branches:
            yield from branch.lines("a branch gives")


@dataclass(frozen=True)
class Explanation(Report):
    message: str | None
    """The error text, if the file has it."""
    frames: tuple[Site, ...]
    """The outermost call first, and the failing node last."""
    diagnosis: str | None = None
    """What this package finds wrong, where the file has no error text."""
    failing: Suspect | None = None
    first_untyped: Suspect | None = None
    """What the failing node waits for, if it has an untyped operand."""

    def lines(self) -> Iterator[Line]:
        if not self.frames and self.message is None:
            yield Line("No failure is recorded here: no marked node and no error text.")
            return
        if self.frames:
            yield Line("Traceback (most recent call last; > marks your own code):")
        for frame in self.frames:
            yield from _frame_lines(frame)
        if self.message is not None:
            lines = f"Error: {self.message}".split("\n")
            yield from (Line(line, "bad") for line in lines)
        elif self.diagnosis is not None:
            yield Line(
                f"Error (inferred; the file has no text): {self.diagnosis}", "bad"
            )
        else:
            yield Line(
                "The file has no error text, and no inference rule objects.", "bad"
            )
        if self.failing is not None:
            yield from self.failing.lines("Failing node")
        elif self.frames:
            yield Line("No node is marked; the traceback is that of the error text.")
        else:
            yield Line("The file does not say where: no marked node and no traceback.")
        if self.first_untyped is not None:
            heading = "First untyped node that it needs (often the real fault)"
            yield from self.first_untyped.lines(heading)


def explain(module: ModuleOp) -> Explanation:
    """Where and why the compilation that left `module` failed."""
    text = error_text_of(module) or ""
    message, failure = message_in(text), Failure(module)
    if not failure.stack:
        return Explanation(message, tuple(map(Site.at, traceback_in(text))))
    names = Names()
    untyped = failure.first_untyped(failure.stack[-1])
    return Explanation(
        message,
        frames=tuple(_site(op, names) for op in failure.stack),
        diagnosis=failure.diagnosis(untyped) if message is None else None,
        failing=_suspect(failure.stack[-1], failure, names),
        first_untyped=None if untyped is None else _suspect(untyped, failure, names),
    )


def _frame_lines(frame: Site) -> Iterator[Line]:
    graph = "" if frame.graph is None else f", in {frame.graph}"
    if frame.file is None:
        yield Line(f"  (no source line){graph}", "faint")
        return
    mark, tone = (" ", "faint") if is_library(frame.file) else (">", "strong")
    yield Line(f'{mark} File "{frame.file}", line {frame.line}{graph}', tone)
    if frame.source is not None:
        yield Line(f"    {frame.source}", tone)


def _suspect(op: Operation, failure: Failure, names: Names) -> Suspect:
    operands = (_operand(value, failure, names) for value in arguments_of(op))
    branches = (_result(graph, failure, names) for graph in failure.branches(op))
    return Suspect(_site(op, names), tuple(operands), tuple(branches))


def _result(graph: GraphOp, failure: Failure, names: Names) -> Operand:
    result = _operand(graph.return_op.operands[0], failure, names)
    site = _site(graph.return_op, names)
    return result if site.file is None else replace(result, origin=site)


def _operand(value: SSAValue, failure: Failure, names: Names) -> Operand:
    value = failure.origin(value)
    type = type_text(failure.type_of(value))
    if isinstance(value.owner, ConstantOp | ClosureOp):
        return Operand(names.operand(value), type, None)
    producer = place_of(failure.producer(value))
    origin = _site(producer, names)
    if origin.file is None and (definition := _definition(producer)) is not None:
        origin = Site.at(definition, origin.graph, origin.node)
    return Operand(names.label(place_of(value)), type, origin)


def _definition(place: Place) -> SourceLine | None:
    """The `def` of a parameter. A weight or a loop variable has none."""
    graph = graph_of(place)
    if graph is None or isinstance(place, Operation) or isinstance(place.type, RefType):
        return None
    source = graph.provenance.source
    return source if source and is_definition(source) else None


def _site(place: Place, names: Names) -> Site:
    """At its first line, with the graph's name as the file has it, shared or not."""
    source, graph = Provenance.of(place.location).source, graph_of(place)
    site = Site.at(source, names.graph(place), names.label(place))
    if graph is not None and site.graph == names.short(graph):
        return replace(site, graph=graph.graph_name)
    return site

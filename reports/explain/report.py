"""What `explain` finds, and its text."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from ...dialect.labels import counted, shorten
from ...dialect.sources import is_library
from ..report import Line, Report, Site

_WIDTH = 160
"""Where a constant or a type is cut short in the text form."""


@dataclass(frozen=True)
class Operand:
    value: str
    type: str
    origin: Site | None
    """The node or parameter that made it, at the user's line. A constant has none."""
    known: str | None = None
    """What it equals, if it is computed from constants and shapes."""
    elements: tuple["Operand", ...] = ()
    """Those of a tuple of tensors."""
    first_round: bool = False
    """Whether `type` is that of a loop's first round, as the file has no other."""

    def lines(self, heading: str, user: Site, indent: str = "  ") -> Iterator[Line]:
        """A known number that is made at the place of its `user` needs no origin."""
        value, type = (shorten(text, _WIDTH) for text in (self.value, self.type))
        type += " in the loop's first round" if self.first_round else ""
        known = "" if self.known is None else f" = {shorten(self.known, _WIDTH)}"
        yield Line(f"{indent}{heading}: {value} : {type}{known}")
        for number, element in enumerate(self.elements):
            yield from element.lines(f"element {number}", user, f"{indent}  ")
        if self.origin is None or self.elements:
            return
        if not self.origin.position and not self.origin.layer:
            if self.origin.node != self.value:
                yield Line(f"{indent}  from {self.origin}", "faint")
        elif self.known is None or _place(self.origin) != _place(user):
            yield Line(f"{indent}  from {_place(self.origin)}", "faint")


@dataclass(frozen=True)
class Suspect:
    """A node with its operands."""

    site: Site
    operands: tuple[Operand, ...]
    branches: tuple[Operand, ...] = ()
    """Where it calls a switch: what each branch gives, with its return as origin."""
    receiver: Operand | None = None
    """`x`, where it calls `x.method(...)`."""

    def lines(self, heading: str) -> Iterator[Line]:
        yield Line("")
        yield Line(f"{heading}: {self.site.node}, in {self.site.graph}", "strong")
        if self.site.position:
            yield Line(f"  at {self.site.position}")
        if self.receiver is not None:
            yield from self.receiver.lines("called on", self.site)
        for number, operand in enumerate(self.operands, 1):
            yield from operand.lines(f"operand {number}", self.site)
        for branch in self.branches:
            yield from branch.lines("a branch gives", self.site)


@dataclass(frozen=True)
class Explanation(Report):
    message: str | None
    """The error text, if the file has it."""
    frames: tuple[Site, ...]
    """The outermost call first, and the failing node last."""
    diagnosis: str | None = None
    """The cause that inference finds, where the file has no error text."""
    failing: Suspect | None = None
    first_untyped: Suspect | None = None
    """What the failing node waits for, if it has an untyped operand."""
    user_call: Suspect | None = None
    """The last node of the user's own code, if the failing one is in a library."""
    layer: str | None = None
    layer_class: str | None = None
    notes: tuple[str, ...] = ()
    """What else the file tells. None of it is the cause."""
    folded: tuple[int, ...] = ()
    """The indexes of the frames that the text leaves out."""

    def lines(self) -> Iterator[Line]:
        if not self.frames and self.message is None:
            yield Line("No failure is recorded here: no marked node and no error text.")
            return
        yield from self._traceback()
        yield from self._cause()
        if self.layer is not None:
            kind = f" ({self.layer_class})" if self.layer_class else ""
            yield Line(f"In layer {self.layer}{kind}", "strong")
        yield from map(Line, self.notes)
        if self.user_call is not None and _tells_more(self.user_call, self.failing):
            yield from self.user_call.lines("Your call")
        if self.failing is not None:
            yield from self.failing.lines("Failing node")
        elif self.frames:
            yield Line("No node is marked; the traceback is that of the error text.")
        else:
            yield Line("The file does not say where: no marked node and no traceback.")
        if self.first_untyped is not None:
            heading = "First untyped node that it needs (often the real fault)"
            yield from self.first_untyped.lines(heading)

    def _traceback(self) -> Iterator[Line]:
        if self.frames:
            yield Line("Traceback (most recent call last; > marks your own code):")
        folded = set(self.folded)
        for is_folded, run in groupby(enumerate(self.frames), lambda f: f[0] in folded):
            frames = [frame for _, frame in run]
            if not is_folded or (len(frames) == 1 and frames[0].file is None):
                yield from (line for frame in frames for line in _frame_lines(frame))
            else:
                count = counted(len(frames), "frame")
                yield Line(
                    f"  [{count} of libraries and the compiler; see --all]", "faint"
                )

    def _cause(self) -> Iterator[Line]:
        if self.message is not None:
            lines = f"Error: {self.message}".split("\n")
            yield from (Line(line, "bad") for line in lines)
        elif self.diagnosis is not None:
            text = f"Error (inferred; the file has no text): {self.diagnosis}"
            yield Line(text, "bad")
        else:
            text = "The file holds no cause: it has no error text, and no rule objects."
            yield Line(text, "bad")


def _tells_more(call: Suspect, failing: Suspect | None) -> bool:
    """Whether `call` takes a value from another line that `failing` does not show."""
    if failing is None or not failing.operands:
        return True
    shown = {(x.type, x.origin) for x in (failing.receiver, *failing.operands) if x}
    return any(
        x.origin.position != call.site.position and (x.type, x.origin) not in shown
        for x in (call.receiver, *call.operands)
        if x and x.origin and not x.first_round
    )


def _place(site: Site) -> str:
    return ", ".join(
        filter(None, (site.layer and f"layer {site.layer}", site.position))
    )


def _frame_lines(frame: Site) -> Iterator[Line]:
    within = "" if frame.graph is None else f", in {frame.graph}"
    within += "" if frame.layer is None else f" (layer {frame.layer})"
    if frame.file is None:
        yield Line(f"  (no source line){within}", "faint")
        return
    mark, tone = (" ", "faint") if is_library(frame.file) else (">", "strong")
    yield Line(f'{mark} File "{frame.file}", line {frame.line}{within}', tone)
    if frame.source is not None:
        yield Line(f"    {frame.source}", tone)

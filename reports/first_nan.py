"""Where a run's first inf or NaN comes from."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TextIO, Unpack

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ..dialect.labels import counted
from ..dialect.names import Names
from ..evaluator.running.execution import Execution, RunOptions
from ..evaluator.running.inputs import Inputs
from ..evaluator.running.non_finite import Summary, Trace, trace_non_finite
from ..evaluator.running.rounding import blame_rounding
from .report import Line, Report, Site

_MAX_SHOWN = 12
"""How many operands, callers and masks the text shows."""


@dataclass(frozen=True)
class FirstNan(Report):
    found: bool
    site: Site | None = None
    operands: tuple[Summary, ...] = ()
    results: tuple[Summary, ...] = ()
    """Those of the node's results, and of the weights it wrote, that are not finite."""
    callers: tuple[Site, ...] = ()
    """The innermost first. A tail call has left no trace."""
    becomes_nan_at: Site | None = None
    """Where an inf that the node made first turns into a NaN."""
    reaches_results: bool | None = False
    """None if the run did not end."""
    masks: tuple[Site, ...] = ()
    """Nodes that made only -inf, which was taken to be meant."""
    notes: tuple[str, ...] = ()

    def lines(self) -> Iterator[Line]:
        if self.site is None:
            yield Line("No node makes a NaN or an inf.", "good")
        else:
            yield from self._culprit(self.site)
        for mask in self.masks[:_MAX_SHOWN]:
            yield Line(f"Taken for a mask: the -inf of {mask}", "faint")
        yield from map(Line, self.notes)

    def _culprit(self, site: Site) -> Iterator[Line]:
        if any(operand.nans for operand in self.operands):
            heading = "An input or a weight holds NaN, which is first read by"
        else:
            is_nan = any(result.nans for result in self.results)
            heading = f"The first {'NaN' if is_nan else 'inf'} comes from"
        yield Line(f"{heading} {site.graph}:{site.node}", "bad")
        if site.within:
            yield Line(
                f"  in layer {site.within}" if site.layer else f"  {site.within}"
            )
        if site.position:
            yield Line(f"  at {site.position}")
        for number, operand in enumerate(self.operands[:_MAX_SHOWN], 1):
            yield Line(f"  operand {number}: {_text(operand)}")
        for result in self.results[:_MAX_SHOWN]:
            yield Line(f"  result: {_text(result)}")
        for caller in self.callers[:_MAX_SHOWN]:
            yield Line(f"  called from {caller}")
        if self.becomes_nan_at is not None:
            yield Line(f"It becomes NaN in {self.becomes_nan_at}")
        if self.reaches_results is False:
            yield Line("It does not show in any result.")


def _text(summary: Summary) -> str:
    """`float32[2, 3], from -1.5 to 2, 1 NaN`"""
    parts = [summary.type]
    if summary.least is not None:
        least, greatest = f"{summary.least:.6g}", f"{summary.greatest:.6g}"
        parts.append(least if least == greatest else f"from {least} to {greatest}")
    parts += [counted(summary.nans, "NaN")] if summary.nans else []
    infs = ("+inf", summary.positive_infs), ("-inf", summary.negative_infs)
    return ", ".join(parts + [f"{count:,} x {name}" for name, count in infs if count])


def first_nan(
    module: ModuleOp,
    inputs: Inputs = (),
    *,
    stream: TextIO | None = None,
    **options: Unpack[RunOptions],
) -> FirstNan:
    """Runs `module` as `evaluator.run` does, and names the node that goes wrong first.

    An inf that is a constant or an input is taken to be meant, and so is a -inf that
    reaches no result.
    """
    execution = Execution(module, inputs, **options)
    trace, names = trace_non_finite(execution, stream), Names()

    def site(op: Operation) -> Site:
        return Site.of(op, names, own_code=True)

    masks = tuple(site(mask.op) for mask in trace.masks)
    notes = tuple(_notes(execution, trace))
    if (origin := trace.culprit) is None:
        return FirstNan(False, masks=masks, notes=notes)
    later = origin.becomes_nan_at
    return FirstNan(
        True,
        site(origin.op),
        tuple(origin.operands),
        tuple(origin.results),
        tuple(map(site, origin.callers)),
        None if later is None or later is origin.op else site(later),
        None if trace.result is None else trace.reaches_results,
        masks,
        notes,
    )


def _notes(execution: Execution, trace: Trace) -> Iterator[str]:
    if trace.result is None:
        yield "The run did not reach its end; without --first-nan it says why."
    elif trace.reaches_results and (fault := blame_rounding(execution, trace.result)):
        yield from f"The dump may be to blame: {fault}".split("\n")

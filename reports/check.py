"""Everything that is malformed or illegal in a program."""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from ..dialect.labels import counted
from ..dialect.names import Names
from ..dialect.sources import shown_at
from ..transforms.validate import find_faults
from ..transforms.verification import form_faults
from .report import Line, Report, Site


@dataclass(frozen=True)
class Finding:
    message: str
    site: Site | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Check(Report):
    name: str
    faults: tuple[Finding, ...]

    def lines(self) -> Iterator[Line]:
        for fault in self.faults:
            first, *rest = fault.message.split("\n")
            yield Line(f"{self.name}: {first}", "bad")
            if fault.site is not None:
                layer = f", layer {fault.site.layer}" if fault.site.layer else ""
                rest.append(f"{fault.site.node}, in {fault.site.graph}{layer}")
                rest += [f"at {fault.site.position}"] if fault.site.position else []
            yield from (Line(f"    {line}") for line in (*rest, *fault.notes))
        if self.faults:
            yield Line(f"{self.name}: {counted(len(self.faults), 'fault')}", "strong")
        else:
            yield Line(f"{self.name}: ok", "good")


def check(module: ModuleOp, name: str = "<module>", *, strict: bool = False) -> Check:
    """Verifies each op of `module` and, if all are well formed, validates it."""
    faults = form_faults(module) or find_faults(module, strict=strict)
    names = Names()
    findings = (
        Finding(
            fault.message,
            None if fault.place is None else Site.of(shown_at(fault.place), names),
            fault.notes,
        )
        for fault in faults
    )
    return Check(name, tuple(dict.fromkeys(findings)))

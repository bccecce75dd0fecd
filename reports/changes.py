"""What a pipeline did to a program's nodes, by primitive."""

from collections.abc import Iterator
from dataclasses import dataclass

from .report import Line, Report

_MAX_ROWS = 12


@dataclass(frozen=True)
class NodeChanges(Report):
    """Two results of `count_primitives`."""

    before: dict[str, int]
    after: dict[str, int]

    def lines(self) -> Iterator[Line]:
        """The primitives whose number changed most, the others together, and all."""
        counts = {
            name: (self.before.get(name, 0), self.after.get(name, 0))
            for name in self.before | self.after
        }
        changed = [name for name, (old, new) in counts.items() if old != new]
        changed.sort(key=lambda name: -abs(counts[name][0] - counts[name][1]))
        rows = [(name, *counts.pop(name)) for name in changed[:_MAX_ROWS]]
        if rows and counts:
            old, new = zip(*counts.values(), strict=True)
            rows.append(("others", sum(old), sum(new)))
        rows.append(("all nodes", sum(self.before.values()), sum(self.after.values())))
        width = max(len(row[0]) for row in rows)
        yield Line(f"{'':{width}}  {'before':>9}  {'after':>9}", "faint")
        for row in rows:
            name, old, new = row
            tone = "strong" if row is rows[-1] else "plain"
            yield Line(f"{name:{width}}  {old:9,}  {new:9,}", tone)

"""What the flow analysis finds out: the demand on each value, and its sources.

An *edge* joins a value to one that it flows into unchanged: an argument to a parameter,
a result to its call, an arm to its switch, an element to its read. The *sources* of a
value are the tuples and functions that can reach it along edges. Each is a number:

- a tuple: the value that built it;
- a function: its first unbound parameter, or its graph's result if all are bound, so
  that binding two more arguments adds two;
- `UNKNOWN` or `INERT`.
"""

from collections import defaultdict
from typing import Final

from .program import MERGE, Graph, Program

# The demand on a value is a set of these flags.
RUN: Final = 1
"""The node runs. On its own: for its effects, not for its value."""
TRACKED: Final = 2
"""A read or a call wants to know its sources."""
WHOLE: Final = 4
"""All of it is needed. A function that it holds may be called with anything."""
USED: Final = TRACKED | WHOLE

UNKNOWN: Final = -1
"""The source of anything that comes from outside. Calling it may have an effect."""
INERT: Final = -2
"""A constant that is no tuple or graph. Calling it has no effect of its own."""

_NO_GRAPH = Graph(None)


class FlowFacts:
    """The tables that `Flow` fills, by the numbers of `program`."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.flags = [0] * len(program.kinds)
        """The demand on each value. A dead one has none."""
        self.inputs: dict[int, list[int]] = defaultdict(list)
        """The values that flow into each value."""
        self.sources: dict[int, list[int]] = defaultdict(list)
        self.slots: dict[int, dict[int, int]] = defaultdict(dict)
        """For each tuple, the element in each slot that is read."""
        self.callees: dict[int, list[int]] = defaultdict(list)
        """The sources that each call and partial binds its arguments to."""
        self.summarised: list[tuple[int, int]] = []
        """Each summary of functions, with one of its members."""
        self.tuple_members: dict[int, list[int]] = {}
        """The members of each summary of tuples."""
        self.pinned: set[int] = set()
        """Parameters that an unknown caller may pass, and their graphs' results."""
        self.misread: set[int] = set()
        """The reads of something that has no such slot, or that we cannot see into."""
        self.miscounted: list[tuple[int, int]] = []
        """Each call or partial, with a function that its arguments do not fit."""
        self.live_graphs: dict[Graph, None] = {}
        # Constant tuples' elements and summaries are numbered after the program's own.
        self.kinds = program.kinds.copy()
        self.operands = program.operands.copy()
        self.owners = program.owners.copy()

    def new_value(self, kind: int, owner: Graph = _NO_GRAPH) -> int:
        """A number that no op or argument stands behind."""
        self.kinds.append(kind)
        self.operands.append(())
        self.owners.append(owner)
        self.flags.append(0)
        return len(self.flags) - 1

    def outputs(self) -> dict[int, list[int]]:
        """The values that each value flows into."""
        outputs: dict[int, list[int]] = defaultdict(list)
        for value, inputs in self.inputs.items():
            for source in inputs:
                outputs[source].append(value)
        return outputs

    def is_tuple(self, source: int) -> bool:
        return source >= 0 and self.kinds[source] != MERGE

    def is_function(self, source: int) -> bool:
        return source >= 0 and self.kinds[source] == MERGE

    def is_summary(self, source: int) -> bool:
        """Whether a tuple stands for several others."""
        return source in self.tuple_members

    def result_of(self, function: int) -> int:
        return self.owners[function].result

    def unbound(self, function: int) -> int:
        """How many arguments a function source still takes."""
        return self.result_of(function) - function

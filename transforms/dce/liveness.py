"""Finds the nodes that must run for their effects, and the flow that follows.

The first round supposes that every call has an effect. Its flow shows which really can,
and the next round drops the others. That may in turn clear further calls, by removing
the only path on which an impure function reached them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from ..analysis.flow import Flow
from ..analysis.impurity import Effects, confirmed_effects, possible_effects
from ..analysis.program import DEPEND, UPDATE_STATE, Graph, Program

_MAX_ROUNDS = 8
"""Every round's answer is sound. Only contrived programs need more than two."""


@dataclass(frozen=True)
class Liveness:
    flow: Flow
    _effects: Effects

    def effects_of(self, graph: Graph) -> list[int]:
        """The nodes that have an effect, and the states that follow them."""
        return _with_states(self.flow.program, graph, self._effects[graph])


def analyse_liveness(program: Program) -> Liveness:
    assumed = possible_effects(program)
    flow = Flow(program, lambda graph: _seeds(program, graph, assumed[graph]))
    for _ in range(_MAX_ROUNDS):
        found = confirmed_effects(flow, assumed)
        if all(len(found[graph]) == len(assumed[graph]) for graph in found):
            break
        assumed.update(found)
        del flow  # Two at once would double the peak of memory.
        flow = Flow(program, lambda graph: _seeds(program, graph, assumed[graph]))
    return Liveness(flow, assumed)


def return_chain(program: Program, graph: Graph) -> Iterator[int]:
    """The `Depend`s through which a graph returns, outermost first."""
    value = graph.returned
    while program.kinds[value] == DEPEND:
        yield value
        value = program.operands[value][0]


def _seeds(program: Program, graph: Graph, effects: list[int]) -> list[int]:
    """What runs whenever the graph does: its effects, and what holds them in order."""
    if not effects:
        return effects
    return [*_with_states(program, graph, effects), *return_chain(program, graph)]


def _with_states(program: Program, graph: Graph, effects: list[int]) -> list[int]:
    if not effects or not program.states:
        return effects
    among = set(effects)
    return effects + [
        node
        for node in graph.nodes
        if program.kinds[node] == UPDATE_STATE
        and not among.isdisjoint(program.operands[node][1:])
    ]

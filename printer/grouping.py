"""Sorts the nodes and weights of a picture into layers."""

from typing import NamedTuple

from xdsl.ir import BlockArgument

from ..dialect import RefType
from ..dialect.layers import Layers, phase_of
from ..dialect.sources import Place
from .wiring import Wiring


class Group(NamedTuple):
    """A layer on the way forward, or its gradient. An empty path is the whole graph."""

    path: tuple[str, ...] = ()
    backward: bool = False

    @property
    def name(self) -> str:
        return ".".join(self.path) + (" (backward)" if self.backward else "")

    def up_to(self, depth: int) -> "Group":
        return self._replace(path=self.path[:depth])


def group_by_layer(wiring: Wiring, layers: Layers) -> dict[Place, Group]:
    """The group of each place. A weight goes with the first layer that uses it."""
    groups: dict[Place, Group] = {}
    places = [p for graph in wiring.graphs.values() for p in wiring.places(graph)]
    for place in places:
        layer = None if isinstance(place, BlockArgument) else layers.of(place)
        if layer is None:
            continue
        groups[place] = Group(tuple(layer.split(".")), phase_of(place) == "backward")
        for value, source in wiring.inputs(place):
            if isinstance(source, BlockArgument) and isinstance(value.type, RefType):
                groups.setdefault(source, groups[place])
    return {place: groups.get(place, Group()) for place in places}

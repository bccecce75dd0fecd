"""The names of weights, also of those that `anf-freeze` has made constants.

    %w = anf.constant #anf.tensor<...> {anf.weight = "fc.weight"}
    %v = anf.constant #anf.tensor<...> {anf.weight = "conv1.weight", anf.folded}

A *frozen* weight has the value that it had as a parameter. A *folded* one was computed
from the weight of that name, so what a checkpoint holds under the name does not fit it.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote

from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Attribute, BlockArgument, SSAValue

from .conversion import to_attribute
from .literals import StrAttr
from .module import defined_graphs, entry_of
from .nodes import ConstantOp
from .provenance import Provenance
from .types import RefType

_NAME, _FOLDED = "anf.weight", "anf.folded"

_FOLDED_MARK = "folded:"
"""Starts the debug name of a folded weight that a file holds as a parameter."""

_FROZEN = "frozen_weights"
"""A flag of the entry, since MindSpore's formats keep those."""


class Weight(NamedTuple):
    name: str
    """The key that a checkpoint has for it, such as `layer3.1.conv2.weight`."""
    folded: bool = False

    @property
    def label(self) -> str:
        """Its name for MindSpore, which would load a checkpoint over a plain one."""
        return _FOLDED_MARK + self.name if self.folded else self.name

    @property
    def attributes(self) -> dict[str, Attribute]:
        """Those of a constant that holds it."""
        folded = {_FOLDED: UnitAttr()} if self.folded else {}
        return {_NAME: StrAttr(self.name), **folded}


def weight_name(parameter: BlockArgument) -> str:
    """The key that a checkpoint has for a parameter."""
    if isinstance(parameter.type, RefType) and parameter.type.key.data:
        return parameter.type.key.data
    return Provenance.of(parameter.location).name


def weight_of(value: SSAValue) -> Weight | None:
    """The weight that a constant holds, or that a parameter of Ref type is."""
    if isinstance(op := value.owner, ConstantOp):
        name = op.attributes.get(_NAME)
        is_weight = isinstance(name, StrAttr)
        return Weight(name.data, _FOLDED in op.attributes) if is_weight else None
    if isinstance(value, BlockArgument) and isinstance(value.type, RefType):
        label = Provenance.of(value.location).name
        return Weight(weight_name(value), label.startswith(_FOLDED_MARK))
    return None


def folded_from(sources: Iterable[SSAValue]) -> Weight | None:
    """What is computed from `sources` is named after the first weight among them."""
    first = next(filter(None, map(weight_of, sources)), None)
    return None if first is None else Weight(first.name, folded=True)


def constant_weights(module: ModuleOp) -> Iterator[tuple[ConstantOp, Weight]]:
    """Each constant that holds a weight. Several may have one name."""
    for graph in defined_graphs(module).values():
        for op in graph.ops():
            if type(op) is ConstantOp and (weight := weight_of(op.result)):
                yield op, weight


def frozen_names(module: ModuleOp) -> list[str]:
    """Every weight that was ever frozen, whether or not anything of it is left."""
    entry = entry_of(module)
    names = None if entry is None else entry.flag_values.get(_FROZEN)
    return list(map(unquote, names.data.split())) if isinstance(names, StrAttr) else []


def add_frozen_names(module: ModuleOp, names: Iterable[str]) -> None:
    merged = dict.fromkeys((*frozen_names(module), *names))
    if merged and (entry := entry_of(module)) is not None:
        flags = entry.flag_values | {_FROZEN: StrAttr(" ".join(map(quote, merged)))}
        entry.properties["flags"] = to_attribute(flags)

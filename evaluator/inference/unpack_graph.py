"""Which arguments `UnpackGraph(graph, args...)` specialises its graph to."""

from collections.abc import Sequence

from ...dialect.graph import GraphOp
from ...dialect.primitive import PrimitiveAttr
from ..abstract import (
    Abstract,
    AbstractDictionary,
    AbstractKeyword,
    AbstractTuple,
    is_vague,
)
from ..errors import NotConstantError, PrimitiveError
from ..messages import parameter_name, wrong_argument_count

_SENS, _UNPACK = "with_sens_in_args", "need_unpack_args"


def is_unpack_graph(primitive: PrimitiveAttr) -> bool:
    return primitive.prim_name == "UnpackGraph"


def argument_keys(
    primitive: PrimitiveAttr, graph: GraphOp, operands: Sequence[Abstract]
) -> list[str | None]:
    """The keyword of each argument that `graph` will get, or None if it has none.

    No dump prints the primitive's two flags. Where they are not given as attributes,
    the first setting that fits the graph is taken; if none does, the graph may have
    defaults or `*args`, which no dump prints either, and `NotConstantError` is raised.
    """
    if primitive.has_attr(_SENS) or primitive.has_attr(_UNPACK):
        unpack, sens = primitive.get_attr(_UNPACK), primitive.get_attr(_SENS)
        return _keys(graph, operands, bool(unpack), bool(sens))
    for unpack, sens in ((False, False), (False, True), (True, False), (True, True)):
        try:
            return _keys(graph, operands, unpack, sens)
        except PrimitiveError:
            continue
    raise NotConstantError


def _keys(
    graph: GraphOp, operands: Sequence[Abstract], unpack: bool, sens: bool
) -> list[str | None]:
    arguments = _unpacked(operands) if unpack else list(operands)
    if sens and not arguments:
        raise PrimitiveError("there is no argument to be the sens")
    keys = [
        argument.key if isinstance(argument, AbstractKeyword) else None
        for argument in (arguments[:-1] if sens else arguments)
    ]
    if len(keys) != len(graph.parameters):
        raise PrimitiveError(
            wrong_argument_count(graph, len(keys) + graph.capture_count)
        )
    open_names = set(map(parameter_name, graph.parameters[keys.count(None) :]))
    for key in keys:
        if key is not None:
            if key not in open_names:
                raise PrimitiveError(f"{graph.graph_name} has no open parameter {key}")
            open_names.remove(key)
    return keys


def _unpacked(operands: Sequence[Abstract]) -> list[Abstract]:
    arguments: list[Abstract] = []
    for operand in operands:
        if isinstance(operand, AbstractTuple):
            arguments += operand.elements
        elif isinstance(operand, AbstractDictionary):
            pairs = zip(operand.keys, operand.elements, strict=True)
            arguments += [AbstractKeyword((value,), str(key)) for key, value in pairs]
        elif is_vague(operand):
            raise NotConstantError
        else:
            raise PrimitiveError(f"it unpacks tuples and dictionaries, not {operand}")
    return arguments

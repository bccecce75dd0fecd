"""Says what data a dump leaves out of the module that it is printed from."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xdsl.dialects.builtin import FloatAttr, ModuleOp
from xdsl.ir import Attribute

from ..dialect import PrimitiveAttr, TensorAttr
from ..dialect.constants import leaves
from ..dialect.dump_constants import listed, rounded_constants
from ..dialect.labels import counted
from ..dialect.module import defined_graphs

_log = logging.getLogger(__name__)


def report_losses(
    module: ModuleOp, format: str, shows_data: Callable[[TensorAttr], bool]
) -> None:
    """Logs a warning if the dump lacks any data that `module` has.

    `shows_data` tells whether the format prints the elements of a tensor constant.
    """
    graphs = defined_graphs(module).values()
    lost = Counter[str]()
    lost["weight"] = sum(w.data is not None for g in graphs for w in g.weights)
    for value in _constants(module):
        if isinstance(value, FloatAttr):
            lost["NaN payload"] += _count_payloads(np.array(value.value.data))
        elif isinstance(value, TensorAttr) and value.data is not None:
            if not shows_data(value):
                lost["tensor constant"] += 1
            elif (array := value.to_numpy()) is not None:
                lost["NaN payload"] += _count_payloads(
                    np.frombuffer(value.data, array.dtype)
                )
    if parts := [counted(count, what) for what, count in lost.items() if count]:
        _log.warning(
            "the .%s format has no room for the data of %s, which is left out;"
            " .mindir and .mlir keep it",
            format,
            " and ".join(parts),
        )


def report_rounded(module: ModuleOp) -> None:
    """Logs a warning for each float that is only as exact as its dump printed it."""
    if rounded := rounded_constants(module):
        _log.warning("the dump has rounded these constants, and they stay rounded:")
        for line in listed(rounded):
            _log.warning("  %s", line)


def _constants(module: ModuleOp) -> Iterator[Attribute]:
    """The values of constants and of primitives' attributes, each object once."""
    pending = {
        id(value): value
        for graph in defined_graphs(module).values()
        for op in graph.ops()
        for value in op.properties.values()
    }
    stack = list(pending.values())
    while stack:
        for leaf in leaves(stack.pop()):
            if isinstance(leaf, PrimitiveAttr):
                stack += leaf.attrs.values()
            else:
                yield leaf


def _count_payloads(array: NDArray[Any]) -> int:
    """How many NaNs differ from the two that `nan` and `-nan` are read as."""
    if array.dtype.kind in "biu":
        return 0
    part = np.finfo(array.dtype).dtype if array.dtype.kind == "c" else array.dtype
    numbers: NDArray[Any] = array.reshape(-1).view(part)
    bits = f"u{numbers.itemsize}"
    plain = np.array([np.nan, -np.nan], numbers.dtype).view(bits)
    with np.errstate(invalid="ignore"):
        return int((~np.isin(numbers[np.isnan(numbers)].view(bits), plain)).sum())

"""The message that lists the ops which cannot be lowered."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from ...dialect import Fault, Provenance
from .building.converter import name_of


def refusals(ops: Sequence[Operation], reasons: Mapping[Operation, str]) -> Fault:
    alike = defaultdict[tuple[str, str], list[Operation]](list)
    for op in ops:
        alike[name_of(op), reasons[op]].append(op)
    lines = tuple(
        f"{name} ({len(found)} {'op' if len(found) == 1 else 'ops, the first'}"
        f" {place(found[0])}): {reason}"
        for (name, reason), found in alike.items()
    )
    return Fault("these ops cannot be lowered to ANF:", notes=lines)


def place(op: Operation) -> str:
    """Its location. xDSL's own parser gives it none, which leaves its names."""
    if (source := Provenance.of(op.location).source) is not None:
        return f"at {source}" + (f":{source.column}" if source.column else "")
    function: Operation | None = op
    while function is not None and not isinstance(function, FuncOp):
        function = function.parent_op()
    hint = op.results[0].name_hint if op.results else None
    where = "the module" if function is None else f"@{function.sym_name.data}"
    return f"in {where}" if hint is None else f"at %{hint} in {where}"

"""What a source module holds: its entry, and the symbols that each function needs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from xdsl.dialects.builtin import ArrayAttr, StringAttr, SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation

from ...dialect import Fault, FaultError
from .func import is_public


def symbol_of(op: Operation) -> str | None:
    name = op.get_attr_or_prop("sym_name")
    return name.data if isinstance(name, StringAttr) else None


def references(
    sources: Sequence[Operation], symbols: Mapping[str, Operation]
) -> dict[Operation, list[Operation]]:
    """For each op at the top of a module, those that it mentions."""
    return {
        source: [symbols[name] for name in _mentioned(source) if name in symbols]
        for source in sources
    }


def _mentioned(source: Operation) -> Iterator[str]:
    for op in source.walk():
        pending: list[Attribute] = [*op.properties.values(), *op.attributes.values()]
        for attribute in pending:
            if isinstance(attribute, SymbolRefAttr):
                yield attribute.root_reference.data
            elif isinstance(attribute, ArrayAttr):
                pending += cast(ArrayAttr, attribute).data


def entry_name(functions: Sequence[FuncOp], entry: str | None) -> str:
    defined = {f.sym_name.data: f for f in functions if not f.is_declaration}
    if entry is not None and entry not in defined:
        raise FaultError(Fault(f"the entry @{entry} is not a function with a body"))
    if entry is not None or "main" in defined:
        return entry or "main"
    public = [name for name, function in defined.items() if is_public(function)]
    if len(candidates := public or list(defined)) == 1:
        return candidates[0]
    listed = ", ".join(f"@{name}" for name in candidates[:10]) or "none with a body"
    raise FaultError(
        Fault(
            f"there is no @main, nor just one public function ({listed}):"
            " name the entry, as in convert-to-anf{entry=f}"
        )
    )

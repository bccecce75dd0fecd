"""Makes one of xDSL's dialects read what MLIR 22 reads, without changing xDSL's own."""

from collections.abc import Iterable
from typing import TypeVar, cast

from xdsl.ir import Attribute, Dialect, Operation
from xdsl.irdl import IRDLOperation

from ..internals import interfaces_of

_Op = TypeVar("_Op", bound=IRDLOperation)


def amended(
    dialect: Dialect,
    ops: Iterable[type[Operation]],
    attributes: Iterable[type[Attribute]] = (),
) -> Dialect:
    """A copy of `dialect` in which `ops` are added, or replace those of their names."""
    by_name = {op.name: op for op in (*dialect.operations, *ops)}
    return Dialect(
        dialect.name,
        list(by_name.values()),
        [*dialect.attributes, *attributes],
        interfaces_of(dialect),
    )


def lenient(op: type[_Op]) -> type[_Op]:
    """`op` with its constraints, but without a verifier that rejects valid uses."""

    def verify_(self: IRDLOperation) -> None:
        self.get_irdl_definition().verify(self)

    return cast(type[_Op], type(op.__name__, (op,), {"verify_": verify_}))

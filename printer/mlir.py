"""A module as MLIR text, with every bit of its constants."""

import math
from typing import IO, cast

from xdsl.dialects.builtin import AnyFloat, DenseIntOrFPElementsAttr, ModuleOp
from xdsl.ir import Attribute
from xdsl.printer import Printer

from ..dialect.external.dense import Dense, print_dense
from ..dialect.external.floats import bytes_of
from ..formats.mlir import resource_text

__all__ = ["print_mlir"]


def print_mlir(module: ModuleOp, stream: IO[str], *, locations: bool = True) -> None:
    """Prints `module`, and after it the data of its `dense_resource` constants."""
    printer = _ExactPrinter(stream, locations)
    printer.print_op(module)
    stream.write("\n")
    printer.print_resources()


class _ExactPrinter(Printer):
    def __init__(self, stream: IO[str], locations: bool) -> None:
        super().__init__(stream, print_debuginfo=locations)
        self._resources: dict[str, str] = {}

    def print_attribute(self, attribute: Attribute) -> None:
        if isinstance(attribute, DenseIntOrFPElementsAttr):
            print_dense(self, cast(Dense, attribute))
        else:
            super().print_attribute(attribute)

    def print_float(self, value: float, type: AnyFloat) -> None:
        if math.isnan(value):
            self.print_string(f"0x{bytes_of(value, type)[::-1].hex()}")
        else:
            super().print_float(value, type)

    def print_resource_handle(self, dialect: str, handle: str) -> None:
        self.print_identifier_or_string_literal(handle)
        if (text := resource_text(handle)) is not None:
            self._resources[handle] = text

    def print_resources(self) -> None:
        if not self._resources:
            return
        self.print_string("\n{-#\n  dialect_resources: {\n    builtin: {")
        for index, (handle, text) in enumerate(self._resources.items()):
            self.print_string(",\n      " if index else "\n      ")
            self.print_identifier_or_string_literal(handle)
            self.print_string(f': "{text}"')
        self.print_string("\n    }\n  }\n#-}\n")

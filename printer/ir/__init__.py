"""Prints a module as MindSpore 2.10 prints a `.ir` dump."""

from dataclasses import dataclass
from typing import IO

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.target import Target

from ...dialect.collector import paused_gc
from ..losses import report_losses
from .dump import dump_lines

__all__ = ["AnfIrTarget", "print_ir"]


@paused_gc()
def print_ir(module: ModuleOp, stream: IO[str]) -> None:
    """Writes the `.ir` text of `module`, which must verify and is not changed.

    Raises `FaultError`, and writes nothing, if it holds an op of another dialect.
    """
    stream.writelines(f"{line}\n" for line in dump_lines(module))
    report_losses(module, "ir", shows_data=lambda t: t.to_numpy() is not None)


@dataclass(frozen=True)
class AnfIrTarget(Target):
    """Prints MindSpore's `.ir` text."""

    name = "anf-ir"

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        print_ir(module, output)

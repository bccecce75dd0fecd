"""Reads and writes a program in any format. Each is imported on first use."""

import os
import re
from io import StringIO
from pathlib import Path
from typing import TypeAlias

from xdsl.dialects.builtin import ModuleOp

from ..dialect.collector import paused_gc
from ..dialect.module import copy_of, graphs_of
from ..printer.files import replacing
from ..reader.source import ReadError, read_bytes

PathLike: TypeAlias = str | os.PathLike[str]

FORMATS = ("dat", "ir", "mindir", "mlir", "onnx")

_DUMP = re.compile(rb"^(funcgraph fg_|subgraph @|# ?IR entry|# \[No\.)", re.MULTILINE)
_SHIFTED_DUMP = re.compile(rb"funcgraph fg_|subgraph @")
"""It is indented or has log prefixes, which its reader will say."""
_MLIR = re.compile(rb"^[ \t]*\"?(module\b|builtin\.module|anf\.|func\.)", re.MULTILINE)
_MLIR_BYTECODE = b"ML\xefR"
_MINDIR = re.compile(rb"\n.[0-9.]+\x12")
"""A model's first field is its version, and the second its producer."""


def format_of(path: PathLike) -> str | None:
    """The format that the extension of `path` names."""
    extension = Path(path).suffix.lower().removeprefix(".")
    return extension if extension in FORMATS else None


@paused_gc()
def load(path: PathLike, *, verify: bool = True) -> ModuleOp:
    """The program in a `.dat`, `.ir`, `.mindir` or `.mlir` file.

    Under any other extension, the content decides. Raises `OSError`, or a `ParseError`
    that names the file. `verify` applies to MLIR text, which alone can be malformed.
    """
    name, format, content = os.fspath(path), format_of(path), b""
    if format == "onnx":
        raise ReadError.about(name, "an ONNX model can be written, but not read")
    if format != "mindir":
        with open(path, "rb") as stream:
            content = read_bytes(stream, name)
    if content.startswith(_MLIR_BYTECODE):
        advice = "give its text, as JAX's `as_text()` or `mlir-opt` prints it"
        raise ReadError.about(name, f"this is MLIR bytecode; {advice}")
    match format or _recognise(content, name):
        case "mindir":
            from ..reader.mindir import read_mindir

            return read_mindir(Path(path))
        case "ir":
            from ..reader.ir import read_ir

            return read_ir(content, name)
        case "dat":
            from ..reader.dat import read_dat

            return read_dat(content, name)
        case _:
            from ..reader.mlir import read_mlir
            from .context import make_context

            return read_mlir(make_context(), content, name, verify=verify)


def _recognise(content: bytes, name: str) -> str:
    if _MINDIR.match(content):
        return "mindir"
    if _DUMP.search(content):
        return "dat"  # Its reader hands the other syntax on.
    if _MLIR.search(content):
        return "mlir"
    if _SHIFTED_DUMP.search(content):
        return "dat"
    cause = "not a MindSpore dump (.dat, .ir), a .mindir model or MLIR text"
    if name.lower().endswith((".ckpt", ".safetensors")):
        cause += "; a checkpoint holds no program, and goes after --weights"
    raise ReadError.about(name, cause if content.strip() else "the file is empty")


@paused_gc()
def to_text(module: ModuleOp, format: str, *, locations: bool = True) -> str:
    """`module` as `dat`, `ir` or `mlir` text. Only MLIR can leave `locations` out."""
    stream = StringIO()
    match format:
        case "dat":
            from ..printer.dat import print_dat

            print_dat(module, stream)
        case "ir":
            from ..printer.ir import print_ir

            print_ir(module, stream)
        case "mlir":
            from ..printer.mlir import print_mlir

            print_mlir(module, stream, locations=locations)
        case _:
            raise ValueError(f"{format} is not a text format")
    return stream.getvalue()


def save(
    module: ModuleOp,
    path: PathLike,
    *,
    external_data: bool | None = None,
    opset: int | None = None,
) -> None:
    """Writes `module` in the format that the extension of `path` names.

    An existing file is replaced only on success. `external_data` says whether the
    weights of a `.mindir` or `.onnx` go in a file of their own; by default large ones
    do. `opset` is the version of ONNX's operators to use.
    """
    if (format := format_of(path)) is None:
        raise ValueError(f"{path} must end in .{', .'.join(FORMATS)}")
    if opset is not None and format != "onnx":
        raise ValueError("only an .onnx file has an opset")
    if format == "onnx":
        from ..printer.onnx import write_onnx
        from .pipeline import ensure_anf

        if not graphs_of(module):
            ensure_anf(module := copy_of(module))
        write_onnx(module, path, opset=opset, external=external_data)
    elif format == "mindir":
        from ..printer.mindir import write_mindir

        write_mindir(module, Path(path), external=external_data)
    else:
        content = to_text(module, format).encode(errors="surrogateescape")
        with replacing(Path(path)) as stream:
            stream.write(content)

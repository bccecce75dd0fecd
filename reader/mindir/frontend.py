"""From a `.mindir` file to its message, and from there to a module."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import IO

from google.protobuf.message import DecodeError
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.frontend import Frontend

from ...dialect import ANF
from ...dialect.collector import reading_input
from ...formats.mindir.schema import PRODUCER, FormatError, ModelProto, Proto
from ..early_reads import order_early_reads
from ..source import ReadError, read_bytes
from .graphs import build_module
from .weights import WeightStore


def read_mindir(path: str | PathLike[str]) -> ModuleOp:
    """The model at `path`, with its weights as the `defaults` of its entry.

    Raises `ReadError` if it is not a whole model, and `OSError` if it cannot be opened.
    """
    path = Path(path)
    with path.open("rb") as stream:
        return _read(stream, str(path), path)


@dataclass(frozen=True)
class MindirFrontend(Frontend):
    """Reads a model that `mindspore.export` wrote."""

    name = "mindir"

    @reading_input()
    def parse(self, ctx: Context, input: IO[bytes], input_name: str) -> ModuleOp:
        if ctx.get_optional_dialect(ANF.name) is None:
            ctx.load_dialect(ANF)
        path = Path(input_name)
        return _read(input, input_name, path if path.is_file() else None)


def _read(stream: IO[bytes], name: str, path: Path | None) -> ModuleOp:
    try:
        # The file's bytes are let go here, before the weights are taken out.
        model = _parse(read_bytes(stream, name))
        module = build_module(model, WeightStore(path))
    except FormatError as error:
        raise ReadError.about(name, str(error)) from None
    order_early_reads(module)
    return module


def _parse(content: bytes) -> Proto:
    if not content:
        raise FormatError("the file is empty")
    try:
        model = ModelProto.FromString(content)
    except DecodeError:
        model = ModelProto()
    if not all(map(model.HasField, ("producer_name", "model_version", "graph"))):
        start = content[:32]
        if start.startswith(b"\n") and (b"MindSpore" in start or PRODUCER in start):
            raise FormatError("the model is truncated or damaged")
        raise FormatError(
            "not a MindIR model: it may be encrypted (export it without enc_key),"
            " truncated, or in another format"
        )
    if model.HasField("little_endian") and not model.little_endian:
        raise FormatError("the model is from a big-endian machine")
    return model

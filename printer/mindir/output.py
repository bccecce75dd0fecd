"""Puts a model's message and its weights into files."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from os import PathLike
from pathlib import Path
from typing import IO

from xdsl.dialects.builtin import ModuleOp

from ...dialect import Fault, FaultError, TensorAttr
from ...dialect.limits import MAX_FILE_BYTES
from ...formats.mindir import external as data_file
from ...formats.mindir import kept
from ...formats.mindir.schema import Proto, to_bytes
from ...formats.mindir.tensors import stored_bytes, stored_size
from ..files import data_file_of, replacing
from .model import WeightMessage, build_model

EXTERNAL_THRESHOLD = 1 << 30
"""Weights of more bytes than this go in a file of their own, as in MindSpore."""


def write_mindir(
    module: ModuleOp, path: str | PathLike[str], *, external: bool | None = None
) -> None:
    """Writes `module`, which must verify and is not changed, as a MindIR model.

    With `external` the weights go in a second file, named as `path` with `.data` added.
    By default they do if they were read from one, or are over 1 GiB.

    Raises `FaultError` with all that the format cannot hold, and `OSError`. Files are
    replaced only on success.
    """
    model, weights = build_model(module)
    tensors = [weight.data for weight in weights if weight.data is not None]
    if external is None:
        is_large = sum(map(stored_size, tensors)) > EXTERNAL_THRESHOLD
        external = is_large or kept.EXTERNAL in module.attributes
    path = Path(path)
    with ExitStack() as files:
        stream = files.enter_context(replacing(path))
        if external and tensors:
            fingerprint = data_file.fingerprint_of(map(stored_bytes, tensors))
            data_path = data_file_of(path, partial(_has_fingerprint, fingerprint))
            data = files.enter_context(replacing(data_path))
            weights = _write_external(weights, data, data_path.name, fingerprint)
            data.flush()
        _write_model(model, weights, stream)
        stream.flush()


def _has_fingerprint(fingerprint: bytes, data: Path) -> bool:
    with data.open("rb") as stream:
        return data_file.fingerprint_in(stream.read(data_file.ALIGNMENT)) == fingerprint


def _write_external(
    weights: Sequence[WeightMessage],
    stream: IO[bytes],
    location: str,
    fingerprint: bytes,
) -> list[WeightMessage]:
    """Writes their data, and gives weights that say where it is."""
    offset = stream.write(data_file.header_with(fingerprint))
    for header, tensor in weights:
        if tensor is not None:
            where = header.external_data
            where.location, where.offset = to_bytes(location), offset
            where.fingerprint = fingerprint
            where.length = stream.write(stored_bytes(tensor))
            padding = bytes(data_file.padding_after(where.length))
            offset += where.length + stream.write(padding)
    return [WeightMessage(weight.header, None) for weight in weights]


def _write_model(
    model: Proto, weights: Sequence[WeightMessage], stream: IO[bytes]
) -> None:
    """Frames the weights by hand: protobuf would copy their data twice."""
    graph = model.graph
    parts: list[bytes | TensorAttr] = [graph.SerializeToString()]
    for header, tensor in weights:
        fields: list[bytes | TensorAttr] = [header.SerializeToString()]
        if tensor is not None:
            fields += _field(header, "raw_data", [tensor])
        parts += _field(graph, "parameter", fields)
    model.ClearField("graph")
    start = model.__class__()
    for name in ("ir_version", "producer_name", "model_version"):
        if model.HasField(name):
            setattr(start, name, getattr(model, name))
            model.ClearField(name)
    parts = [
        start.SerializeToString(),
        *_field(model, "graph", parts),
        model.SerializeToString(),
    ]
    if (size := _size(parts)) >= MAX_FILE_BYTES:
        raise FaultError(
            Fault(
                f"the model would take {size:,} bytes, and a .mindir file holds under"
                f" {MAX_FILE_BYTES >> 30} GiB apart from external weights"
            )
        )
    for part in parts:
        stream.write(part if isinstance(part, bytes) else stored_bytes(part))


def _size(parts: Sequence[bytes | TensorAttr]) -> int:
    return sum(len(p) if isinstance(p, bytes) else stored_size(p) for p in parts)


def _field(
    message: Proto, name: str, content: Sequence[bytes | TensorAttr]
) -> list[bytes | TensorAttr]:
    """`content` as the length-delimited field `name` of a message."""
    number = message.DESCRIPTOR.fields_by_name[name].number
    return [_varint(number << 3 | 2) + _varint(_size(content)), *content]


def _varint(number: int) -> bytes:
    groups = bytearray()
    while number > 0x7F:
        groups.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes((*groups, number))

"""Puts a model's message and its weights into files."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from ...dialect import Fault, FaultError
from ...evaluator.values import Array
from ...formats.extras import require
from ...formats.onnx import DEFAULT_OPSET
from ...transforms.export.onnx import convert_to_onnx
from ..files import data_file_of, replacing

if TYPE_CHECKING:
    from onnx import TensorProto

MAX_MESSAGE_BYTES = (1 << 31) - 1
"""Protobuf's limit, and so that of an `.onnx` file."""

_MAX_INLINE = 1 << 10
"""Smaller tensors never go in the data file: shape inference must read some of them."""
_ALIGNMENT = 1 << 12
"""So that a runtime can map each tensor of the data file."""
_FRAMING = 16
"""More than the bytes that protobuf adds to the data of one tensor."""


def write_onnx(
    module: ModuleOp,
    path: str | PathLike[str],
    *,
    opset: int | None = None,
    external: bool | None = None,
) -> None:
    """Writes the entry of `module`, which is not changed, as an ONNX model.

    With `external` the weights go in a second file, named as `path` with `.data` added.
    By default they do if the model would not fit in 2 GiB.

    Raises `FaultError` with all that cannot be exported, and `OSError`. Files are
    replaced only on success.
    """
    require("onnx", extra="onnx")
    from .messages import model_message

    model = convert_to_onnx(module, DEFAULT_OPSET if opset is None else opset)
    message, arrays = model_message(model), list(model.initializers.values())
    size = message.ByteSize() + sum(array.nbytes + _FRAMING for array in arrays)
    if external is None:
        external = size > MAX_MESSAGE_BYTES
    outside = [external and array.nbytes > _MAX_INLINE for array in arrays]
    size -= sum(array.nbytes for array, out in zip(arrays, outside, strict=True) if out)
    if size > MAX_MESSAGE_BYTES:
        limit = "an .onnx file holds under 2 GiB apart from external weights"
        raise FaultError(Fault(f"the model would take {size:,} bytes, and {limit}"))
    large: list[tuple[TensorProto, Array]] = []
    for tensor, array, out in zip(
        message.graph.initializer, arrays, outside, strict=True
    ):
        if out:
            large.append((tensor, array))
        else:
            tensor.raw_data = array.tobytes()
    with ExitStack() as files:
        stream = files.enter_context(replacing(Path(path)))
        if large:
            data_path = data_file_of(Path(path))
            data = files.enter_context(replacing(data_path))
            _write_external(large, data, data_path.name)
            data.flush()
        stream.write(message.SerializeToString())
        stream.flush()


def _write_external(
    tensors: Iterable[tuple[TensorProto, Array]], stream: IO[bytes], location: str
) -> None:
    """Writes their data, and makes the tensors say where it is."""
    offset = 0
    for tensor, array in tensors:
        offset += stream.write(bytes(-offset % _ALIGNMENT))
        tensor.data_location = tensor.EXTERNAL
        where = {"location": location, "offset": offset, "length": array.nbytes}
        for key, value in where.items():
            tensor.external_data.add(key=key, value=str(value))
        offset += stream.write(np.ravel(array).view(np.uint8).data)

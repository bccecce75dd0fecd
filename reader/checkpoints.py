"""Reads the `.ckpt` and `.safetensors` files of `mindspore.save_checkpoint`."""

import zlib
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file  # pyright: ignore[reportUnknownVariableType]

from ..dialect.dtypes import DTYPE_BY_NAME
from ..formats.mindir.schema import CheckpointProto, Proto, to_text
from .source import ReadError, read_bytes

_CRC_TAG, _CRC_BYTES = b"crc_num", 10
"""What `crc_check=True` appends: the tag, then a big-endian CRC-32 of the rest."""


def read_safetensors(path: Path) -> dict[str, NDArray[Any]]:
    path.open("rb").close()  # For an `OSError` that names the file.
    try:
        return load_file(path)
    except (SafetensorError, TypeError, AttributeError) as error:
        cause = f"not a .safetensors file of arrays that NumPy holds: {error}"
        raise ReadError.about(str(path), cause) from None


def read_ckpt(path: Path) -> dict[str, NDArray[Any]]:
    """Its tensors by name. No run takes its strings and hash tables."""
    with path.open("rb") as stream:
        content = memoryview(read_bytes(stream, str(path)))
    try:
        checkpoint = CheckpointProto.FromString(_without_crc(content))
        if not checkpoint.value:
            raise ValueError("it holds no weights")
        arrays: dict[str, NDArray[Any]] = {}
        # A large weight is written as several slices under one name.
        for tag, entries in groupby(checkpoint.value, lambda entry: entry.tag):
            slices = [entry.tensor for entry in entries]
            if (array := _joined(slices)) is not None:
                arrays[to_text(tag)] = array
    except DecodeError:
        cause = "not a checkpoint, or one that is cut off or encrypted"
        raise ReadError.about(str(path), cause) from None
    except ValueError as error:
        raise ReadError.about(str(path), f"not a whole checkpoint: {error}") from None
    return arrays


def _without_crc(content: memoryview) -> memoryview:
    end = len(content) - len(_CRC_TAG) - _CRC_BYTES
    if end < 0 or bytes(content[end:-_CRC_BYTES]) != _CRC_TAG:
        return content
    if zlib.crc32(content[:end]) != int.from_bytes(content[-_CRC_BYTES:], "big"):
        raise ValueError("its checksum does not match")
    return content[:end]


def _joined(slices: list[Proto]) -> NDArray[Any] | None:
    if (dtype := DTYPE_BY_NAME.get(to_text(slices[0].tensor_type))) is None:
        return None
    flat = np.frombuffer(b"".join(part.tensor_content for part in slices), dtype.numpy)
    shape = list(slices[0].dims)
    is_scalar = shape == [0] and flat.size == 1
    return flat.reshape([] if is_scalar else shape)

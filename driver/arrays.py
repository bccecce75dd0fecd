"""The `.npz` files of `anf run`."""

import os
import zipfile
import zlib
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..evaluator import RunResult
from ..printer.files import replacing
from ..reader.source import ReadError
from .files import PathLike


def load_arrays(path: PathLike) -> dict[str, NDArray[Any]]:
    """The arrays of an `.npz` file. One that holds pickled objects is refused."""
    with open(path, "rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                return {
                    name.removesuffix(".npy"): np.lib.format.read_array(
                        archive.open(name), allow_pickle=False
                    )
                    for name in archive.namelist()
                }
        except (
            zipfile.BadZipFile,
            zlib.error,
            ValueError,
            EOFError,
            RuntimeError,
        ) as e:
            cause = f"not an .npz file of plain arrays: {e}"
            raise ReadError.about(os.fspath(path), cause) from None


def result_arrays(result: RunResult, given: Container[str]) -> dict[str, NDArray[Any]]:
    """`out<i>` for each output, and each weight that the run changed.

    A weight that was `given` as `arg<i>` is `after<i>`. One that came with the model is
    under its `ref_key`.
    """
    arrays = {f"out{index}": array for index, array in enumerate(result.outputs)}
    for index, key, value in ((w.index, w.key, w.value) for w in result.changed):
        by_key = key and key not in arrays and f"arg{index}" not in given
        arrays[key if by_key else f"after{index}"] = value
    return arrays


def save_arrays(arrays: Mapping[str, NDArray[Any]], path: PathLike) -> None:
    """Writes an `.npz` file, with float32 for bfloat16, which the format lacks."""
    # np.savez takes the names as keywords, and a weight may be called `file`.
    with replacing(Path(path)) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, array in arrays.items():
            if array.dtype.name == "bfloat16":
                array = array.astype(np.float32)
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)

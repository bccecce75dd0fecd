"""The files of arrays that a run reads and writes."""

import os
import zipfile
import zlib
from collections import Counter
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xdsl.dialects.builtin import ModuleOp

from ..dialect.names import Names
from ..evaluator import RunResult
from ..evaluator.messages import parameter_name
from ..evaluator.running.inputs import find_entry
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


def load_array(path: PathLike) -> NDArray[Any]:
    """The array of an `.npy` file. One of pickled objects is refused."""
    with open(path, "rb") as stream:
        try:
            return np.lib.format.read_array(stream, allow_pickle=False)
        except (ValueError, EOFError) as error:
            cause = f"not an .npy file of a plain array: {error}"
            raise ReadError.about(os.fspath(path), cause) from None


def load_weights(path: PathLike) -> dict[str, NDArray[Any]]:
    """The arrays of a `.ckpt`, `.safetensors` or `.npz` file, by name."""
    match Path(path).suffix.lower():
        case ".npz":
            return load_arrays(path)
        case ".ckpt":
            from ..reader.checkpoints import read_ckpt

            return read_ckpt(Path(path))
        case ".safetensors":
            from ..reader.checkpoints import read_safetensors

            return read_safetensors(Path(path))
        case _:
            cause = "weights must be in a .ckpt, .safetensors or .npz file"
            raise ReadError.about(os.fspath(path), cause)


def by_position(
    arrays: Mapping[str, NDArray[Any]], module: ModuleOp
) -> dict[str, NDArray[Any]]:
    """`arrays` with `arg<i>` for each key that names just one parameter of the entry.

    `arr_<i>`, as `numpy.savez` calls an unnamed array, is the parameter at that place.
    A key whose `arg<i>` is given too stays, for the run to refuse it.
    """
    parameters = find_entry(module, None).parameters
    positions = {f"arg{p.index}": parameter_name(p) for p in parameters}
    counts = Counter(positions.values())
    free = {key: name for key, name in positions.items() if key not in arrays}
    keys = {
        name: key
        for key, name in free.items()
        if counts[name] == 1 and name not in positions
    }
    unnamed = (key for key, name in free.items() if name not in arrays)
    keys = {key.replace("arg", "arr_"): key for key in unnamed} | keys
    return {keys.get(name, name): array for name, array in arrays.items()}


def result_arrays(result: RunResult, given: Container[str]) -> dict[str, NDArray[Any]]:
    """`out<i>` for each output, and each weight that the run changed.

    A weight that was `given` as `arg<i>` is `after<i>`. Any other is under its name.
    """
    arrays = {f"out{index}": array for index, array in enumerate(result.outputs)}
    for index, key, value in ((w.index, w.key, w.value) for w in result.changed):
        by_key = key and key not in arrays and f"arg{index}" not in given
        arrays[key if by_key else f"after{index}"] = value
    return arrays


def kept_arrays(result: RunResult) -> dict[str, NDArray[Any]]:
    """The value of each kept node as `GRAPH:%N`; a tuple's have `[i]` after that."""
    names = Names()
    return {
        names.full(op) + (f"[{index}]" if len(arrays) > 1 else ""): array
        for op, arrays in result.kept.items()
        for index, array in enumerate(arrays)
    }


def save_arrays(arrays: Mapping[str, NDArray[Any]], path: PathLike) -> None:
    """Writes an `.npz` file, with float32 for bfloat16, which the format lacks."""
    # np.savez takes the names as keywords, and a weight may be called `file`.
    with replacing(Path(path)) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, array in arrays.items():
            if array.dtype.name == "bfloat16":
                array = array.astype(np.float32)
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)

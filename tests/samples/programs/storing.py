"""Writes a sample's folder. MindSpore 1.0 imports this too, on Python 3.7."""

import lzma
import re
from pathlib import Path

import numpy as np

_PROGRAMS = Path(__file__).resolve().parent
_RANDOM = np.random.default_rng(0)


def floats(*shape):
    return _RANDOM.uniform(-1, 1, shape).astype(np.float32)


def store_files(name, files):
    """Text is compressed, and loses the paths of the machine that made it."""
    for file, content in files.items():
        if isinstance(content, str):
            text = re.sub(r'/[^\s"]*/(?=site-packages/)', "", content)
            text = text.replace(f"{_PROGRAMS}/", "")
            file, content = f"{file}.xz", lzma.compress(text.encode())
        (_folder(name) / file).write_bytes(content)


def store_arrays(name, inputs, outputs, weights=None, changed=None):
    archives = {
        "inputs": {f"arg{index}": array for index, array in enumerate(inputs)},
        "expected": {f"out{index}": array for index, array in enumerate(outputs)},
        "weights": weights,
        "weights_after": changed,
    }
    for file, arrays in archives.items():
        if arrays:
            np.savez_compressed(_folder(name) / file, **arrays)


def _folder(name):
    folder = _PROGRAMS.parent / name
    folder.mkdir(exist_ok=True)
    return folder

"""The arrays that a run gives, for reading."""

import json
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..evaluator.running.results import is_inexact
from ..evaluator.values import Array
from .report import Line, Report

_MAX_WEIGHT_SHOWN = 8
"""A changed weight with more elements is only named, so the results stay in sight."""


@dataclass(frozen=True)
class Results(Report):
    arrays: Mapping[str, Array]
    weights: Container[str]
    """Which of them are changed weights."""
    drew_random: bool

    def lines(self) -> Iterator[Line]:
        for name, array in self.arrays.items():
            heading = f"{name}: {array.dtype}{list(array.shape)}"
            if not self._is_shown(name):
                yield Line(f"{heading} changed; --output saves it")
            elif array.ndim > 1:
                yield from map(Line, (f"{heading} =", *str(array).split("\n")))
            else:
                first, *rest = str(array).split("\n")
                yield from map(Line, (f"{heading} = {first}", *rest))

    def to_json(self) -> str:
        arrays = [
            {
                "name": name,
                "dtype": str(array.dtype),
                "shape": array.shape,
                "values": _plain(array) if self._is_shown(name) else None,
            }
            for name, array in self.arrays.items()
        ]
        return json.dumps({"arrays": arrays, "drew_random": self.drew_random})

    def _is_shown(self, name: str) -> bool:
        return name not in self.weights or self.arrays[name].size <= _MAX_WEIGHT_SHOWN


def _plain(array: Array) -> Any:
    """Nested lists. What JSON has no number for is a string: `"nan"`, `"(1+2j)"`."""
    if array.dtype.kind == "c":
        return array.astype(str).tolist()
    if not is_inexact(array):
        return array.tolist()
    wide = array.astype(np.float64)
    plain, special = wide.astype(object), ~np.isfinite(wide)
    plain[special] = wide[special].astype(str)
    return plain.tolist()

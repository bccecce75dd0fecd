"""What one node's scope says."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import takewhile
from typing import Literal, NamedTuple, TypeAlias

from ..provenance import Provenance
from ..sources import Place, shown_at

Phase: TypeAlias = Literal["forward", "backward", "optimiser"]

_CELL = re.compile(r"(.+)-(?!op\d+$)([^\W\d]\w*)")
"""`conv2-Conv2d`, but not a node's own name, `Conv2D-op3`."""

_WRAPPER_CLASS = re.compile(
    r"_?(TrainOneStep\w*Cell|With(Loss|Grad|Eval)Cell|VirtualDatasetCell"
    r"|TrainPipeline\w*Cell|DataWrapper)"
)
_WRAPPED = "_backbone"
"""The attribute under which MindSpore's wrappers hold what they wrap."""

_OPTIMISER_CLASS = re.compile(
    r"Adam\w*|Ada(delta|grad|Max|Factor)|Adamax|[NR]Adam|A?SGD|Momentum|RMS[Pp]rop"
    r"|Rprop|FTRL|Lamb|LARS|LazyAdam|ProximalAdagrad|\w*Optimizer"
)


Path: TypeAlias = tuple[str, ...]
"""The attributes that lead from the outermost cell to a layer."""


class Scope(NamedTuple):
    path: Path
    classes: tuple[str, ...]
    """That of each cell on the path."""
    phase: Phase


@lru_cache(maxsize=1 << 14)
def parse_scope(scope: str) -> Scope:
    cells: list[tuple[str, str]] = []
    phase: Phase = "backward" if scope.startswith("Gradients/") else "forward"
    for part in scope.split("/"):
        if part == "Default":
            cells.clear()
        elif cell := _CELL.fullmatch(part):
            attribute, cell_class = cell.groups()
            if attribute == "optimizer" or _OPTIMISER_CLASS.fullmatch(cell_class):
                phase = "optimiser"
            if attribute != _WRAPPED and not _WRAPPER_CLASS.fullmatch(cell_class):
                cells.append((attribute, cell_class))
    path = tuple(attribute for attribute, _ in cells)
    return Scope(path, tuple(cell_class for _, cell_class in cells), phase)


def scope_of(place: Place) -> Scope | None:
    scope = Provenance.of(place.location).scope
    if scope is None:
        scope = Provenance.of(shown_at(place).location).scope
    return None if scope is None else parse_scope(scope)


def phase_of(place: Place) -> Phase | None:
    """Which part of a training step it is in, or None if the file gives no scope."""
    scope = scope_of(place)
    return None if scope is None else scope.phase


def common_path(paths: Iterable[Path]) -> Path:
    """The innermost layer around all of `paths`."""
    levels = takewhile(lambda cells: len(set(cells)) == 1, zip(*paths, strict=False))
    return tuple(cells[0] for cells in levels)


def is_within(layer: str | None, pattern: str) -> bool:
    """Whether `layer`, or a layer around it, fits a name or a pattern as `layer*.0`."""
    parts = [] if layer is None else layer.split(".")
    around = (".".join(parts[:length]) for length in range(len(parts), 0, -1))
    return any(name == pattern or fnmatchcase(name, pattern) for name in around)

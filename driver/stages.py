"""Compares the stages in a folder of dumps, on several cores if they are large."""

import filecmp
import multiprocessing
import signal
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException, ParseError

from ..reports.stages import Examined, Stages, examine_stages, summarise_stages
from .files import PathLike, load
from .folders import find_stages

_BYTES_PER_PROCESS = 4 << 20
"""With less to read, a process saves no more time than its start takes."""


def diff_folder(folder: PathLike, *, processes: int = 1) -> Stages:
    """What `reports.diff_stages` says of the `find_stages` of `folder`.

    Most passes change nothing, so a file that equals the one before is not read.
    """
    first, *others = _shares(find_stages(folder), processes)
    if not others:
        return summarise_stages(_examine(first))
    # Ctrl-C reaches the whole process group, and is this process's to handle.
    ignoring = signal.SIGINT, signal.SIG_IGN
    context = multiprocessing.get_context("spawn")
    with context.Pool(len(others), signal.signal, ignoring) as pool:
        pending = pool.map_async(_try_to_examine, others)
        examined = _examine(first)
        for share, found in zip(others, pending.get(), strict=True):
            examined += (found or _examine(share))[1:]
    return summarise_stages(examined)


def _shares(paths: Sequence[Path], processes: int) -> list[Sequence[Path]]:
    """Runs with about as much to read. Each starts with the last of the one before."""
    sizes = (0 if _same(a, b) else b.stat().st_size for a, b in pairwise(paths))
    read = list(accumulate(sizes, initial=0))
    count = max(1, min(processes, read[-1] // _BYTES_PER_PROCESS))
    cuts = {bisect_left(read, read[-1] * share / count) for share in range(1, count)}
    ends = sorted({0, *cuts, len(paths)})
    return [paths[start : end + 1] for start, end in pairwise(ends)]


def _same(a: Path, b: Path) -> bool:
    return filecmp.cmp(a, b, shallow=False)


def _examine(paths: Sequence[Path]) -> list[Examined]:
    return examine_stages(_loaded(paths))


def _try_to_examine(paths: Sequence[Path]) -> list[Examined] | None:
    """None for a bad file, whose error cannot be sent to another process."""
    try:
        return _examine(paths)
    except (ParseError, DiagnosticException):
        return None


def _loaded(paths: Sequence[Path]) -> Iterator[tuple[str, ModuleOp]]:
    module = load(paths[0])
    yield paths[0].name, module
    for before, path in pairwise(paths):
        module = module if _same(before, path) else load(path)
        yield path.name, module

"""Keeps Python's cyclic collector from making work on a large module quadratic."""

import gc
import sys
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import PurePath


@contextmanager
def paused_gc() -> Generator[None]:
    """Pauses the collector, and leaves it as it was found. Also a decorator."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def reading_input() -> Generator[None]:
    """Pauses the collector for a frontend, and hides what `xdsl-opt` has read from it.

    That stays to the end of the process, yet would be searched for cycles three times
    as it ages and once more at exit. Any other program may drop a module and go on.
    """
    with paused_gc():
        yield
        if sys.argv and PurePath(sys.argv[0]).stem == "xdsl-opt":
            gc.freeze()

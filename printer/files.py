"""Output files that are replaced only on success."""

import logging
import os
import secrets
import shutil
import signal
import threading
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager
from itertools import count
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import IO

_log = logging.getLogger(__name__)

_STOP_SIGNALS = [s for s in signal.Signals if s.name in ("SIGTERM", "SIGHUP")]
"""These end a process without running its `finally` blocks."""

_unfinished: set[Path] = set()


@contextmanager
def replacing(path: Path) -> Generator[IO[bytes]]:
    """A new file that takes the place of `path` unless the block raises.

    The old file is never written to, so what is mapped from it stays as it was.
    A symbolic link is followed, and a device or a pipe is written directly.
    """
    target = Path(os.path.realpath(path))
    scratch = target.with_name(f".anf-{secrets.token_hex(8)}.tmp")
    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as stream:
                yield stream
            return
        with _removed_afterwards(scratch):
            with scratch.open("xb") as stream:
                yield stream
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(scratch)):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None


def data_file_of(
    model: Path, has_same_weights: Callable[[Path], bool] = lambda data: False
) -> Path:
    """Where the weights of `model` go: its name with `.data`, unless that is needed.

    Data that `x.mindir` does not refer to may be that of a model which was renamed.
    The weights then go in `x.mindir.2.data`, or the next name that is free.
    """
    model = model.resolve()  # Loaders look beside the file that a link leads to.
    path = usual = Path(f"{model}.data")
    numbers = count(2)
    while path.is_file() and not (has_same_weights(path) or _refers_to(model, path)):
        path = Path(f"{model}.{next(numbers)}.data")
    if path != usual:
        message = "the weights are in %s, as a renamed model may need %s"
        _log.warning(message, path.name, usual.name)
    return path


def _refers_to(model: Path, data: Path) -> bool:
    if not model.is_file() or not model.stat().st_size:
        return False
    with (
        model.open("rb") as stream,
        mmap(stream.fileno(), 0, access=ACCESS_READ) as old,
    ):
        return old.find(os.fsencode(data.name)) >= 0


@contextmanager
def _removed_afterwards(scratch: Path) -> Generator[None]:
    """Removes `scratch` when the block ends, or when a signal stops the process."""
    with ExitStack() as afterwards:
        if threading.current_thread() is threading.main_thread():
            for stop in _STOP_SIGNALS:
                if signal.getsignal(stop) is signal.SIG_DFL:
                    signal.signal(stop, _remove_and_stop)
                    afterwards.callback(signal.signal, stop, signal.SIG_DFL)
        _unfinished.add(scratch)
        afterwards.callback(_unfinished.remove, scratch)
        afterwards.callback(scratch.unlink, missing_ok=True)
        yield


def _remove_and_stop(number: int, frame: object) -> None:
    for scratch in list(_unfinished):
        scratch.unlink(missing_ok=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)

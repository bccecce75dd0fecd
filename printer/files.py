"""Output files that are replaced only on success."""

import os
import secrets
import shutil
import signal
import threading
from collections.abc import Generator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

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

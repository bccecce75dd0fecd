"""What `anf` writes to the terminal: reports, progress and errors."""

from __future__ import annotations

import io
import logging
import os
import shutil
import sys
import threading
import time
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from ...printer.visible import visible

if TYPE_CHECKING:
    from ...reports import Report

FAULT, USAGE = 1, 2
"""The exit codes for an input with a fault, and for wrong usage."""

PATIENCE = 2.0
"""How many seconds pass before progress is shown."""

_MAX_LINE, _MAX_LINES = 500, 200

_STYLES: dict[str, dict[str, Any]] = {
    "strong": {"bold": True},
    "faint": {"dim": True},
    "bad": {"fg": "red"},
    "good": {"fg": "green"},
    "changed": {"fg": "yellow"},
}


class Failure(Exception):
    """Ends the command with a short message on stderr."""

    def __init__(self, message: str, exit_code: int) -> None:
        lines = message.strip("\n").split("\n")
        if len(lines) > _MAX_LINES:
            lines[_MAX_LINES:] = [f"... and {len(lines) - _MAX_LINES:,} more lines"]
        cut = (f"{s[:_MAX_LINE]}..." if len(s) > _MAX_LINE else s for s in lines)
        self.message, self.exit_code = "\n".join(map(visible, cut)), exit_code
        super().__init__(self.message)

    def show(self) -> None:
        click.echo(f"{_styled('error:', 'bad')} {self.message}", err=True)


class QuietGroup(click.Group):
    """Shows a `Failure`. Ctrl-C and a closed pipe end with just the shell's code."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _ending_quietly(ctx):  # `--help` and `--version` print from here.
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        _progress.restart()
        logging.getLogger("xdsl_anf").addHandler(_notes)
        ctx.call_on_close(lambda: logging.getLogger("xdsl_anf").removeHandler(_notes))
        with _ending_quietly(ctx):
            return super().invoke(ctx)


@contextmanager
def _ending_quietly(ctx: click.Context) -> Generator[None]:
    try:
        # Other files are used only inside `working`, which names them in its failures.
        with _writing_stdout():
            yield
    except Failure as failure:
        failure.show()
        ctx.exit(failure.exit_code)
    except KeyboardInterrupt:
        ctx.exit(130)
    except BrokenPipeError:
        _discard_stdout()
        ctx.exit(141)


@contextmanager
def _writing_stdout() -> Generator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        _discard_stdout()
        raise Failure(f"stdout: {error.strerror or error}", USAGE) from None


def _discard_stdout() -> None:
    """Else Python would try the failed write again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def prepare_streams() -> None:
    """Makes stdout and stderr take any text, and every lost write to stdout raise."""
    if cast(object, sys.stdout) is None:  # It is closed, and `print` would do nothing.
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    elif isinstance(sys.stdout.buffer, io.RawIOBase):
        # With PYTHONUNBUFFERED nothing writes the rest of a short write.
        encoding = sys.stdout.encoding
        sys.stdout = os.fdopen(sys.stdout.fileno(), "w", 1, encoding, closefd=False)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


class _Notes(logging.Handler):
    """Shows the package's warnings on stderr."""

    def emit(self, record: logging.LogRecord) -> None:
        start = "\r\x1b[K" if sys.stderr.isatty() else ""  # Progress may stand there.
        click.echo(f"{start}note: {visible(record.getMessage())}", err=True)


_notes = _Notes()


@contextmanager
def working(verb: str, path: Path, *, fault: int = FAULT) -> Generator[None]:
    """Shows progress while the block works on `path`, and makes its errors failures."""
    try:
        with _progress.showing(f"{verb} {path}"):
            yield
    except (Failure, BrokenPipeError):
        raise
    except Exception as error:
        if os.environ.get("ANF_TRACEBACK"):
            raise
        raise _failure(error, path, fault) from None


def _failure(error: Exception, path: Path, fault: int) -> Failure:
    from xdsl.utils.exceptions import DiagnosticException, ParseError

    from ...formats.extras import MissingExtraError
    from ...reports import RenderError, SelectionError
    from ..pipeline import PipelineError

    match error:
        case IsADirectoryError():
            return Failure(f"{error.filename or path}: is a folder; name a file", USAGE)
        case OSError():
            return Failure(
                f"{error.filename or path}: {error.strerror or error}", USAGE
            )
        case ParseError():
            return Failure(str(error), fault)
        case PipelineError() | MissingExtraError():
            return Failure(str(error), USAGE)
        case SelectionError() | RenderError():
            return Failure(f"{path}: {error}", USAGE)
        case DiagnosticException():
            return Failure(f"{path}: {error}", fault)
        case MemoryError():
            return Failure(f"{path}: out of memory", fault)
        case _:
            cause = f"unexpected {type(error).__name__}: {error}"
            return Failure(f"{path}: {cause}\nANF_TRACEBACK=1 shows where.", fault)


class _Progress:
    """Says on stderr what is going on, once the command has run for a while.

    A terminal gets one line that is rewritten, and a log a line now and then.
    """

    def __init__(self) -> None:
        self._start = self._last = 0.0

    def restart(self) -> None:
        self._start = time.monotonic()
        self._last = self._start - 60

    @contextmanager
    def showing(self, text: str) -> Generator[None]:
        done = threading.Event()
        ticker = threading.Thread(target=self._tick, args=(text, done), daemon=True)
        ticker.start()
        try:
            yield
        finally:
            done.set()
            ticker.join()

    def _tick(self, text: str, done: threading.Event) -> None:
        on_terminal, drawn = sys.stderr.isatty(), False
        while not done.wait(0.1):
            now = time.monotonic()
            if now - self._start < PATIENCE or now - self._last < (
                0.1 if on_terminal else 5
            ):
                continue
            self._last = now
            line = f"{visible(text)} ({now - self._start:.0f} s)"
            if on_terminal:
                width = shutil.get_terminal_size().columns - 1
                click.echo(f"\r\x1b[K{line[-width:]}", err=True, nl=False)
                drawn = True
            else:
                click.echo(line, err=True)
        if drawn:
            click.echo("\r\x1b[K", err=True, nl=False)


_progress = _Progress()


def show(report: Report, as_json: bool, *, err: bool = False) -> None:
    if as_json:
        click.echo(report.to_json())
    else:
        lines = (_styled(visible(line.text), line.tone) for line in report.lines())
        click.echo("\n".join(lines), err=err)


def show_text(text: str) -> None:
    """Writes a program's text: as it is to a file, but made harmless to a terminal."""
    if sys.stdout.isatty():
        click.echo("\n".join(map(visible, text.removesuffix("\n").split("\n"))))
    else:
        click.echo(text.encode(errors="surrogateescape"), nl=False)


def _styled(text: str, tone: str) -> str:
    """`click.echo` takes the styles out again where it does not write to a terminal."""
    if tone not in _STYLES or os.environ.get("NO_COLOR"):
        return text
    return click.style(text, **_STYLES[tone])


class Printed(io.StringIO):
    """Takes what a running program prints to stdout, with no control character.

    With `err` it goes to stderr, so that stdout is nothing but JSON.
    """

    def __init__(self, *, err: bool = False) -> None:
        super().__init__()
        self._err = err

    def write(self, s: str, /) -> int:
        with _writing_stdout():
            click.echo("\n".join(map(visible, s.split("\n"))), nl=False, err=self._err)
        return len(s)

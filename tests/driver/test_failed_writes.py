"""Output that cannot be written is an error, and leaves nothing behind."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.corpus import ROOT
from support.dat_dumps import call_chain

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's devices")

MAIN = "from xdsl_anf.driver.cli import main; main()"
SMALL_FILES = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (100, 100)); "
LOOP = ROOT / "examples" / "loop.dat"


def python(code, *arguments, env=(), **options):
    command = [sys.executable, "-B", "-c", code, *arguments]
    env = {**os.environ, **dict(env)}
    return subprocess.run(command, stderr=subprocess.PIPE, env=env, **options)


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_short_write(tmp_path, unbuffered):
    with (tmp_path / "out").open("wb") as stdout:
        env = {"PYTHONUNBUFFERED": unbuffered}
        done = python(SMALL_FILES + MAIN, "opt", LOOP, stdout=stdout, env=env)
    assert done.returncode == 2
    assert done.stderr.endswith(b"error: stdout: File too large\n")


def test_a_full_device():
    with Path("/dev/full").open("wb") as stdout:
        done = python(MAIN, "--help", stdout=stdout)
    assert done.returncode == 2
    assert done.stderr == b"error: stdout: No space left on device\n"


def test_a_closed_stdout():
    done = python(MAIN, "--version", preexec_fn=lambda: os.close(1))
    assert done.returncode == 2
    assert done.stderr.startswith(b"error: stdout: ")


def test_a_failed_file_is_named(tmp_path):
    done = python(SMALL_FILES + MAIN, "opt", LOOP, "-o", tmp_path / "out.dat")
    assert done.returncode == 2
    assert done.stderr.endswith(b"out.dat: File too large\n")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("stop", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_temporary_file(tmp_path, stop):
    (tmp_path / "a").write_bytes(b"old")
    code = f"""
import signal
from pathlib import Path
from xdsl_anf.printer.files import replacing
signal.signal(signal.{stop}, signal.SIG_DFL)
with replacing(Path("a")), replacing(Path("b")):
    signal.raise_signal(signal.{stop})
"""
    assert python(code, cwd=tmp_path).returncode == -signal.Signals[stop]
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_xdsl_opt_prints_utf_8_in_any_locale(tmp_path):
    text = call_chain(2).replace("g.2", "✓g.2")
    (path := tmp_path / "a.dat").write_text(text, encoding="utf-8")
    code = "from xdsl.tools.xdsl_opt import main; main()"
    env = {"PYTHONIOENCODING": "cp1252"}
    done = python(code, path, "-t", "anf", env=env, stdout=subprocess.PIPE)
    assert "✓g.2" in done.stdout.decode()

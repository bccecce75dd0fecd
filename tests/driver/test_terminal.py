"""How `anf` behaves as a process."""

import os
import subprocess
import sys
import time
from importlib.metadata import version

import pytest

from support.command import anf
from support.corpus import ROOT
from xdsl_anf import driver, reports
from xdsl_anf.driver import cli
from xdsl_anf.driver.cli import terminal

EXAMPLE = ROOT / "examples" / "analyze_fail.ir"


def modules_after(code):
    script = f"import sys\ntry: {code}\nfinally: print(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, check=True
    )
    return {name.partition(".")[0] for name in done.stderr.decode().split()}


def test_help_loads_nothing_heavy():
    loaded = modules_after("from xdsl_anf.driver.cli import anf; anf(['--help'])")
    assert "click" in loaded
    assert not loaded & {"xdsl", "numpy"}


def test_the_plug_in_loads_nothing_heavy():
    loaded = modules_after("import xdsl_anf.driver.universe")
    assert "xdsl" in loaded
    assert not loaded & {"click", "numpy", "graphviz"}


def test_every_public_name_exists():
    assert all(callable(getattr(driver, name)) for name in driver.__all__)


@pytest.mark.parametrize("command", cli.anf.commands)
def test_help_has_an_example(command):
    assert f"Example:\n    anf {command} " in anf(command, "--help").stdout


def test_version():
    assert anf("--version").stdout == f"xdsl-anf {version('xdsl-anf')}\n"


def test_colour_is_for_terminals_that_want_it():
    def coloured(terminal, no_color):
        result = anf("explain", EXAMPLE, color=terminal, env={"NO_COLOR": no_color})
        return "\x1b[" in result.stdout

    assert coloured(True, None)
    assert not coloured(False, None)
    assert not coloured(True, "1")


def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    main = "from xdsl_anf.driver.cli import main; main()"
    command = [sys.executable, "-c", main, "stats", EXAMPLE]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.returncode == 141
    assert b"pipe" not in done.stderr.lower()


def test_ctrl_c_ends_quietly(monkeypatch):
    def interrupted(module):
        raise KeyboardInterrupt

    monkeypatch.setattr(reports, "stats", interrupted)
    monkeypatch.setattr(terminal, "PATIENCE", float("inf"))
    result = anf("stats", EXAMPLE)
    assert (result.exit_code, result.output) == (130, "")


def test_slow_work_shows_progress_on_stderr(monkeypatch):
    stats = reports.stats
    monkeypatch.setattr(reports, "stats", lambda m: time.sleep(0.5) or stats(m))
    monkeypatch.setattr(terminal, "PATIENCE", 0)
    result = anf("stats", EXAMPLE)
    assert f"ing {EXAMPLE} (" in result.stderr
    assert result.stdout.startswith("entry")

"""The commands of this checkout, and those of the last release to compare them with."""

import compileall
import io
import re
import subprocess
import sys
import tarfile
import tempfile
from functools import cache
from pathlib import Path

from timing import BIN, run_process

COMMIT = "79161b3"
_ROOT = Path(__file__).resolve().parents[1]


def current(command, *arguments):
    """From bytecode, as it starts once pip has installed it."""
    _compile(_ROOT)
    return [BIN / command, *arguments]


def released(command, *arguments):
    """The same, with the release's source before ours on the path."""
    return [*_in_release(_checkout().name), BIN / command, *arguments]


def _in_release(folder):
    return ["env", f"PYTHONPATH={folder}"]


@cache
def _compile(folder):
    compileall.compile_dir(folder, quiet=2, rx=re.compile(r"/\.venv"))


@cache
def _checkout():
    folder = tempfile.TemporaryDirectory()
    archive = subprocess.check_output(["git", "-C", _ROOT, "archive", COMMIT])
    package = Path(folder.name, "xdsl_anf")
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(package, filter="data")
    (package / "__init__.py").touch()
    _compile(package)
    where = "import xdsl_anf.dialect as d; print(d.__file__)"
    found = run_process([*_in_release(folder.name), sys.executable, "-c", where])
    assert found.output.startswith(folder.name)
    return folder

"""Runs the `console` and `python` blocks of the README and of docs/.

A page's blocks run in order, in one scratch folder that holds a copy of `examples/`,
and its Python blocks share their variables. A `console` block is `$ command` lines,
each followed by its output (stdout and stderr), in which `...` stands for any text. A
command with no output shown must succeed. `$ echo $?` shows the last exit code.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.command import anf
from support.corpus import ROOT
from xdsl_anf.driver.cli import terminal

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^( *)```(console|python)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)
NEEDS_DOT = re.compile(r"anf draw .*\.(svg|png|pdf)\b|\bdot -T|\brender\(")


def fits(shown, output):
    """Whether `output` is what a page shows, but for spaces at the ends of lines."""
    shown, output = (
        "".join(f"{line.rstrip()}\n" for line in text.strip("\n").splitlines())
        for text in (shown, output)
    )
    parts = re.split(r"(?m)^ *\.\.\.\n|\.\.\.", shown)
    return re.fullmatch(".*".join(map(re.escape, parts)), output, re.DOTALL) is not None


def execute(command):
    """The exit code and the output of a shell command."""
    if command.startswith("anf ") and not re.search(r"[|<>&;*$\\]", command):
        result = anf(*shlex.split(command, comments=True)[1:])
        return result.exit_code, result.output
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        command,
        shell=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env=os.environ | {"PATH": path, "PYTHONUTF8": "1"},
        timeout=120,
    )
    return done.returncode, re.sub(r"(?m)^\w+ing .* \(\d+ s\)\n", "", done.stdout)


def run_console(block, where, skipped):
    before, *parts = COMMAND.split(block)
    assert not before.strip(), f"{where}: a console block starts with `$ `"
    code = 0
    for command, shown in zip(parts[::2], parts[1::2], strict=True):
        if lacks_graphviz(command):
            skipped.append(command)
            continue
        code, output = (0, f"{code}\n") if command == "echo $?" else execute(command)
        report = f"{where}: $ {command}\nexited with {code} and printed:\n{output}"
        assert fits(shown, output) if shown.strip(".\n ") else code == 0, report


def lacks_graphviz(code):
    return NEEDS_DOT.search(code) and shutil.which("dot") is None


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_page(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(terminal, "PATIENCE", float("inf"))
    text = page.read_text("utf-8")
    variables, skipped = {"__name__": "__main__"}, []
    for match in BLOCK.finditer(text):
        line = text.count("\n", 0, match.start(3))
        block = re.sub(f"(?m)^{match[1]}", "", match[3])
        if match[2] == "console":
            run_console(block, f"{page.name}:{line}", skipped)
        elif lacks_graphviz(block):
            skipped.append(block)
        else:
            exec(compile("\n" * line + block, page, "exec"), variables)
    if skipped:
        pytest.skip(f"all else passed, but Graphviz's `dot` is absent for {skipped}")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    ("shown", "output", "expected"),
    [
        ("a\n...\nd\n", "a\nb\nc\nd\n", True),
        ("a\n...\nd\n", "a\nd\n", True),
        ("a ... c\n", "a b c  \n", True),
        ("a\n", "a\nb\n", False),
        ("a\n...\nd\n", "a\nb\n", False),
    ],
)
def test_shown_output_is_compared(shown, output, expected):
    assert fits(shown, output) == expected

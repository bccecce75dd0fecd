"""Runs the `console` and `python` blocks of the README and of docs/.

A page's blocks run in order, in one scratch folder that holds a copy of `examples/`,
and its Python blocks share their variables. A `console` block is `$ command` lines,
each followed by its output (stdout and stderr), in which `...` stands for any text. A
command with no output shown must succeed. `$ echo $?` shows the last exit code.
A block is skipped from the first command whose tool is absent; `make test-mindspore`
runs those that need MindSpore. An `sh` block may only install and `make`, as CI does.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
import webbrowser
from importlib.metadata import distributions
from pathlib import Path

import pytest

from support.command import anf
from support.corpus import ROOT
from xdsl_anf.driver.cli import terminal

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^( *)```(console|python)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)
SH_BLOCK = re.compile(r"^```(?:sh|bash|shell)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

# What a command needs, and whether that is here.
TOOLS = {
    r"anf draw .*\.(svg|png|pdf)\b|\bdot -T|\brender\(": shutil.which("dot"),
    r"^iree-": shutil.which("iree-compile", path=PATH),
    r"python examples/(digits|shape_error)\.py": any(distributions(name="mindspore")),
}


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
    command = command.replace("\\\n", "")
    if command.startswith("anf ") and not re.search(r"[|<>&;*$\\]", command):
        result = anf(*shlex.split(command, comments=True)[1:])
        return result.exit_code, result.output
    done = subprocess.run(
        command,
        shell=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env=os.environ | {"PATH": PATH, "PYTHONUTF8": "1"},
        timeout=120,
    )
    return done.returncode, re.sub(r"(?m)^\w+ing .* \(\d+ s\)\n", "", done.stdout)


def run_console(block, where, skipped):
    before, *parts = COMMAND.split(block)
    assert not before.strip(), f"{where}: a console block starts with `$ `"
    code = 0
    for command, shown in zip(parts[::2], parts[1::2], strict=True):
        if lacks_tool(command):
            skipped.append(command)
            return
        code, output = (0, f"{code}\n") if command == "echo $?" else execute(command)
        report = f"{where}: $ {command}\nexited with {code} and printed:\n{output}"
        assert fits(shown, output) if shown.strip(".\n ") else code == 0, report


def lacks_tool(code):
    return any(re.search(need, code) and not found for need, found in TOOLS.items())


def close_viewer_at_once(monkeypatch):
    """`anf view` would open a browser, and serve until Ctrl-C."""
    monkeypatch.setattr(webbrowser, "open", lambda address: True)
    serve = "werkzeug.serving.BaseWSGIServer.serve_forever"
    monkeypatch.setattr(serve, lambda server: server.server_close())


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
    if "$ anf view" in text:
        close_viewer_at_once(monkeypatch)
    variables, skipped = {"__name__": "__main__"}, []
    for match in BLOCK.finditer(text):
        line = text.count("\n", 0, match.start(3))
        block = re.sub(f"(?m)^{match[1]}", "", match[3])
        if match[2] == "console":
            run_console(block, f"{page.name}:{line}", skipped)
        elif lacks_tool(block):
            skipped.append(block)
        else:
            exec(compile("\n" * line + block, page, "exec"), variables)
    if skipped:
        pytest.skip(f"all else passed, but a tool is absent for {skipped}")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_other_commands_name_real_extras_and_targets(page):
    text, project = (
        page.read_text("utf-8"),
        (ROOT / "pyproject.toml").read_text("utf-8"),
    )
    for line in "".join(SH_BLOCK.findall(text)).splitlines():
        assert line.startswith(("pip install ", "make ")), f"no test runs: {line}"
    extras = tomllib.loads(project)["project"]["optional-dependencies"]
    for names in re.findall(r"pip install '\.\[(.*?)\]'", text):
        assert set(names.split(",")) <= extras.keys()
    targets = re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text("utf-8"))
    assert set(re.findall(r"(?m)(?:^|`)make ([\w-]+)(?=`| +[#A-Z]|$)", text)) <= {
        *targets
    }


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", text).replace(" ", "-").lower() for text in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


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

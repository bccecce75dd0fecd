"""Each subcommand refuses bad input in a few words, and leaves its output alone."""

import os
import random

import pytest

from support.command import anf
from support.corpus import ROOT
from xdsl_anf.driver import load, save

GOOD = ROOT / "examples" / "loop.dat"
DEEP = "(" * 200_000

COMMANDS = {
    "explain": "explain FILE",
    "check": "check FILE",
    "dead": "dead FILE",
    "why": "why FILE x",
    "diff": "diff GOOD FILE",
    "stats": "stats FILE",
    "draw": "draw FILE -o OUT.dot",
    "run": "run FILE --random -o OUT.npz",
    "opt": "opt FILE -p anf-dce -o OUT.mlir",
}

RETURNING = {
    "dat": "# [No.1] f.1\nfuncgraph fg_1(\n) {{\n"
    "    Primitive::Return{{prim_type=1}}({})    #(I64) #scope: Default\n}}\n\n\n"
    "# num of total function graphs: 1",
    "ir": "# IR entry: @f\n# Total subgraphs: 1\n\nsubgraph @f() {{\n"
    "  Return({})\n      : (<Int64, NoShape>)\n}}\n",
    "mlir": "anf.graph @f() {{\n  %c = anf.constant {}\n  anf.return %c\n}}\n",
}


@pytest.fixture(scope="module")
def bad_files(tmp_path_factory):
    """Each bad file, with a word of the cause where all formats share one."""
    folder = tmp_path_factory.mktemp("bad")
    contents = {}
    for extension in ("dat", "ir", "mlir", "mindir", "txt"):
        contents[f"empty.{extension}"] = b"", "empty"
        contents[f"prose.{extension}"] = b"Dear reader,\nthis is no graph.\n", ""
        contents[f"random.{extension}"] = random.Random(0).randbytes(5000), ""
        contents[f"brackets.{extension}"] = DEEP.encode(), ""
    for extension in ("dat", "ir", "mlir", "mindir"):
        save(load(GOOD), whole := folder / f"whole.{extension}")
        content = whole.read_bytes()
        contents[f"cut.{extension}"] = content[: len(content) * 5 // 9], ""
    for extension, template in RETURNING.items():
        undefined = template.format("%77").replace("%c = anf.constant", "anf.return")
        contents[f"undefined.{extension}"] = undefined.encode(), "%77"
        nested = template.format(DEEP + ")" * len(DEEP))
        contents[f"nested.{extension}"] = nested.encode(), "nest"
    for name, (content, _) in contents.items():
        (folder / name).write_bytes(content)
    causes = {folder / name: cause for name, (_, cause) in contents.items()}
    return causes | {folder / "absent.dat": "No such file"}


def invoke(command, file, out):
    names = {"FILE": file, "GOOD": GOOD}
    words = COMMANDS[command].split()
    return anf(*(names.get(word, word.replace("OUT", str(out))) for word in words))


@pytest.mark.parametrize("command", COMMANDS)
def test_bad_files(command, bad_files, tmp_path):
    outputs = [tmp_path / f"out.{extension}" for extension in ("dot", "mlir", "npz")]
    for output in outputs:
        output.write_text("precious")
    for file, cause in bad_files.items():
        result = invoke(command, file, tmp_path / "out")
        usage = command == "diff" or not file.exists()
        assert result.exit_code == (2 if usage else 1), (file.name, result.output)
        assert result.stdout == ""
        assert str(file) in result.stderr
        assert cause in result.stderr.replace(str(file), ""), result.stderr
        assert len(result.stderr) < 1000, file.name
    assert sorted(tmp_path.iterdir()) == outputs
    assert {output.read_text() for output in outputs} == {"precious"}


@pytest.mark.parametrize("command", ["draw", "run", "opt"])
@pytest.mark.parametrize("kind", ["absent", "a file", "read-only"])
def test_a_folder_that_cannot_be_written(command, kind, tmp_path):
    folder = tmp_path / "folder"
    if kind == "a file":
        folder.touch()
    elif kind == "read-only":
        folder.mkdir(0o500)
        if os.access(folder, os.W_OK):
            pytest.skip("this user may write to any folder")
    result = invoke(command, GOOD, folder / "out")
    assert result.exit_code == 2
    assert f"{folder / 'out'}." in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("opt -p nonsense", "anf-dce"),
        ("opt -p anf-dce{", "pipeline"),
        ("opt -p anf-dce{nonsense=1}", "nonsense"),
        ("opt -o out.txt", ".mindir"),
        ("draw -o out.jpg", ".svg"),
        ("draw --graph nonsense", "no graph"),
        ("why nonsense", "no node"),
        ("diff", "two files"),
    ],
)
def test_wrong_usage(arguments, cause):
    command, *rest = arguments.split()
    result = anf(command, GOOD, *rest)
    assert result.exit_code == 2
    assert cause in result.stderr

# ruff: noqa: E501
import json
import re
import shutil
from xml.etree import ElementTree

import pytest

from support.command import anf
from support.corpus import ROOT
from support.mlir import parse
from xdsl_anf.dialect.text import encode
from xdsl_anf.driver import load
from xdsl_anf.reports import RenderError, draw, render

needs_dot = pytest.mark.skipif(
    shutil.which("dot") is None, reason="Graphviz's `dot` is not installed"
)

CLOSURE = """
anf.graph @main(%x: tensor<2x3xf32>) {
  %a = anf.primitive "Neg"(%x) : tensor<2x3xf32>
  %junk = anf.primitive "Exp"(%x) : tensor<2x3xf32>
  %f = anf.closure @inner[%a]
  %r = anf.call %f()
  anf.return %r
}
anf.graph private @inner[%c: tensor<2x3xf32>]() {
  %s = anf.primitive "Abs"(%c)
  anf.return %s
}
"""

HOSTILE = '<b>"\\N&lt;[red]\x1b[2J\\'
SHOWN = '<b>"\\N&lt;[red]\\x1b[2J\\'
NAMED = f"""
anf.graph @"{encode(HOSTILE)}"(%x) {{
  %a = anf.primitive "{encode(HOSTILE)}"(%x) {{anf.marker = 0}} loc("n"("{encode(HOSTILE)}":1:0))
  anf.return %a
}}
"""


def statements(dot):
    """The attributes of each node by its first line, and of each edge by its ends."""
    nodes = re.findall(r'(n\d+) \[label="([^"\\]*)(.*)', re.sub(r".*->.*", "", dot))
    names = {id: label for id, label, _ in nodes}
    edges = re.findall(r"(n\d+) -> (n\d+) (.*)", dot)
    found = {label: rest for _, label, rest in nodes}
    return found | {(names.get(a), names.get(b)): rest for a, b, rest in edges}


def test_what_the_picture_tells_apart():
    dot = draw(parse(CLOSURE))
    found = statements(dot)
    assert dot.count("subgraph cluster_") == 2
    assert "F32[2, 3]" in found["%x", "%a = Neg"]
    assert "dashed" not in found["%x", "%a = Neg"]
    assert "dashed" in found["%a = Neg", "%s = Abs"]
    assert "lhead=cluster_" in found["%r = call inner", None]
    assert "#e6e6e6" in found["%junk = Exp"]
    assert "#e6e6e6" not in found["%a = Neg"]


def test_only_the_failing_node_is_marked_so():
    found = statements(draw(load(ROOT / "examples" / "analyze_fail.ir")))
    assert [key for key in found if "FAILS" in found[key]] == ["%2 = call matmul"]


def test_parts():
    module = parse(CLOSURE)
    assert "Neg" not in draw(module, graph="inner")
    near = statements(draw(module, around="main:%a", nodes=3))
    assert {key for key in near if isinstance(key, str)} == {
        "%a = Neg",
        "%x",
        "%s = Abs",
    }


def test_a_large_picture_has_tags_for_its_long_edges():
    steps = (f'%v{i + 1} = anf.primitive "Add"(%v{i}, %v0)' for i in range(120))
    dot = draw(parse("\n".join(["anf.graph @f(%v0) {", *steps, "anf.return %v120 }"])))
    [start] = re.findall(r'(n\d+) \[label="%v0", fillcolor', dot)
    assert dot.count(f"{start} -> ") + dot.count('"%v0", shape=plaintext') == 120
    assert dot.count(f"{start} -> ") < 10


def test_a_picture_too_large_to_lay_out_is_refused():
    with pytest.raises(RenderError, match="--around"):
        render("digraph {\n" + "  n0 -> n1 [];\n" * 5001 + "}", "svg")


@needs_dot
def test_names_stay_text_in_svg():
    svg = ElementTree.fromstring(render(draw(parse(NAMED)), "svg"))
    texts = [element.text for element in svg.iterfind(".//{*}text")]
    assert SHOWN in texts
    assert f"%a = {SHOWN} (n)" in texts


@pytest.mark.parametrize("command", ["explain", "stats", "check", "why"])
def test_names_stay_text_in_reports(command, tmp_path):
    (path := tmp_path / "named.mlir").write_text(NAMED)
    arguments = [command, path, *(["n"] if command == "why" else [])]
    text = anf(*arguments, color=True, env={"NO_COLOR": "1"}).stdout
    assert SHOWN in text
    assert "\x1b" not in text
    assert json.dumps(HOSTILE)[1:-1] in anf(*arguments, "--json").stdout


@needs_dot
def test_png(tmp_path):
    (path := tmp_path / "closure.mlir").write_text(CLOSURE)
    assert anf("draw", path, "-o", tmp_path / "out.png").exit_code == 0
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_without_graphviz(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (path := tmp_path / "closure.mlir").write_text(CLOSURE)
    assert anf("draw", path, "-o", tmp_path / "out.dot").exit_code == 0
    result = anf("draw", path, "-o", tmp_path / "out.svg")
    assert result.exit_code == 2
    assert "install Graphviz" in result.stderr
    assert {file.name for file in tmp_path.iterdir()} == {"closure.mlir", "out.dot"}

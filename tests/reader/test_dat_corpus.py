"""Real dumps: they print back byte for byte, and those of other people load."""

import lzma
import re

import pytest

from support.corpus import CORPUS, corpus_paths, needs_corpus, over_corpus
from support.dat_dumps import dat_text
from support.mlir import parse, show, through_text
from xdsl_anf.dialect import OpaqueAttr, OpaqueType, graphs_of, is_unclosed, marker_of
from xdsl_anf.dialect.constants import leaves
from xdsl_anf.reader.dat import read_dat

DUMPS = corpus_paths("dat/*/*.dat", "dce/*/*.dat", "invalid/*/*.dat", "dce-cases/*.dat")
WILD = [
    path for path in corpus_paths("wild/*.dat") if b"funcgraph" in path.read_bytes()
]
AWKWARD = corpus_paths(
    "dat/data_*/04*.dat",
    "dat/straight_literals/*.dat",
    "dat/fail_*/*.dat",
    "dat/dyn*/13*",
)


@over_corpus(paths=DUMPS)
def test_prints_back_byte_for_byte(path):
    content = path.read_bytes()
    module = read_dat(content)
    assert dat_text(module).encode() == content
    for op in module.walk():
        assert not any(isinstance(type, OpaqueType) for type in op.result_types)
        values = leaves(op.properties["value"]) if "value" in op.properties else ()
        assert not any(isinstance(value, OpaqueAttr) for value in values)


@over_corpus("large/*.dat.xz")
def test_large_dump_prints_back(path):
    content = lzma.decompress(path.read_bytes())
    assert dat_text(read_dat(content)).encode() == content


@pytest.mark.parametrize("generic", [False, True], ids=["custom", "generic"])
@over_corpus(paths=sorted({*AWKWARD, *DUMPS[::40]}))
def test_prints_back_through_mlir_text(path, generic):
    content = path.read_bytes()
    text = show(read_dat(content), locations=True, generic=generic)
    assert dat_text(parse(text)).encode() == content


@needs_corpus
def test_the_text_comes_from_the_ir():
    content = (CORPUS / "dat/closure_in_branch/04_abstract_specialize.dat").read_text()
    text = show(read_dat(content), locations=True).replace('"Less"', '"Fewer"')
    assert "::Less{" in content
    assert dat_text(parse(text)) == content.replace("::Less{", "::Fewer{")


@over_corpus(paths=WILD)
def test_wild_dump_loses_no_graph_node_or_marker(path):
    text = path.read_bytes().decode()
    module = read_dat(text)
    module.verify()
    graphs = [g for g in graphs_of(module).values() if not g.is_declaration]
    assert len(graphs) == text.count("\nfuncgraph ")
    markers = [marker_of(op) for op in module.walk() if marker_of(op) is not None]
    assert sorted(markers) == sorted(map(int, re.findall(r"#-+> (\d+)", text)))
    assert is_unclosed(module) == bool(markers)
    printed = dat_text(module)
    assert printed.count(" #scope: ") == text.count(" #scope: ")
    assert dat_text(through_text(module)) == printed
    assert dat_text(read_dat(printed)) == printed


@over_corpus("wild/*ir_syntax.dat")
def test_ir_syntax_inside_a_dat_file(path):
    content = path.read_bytes()
    graphs = graphs_of(read_dat(content)).values()
    held = sum(not graph.is_declaration for graph in graphs)
    assert held == content.count(b"\nsubgraph @")


@over_corpus(paths=corpus_paths("ir/*/*.ir", "wild/*.ir")[::12])
def test_a_module_from_an_ir_dump_reads_back(path):
    printed = dat_text(read_dat(path.read_bytes()))
    assert dat_text(read_dat(printed)) == printed

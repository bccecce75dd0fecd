"""The `.ir` reader and printer on real dumps."""

import lzma
import re

from support.corpus import corpus_paths, over_corpus
from support.ir_dumps import ambiguous_ops, ir_text, read_back, sizes
from support.mlir import run_passes, through_text
from support.running import check_case, runnable_files
from xdsl_anf import dialect as anf
from xdsl_anf.reader.ir import read_ir

DUMPS = corpus_paths("ir/*/*.ir", "dat/*/*.ir", "dump-folder/*.ir")
WILD = corpus_paths("wild/*.ir", "wild/*ir_syntax.dat")
SMALL = [path for path in DUMPS if path.stat().st_size < 16_000]


def read(path):
    module = read_ir(path.read_bytes(), path.name)
    module.verify()
    return module


def count(pattern, text):
    return len(re.findall(pattern, text, re.MULTILINE))


def body(text):
    """Every line from the first graph on, but for blank ones and the printer's own."""
    lines = text[text.index("subgraph attr:") :].split("\n")
    return [t.rstrip() for t in lines if t.strip() and "# Input " not in t]


def check_dump(text, module):
    listed = count("^subgraph @", text), count(r"^  %\d+\(", text)
    assert sizes(module) == listed
    if "Node counting information" in text:  # 2.10, and not a failure
        assert body(ir_text(module)) == body(text)


@over_corpus(paths=DUMPS)
def test_nothing_is_lost_and_the_result_of_dce_reads_back(path):
    text, module = path.read_text(encoding="utf-8"), read(path)
    check_dump(text, module)
    if "Node counting information" not in text:
        read_back(module)
    if path in SMALL:
        read_back(run_passes(module, "anf-dce"))


@over_corpus("large/*.21_validate.ir.xz")
def test_large_dump(path):
    text = lzma.decompress(path.read_bytes()).decode()
    check_dump(text, read_ir(text))


@over_corpus(paths=WILD)
def test_wild_dump_loses_no_graph_node_or_marker(path):
    text, module = path.read_text(encoding="utf-8", errors="replace"), read(path)
    graphs, nodes = sizes(module)
    assert graphs == count("^subgraph @", text)
    copies = count(r"^  %\d+\(.*\) = \$\([^@]", text)
    assert 0 <= count(r"^  %\d+\(", text) - nodes <= copies
    assert (anf.error_text_of(module) is not None) == ("Caught exception" in text)
    markers = sorted(map(int, re.findall(r"^#-+> (\d+)", text, re.MULTILINE)))
    again = read_back(run_passes(read_back(module), "anf-dce"))
    found = (anf.marker_of(op) for op in again.walk())
    assert sorted(marker for marker in found if marker is not None) == markers


@over_corpus(paths=[*SMALL[::8], *(p for p in WILD if p.stat().st_size < 40_000)])
def test_survives_mlir_text(path):
    module = read(path)
    assert ir_text(through_text(module)) == ir_text(module)


@over_corpus("ir/resnet_train/01_type_inference.ir", "ir/effect_inplace/01_*.ir")
def test_types_and_order_settle_the_repeated_names(path):
    assert not ambiguous_ops(read(path))


@over_corpus(paths=runnable_files("ir/*", "dat/*", suffix=".ir")[::3])
def test_runs_after_being_printed_and_read_again(path):
    check_case(read_ir(ir_text(run_passes(read(path), "anf-dce"))), path.parent)

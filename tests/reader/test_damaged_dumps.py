"""Dumps that are cut off, shifted or too large are refused with that cause."""

import re

import pytest

from support.corpus import ROOT
from support.dat_dumps import call_chain, dat_file, dat_graph
from support.ir_dumps import ir_text
from xdsl_anf.dialect import graphs_of
from xdsl_anf.dialect.limits import MAX_FILE_BYTES
from xdsl_anf.driver import load
from xdsl_anf.reader import ReadError, assembly, capture_count
from xdsl_anf.reader.dat import read_dat
from xdsl_anf.reader.ir import read_ir

FAILURE_IR = (ROOT / "examples" / "analyze_fail.ir").read_text(encoding="utf-8")
FAILURE_DAT = (
    call_chain(3)
    .replace("    %1 =", "#------------------------> 0\n    %1 =")
    .replace("total function graphs", "function graphs in stack")
)


@pytest.mark.parametrize(
    "text",
    [FAILURE_IR, FAILURE_DAT, ir_text(read_dat(FAILURE_DAT))],
    ids=["ir", "dat", "printed"],
)
def test_a_failure_that_ends_between_graphs(text):
    read_ir(text)
    ends = [match.end() for match in re.finditer(r"^\}\n", text, re.MULTILINE)]
    assert len(ends) > 1
    for end in ends[:-1]:
        with pytest.raises(ReadError, match="the file is cut off"):
            read_ir(text[:end])


@pytest.mark.parametrize("name", ["a.dat", "a.ir", "a.txt"])
@pytest.mark.parametrize("text", [FAILURE_IR, call_chain(2)], ids=["ir", "dat"])
@pytest.mark.parametrize(
    ("prefix", "cause"),
    [("    ", "is indented"), ("\t", "is indented"), ("[12:00:01] ", "log prefix")],
)
def test_something_before_every_line(tmp_path, name, text, prefix, cause):
    shifted = "".join(prefix + line for line in text.splitlines(keepends=True))
    for content in (shifted, shifted.removeprefix(prefix)):
        (tmp_path / name).write_text(content, encoding="utf-8")
        with pytest.raises(ReadError, match=cause):
            load(tmp_path / name)


@pytest.mark.parametrize("name", ["a.dat", "a.ir", "a.mindir", "a.mlir", "a"])
def test_a_huge_file_is_not_read(tmp_path, name):
    with (tmp_path / name).open("wb") as sparse:
        sparse.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(ReadError, match="over 2 GiB"):
        load(tmp_path / name)


def nest_using_every_level(depth):
    outer = (
        dat_graph(n, [n], [f"FuncGraph::fg_{n + 1}(%para{n})"], "%1")
        for n in range(1, depth)
    )
    everything = ", ".join(f"%para{n}" for n in range(1, depth))
    uses = [f"Primitive::MakeTuple{{prim_type=1}}({everything})"]
    return dat_file(*outer, dat_graph(depth, [depth], uses, "%1"))


def test_captures_are_counted_before_any_is_made(monkeypatch):
    text, needed = nest_using_every_level(20), 20 * 19 // 2
    monkeypatch.setattr(capture_count, "_BATCH", 7)
    monkeypatch.setattr(assembly, "MAX_CAPTURES", needed)
    assert sum(g.capture_count for g in graphs_of(read_dat(text)).values()) == needed
    monkeypatch.setattr(assembly, "MAX_CAPTURES", needed - 1)
    monkeypatch.delattr(assembly._Scopes, "_capture")
    with pytest.raises(ReadError, match="more than 189 captures"):
        read_dat(text)

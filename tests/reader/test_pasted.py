"""Dumps that were copied from a terminal or a web page."""

import pytest

from support.corpus import ROOT
from support.mlir import show
from xdsl_anf.dialect import entry_of
from xdsl_anf.reader.ir import read_ir
from xdsl_anf.reader.source import ReadError

IR, DAT = (
    (ROOT / "examples" / name).read_text(encoding="utf-8")
    for name in ("analyze_fail.ir", "loop.dat")
)
DAMAGE = {
    "colour codes": lambda line: f"\x1b[1;32m{line}\x1b[0m",
    "non-breaking spaces": lambda line: line.replace(" ", "\xa0"),
}


def read(text):
    return show(read_ir(text), locations=True)


@pytest.mark.parametrize("text", [IR, DAT], ids=["ir", "dat"])
def test_a_coloured_log_above_makes_no_difference(text):
    log = "\x1b[33m[WARNING]\x1b[0m slow\xa0step\n\x1b[32m# epoch 1\n\x1b[0m"
    assert read(log + text) == read(text)


@pytest.mark.parametrize("cause", DAMAGE)
@pytest.mark.parametrize("text", [IR, DAT], ids=["ir", "dat"])
def test_damaged_comments_and_banners_read_as_clean_ones(text, cause):
    starts = ("#", "subgraph ", "No more", "- ", "---", ": (<")
    lines = (
        DAMAGE[cause](line) if line.lstrip().startswith(starts) else line
        for line in text.split("\n")
    )
    assert read("\n".join(lines)) == read(text)


@pytest.mark.parametrize("start", ["  %0(", "  %2("])
@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_statement_is_refused_with_the_cause(cause, start):
    line = next(line for line in IR.split("\n") if line.startswith(start))
    with pytest.raises(ReadError, match=cause):
        read_ir(IR.replace(line, DAMAGE[cause](line)))


def test_quoted_source_keeps_its_own():
    odd = "construct(self, x='\xa0\x1b[0m')"
    module = read_ir(IR.replace("construct(self, x)", odd))
    assert odd in entry_of(module).provenance.source.text

import re

from support.corpus import over_corpus
from xdsl_anf.driver import load
from xdsl_anf.transforms.validate import find_faults

REASON = re.compile(
    r"Illegal primitive: .*|Should not use Python object in runtime"
    r"|Illegal type in the graph: Abstract(Scalar\(Type: \w+|\w+)"
)


def messages(path):
    return [fault.message for fault in find_faults(load(path))]


@over_corpus(
    "dat/*/13_validate.dat", "ir/*/*validate.ir", "dump-folder/**/*validate*.ir"
)
def test_accepts_what_mindspore_accepted(path):
    assert messages(path) == []


@over_corpus("invalid/*/graph.dat")
def test_rejects_for_mindspores_reason(path):
    reason = REASON.search(path.with_name("message.txt").read_text())[0]
    assert any(message.startswith(reason) for message in messages(path))


@over_corpus("ir/*/00_bootstrap.ir")
def test_rejects_a_program_that_is_not_resolved_yet(path):
    assert "Illegal primitive: resolve" in messages(path)

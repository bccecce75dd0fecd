"""`.ir` text for tests: printed from a module, or written from a few words."""

from io import StringIO

from support.corpus import ROOT
from support.counting import node_count
from xdsl_anf.dialect import AmbiguousOp, entry_of
from xdsl_anf.dialect.module import defined_graphs
from xdsl_anf.printer.ir import print_ir
from xdsl_anf.reader.ir import read_ir

SAMPLES = {
    path.stem: path.read_text(encoding="utf-8").split("\n\n\n", 1)[1]
    for path in sorted((ROOT / "lit-tests/reader/ir").glob("*.ir"))
}
"""The dumps of the lit tests, without the checks above them."""


def ir_text(module):
    out = StringIO()
    print_ir(module, out)
    return out.getvalue()


def read_back(module):
    """`module` printed and read again, having checked that it then prints the same."""
    text = ir_text(module)
    again = read_ir(text)
    again.verify()
    assert ir_text(again) == text
    return again


def ir_graph(signature, *statements):
    """A graph of `statements`, which hold their own type lines if they have any."""
    body = "".join(f"  {statement}\n" for statement in statements)
    return f"subgraph attr:\nsubgraph @{signature} {{\n{body}}}\n\n"


def ir_file(*graphs, parameters=("x: <null>",)):
    """A dump in the spelling of 2.10, whose entry is `@main`."""
    declared = "".join(f"%para{n}_{p}\n" for n, p in enumerate(parameters, 1))
    return f"# IR entry: @main\n{declared}Node counting information:\n{''.join(graphs)}"


def entry_nodes(module):
    return list(entry_of(module).nodes())


def ambiguous_ops(module):
    return [op for op in module.walk() if isinstance(op, AmbiguousOp)]


def sizes(module):
    """How many graphs and nodes a dump of `module` lists."""
    return len(defined_graphs(module)), node_count(module) - len(ambiguous_ops(module))

"""Finds calls and primitives that are given the wrong number of arguments."""

from collections import defaultdict

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ... import dialect as anf
from ...dialect.applications import STRUCTURAL_OPS
from ...evaluator.errors import PrimitiveError
from ...evaluator.primitives.matching import is_state
from ...evaluator.primitives.registry import lookup
from .flow import Flow
from .program import SWITCH, Program

_STRUCTURAL_COUNTS = {name: op.OPERANDS for op in STRUCTURAL_OPS for name in op.NAMES}


def miscounted_operands(op: anf.PrimitiveOp) -> str | None:
    name, operands = op.prim.prim_name, list(op.operands)
    if name in _STRUCTURAL_COUNTS and len(operands) not in _STRUCTURAL_COUNTS[name]:
        return f"{name} cannot take {len(operands)} operands"
    definition = lookup(name)
    if definition is None or definition.signature is None:
        return None
    while operands and is_state(operands[-1]):
        operands.pop()
    signature = definition.signature
    try:
        signature.bind(op.prim, len(operands))
    except PrimitiveError as error:
        return f"{name}: {error}"
    return None


def miscounted_calls(module: ModuleOp) -> dict[Operation, list[str]]:
    """Each call or partial that gives a graph more arguments than it takes, or too few.

    A helper that is shared makes its callers' functions seem to reach each other's
    calls. So a graph is blamed only if it is a branch of the call's own switch, if no
    graph fits the call, or if no call fits the graph.
    """
    program = Program(module)
    flow = Flow(program, lambda graph: graph.nodes)
    fitted = {
        flow.owners[s] for known in flow.callees.values() for s in known if s >= 0
    }
    problems: dict[Operation, list[str]] = defaultdict(list)
    for site, source in sorted(set(flow.miscounted)):
        graph, (callee, *arguments) = flow.owners[source], flow.operands[site]
        if (
            flow.kinds[callee] == SWITCH
            or max(flow.callees[site]) < 0
            or graph not in fitted
        ):
            name = "a callee" if graph.op is None else graph.op.graph_name
            takes = flow.unbound(source)
            problem = f"{name} takes {takes}, but is given {len(arguments)}"
            problems[program.op(site)].append(problem)
    return problems

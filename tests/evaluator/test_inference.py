"""Inference on generated programs: higher-order, recursive, and all well typed."""

from random import Random

import pytest
from xdsl.dialects.builtin import i1, i64

from support.mlir import run_passes
from support.programs import Features, generate
from support.running import strip_types
from xdsl_anf.dialect import UNKNOWN, entry_of, graphs_of
from xdsl_anf.evaluator import PrimitiveDef, from_type, registered
from xdsl_anf.evaluator.abstract.lattice import complete
from xdsl_anf.transforms.infer import infer_types


def giving(type, names):
    return [
        PrimitiveDef(name, infer=lambda *_: from_type(type)) for name in names.split()
    ]


RULES = giving(i64, "Mix Parity Decrement") + giving(i1, "IsOdd IsPositive")


def typed_programs(seeds):
    modules = (
        generate(Random(seed), Features(effects=False), 10).module for seed in seeds
    )
    return [m for m in modules if entry_of(m).parameters[0].type != UNKNOWN]


@pytest.mark.parametrize("eliminate", [False, True])
def test_what_is_inferred_is_what_was_generated(eliminate):
    inferred = total = 0
    for module in typed_programs(range(40)):
        if eliminate:
            run_passes(module, "anf-dce")
        nodes = [op for graph in graphs_of(module).values() for op in graph.nodes()]
        before = [from_type(op.result.type) for op in nodes]
        strip_types(module)
        with registered(*RULES):
            infer_types(module)
        for op, expected in zip(nodes, before, strict=True):
            assert complete(from_type(op.result.type), expected) == expected
        inferred += sum(op.result.type != UNKNOWN for op in nodes)
        total += len(nodes)
    # The rest are never called, or follow a primitive with no rule.
    assert inferred > total / 2

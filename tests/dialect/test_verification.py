"""A graph's quick verification accepts and refuses just what xDSL's own does."""

import pytest
from xdsl.dialects.builtin import (
    ArrayAttr,
    IntegerAttr,
    ModuleOp,
    StringAttr,
    SymbolRefAttr,
    UnitAttr,
    i64,
)
from xdsl.ir import Block, Operation, OpResult, Region, SSAValues
from xdsl.irdl import AnyAttr, OptionalDef, RangeOf

from xdsl_anf import dialect as anf
from xdsl_anf.dialect.applications import STRUCTURAL_OPS


def every_op():
    """A module with one op of each class, and those ops by their class."""
    graph, other = anf.GraphOp("main", [i64, i64]), anf.GraphOp("other", None)
    x = graph.arguments[0]
    ops = [
        anf.ConstantOp(1),
        anf.ClosureOp("other"),
        anf.CallOp(x),
        anf.AmbiguousOp("x", [x]),
        anf.PrimitiveOp("Neg", [x]),
        *(op([x] * op.OPERANDS.start) for op in STRUCTURAL_OPS),
        anf.ReturnOp(x),
    ]
    graph.block.add_ops(ops)
    return ModuleOp([graph, other]), {type(op): op for op in (graph, *ops)}


def argument(op):
    return (op if isinstance(op, anf.GraphOp) else op.parent_op()).arguments[1]


def set_property(key, value):
    return lambda op: op.properties.update({key: value})


def use_erased(op):
    op.operands = [*list(op.operands)[1:], value := argument(op)]
    value.erase(safe_erase=False)


def use_own_result(op):
    op.operands = [*list(op.operands)[1:], *op.results]


def use_foreign(op):
    op.operands = [*list(op.operands)[1:], *Block(arg_types=[i64]).args]


def move_to_start(op):
    block = op.parent
    op.detach()
    block.insert_op_before(op, block.first_op)


def move_to_end(op):
    block = op.parent
    op.detach()
    block.add_op(op)


OPS = list(anf.ANF.operations)
VALUES = {
    "unit": UnitAttr(),
    "number": IntegerAttr(7, i64),
    "nested": SymbolRefAttr("other", ArrayAttr([StringAttr("inner")])),
    "missing": SymbolRefAttr("missing"),
    "primitive": anf.PrimitiveAttr("Neg"),
    "tuple": anf.TupleAttr([UnitAttr()]),
}
KEYS = {key for op in OPS for key in op.get_irdl_definition().properties}
DAMAGE = {
    "one more operand": lambda op: setattr(
        op, "operands", [*op.operands, argument(op)]
    ),
    "one less operand": lambda op: setattr(op, "operands", list(op.operands)[1:]),
    "no result": lambda op: setattr(op, "results", SSAValues()),
    "one more result": lambda op: setattr(
        op, "results", SSAValues((*op.results, OpResult(i64, op, len(op.results))))
    ),
    "a region": lambda op: op.add_region(Region()),
    "no region": lambda op: setattr(op, "regions", ()),
    "a block": lambda op: [region.add_block(Block()) for region in op.regions],
    "a successor": lambda op: setattr(op, "successors", [op.parent]),
    "no property": lambda op: op.properties.clear(),
    "an erased operand": use_erased,
    "its own result": use_own_result,
    "a foreign operand": use_foreign,
    "at the start": move_to_start,
    "at the end": move_to_end,
    "gone": Operation.detach,
    **{
        f"{key} = {name}": set_property(key, value)
        for key in (*sorted(KEYS), "unheard_of")
        for name, value in VALUES.items()
    },
}


def verdict(module):
    try:
        module.verify()
    except Exception as error:
        return type(error), str(error)
    return None


@pytest.mark.parametrize("kind", OPS, ids=lambda op: op.name)
def test_a_damaged_op_gets_the_verdict_of_xdsl(kind, monkeypatch):
    def verdicts():
        found = {}
        for name, damage in DAMAGE.items():
            module, ops = every_op()
            damage(ops[kind])
            found[name] = verdict(module)
        return found

    # An error would print the whole module.
    monkeypatch.setattr(Operation, "emit_error", lambda op, _, error: raise_(error))
    assert verdict(every_op()[0]) is None
    quick = verdicts()
    monkeypatch.setattr(anf.GraphOp, "verify", Operation.verify)
    assert quick == verdicts()
    for name in ("one more result", "a region", "a successor", "unheard_of = unit"):
        assert quick[name] is not None


def raise_(error):
    raise error


@pytest.mark.parametrize("kind", OPS, ids=lambda op: op.name)
def test_a_definition_says_no_more_than_the_quick_check_reads(kind):
    definition, anything = kind.get_irdl_definition(), RangeOf(AnyAttr())
    assert not [*definition.attributes, *definition.successors, *definition.options]
    for _, value in (*definition.operands, *definition.results):
        assert not isinstance(value, OptionalDef)
        assert value.constr in (anything, anything.of_length(1))
    assert not any(p.constr.variables() for p in definition.properties.values())

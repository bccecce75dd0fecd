"""The pass: it prepares and structures a copy, and translates each function."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import func, scf
from xdsl.dialects.builtin import (
    ArrayAttr,
    DictionaryAttr,
    FunctionType,
    ModuleOp,
    StringAttr,
    SymbolRefAttr,
)
from xdsl.ir import Region
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)
from xdsl.rewriter import Rewriter

from ....dialect import GraphOp, PrimitiveOp, graphs_of
from ....dialect.collector import paused_gc
from ....dialect.faults import Fault, FaultError
from ....dialect.module import copy_of
from ....dialect.text import encode
from ....dialect.weights import weight_of
from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives.matching import definition_of, match
from ...analysis.calls import Calls
from ...builder import Builder
from ...lowering.func import source_signature
from ...simplify import AnfSimplifyPass
from ..decompositions import Decompose
from ..prepare import prepare
from ..structure import Function, Sources, Structured, structure
from .rules import takes
from .signatures import signature_of
from .translation import Translation


@dataclass(frozen=True)
class ConvertAnfToLinalgPass(ModulePass):
    """Leaves only `func`, `cf`, `scf`, `arith`, `math`, `tensor` and `linalg`.

    @main(%x: tensor<4xf32>) {        func.func @main(%x: tensor<4xf32>) {
      return Exp(%x)            ->      %y = linalg.generic ins(%x) { math.exp }
    }                                   func.return %y
                                      }
    """

    name = "convert-anf-to-linalg"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        convert_to_linalg(op)


@paused_gc()
def convert_to_linalg(module: ModuleOp) -> None:
    """Raises `FaultError` with all that cannot be converted, and changes nothing."""
    if not graphs_of(module):
        return
    functions = _converted(copy_of(module))
    for op in list(module.ops):
        if isinstance(op, GraphOp):
            Rewriter.erase_op(op)
    module.body.block.add_ops(functions)
    for name in list(module.attributes):
        if name.startswith(("anf.", "mindir.")):
            del module.attributes[name]


def _converted(module: ModuleOp) -> list[func.FuncOp]:
    faults, calls = prepare(module, takes, AnfSimplifyPass()), Calls(module)
    structured = structure(module, lambda graph: len(calls.callers(graph)) > 1)
    faults += structured.faults
    _name_the_entry(structured)
    decompose = Decompose(takes)
    for pattern in (_ViewAsCopy(), decompose):
        PatternRewriteWalker(pattern).rewrite_module(structured.module)

    signatures: dict[str, FunctionType] = {}
    for function in structured.functions:
        if not isinstance(function.op.body.block.last_op, func.ReturnOp):
            raise FaultError(faults)
        try:
            signatures[function.op.sym_name.data] = signature_of(function)
        except PrimitiveError as error:
            raise FaultError([*faults, Fault(str(error), function.graph)]) from None
    translation = Translation(signatures)
    bodies = [translation.body_of(function.op) for function in structured.functions]

    sources, noted = Sources(module), {fault.place for fault in faults}
    for op, cause in (translation.refused | decompose.refused).items():
        if (place := sources.of(op)) not in noted:
            faults.append(Fault(cause, place))
    if faults:
        raise FaultError(faults)
    return list(map(_function, structured.functions, signatures.values(), bodies))


def _name_the_entry(structured: Structured) -> None:
    """MindSpore's names change with each export, so its entry becomes `@main`."""
    names = [function.op.sym_name.data for function in structured.functions]
    if not names or "main" in names or source_signature(structured.functions[0].graph):
        return
    structured.functions[0].op.sym_name = StringAttr("main")
    for op in structured.module.walk():
        if isinstance(op, func.CallOp) and op.callee.string_value() == names[0]:
            op.properties["callee"] = SymbolRefAttr("main")


class _ViewAsCopy(RewritePattern):
    """Nothing is written in a structured program, so a view is as good as a copy.

    NarrowView(x, 0, 1, 2)    ->    Narrow(x, 0, 1, 2)
    """

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: PrimitiveOp, rewriter: PatternRewriter, /) -> None:
        view = definition_of(op)
        if view and view.view and view.pure and (node := match(op, view)):
            b, arguments = Builder.before(op, rewriter), node.data | node.options
            rewriter.replace(op, [], [b.apply(view.pure, **arguments)])


def _function(source: Function, type: FunctionType, body: Region) -> func.FuncOp:
    """Each argument that is a weight, and each new value of one, has its name."""
    _erase_unused(body)
    op = func.FuncOp(source.op.sym_name.data, type, body, source.op.sym_visibility)
    op.location = source.op.location
    weights = map(weight_of, source.parameters if op.sym_visibility is None else ())
    names = [
        DictionaryAttr({"anf.weight": StringAttr(encode(w.name))} if w else {})
        for w in weights
    ]
    if any(name.data for name in names):
        op.arg_attrs = ArrayAttr(names)
    if source.written:
        unnamed = [DictionaryAttr({})] * (len(type.outputs) - len(source.written))
        op.res_attrs = ArrayAttr([*unnamed, *(names[i] for i in source.written)])
    return op


def _erase_unused(body: Region) -> None:
    """Such as a size that was read in case it was needed. Control flow stays."""
    for op in list(body.walk(reverse=True)):
        if isinstance(op, func.CallOp | scf.IfOp | scf.WhileOp) or not op.results:
            continue
        if all(result.first_use is None for result in op.results):
            Rewriter.erase_op(op)

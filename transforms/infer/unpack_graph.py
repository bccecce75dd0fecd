"""UnpackGraph: the graph, specialised to the arguments that it will get."""

from dataclasses import dataclass
from functools import cached_property
from itertools import count

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue
from xdsl.pattern_rewriter import PatternRewriter, op_type_rewrite_pattern
from xdsl.rewriter import InsertPoint

from ...dialect.applications import PrimitiveOp
from ...dialect.graph import GraphOp, ReturnOp
from ...dialect.module import graphs_of
from ...dialect.nodes import CallOp, ClosureOp, ConstantOp
from ...dialect.text import encode
from ...dialect.types import UNKNOWN
from ...evaluator.errors import NotConstantError, PrimitiveError
from ...evaluator.inference.unpack_graph import argument_keys, is_unpack_graph
from ...evaluator.messages import parameter_name
from .building import InformedPattern


@dataclass
class ExpandUnpackGraph(InformedPattern):
    """Gives the graph itself, or a wrapper if some arguments come as keywords."""

    module: ModuleOp

    @cached_property
    def _graphs(self) -> dict[str, GraphOp]:
        return graphs_of(self.module)

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: PrimitiveOp, rewriter: PatternRewriter, /) -> None:
        if not is_unpack_graph(op.prim) or not op.operands:
            return
        function, *arguments = op.operands
        if not isinstance(closure := function.owner, ClosureOp):
            return
        if (graph := self._graphs[closure.symbol]).is_declaration:
            return
        try:
            keys = argument_keys(op.prim, graph, self.known(arguments))
        except (NotConstantError, PrimitiveError):
            # Inference has reported each objection in a node that can be reached.
            return
        if any(keys):
            wrapper = self._wrapper(graph, keys)
            rewriter.insert(wrapper, InsertPoint.after(graph))
            new = ClosureOp(wrapper.reference, closure.operands, location=op.location)
            function = rewriter.insert(new).result
        self.replace(op, function, rewriter)

    def _wrapper(self, graph: GraphOp, keys: list[str | None]) -> GraphOp:
        names = (f"{graph.graph_name}_unpacked.{n}" for n in count(len(self._graphs)))
        name = next(name for name in names if encode(name) not in self._graphs)
        captures = graph.capture_count
        types = [UNKNOWN] * (captures + len(keys))
        wrapper = GraphOp(name, types, captures=captures, public=False)
        self._graphs[wrapper.symbol] = wrapper
        block = wrapper.block
        positional: list[SSAValue] = []
        by_name: dict[str, SSAValue] = {}
        for key, parameter in zip(keys, wrapper.parameters, strict=True):
            if key is None:
                positional.append(parameter)
                continue
            block.add_op(constant := ConstantOp(key))
            block.add_op(
                node := PrimitiveOp("extract_keyword_arg", (constant, parameter))
            )
            by_name[key] = node.result
        named = [
            by_name[parameter_name(p)] for p in graph.parameters[len(positional) :]
        ]
        callee = ClosureOp(graph.reference, wrapper.arguments[:captures])
        call = CallOp(callee, positional + named)
        block.add_ops((callee, call, ReturnOp(call)))
        return wrapper

"""UnpackGraph: the graph, specialised to the arguments that it will get."""

from dataclasses import dataclass
from functools import cached_property

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue
from xdsl.pattern_rewriter import PatternRewriter, op_type_rewrite_pattern
from xdsl.rewriter import InsertPoint

from ...dialect.applications import PrimitiveOp
from ...dialect.graph import GraphOp
from ...dialect.module import graphs_of
from ...dialect.nodes import ClosureOp
from ...dialect.types import UNKNOWN
from ...dialect.version import primitive_of
from ...evaluator.errors import NotConstantError, PrimitiveError
from ...evaluator.inference.unpack_graph import argument_keys, is_unpack_graph
from ...evaluator.messages import parameter_name
from ..builder import Builder
from ..symbols import GraphNames
from .informed import InformedPattern


@dataclass
class ExpandUnpackGraph(InformedPattern):
    """Gives the graph itself, or a wrapper if some arguments come as keywords."""

    module: ModuleOp

    @cached_property
    def _graphs(self) -> dict[str, GraphOp]:
        return graphs_of(self.module)

    @cached_property
    def _names(self) -> GraphNames:
        return GraphNames.of(self.module)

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
            # Inference has reported each type error in a node that can be reached.
            return
        if any(keys):
            wrapper = self._wrapper(graph, keys, op)
            rewriter.insert(wrapper, InsertPoint.after(graph))
            new = ClosureOp(wrapper.reference, closure.operands, location=op.location)
            function = rewriter.insert(new).result
        self.replace(op, function, rewriter)

    def _wrapper(
        self, graph: GraphOp, keys: list[str | None], op: PrimitiveOp
    ) -> GraphOp:
        """A graph that takes the keywords apart, and calls `graph`."""
        name = self._names.fresh(f"{graph.graph_name}_unpacked.{len(self._graphs)}")
        count = graph.capture_count
        types = [UNKNOWN] * (count + len(keys))
        wrapper = GraphOp(name, types, captures=count, public=False)
        self._graphs[wrapper.symbol] = wrapper
        b = Builder.at_end(wrapper)
        b.version = primitive_of(op).version
        positional: list[SSAValue] = []
        by_name: dict[str, SSAValue] = {}
        for key, parameter in zip(keys, wrapper.parameters, strict=True):
            if key is None:
                positional.append(parameter)
            else:
                by_name[key] = b.apply("extract_keyword_arg", key, parameter)
        named = [
            by_name[parameter_name(p)] for p in graph.parameters[len(positional) :]
        ]
        callee = b.add(ClosureOp(graph.reference, wrapper.arguments[:count])).result
        b.finish(b.call(callee, *positional, *named))
        return wrapper

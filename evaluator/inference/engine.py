"""Gives each node of a program its abstract value, starting from the entry."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial, reduce

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from ...dialect.applications import ApplyOp, DependOp, UpdateStateOp
from ...dialect.collector import paused_gc
from ...dialect.constants import type_of
from ...dialect.graph import GraphOp
from ...dialect.module import graphs_of, is_unclosed, roots_of
from ...dialect.nodes import CallOp, ClosureOp, ConstantOp
from ...dialect.primitive import PrimitiveAttr
from ...dialect.rounding import is_rounded
from ...dialect.types import holds_any
from ...dialect.version import in_version, version_of
from ..abstract import (
    DEAD,
    UNDETERMINED,
    UNKNOWN,
    Abstract,
    AbstractFunction,
    AbstractType,
    AbstractUnused,
    PrimitiveTarget,
    Target,
    is_vague,
)
from ..abstract.abstraction import from_constant, from_type
from ..abstract.lattice import JoinError, complete, join
from ..errors import NotConstantError, PrimitiveError
from ..messages import wrong_argument_count
from ..primitives.definition import Inferred
from .conflicts import Conflicts
from .do_signature import wrapped_primitive
from .evaluators import evaluate
from .instances import Arguments, Binding, Body, Instance, Node
from .solver import Evaluation, Solver
from .unpack_graph import argument_keys, is_unpack_graph
from .widening import bounded

_join_loosely = partial(join, strict=False)


@dataclass(frozen=True)
class Inference:
    values: dict[SSAValue, Abstract]
    """What each value that is reached may be, over all the calls of its graph."""
    attributes: dict[Operation, Mapping[str, object]]
    """What rules added to each node's primitive, where all calls agree."""


@paused_gc()
def infer_module(module: ModuleOp, *, every_root: bool = False) -> Inference:
    """Infers from the entry, then from the other roots.

    A root with untyped parameters takes them from its callers, if it has any, unless
    `every_root` is set. Raises `FaultError` with the conflicts that it finds.
    """
    return _Engine(module).run(every_root)


class _Engine:
    def __init__(self, module: ModuleOp) -> None:
        self._module = module
        self._graphs = graphs_of(module)
        ops = [op for graph in self._graphs.values() for op in graph.body.walk()]
        self._solver = Solver(len(ops), self._evaluate)
        self._conflicts = Conflicts(ops)
        self._bodies: dict[GraphOp, Body] = {}
        self._attributes: dict[Operation, Mapping[str, object]] = {}
        # By identity: the module keeps attributes alive, and hashing one is slow.
        self._types: dict[int, Abstract] = {}
        self._constants: dict[int, Abstract] = {}
        self._applied: dict[tuple[object, ...], Inferred] = {}
        self._plain_graphs: dict[str, Abstract] = {}

    def run(self, every_root: bool) -> Inference:
        is_closed = not is_unclosed(self._module)
        for root in roots_of(self._module):
            body = self._bodies.get(root)
            is_typed = body is not None and UNKNOWN not in body.arguments
            if body is None or every_root or (is_typed and is_closed):
                self._call_from_outside(root, ())
            while self._solver.escapes:
                binding = self._solver.escapes.pop()
                self._call_from_outside(binding.callee, binding.bound)
        self._conflicts.raise_any()
        values: dict[SSAValue, Abstract] = {}
        for body in self._bodies.values():
            columns = zip(*(i.values for i in body.all_instances()), strict=True)
            for value, column in zip(body.numbers, columns, strict=False):
                if reached := [item for item in column if item is not None]:
                    values[value] = reduce(_join_loosely, reached)
        return Inference(values, {op: a for op, a in self._attributes.items() if a})

    def _call_from_outside(
        self, callee: GraphOp | PrimitiveAttr, bound: Arguments
    ) -> None:
        if isinstance(callee, PrimitiveAttr) or callee.is_declaration:
            self._solver.escape(bound)
            return
        body = self._body(callee)
        arguments = (*bound, *body.arguments[len(bound) :])[: len(body.arguments)]
        instance = self._solver.instance(body, arguments)
        instance.escaped = True
        self._solver.solve(instance)
        self._solver.escape(() if instance.result is None else (instance.result,))

    def _body(self, graph: GraphOp) -> Body:
        if (body := self._bodies.get(graph)) is None:
            body = self._bodies[graph] = Body(graph, self._declared)
        return body

    def _declared(self, value: SSAValue) -> Abstract:
        if isinstance(value.owner, CallOp) and holds_any(value.type):
            return UNKNOWN
        if (known := self._types.get(id(value.type))) is None:
            known = self._types[id(value.type)] = from_type(value.type)
        return known

    def _evaluate(self, instance: Instance) -> Evaluation:
        body = instance.body
        values: list[Abstract | None] = [
            *map(complete, instance.arguments, body.arguments)
        ]
        for node in body.nodes:
            operands = tuple(v for i in node.operands if (v := values[i]) is not None)
            value = None
            if len(operands) == len(node.operands):
                try:
                    if isinstance(node.op, CallOp):
                        value = yield from self._call(instance, node, operands)
                    else:
                        value = self._node(instance, node, operands)
                except PrimitiveError as error:
                    self._conflicts.report(instance, node.op, operands, str(error))
                    values.append(UNKNOWN)
                    continue
            values.append(None if value is None else complete(value, node.declared))
        instance.values = values
        return values[body.result]

    def _node(self, instance: Instance, node: Node, operands: Arguments) -> Abstract:
        op = node.op
        if isinstance(op, ConstantOp):
            return self._constant(op)
        if isinstance(op, DependOp | UpdateStateOp):
            is_open = isinstance(op, DependOp) and operands[1] is UNDETERMINED
            return UNDETERMINED if is_open else operands[0]
        if isinstance(op, ApplyOp):
            return self._apply(instance, node, op.primitive, operands)
        if isinstance(op, ClosureOp):
            if not operands:
                return self._plain_graph(op.symbol)
            graph = self._graphs[op.symbol]
            return _function(self._bind(instance, node, None, graph, operands))
        value = reduce(_join_loosely, operands) if operands else UNKNOWN
        self._solver.track(operands, value)
        return value

    def _constant(self, op: ConstantOp) -> Abstract:
        if op.unused is not None:
            return AbstractUnused(op.result.type)
        if (known := self._constants.get(id(op.value))) is None:
            if is_rounded(op):
                known = from_type(type_of(op.value))
            else:
                known = from_constant(op.value, self._plain_graph)
            self._constants[id(op.value)] = known
        return known

    def _plain_graph(self, symbol: str) -> Abstract:
        if (known := self._plain_graphs.get(symbol)) is None:
            graph = self._graphs.get(symbol)
            is_plain = graph is not None and not graph.capture_count
            known = _function(Binding(graph, ())) if graph and is_plain else UNKNOWN
            self._plain_graphs[symbol] = known
        return known

    def _bind(
        self,
        instance: Instance,
        node: Node,
        source: Target | None,
        callee: GraphOp | PrimitiveAttr,
        bound: Arguments,
    ) -> Binding:
        if (binding := instance.bindings.get((node, source))) is None:
            binding = instance.bindings[node, source] = Binding(callee, bound)
        else:
            self._solver.rebind(binding, bound)
        return binding

    def _apply(
        self,
        instance: Instance,
        node: Node,
        primitive: PrimitiveAttr,
        operands: Arguments,
    ) -> Abstract:
        name = (wrapped_primitive(primitive) or primitive).prim_name
        if name == "Partial" and operands:
            return self._partial(instance, node, operands[0], operands[1:])
        if is_unpack_graph(primitive):
            value = _unpack_graph(primitive, operands)
        else:
            precision = instance.body.precision
            key = (id(primitive), precision and precision.name, operands)
            if (inferred := self._applied.get(key)) is None:
                inferred = evaluate(
                    in_version(primitive, version_of(node.op)),
                    operands,
                    precision=precision,
                )
                self._applied[key] = inferred
            added = inferred.attributes
            if self._attributes.setdefault(node.op, added) != added:
                self._attributes[node.op] = {}
            value = bounded(inferred.abstract)
        self._solver.track(operands, value)
        return value

    def _partial(
        self, instance: Instance, node: Node, function: Abstract, arguments: Arguments
    ) -> Abstract:
        if isinstance(function, AbstractUnused) or function is UNDETERMINED:
            return function
        if (targets := _targets(function)) is None:
            self._solver.escape(arguments)
            return AbstractFunction()
        bindings: list[Target] = []
        for target in targets:
            callee, bound = _open(target, instance)
            bindings.append(
                self._bind(instance, node, target, callee, bound + arguments)
            )
        return _function(*bindings)

    def _call(self, instance: Instance, node: Node, operands: Arguments) -> Evaluation:
        function, arguments = operands[0], operands[1:]
        if isinstance(function, AbstractUnused):
            return DEAD
        if (targets := _targets(function)) is None:
            self._solver.escape(arguments)
            return UNKNOWN
        results: list[Abstract] = []
        for target in targets:
            callee, bound = _open(target, instance)
            given = bound + arguments
            if isinstance(callee, PrimitiveAttr):
                result = self._apply(instance, node, callee, given)
            elif len(given) == len(callee.arguments) and not callee.is_declaration:
                result = yield from self._enter(instance, node, target, callee, given)
            elif callee.is_declaration or self._conflicts.only_parsed:
                self._solver.escape((_function(target), *arguments))
                result = UNKNOWN
            elif instance.merged and len(targets) > 1:
                continue
            else:
                raise PrimitiveError(wrong_argument_count(callee, len(given)))
            if result is not None:
                results.append(result)
        if len(results) < 2:
            return results[0] if results else None
        loosely = instance.merged or holds_any(node.op.results[0].type)
        try:
            value = reduce(_join_loosely if loosely else join, results)
        except JoinError as error:
            raise JoinError(f"the branches do not join: {error}") from error
        self._solver.track(results, value)
        return value

    def _enter(
        self,
        caller: Instance,
        node: Node,
        target: Target,
        graph: GraphOp,
        given: Arguments,
    ) -> Evaluation:
        before, callee = caller.calls.get((node, target), ((), None))
        if callee is None or before != given:
            body = self._body(graph)
            callee = self._solver.instance(body, given, (caller, node.op), callee)
            caller.calls[node, target] = given, callee
        if callee.running:
            callee.recursive = True
        elif callee.stale:
            yield callee
        callee.readers[caller] = None
        return callee.result


def _function(*targets: Target) -> AbstractFunction:
    return AbstractFunction(frozenset(targets))


def _targets(function: Abstract) -> list[Target] | None:
    """What a call may reach, in a fixed order, or None if that is not known."""
    if is_vague(function) or isinstance(function, AbstractType):
        return None
    if not isinstance(function, AbstractFunction):
        raise PrimitiveError(f"a value of type {function} cannot be called")
    if function.targets is None:
        return None
    return sorted(function.targets, key=lambda target: getattr(target, "serial", -1))


def _open(
    target: Target, reader: Instance
) -> tuple[GraphOp | PrimitiveAttr, Arguments]:
    if isinstance(target, PrimitiveTarget):
        return target.primitive, ()
    assert isinstance(target, Binding)
    if target.bound:
        target.readers[reader] = None
    return target.callee, target.bound


def _unpack_graph(primitive: PrimitiveAttr, operands: Arguments) -> Abstract:
    """The graph itself, unless it needs a wrapper that takes keywords."""
    if not operands or not (
        is_vague(operands[0]) or isinstance(operands[0], AbstractFunction)
    ):
        raise PrimitiveError("its first operand must be a graph")
    match _targets(operands[0]):
        case [Binding(callee=GraphOp() as graph)] if not graph.is_declaration:
            try:
                has_keywords = any(argument_keys(primitive, graph, operands[1:]))
            except NotConstantError:
                return UNKNOWN
            return AbstractFunction() if has_keywords else operands[0]
        case _:
            return UNKNOWN

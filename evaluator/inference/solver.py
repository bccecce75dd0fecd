"""Chooses the instance for each call, and evaluates instances to a fixpoint.

A graph gets an instance for each kind of arguments, so that calls with different types
do not clash. Three limits keep the work linear: on instances that differ only in
constants, on the instances of one recursion, and on the work as a whole. Past the last
two, calls share their graph's general instance, whose arguments are widened.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from typing import TypeAlias

from xdsl.ir import Operation

from ..abstract import Abstract, AbstractScalar, AbstractTensor, Target, has_function
from ..abstract.lattice import join
from .instances import Arguments, Binding, Body, Instance
from .widening import may_hide_functions, targets_in, widen

_INSTANCES_WITH_CONSTANTS = 8
_MAX_RANK = 6
_WORK_PER_NODE = 8
_LEAST_WORK = 50_000

Evaluation: TypeAlias = Generator[Instance, None, Abstract | None]
"""Yields each instance that must be evaluated before it goes on; returns a value."""


class Solver:
    def __init__(self, size: int, evaluate: Callable[[Instance], Evaluation]) -> None:
        self._evaluate = evaluate
        self._budget = _LEAST_WORK + _WORK_PER_NODE * size
        self._stale: list[Instance] = []
        self.escapes: list[Binding] = []
        """Functions that unknown code may call, and that are still to be inferred."""

    def instance(
        self,
        body: Body,
        arguments: Arguments,
        caller: tuple[Instance, Operation] | None = None,
        earlier: Instance | None = None,
    ) -> Instance:
        """The instance for a call. `earlier` is what the same call reached before."""
        earlier = earlier or (body.active[-1] if body.active else None)
        if earlier is not None:
            arguments = _generalised(arguments, earlier.arguments)
        if (known := body.instances.get(arguments)) is not None:
            return known
        if len(body.instances) >= _INSTANCES_WITH_CONSTANTS:
            arguments = tuple(map(_without_number, arguments))
            if (known := body.instances.get(arguments)) is not None:
                return known
        rank = 0 if earlier is None else earlier.rank + 1
        if rank >= _MAX_RANK or (self._budget < 0 and body.instances):
            return self._general(body, arguments, caller)
        self._budget -= len(body.numbers)
        merged = caller is not None and caller[0].merged
        instance = Instance(body, arguments, caller, rank, merged)
        body.instances[arguments] = instance
        return instance

    def _general(
        self,
        body: Body,
        arguments: Arguments,
        caller: tuple[Instance, Operation] | None,
    ) -> Instance:
        if (general := body.general) is None:
            general = body.general = Instance(body, arguments, caller, _MAX_RANK, True)
        widened = self._widen(general.arguments, arguments, general.changes)
        if widened != general.arguments:
            general.arguments = widened
            general.changes += 1
            self._invalidate((general,))
        return general

    def rebind(self, binding: Binding, bound: Arguments) -> None:
        """Adds to what a closure or partial may hold."""
        widened = self._widen(binding.bound, bound, binding.changes)
        if widened != binding.bound:
            binding.bound = widened
            binding.changes += 1
            self._invalidate(binding.readers)
            if binding.escaped:
                self.escapes.append(binding)

    def solve(self, root: Instance) -> None:
        """Evaluates `root`, and everything that is stale, until nothing is."""
        self._stale.append(root)
        # Each frame remembers how many stale instances there were before it began.
        # Those that it adds are settled before its caller goes on.
        frames: list[tuple[Instance, Evaluation, int]] = []
        while frames or self._stale:
            if len(self._stale) > (frames[-1][2] if frames else 0):
                instance = self._stale.pop()
                if instance.stale and not instance.running:
                    instance.stale, instance.running = False, True
                    instance.body.active.append(instance)
                    frames.append(
                        (instance, self._evaluate(instance), len(self._stale))
                    )
                continue
            instance, evaluation, _ = frames[-1]
            try:
                self._stale.append(next(evaluation))
            except StopIteration as stop:
                frames.pop()
                self._finish(instance, stop.value)

    def _finish(self, instance: Instance, result: Abstract | None) -> None:
        instance.running = False
        instance.body.active.pop()
        if instance.stale:
            self._stale.append(instance)
        if result is None:
            return
        if instance.recursive:
            result = result.broaden()
        if (old := instance.result) is not None:
            (result,) = self._widen((old,), (result,), instance.changes)
            if result == old:
                return
            instance.changes += 1
        instance.result = result
        self._invalidate(instance.readers)
        if instance.escaped:
            self.escape((result,))

    def _invalidate(self, instances: Iterable[Instance]) -> None:
        for instance in instances:
            instance.stale = True
            self._stale.append(instance)

    def _widen(self, old: Arguments, new: Arguments, changes: int) -> Arguments:
        widened = tuple(widen(a, b, changes) for a, b in zip(old, new, strict=True))
        for a, b, joined in zip(old, new, widened, strict=True):
            self.track((a, b), joined)
        return widened

    def track(self, sources: Iterable[Abstract], result: Abstract) -> None:
        """A function that `result` may hold unseen can be called with anything."""
        sources = [source for source in sources if has_function(source)]
        if sources and may_hide_functions(result):
            self._escape(targets_in(sources) - targets_in((result,)))

    def escape(self, values: Iterable[Abstract]) -> None:
        self._escape(targets_in(values))

    def _escape(self, targets: set[Target]) -> None:
        bindings = (t for t in targets if isinstance(t, Binding) and not t.escaped)
        for binding in sorted(bindings, key=lambda binding: binding.serial):
            binding.escaped = True
            self.escapes.append(binding)


def _generalised(arguments: Arguments, earlier: Arguments) -> Arguments:
    """A recursion that keeps its types keeps only the constants that it passes on."""
    pairs = list(zip(arguments, earlier, strict=True))
    if all(a is b or a.broaden() == b.broaden() or _are_alike(a, b) for a, b in pairs):
        return tuple(join(a, b, strict=False) for a, b in pairs)
    return arguments


def _are_alike(a: Abstract, b: Abstract) -> bool:
    are_scalars = isinstance(a, AbstractScalar) and isinstance(b, AbstractScalar)
    return are_scalars and a.type == b.type


def _without_number(value: Abstract) -> Abstract:
    return (
        value.broaden() if isinstance(value, AbstractScalar | AbstractTensor) else value
    )

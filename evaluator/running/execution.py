"""One call of a module's entry, which can be repeated with the same numbers."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from io import StringIO
from typing import Any, TextIO, TypedDict

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute

from ...dialect.dump_constants import (
    DumpConstant,
    left_out_constants,
    listed,
    with_values,
)
from ...dialect.faults import FaultError
from ...dialect.graph import GraphOp
from ...dialect.nodes import ConstantOp
from ..primitives.application import Observer
from ..values import Closure, MissingValueError, Ref
from .constants import supplied_constants
from .inputs import Inputs, bind_inputs, find_entry
from .machine import Machine, Watcher
from .results import ChangedWeight, RunResult, exported

_log = logging.getLogger(__name__)


class RunOptions(TypedDict, total=False):
    """What `run` takes by name, for functions that pass it on."""

    entry: str | GraphOp | None
    constants: Mapping[str, Any]
    seed: int | None
    max_steps: int | None


@dataclass(frozen=True)
class Execution:
    """All that decides a run's results. The fields are the arguments of `run`."""

    module: ModuleOp
    inputs: Inputs = ()
    entry: str | GraphOp | None = None
    constants: Mapping[str, Any] = field(default_factory=dict[str, Any])
    seed: int | None = None
    max_steps: int | None = None

    def once(
        self,
        *,
        stream: TextIO | None = None,
        observer: Observer | None = None,
        watcher: Watcher | None = None,
        moved: Mapping[DumpConstant, Attribute] | None = None,
    ) -> RunResult:
        """Takes the dump's floats at their word, but for those that are `moved`."""
        graph = find_entry(self.module, self.entry)
        arguments = bind_inputs(graph, self.inputs)
        refs = [(i, a, a.value) for i, a in enumerate(arguments) if isinstance(a, Ref)]
        values = {**supplied_constants(self.module, self.constants), **(moved or {})}
        random = None if self.seed is None else np.random.default_rng(self.seed)
        state = random and random.bit_generator.state
        machine = Machine(
            self.module,
            replaced=with_values(values),
            max_steps=self.max_steps,
            stream=stream,
            random=random,
            observer=observer,
            watcher=watcher,
        )
        try:
            entry = Closure(machine.compiler.code_of(graph.symbol))
            value = exported(machine.call(entry, arguments), machine, graph.return_op)
        except FaultError as error:
            raise self._with_constants_named(error) from error.__cause__
        changed = [
            ChangedWeight(index, ref.key, ref.value)
            for index, ref, old in refs
            if ref.value is not old and ref.value.tobytes() != old.tobytes()
        ]
        drew = random is not None and random.bit_generator.state != state
        if drew and moved is None:
            _log.warning(
                "the run drew random numbers from seed %s; MindSpore draws others",
                self.seed,
            )
        return RunResult(value, changed, machine.steps, drew)

    def silently(
        self, moved: Mapping[DumpConstant, Attribute], max_steps: int
    ) -> RunResult:
        return replace(self, max_steps=max_steps).once(stream=StringIO(), moved=moved)

    def _with_constants_named(self, error: FaultError) -> FaultError:
        """If it is for want of a tensor's data, says how to give each such tensor."""
        cause = error.__cause__
        if not isinstance(cause, MissingValueError):
            return error
        found = left_out_constants(self.module)
        wanted = [constant for constant in found if constant.name not in self.constants]
        if not wanted or not isinstance(cause.missing.place, ConstantOp | None):
            return error
        advice = (
            f"give the data, as in `anf run --constant {wanted[0].name}=FILE.npy`,"
            " or one number for all its elements"
        )
        fault = error.faults[0]
        return FaultError(replace(fault, notes=(*fault.notes, *listed(wanted), advice)))

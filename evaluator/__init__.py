"""What primitives mean: their registry, abstract values, evaluators, an interpreter."""

from .abstract import (
    ANY,
    Abstract,
    AbstractAtom,
    AbstractDictionary,
    AbstractFunction,
    AbstractKeyword,
    AbstractList,
    AbstractRef,
    AbstractScalar,
    AbstractSlice,
    AbstractTensor,
    AbstractTuple,
    AbstractType,
)
from .abstract.abstraction import from_type, from_value
from .abstract.lattice import join
from .abstract.operands import expect
from .abstract.python_view import is_subtype, python_rule, to_dictionary
from .errors import InputError, PrimitiveError, StepLimitError
from .inference.evaluators import clear_caches, evaluate, objection
from .primitives.definition import Inferred, PrimitiveDef, primitive
from .primitives.registry import lookup, register, registered
from .running.inputs import random_inputs
from .running.interpreter import run
from .running.results import ChangedWeight, Function, RunResult
from .running.weights import weight_inputs
from .values import Ref

__all__ = [
    "ANY",
    "Abstract",
    "AbstractAtom",
    "AbstractDictionary",
    "AbstractFunction",
    "AbstractKeyword",
    "AbstractList",
    "AbstractRef",
    "AbstractScalar",
    "AbstractSlice",
    "AbstractTensor",
    "AbstractTuple",
    "AbstractType",
    "ChangedWeight",
    "Function",
    "Inferred",
    "InputError",
    "PrimitiveDef",
    "PrimitiveError",
    "Ref",
    "RunResult",
    "StepLimitError",
    "clear_caches",
    "evaluate",
    "expect",
    "from_type",
    "from_value",
    "is_subtype",
    "join",
    "lookup",
    "objection",
    "primitive",
    "python_rule",
    "random_inputs",
    "register",
    "registered",
    "run",
    "to_dictionary",
    "weight_inputs",
]

"""What primitives mean: their registry, inference, and an interpreter."""

from .definition import Inferred, PrimitiveDef, primitive
from .errors import InputError, PrimitiveError, StepLimitError
from .inputs import random_inputs
from .interpreter import ChangedWeight, Function, RunResult, run
from .registry import lookup, register, registered
from .values import Ref

__all__ = [
    "ChangedWeight",
    "Function",
    "Inferred",
    "InputError",
    "PrimitiveDef",
    "PrimitiveError",
    "Ref",
    "RunResult",
    "StepLimitError",
    "lookup",
    "primitive",
    "random_inputs",
    "register",
    "registered",
    "run",
]

"""The ONNX form of each primitive that has one. Others are decomposed into these."""

from .....evaluator.primitives.definition import PrimitiveDef
from ..application import Rule, Rules
from . import (
    activations,
    arithmetic,
    convolution,
    creation,
    effects,
    functions,
    indexing,
    integers,
    movement,
    normalisation,
    ordering,
    pooling,
    products,
    reductions,
    resizing,
    slicing,
)

RULES = Rules(
    activations.RULES,
    arithmetic.RULES,
    convolution.RULES,
    creation.RULES,
    effects.RULES,
    functions.RULES,
    indexing.RULES,
    integers.RULES,
    movement.RULES,
    normalisation.RULES,
    ordering.RULES,
    pooling.RULES,
    products.RULES,
    reductions.RULES,
    resizing.RULES,
    slicing.RULES,
)


def rule_for(definition: PrimitiveDef) -> Rule | None:
    """In a structured program nothing is written, so a view is as good as a copy."""
    if definition.view and definition.pure is not None and definition not in RULES:
        definition = definition.pure
    return RULES.get(definition)

"""Dropout and random tensors. A run never draws numbers, as none could be compared."""

import numpy as np

from ..abstract import Abstract, AbstractTensor
from ..errors import PrimitiveError
from ..values import FLOAT32, Array
from .common.pointwise import pointwise
from .common.shapes import like, shape_in
from .definition import PrimitiveDef, primitive


@primitive(
    "Dropout",
    infer=like(0, 0),
    random=True,
    attributes={"seed0": "Seed0", "seed1": "Seed1"},
    white_listed=True,
)
def dropout(
    x: Array, /, keep_prob: float = 0.5, seed0: int = 0, seed1: int = 0
) -> tuple[Array, Array]:
    if keep_prob != 1:
        raise PrimitiveError("it draws random numbers unless it keeps every element")
    return x, np.ones_like(x)


@pointwise("DropoutGrad", prim_func=False, white_listed=True)
def dropout_grad(dy: Array, mask: Array, /, *, keep_prob: float = 0.5) -> Array:
    return dy * mask / keep_prob


def _sample_rule(shape: Abstract) -> Abstract:
    return AbstractTensor(FLOAT32, shape_in(shape))


def _sample(name: str) -> PrimitiveDef:
    return PrimitiveDef(name, infer=_sample_rule, random=True, prim_func=False)


standard_normal = _sample("StandardNormal")
standard_laplace = _sample("StandardLaplace")
uniform_real = _sample("UniformReal")

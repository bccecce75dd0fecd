"""Primitives that have no kernel here, but of which a pass must know something."""

import re

from ..definition import Facts, PrimitiveDef

_BY_NAME: tuple[tuple[str, Facts], ...] = (
    (r"(Inner|List|Dict)?Inplace.*|(Dynamic)?Assign.*", {"writes": (0,)}),
    (r"(Fused)?(Sparse)?Apply[A-Z].*|FusedSparse.*|Adam(W.*)?", {"writes": (0,)}),
    (r"Rand(om|perm|n|Int|Ext|Like).*|Normal(Tensor|Float).*", {"random": True}),
    (r"(Dist|Inner)Comm.*|_?Custom([_A-Z].*)?", {"effect": True}),
    (r".*Summary|TensorArray.*|MapTensor.*", {"effect": True}),
    (r".*View", {"view": True}),
)


def by_name(name: str) -> PrimitiveDef | None:
    """What MindSpore's naming implies of a primitive that no file here mentions."""
    for pattern, facts in _BY_NAME:
        if re.fullmatch(pattern, name):
            return PrimitiveDef(name, **facts)
    return None

"""The typed builder that passes, decompositions and lowerings make their nodes with."""

from .control import Builder
from .inference import dtype_of, infer_type, shape_of, static_shape_of, tensor_of

__all__ = [
    "Builder",
    "dtype_of",
    "infer_type",
    "shape_of",
    "static_shape_of",
    "tensor_of",
]

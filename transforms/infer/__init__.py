"""`anf-infer`: gives a program its types, and expands what waited for them."""

from .inference import AnfInferPass, infer_types

__all__ = ["AnfInferPass", "infer_types"]

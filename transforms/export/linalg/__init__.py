"""`convert-anf-to-linalg`: from `anf` back to MLIR's own dialects."""

from .conversion import ConvertAnfToLinalgPass, convert_to_linalg

__all__ = ["ConvertAnfToLinalgPass", "convert_to_linalg"]

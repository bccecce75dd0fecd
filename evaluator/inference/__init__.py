"""Whole-program inference. It reads a module and changes nothing."""

from .engine import Facts, infer_module

__all__ = ["Facts", "infer_module"]

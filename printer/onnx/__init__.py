"""Writes a module as an ONNX model."""

from .output import write_onnx

__all__ = ["write_onnx"]

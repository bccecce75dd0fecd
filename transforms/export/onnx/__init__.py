"""Converts a program to an ONNX model.

A copy of the program is simplified, decomposed and structured as for every exporter.
Each primitive that is left then becomes the nodes that its rule in `rules` builds, a
branch becomes an `If`, and a loop a `Loop`.
"""

from .conversion import convert_to_onnx

__all__ = ["convert_to_onnx"]

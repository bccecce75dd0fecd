"""Reads MindSpore's exported models."""

from .frontend import MindirFrontend, read_mindir

__all__ = ["MindirFrontend", "read_mindir"]

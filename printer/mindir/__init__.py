"""Writes a module as a model that MindSpore can load."""

from .output import write_mindir

__all__ = ["write_mindir"]

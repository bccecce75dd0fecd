"""From text dumps and models to the `anf` dialect."""

from .source import ReadError

__all__ = ["ReadError"]

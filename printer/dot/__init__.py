"""A program as a picture, in Graphviz's language."""

from .picture import print_dot

__all__ = ["print_dot"]

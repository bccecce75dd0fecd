"""Google's Model Explorer on this project's files. It needs the extra `view`."""

from .server import make_server

__all__ = ["make_server"]

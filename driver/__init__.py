"""Files in and out, pass pipelines, the xDSL plug-in and the `anf` command."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .arrays import load_weights
    from .context import make_context
    from .files import load, save, to_text
    from .folders import find_failure, find_final_stage, find_stages
    from .pipeline import PipelineError, apply_passes
    from .stages import diff_folder

__all__ = [
    "PipelineError",
    "apply_passes",
    "diff_folder",
    "find_failure",
    "find_final_stage",
    "find_stages",
    "load",
    "load_weights",
    "make_context",
    "save",
    "to_text",
]

_MODULES = ("files", "folders", "context", "pipeline", "arrays", "stages")


def __getattr__(name: str) -> object:
    """Imports on first use, as `anf --help` and every `xdsl-opt` load this package."""
    for source in _MODULES if name in __all__ else ():
        module = import_module(f"{__name__}.{source}")
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

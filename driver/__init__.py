"""Files in and out, pass pipelines, the xDSL plug-in and the `anf` command."""

from typing import TYPE_CHECKING

from ..formats.lazy import import_on_first_use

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

import_on_first_use(__name__)

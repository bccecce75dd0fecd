"""Runs passes that are given as they are to `xdsl-opt -p`."""

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import PassPipeline
from xdsl.universe import Universe
from xdsl.utils.exceptions import ArgSpecParseError

from ..dialect import graphs_of
from ..dialect.collector import paused_gc
from ..transforms.verification import verify_module
from .context import make_context
from .universe import UNIVERSE


class PipelineError(ValueError):
    """The text of a pipeline is wrong."""


def parse_passes(passes: str) -> PassPipeline:
    try:
        return PassPipeline.parse_spec(Universe.get_multiverse().all_passes, passes)
    except ArgSpecParseError as error:
        hint = """Quote a value with a dot, as in -p 'anf-cut{outputs="body.1"}'."""
        raise PipelineError(f"{str(error).rstrip()}\n{hint}") from None
    except ValueError as error:
        own = ", ".join(UNIVERSE.all_passes)
        hint = f"The passes are {own}, and those of xdsl-opt."
        raise PipelineError(f"{str(error).rstrip()}\n{hint}") from None


@paused_gc()
def apply_passes(module: ModuleOp, passes: str) -> None:
    """Changes `module` by a pipeline such as `anf-dce,anf-validate`.

    A program in other dialects is converted before the first pass that needs graphs.
    Raises `PipelineError` for its text, and `DiagnosticException` if a pass fails.
    """
    pipeline, context = parse_passes(passes), make_context()
    context.get_optional_dialect("anf")
    for each in pipeline.passes:
        if each.name in UNIVERSE.all_passes and each.name != "convert-to-anf":
            ensure_anf(module)
        each.apply(context, module)
    verify_module(module)


def ensure_anf(module: ModuleOp) -> None:
    """Converts a program that is still written in other dialects."""
    if module.body.block.first_op and not graphs_of(module):
        apply_passes(module, "convert-to-anf")

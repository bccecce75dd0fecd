"""MLIR text as users have it, read by xDSL's parser with its sharp edges covered."""

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import ParseError

from ...dialect.collector import paused_gc
from ...dialect.external.func import bad_calls
from ..source import ReadError, Source
from .parser import ModuleParser

__all__ = ["read_mlir"]


@paused_gc()
def read_mlir(
    context: Context, content: str | bytes, name: str = "<text>", *, verify: bool = True
) -> ModuleOp:
    """Reads a module. Other dialects' ops with no `loc` get their place in the file.

    If `context` allows unregistered ops, they are accepted in generic form.
    """
    source = Source.of(content, name)
    source.require_text()
    # A context remembers unknown ops, so a stray `return` would hide `func.return`.
    parser = ModuleParser(context.clone(), source)
    try:
        module = parser.parse_file()
    except ParseError as error:
        raise parser.error(error.span.start, error.msg) from None
    except RecursionError:
        raise source.error(parser.pos, "it is nested too deeply") from None
    except Exception as error:
        # xDSL's parsers also object with assertions, ValueError, and the like.
        raise parser.error(parser.op_start, _cause(error)) from None
    try:
        if verify:
            module.verify()
    except Exception as error:
        raise _at_its_op(error, parser) from None
    for call, cause in bad_calls(module) if verify else ():
        raise source.error(parser.starts[call], f"{call.name}: {cause}")
    return module


def _at_its_op(error: Exception, parser: ModuleParser) -> ReadError:
    """`error`, from verifying the module, at the innermost op that has it."""
    if not isinstance(error, RecursionError):
        for op, start in parser.starts.items():
            try:
                op.verify(verify_nested_ops=False)
            except Exception as own:
                return parser.source.error(start, f"{op.name}: {_cause(own)}")
    return ReadError.about(parser.source.name, _cause(error))


def _cause(error: Exception) -> str:
    """Its message on one line, without the notes, where xDSL puts the whole module."""
    return " ".join(str(error).split()) or f"xDSL raised {type(error).__name__}"

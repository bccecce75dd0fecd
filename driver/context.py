"""An xDSL context for programs in any installed dialect."""

from xdsl.context import Context


def make_context() -> Context:
    """A context that loads `anf` and every other installed dialect on demand."""
    from xdsl.universe import Universe

    from .universe import AMENDED_DIALECTS, JAX_DIALECTS

    context = Context(allow_unregistered=True)
    dialects = Universe.get_multiverse().all_dialects | JAX_DIALECTS | AMENDED_DIALECTS
    for name, factory in dialects.items():
        context.register_dialect(name, factory)
    return context

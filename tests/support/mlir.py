"""MLIR text in and out, and pass pipelines, for tests."""

from functools import cache
from io import StringIO

from xdsl.context import Context
from xdsl.parser import Parser
from xdsl.passes import PassPipeline
from xdsl.printer import Printer
from xdsl.universe import Universe

from xdsl_anf.driver.context import make_context

context = cache(make_context)


@cache
def _passes():
    return Universe.get_multiverse().all_passes


def parse(text):
    module = Parser(context(), text).parse_module()
    module.verify()
    return module


def parse_with_xdsl_alone(text):
    """With xDSL's own classes for its dialects, as `xdsl-opt` reads."""
    stock = Context(allow_unregistered=True)
    for name, factory in Universe.get_multiverse().all_dialects.items():
        stock.register_dialect(name, factory)
    return Parser(stock, text).parse_module()


def show(module, *, locations=False, generic=False):
    out = StringIO()
    printer = Printer(out, print_generic_format=generic, print_debuginfo=locations)
    printer.print_op(module)
    return out.getvalue()


def through_text(module):
    return parse(show(module, locations=True))


def run_passes(module, pipeline):
    PassPipeline.parse_spec(_passes(), pipeline).apply(context(), module)
    module.verify()
    return module

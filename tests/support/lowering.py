"""Reads, lowers and runs MLIR programs."""

from support.mlir import context
from xdsl_anf.evaluator import run
from xdsl_anf.reader.mlir import read_mlir
from xdsl_anf.transforms.lowering import convert_to_anf


def lowered(text, name="test.mlir", **options):
    module = read_mlir(context(), text, name)
    convert_to_anf(module, **options)
    module.verify()
    return module


def outputs_of(text, *inputs):
    return run(lowered(text), inputs, max_steps=1_000_000).outputs


def constant(value, type):
    """A program that gives a constant."""
    return f"""func.func @main() -> {type} {{
      %c = arith.constant {value} : {type}
      return %c : {type}
    }}"""

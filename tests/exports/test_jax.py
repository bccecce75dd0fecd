"""Exports programs with JAX, and compares their runs with JAX's own."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from support.jax_models import MODELS, Decoder, Residual, labels, normal, weights_of
from support.jax_operations import OPERATIONS
from support.lowering import lowered
from support.mlir import context, run_passes, through_text
from support.running import assert_close
from xdsl_anf.driver.files import to_text
from xdsl_anf.evaluator import run
from xdsl_anf.reader.mlir import read_mlir

NEEDS_64_BITS = ("philox", "three_fry")
UNCHECKED = [jax.export.DisabledSafetyCheck.custom_call("ApproxTopK")]


def arrays(tree):
    return [np.asarray(jnp.asarray(leaf)) for leaf in jax.tree.leaves(tree)]


def assert_gives(module, inputs, expected):
    outputs = run(module, inputs).outputs
    for index, pair in enumerate(zip(outputs, expected, strict=True)):
        assert_close(*pair, f"out{index}")


def assert_runs_as_in_jax(function, arguments):
    """In each text that JAX prints, after `anf-simplify`, and through MLIR text."""
    jitted = jax.jit(function, keep_unused=True)
    program = jitted.lower(*arguments)
    inputs, expected = arrays(arguments), arrays(program.compile()(*arguments))
    exported = jax.export.export(jitted, disabled_checks=UNCHECKED)(*arguments)
    generic = program.compiler_ir().operation.get_asm(print_generic_op_form=True)
    for text in (exported.mlir_module(), generic, program.as_text()):
        assert_gives(module := lowered(text), inputs, expected)
    module = run_passes(module, "anf-validate{strict=true},anf-simplify")
    assert_gives(through_text(module), inputs, expected)
    assert_prints_back(program.as_text())


def assert_prints_back(text):
    """JAX's own parser finds the same module in what we print."""

    def as_jax_prints(text):
        with jax.interpreters.mlir.make_ir_context():
            return str(jax.interpreters.mlir.ir.Module.parse(text))

    printed = to_text(read_mlir(context(), text), "mlir", locations=False)
    assert as_jax_prints(printed) == as_jax_prints(text)


@pytest.mark.parametrize("name", MODELS)
def test_model(name):
    assert_runs_as_in_jax(*MODELS[name]())


@pytest.mark.parametrize("name", OPERATIONS)
def test_operation(name):
    function, *arguments = OPERATIONS[name]
    with jax.enable_x64(name in NEEDS_64_BITS):
        assert_runs_as_in_jax(function, arguments)


def decode(tokens):
    return Decoder().apply(weights_of(Decoder(), labels(19, 1, 8)), tokens)


def classify(images):
    weights = weights_of(Residual(), normal(1, 12, 12, 3))
    return Residual().apply(weights, images, mutable="batch_stats")[0]


def rearrange(x):
    shifted = jnp.concatenate([x[1:], x[:1]]) * jnp.arange(x.shape[0])[:, None]
    return shifted[jnp.argsort(x[:, 0])].at[0].add(1).reshape(-1), x.argmax(0)


@pytest.mark.parametrize(
    ("function", "shapes", "inputs"),
    [
        (decode, "batch, 8", [labels(19, 1, 8), labels(19, 3, 8)]),
        (classify, "batch, 12, 12, 3", [normal(2, 12, 12, 3), normal(3, 12, 12, 3)]),
        (rearrange, "rows, columns", [normal(2, 3), normal(5, 4)]),
    ],
)
def test_sizes_that_are_known_only_at_run_time(function, shapes, inputs):
    open_type = jax.ShapeDtypeStruct(jax.export.symbolic_shape(shapes), inputs[0].dtype)
    jitted = jax.jit(function)
    module = lowered(jax.export.export(jitted)(open_type).mlir_module())
    for x in inputs:
        assert_gives(module, [x], arrays(jitted(x)))

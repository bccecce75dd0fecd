"""Reads, lowers and runs a transformer that JAX exports, weights included."""

import time

import numpy as np
from timing import peak_allocation

from xdsl_anf.driver.context import make_context
from xdsl_anf.evaluator import run
from xdsl_anf.reader.mlir import read_mlir
from xdsl_anf.transforms.lowering import convert_to_anf

DEPTHS = (4, 8, 16)
WIDTH, HEADS, LENGTH = 128, 4, 64
MEGABYTE = 10**6


def export(depth):
    """The StableHLO text, an input, and JAX's result for it."""
    import jax
    import jax.numpy as jnp

    generator = np.random.default_rng(0)

    def dense(x, size):
        shape = x.shape[-1], size
        return x @ (generator.standard_normal(shape, np.float32) / shape[0] ** 0.5)

    def transformer(x):
        for _ in range(depth):
            projected = dense(jax.nn.standardize(x), 3 * WIDTH)
            heads = jnp.unstack(projected.reshape(LENGTH, 3, HEADS, -1), axis=1)
            attended = jax.nn.dot_product_attention(*heads, is_causal=True)
            x += dense(attended.reshape(x.shape), WIDTH)
            x += dense(jax.nn.gelu(dense(jax.nn.standardize(x), 4 * WIDTH)), WIDTH)
        return x

    x = generator.standard_normal((LENGTH, WIDTH), np.float32)
    lowered = jax.jit(transformer).lower(x)
    return lowered.as_text(), x, np.asarray(lowered.compile()(x))


def stages(text, x):
    """The CPU seconds of reading, of lowering and of running, and the result."""
    clock = [time.process_time()]
    module = read_mlir(make_context(), text)
    clock.append(time.process_time())
    convert_to_anf(module)
    clock.append(time.process_time())
    (result,) = run(module, [x]).outputs
    return np.diff([*clock, time.process_time()]), result


def rows():
    for depth in DEPTHS:
        text, x, expected = export(depth)
        seconds, results = zip(*(stages(text, x) for _ in range(3)), strict=True)
        np.testing.assert_allclose(results[0], expected, rtol=1e-3, atol=1e-3)
        peak = peak_allocation(lambda text=text, x=x: stages(text, x))
        reading, lowering, running = np.min(seconds, axis=0)
        yield (
            f"a StableHLO transformer of {depth} layers, {len(text) / MEGABYTE:.1f} MB",
            f"read {reading:.2f} s, lower {lowering:.2f} s, run {running:.2f} s,"
            f" {peak / MEGABYTE:.0f} MB",
            "",
            "",
        )

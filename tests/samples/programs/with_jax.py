"""Makes the samples in StableHLO."""

import jax
import jax.numpy as jnp
import numpy as np
from storing import floats, store_arrays, store_files


def attention(table, projection, tokens):
    x = jax.nn.standardize(table[tokens])
    query, key, value = jnp.split(x @ projection, 3, axis=-1)
    scores = query @ key.T / 2
    causal = jnp.tril(jnp.ones_like(scores, bool))
    mixed = jax.nn.softmax(jnp.where(causal, scores, -jnp.inf)) @ value
    return jax.nn.gelu(mixed), mixed.argmax(-1)


def recurrence(weight, sequence):
    """A branch inside a loop."""

    def step(state, x):
        state = jax.lax.cond(x.sum() > 0, jnp.tanh, jnp.sin, state @ weight + x)
        return state, state.max()

    return jax.lax.scan(step, jnp.zeros(3), sequence)


def training(kernel, head, images, targets):
    def loss_of(kernel, head):
        features = jax.nn.relu(jax.lax.conv(images, kernel, (1, 1), "SAME"))
        return jnp.square(features.mean((2, 3)) @ head - targets).mean()

    loss, (of_kernel, of_head) = jax.value_and_grad(loss_of, (0, 1))(kernel, head)
    return loss, kernel - 0.1 * of_kernel, head - 0.1 * of_head


def make(function, *inputs):
    name, jitted = f"jax_{function.__name__}", jax.jit(function)
    text = jax.export.export(jitted)(*inputs).mlir_module()
    store_files(name, {"stablehlo.mlir": text})
    store_arrays(name, inputs, jax.tree.leaves(jitted(*inputs)))


if __name__ == "__main__":
    make(attention, floats(7, 4), floats(4, 12), np.int32([3, 0, 6, 3, 1]))
    make(recurrence, floats(3, 3), floats(6, 3))
    make(training, floats(3, 2, 3, 3), floats(3, 2), floats(2, 2, 4, 4), floats(2, 2))

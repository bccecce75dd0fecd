"""Square roots by Newton's method. Its output is newton.mlir."""

import jax
import jax.numpy as jnp


def square_roots(x):
    def is_rough(guess):
        return jnp.abs(guess * guess - x).max() > 1e-3

    return jax.lax.while_loop(is_rough, lambda guess: (guess + x / guess) / 2, x)


print(jax.jit(square_roots).lower(jnp.ones(3)).as_text(), end="")

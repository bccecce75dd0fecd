"""Whole JAX and Flax programs. Each gives a function and its arguments."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import lax

MODELS = {}


def model(make):
    MODELS[make.__name__] = make
    return make


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def labels(limit, *shape):
    return np.random.default_rng(shape).integers(0, limit, shape, np.int32)


def weights_of(network, *inputs):
    """Random weights. Flax's own would take longer to compile than the test."""
    shapes = jax.eval_shape(network.init, jax.random.key(0), *inputs)
    leaves, tree = jax.tree.flatten(shapes)
    return tree.unflatten(
        [0.3 * normal(*x.shape, seed=i) for i, x in enumerate(leaves)]
    )


def cross_entropy(logits, targets):
    return optax.softmax_cross_entropy_with_integer_labels(logits, targets).mean()


class Decoder(nn.Module):
    words: int = 19
    width: int = 16

    @nn.compact
    def __call__(self, tokens, training=False):
        embedding = nn.Embed(self.words, self.width)
        x = embedding(tokens) + nn.Embed(8, self.width)(jnp.arange(tokens.shape[1]))
        mask = nn.make_causal_mask(tokens)
        for _ in range(2):
            x += nn.MultiHeadDotProductAttention(2)(nn.LayerNorm()(x), mask=mask)
            hidden = nn.gelu(nn.Dense(2 * self.width)(nn.RMSNorm()(x)), False)
            x += nn.Dropout(0.2, deterministic=not training)(
                nn.Dense(self.width)(hidden)
            )
        return embedding.attend(x)


@model
def transformer():
    tokens = labels(19, 2, 8)
    return Decoder().apply, (weights_of(Decoder(), tokens), tokens)


@model
def transformer_training_step():
    tokens, optimiser = labels(19, 2, 8), optax.sgd(0.1, momentum=0.9)

    def loss(weights, tokens):
        rngs = {"dropout": jax.random.key(1)}
        logits = Decoder().apply(weights, tokens, True, rngs=rngs)
        return cross_entropy(logits[:, :-1], tokens[:, 1:])

    def step(weights, tokens):
        value, gradients = jax.value_and_grad(loss)(weights, tokens)
        updates, _ = optimiser.update(gradients, optimiser.init(weights))
        return value, optax.apply_updates(weights, updates)

    return step, (weights_of(Decoder(), tokens), tokens)


@model
def top_k_sampling():
    prompt = labels(19, 2, 8)

    def generate(weights, tokens):
        def extend(position, tokens):
            logits = Decoder().apply(weights, tokens)[:, position - 1]
            best, words = lax.top_k(logits, 4)
            key = jax.random.fold_in(jax.random.key(7), position)
            choice = jax.random.categorical(key, best)[:, None]
            return tokens.at[:, position].set(
                jnp.take_along_axis(words, choice, 1)[:, 0]
            )

        return lax.fori_loop(3, 8, extend, tokens)

    return generate, (weights_of(Decoder(), prompt), prompt)


class Residual(nn.Module):
    @nn.compact
    def __call__(self, x):
        x = nn.BatchNorm(use_running_average=False)(nn.Conv(4, (3, 3), 2)(x))
        x = nn.max_pool(nn.relu(x), (3, 3), (2, 2), "SAME")
        x += nn.Conv(4, (3, 3), feature_group_count=4, kernel_dilation=2)(x)
        x = nn.avg_pool(nn.silu(nn.ConvTranspose(3, (3, 3), (2, 2))(x)), (2, 2), (2, 2))
        return nn.Dense(5)(x.mean((1, 2)))


@model
def convolutional_gradient():
    images = normal(2, 12, 12, 3)

    def loss(weights, images, targets):
        logits, _ = Residual().apply(weights, images, mutable="batch_stats")
        return cross_entropy(logits, targets)

    weights = weights_of(Residual(), images)
    return jax.value_and_grad(loss, (0, 1)), (weights, images, labels(5, 2))


@model
def bidirectional_recurrent_gradient():
    network = nn.Bidirectional(nn.RNN(nn.GRUCell(5)), nn.RNN(nn.LSTMCell(5)))
    steps = normal(3, 6, 4)

    def loss(weights, steps, lengths):
        return jnp.square(network.apply(weights, steps, seq_lengths=lengths)).mean()

    lengths = np.array([6, 2, 4], np.int32)
    return jax.value_and_grad(loss), (weights_of(network, steps), steps, lengths)


@model
def graph_attention_gradient():
    def loss(weights, nodes, senders, receivers):
        hidden = nodes @ weights
        scores = (hidden[senders] * hidden[receivers]).sum(1)
        scores = jnp.exp(scores - jax.ops.segment_max(scores, receivers, 7)[receivers])
        shares = scores / jax.ops.segment_sum(scores, receivers, 7)[receivers]
        messages = shares[:, None] * hidden[senders]
        return jnp.tanh(jax.ops.segment_sum(messages, receivers, 7)).sum()

    edges = labels(7, 2, 20)
    return jax.value_and_grad(loss), (normal(4, 3) / 2, normal(7, 4), *edges)


@model
def conjugate_gradients():
    def solve(root, target):
        matrix = root @ root.T + 6 * jnp.eye(6)
        return jax.scipy.sparse.linalg.cg(matrix, target, tol=1e-7)[0].sum()

    return jax.value_and_grad(solve, (0, 1)), (normal(6, 6), normal(6))


@model
def gaussian_process_gradient():
    def likelihood(scale, points, values):
        distances = jnp.square(points[:, None] - points).sum(-1)
        factor = jnp.linalg.cholesky(jnp.exp(-scale * distances) + jnp.eye(6))
        solved = jax.scipy.linalg.cho_solve((factor, True), values)
        return values @ solved / 2 + jnp.log(jnp.diag(factor)).sum()

    return jax.value_and_grad(likelihood), (np.float32(0.7), normal(6, 2), normal(6))


@model
def routed_scan_gradient():
    def loss(experts, inputs):
        @jax.checkpoint
        def step(state, x):
            routes = [jnp.tanh, jax.nn.softplus, lambda y: y * y / 4]
            route = jnp.argmax(x[:3])
            state = lax.switch(route, routes, experts[route] @ state / 2 + x)
            return lax.cond(state.sum() > 2, jnp.sin, lambda y: y, state), state.max()

        return lax.scan(step, jnp.zeros(4), inputs)[1].sum()

    return jax.value_and_grad(loss), (normal(3, 4, 4), normal(7, 4))


@model
def spectral_state_space():
    def run(decay, signal):
        def combine(left, right):
            return left[0] * right[0], right[0] * left[1] + right[1]

        poles = jnp.broadcast_to(jnp.exp(-jnp.abs(decay) + 1j * decay), (9, 3))
        _, states = lax.associative_scan(combine, (poles, jnp.fft.rfft(signal, axis=0)))
        return jnp.fft.irfft(states, axis=0).var()

    return jax.value_and_grad(run), (normal(3), normal(16, 3))

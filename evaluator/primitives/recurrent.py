"""The fused LSTM layer that `nn.LSTM` becomes on a CPU, and its gradient."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..abstract import Abstract, AbstractTensor, AbstractTuple
from ..errors import UnsupportedOptionError
from ..values import Array
from .common.numbers import rounded_once, sigmoid
from .common.shapes import agree, known_shape, like, ranked, tensor
from .definition import primitive


@dataclass(frozen=True)
class _Step:
    """The state before one time step, its four gates, and the state after it."""

    h: Array
    c: Array
    gates: tuple[Array, Array, Array, Array]
    new_h: Array
    new_c: Array


@dataclass(frozen=True)
class _Layer:
    input_size: int
    hidden_size: int
    num_layers: int
    has_bias: bool
    bidirectional: bool
    dropout: float
    """It acts between layers only."""
    proj_size: int


def _weights(flat: Array, inputs: int, hidden: int, layer: _Layer) -> Any:
    """The operand's weights, the state's weights and the bias, which may be empty."""
    if layer.num_layers != 1 or layer.bidirectional or layer.proj_size:
        raise UnsupportedOptionError(
            "num_layers, bidirectional, proj_size: "
            "its kernel is for one layer, one direction, no projection"
        )
    rows = 4 * hidden
    wanted = rows * (inputs + hidden + layer.has_bias)
    agree(flat.size, wanted, "the numbers of weights given and needed")
    of_x, of_h, bias = np.split(flat.ravel(), [rows * inputs, rows * (inputs + hidden)])
    return of_x.reshape(rows, inputs), of_h.reshape(rows, hidden), bias


def _steps(x: Array, h: Array, c: Array, weights: Any) -> list[_Step]:
    of_x, of_h, bias = weights
    steps: list[_Step] = []
    for driven in x @ of_x.T + (bias if bias.size else 0):
        let_in, keep, new, let_out = np.split(driven + h @ of_h.T, 4, -1)
        gates = sigmoid(let_in), sigmoid(keep), np.tanh(new), sigmoid(let_out)
        new_c = gates[1] * c + gates[0] * gates[2]
        steps.append(_Step(h, c, gates, gates[3] * np.tanh(new_c), new_c))
        h, c = steps[-1].new_h, new_c
    return steps


def _lstm_rule(
    x: Abstract,
    h: Abstract,
    c: Abstract,
    weights: Abstract,
    *,
    input_size: int,
    bidirectional: bool,
) -> Abstract:
    length, batch, inputs = known_shape(ranked(x, 3))
    _, rows, hidden = known_shape(ranked(h, 3, "the state"))
    agree(inputs, input_size, "the features and input_size")
    batch = agree(batch, rows, "the batch sizes of the operand and the state")
    width = hidden * 2 if bidirectional and hidden > 0 else hidden
    y = AbstractTensor(tensor(x).dtype, (length, batch, width))
    return AbstractTuple((y, h, c, *[AbstractTensor(y.dtype, (1, 1))] * 2))


@primitive("LSTM", infer=_lstm_rule, prim_func=False)
@rounded_once
def lstm(
    x: Array,
    h: Array,
    c: Array,
    weights: Array,
    /,
    *,
    input_size: int = -1,
    hidden_size: int = -1,
    num_layers: int = 1,
    has_bias: bool = True,
    bidirectional: bool = False,
    dropout: float = 0.0,
    proj_size: int = 0,
) -> tuple[Array, ...]:
    """The last two results are work space, which the gradient here does without."""
    layer = _Layer(
        input_size, hidden_size, num_layers, has_bias, bidirectional, dropout, proj_size
    )
    steps = _steps(x, h[0], c[0], _weights(weights, x.shape[2], h.shape[2], layer))
    y, spare = np.stack([step.new_h for step in steps]), np.zeros((1, 1))
    return y, y[-1:], steps[-1].new_c[None], spare, spare


@primitive("LSTMGrad", infer=like(0, 1, 2, 3), options_of=lstm, prim_func=False)
@rounded_once
def lstm_grad(
    x: Array,
    h: Array,
    c: Array,
    weights: Array,
    y: Array,
    last_h: Array,
    last_c: Array,
    dy: Array,
    dh: Array,
    dc: Array,
    reserve: Array,
    /,
    **options: Any,
) -> tuple[Array, ...]:
    layer = _Layer(**options)
    of_x, of_h, bias = parts = _weights(weights, x.shape[2], h.shape[2], layer)
    steps, dh, dc = _steps(x, h[0], c[0], parts), dh[0], dc[0]
    driven = np.empty((*x.shape[:2], len(of_x)), x.dtype)
    for time, step in reversed(list(enumerate(steps))):
        let_in, keep, new, let_out = step.gates
        dh, squashed = dh + dy[time], np.tanh(step.new_c)
        dc = dc + dh * let_out * (1 - squashed * squashed)
        slopes = (
            dc * new * let_in * (1 - let_in),
            dc * step.c * keep * (1 - keep),
            dc * let_in * (1 - new * new),
            dh * squashed * let_out * (1 - let_out),
        )
        driven[time] = np.concatenate(slopes, -1)
        dh, dc = driven[time] @ of_h, dc * keep
    sources = x, np.stack([step.h for step in steps])
    sums = [
        np.tensordot(driven, source, ((0, 1), (0, 1))).ravel() for source in sources
    ]
    flat = np.concatenate([*sums, driven.sum((0, 1))[: bias.size]])
    return driven @ of_x, dh[None], dc[None], flat.reshape(weights.shape)

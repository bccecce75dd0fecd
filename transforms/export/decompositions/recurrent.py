"""The fused LSTM layer, as a loop over time."""

from xdsl.ir import SSAValue

from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives.recurrent import lstm
from ....evaluator.primitives.scattering import tensor_scatter_update
from ....evaluator.primitives.unary import tanh
from ...builder import Builder
from .activations import sigmoid
from .arrays import narrowed, split
from .formulas import Formulas
from .products import matmul
from .terms import Term

RULES = Formulas()


@RULES.formula(lstm)
def _lstm(
    x: Term,
    h: Term,
    c: Term,
    weights: Term,
    /,
    *,
    num_layers: int,
    has_bias: bool,
    bidirectional: bool,
    proj_size: int,
) -> list[Term]:
    if num_layers != 1 or bidirectional or proj_size:
        raise PrimitiveError("it has a rule for one layer and one direction only")
    inputs, hidden, flat = x.length(2), h.length(2), weights.reshape(-1)
    rows, (length, batch, _) = 4 * hidden, x.sizes
    of_x = narrowed(flat, 0, 0, rows * inputs).reshape(rows, inputs)
    of_h = narrowed(flat, 0, rows * inputs, rows * hidden).reshape(rows, hidden)
    driven, of_h = matmul(x, of_x.transpose(1, 0)), of_h.transpose(1, 0)
    if has_bias:
        driven = driven + narrowed(flat, 0, rows * (inputs + hidden), rows)

    def step(b: Builder, *carried: SSAValue) -> list[SSAValue]:
        time, y, h, c = (Term(b, value) for value in carried)
        gates = Term(b, driven.ssa).take(time, 0) + matmul(h, of_h)
        let_in, keep, new, let_out = split(gates, 4, 1)
        c = sigmoid(keep) * c + sigmoid(let_in) * new.apply(tanh)
        h = sigmoid(let_out) * c.apply(tanh)
        y = y.apply(tensor_scatter_update, time.reshape(1, 1), h.unsqueeze(0))
        return [y.ssa, h.ssa, c.ssa]

    y = x.constant(0).broadcast_to((length, batch, hidden))
    initial = y, h.reshape(batch, hidden), c.reshape(batch, hidden)
    bounds = x.number(0).ssa, x.number(length).ssa, x.number(1).ssa
    last = x.b.for_loop(bounds, [term.ssa for term in initial], step)
    y, h, c = (Term(x.b, value) for value in last)
    spare = x.constant(0).reshape(1, 1)
    return [y, h.unsqueeze(0), c.unsqueeze(0), spare, spare]

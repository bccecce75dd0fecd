"""Checks, random numbers and printing."""

import logging

import numpy as np

from .....dialect.faults import describe
from .....evaluator.primitives import dropout, random_tensors, statistics, text
from .....evaluator.values import BOOL, FLOAT32, INT64
from ..application import Application, Rules, Values
from ..builder import OnnxBuilder
from ..graph import NoOnnxFormError, Value
from ..shapes import Sizes, filled, reshape, shape_vector, sizes_of
from .arithmetic import widened

RULES = Rules()

_log = logging.getLogger(__name__)


def _fail_if(g: OnnxBuilder, n: Application, is_wrong: Value) -> None:
    """ONNX has no assertion, but an index that is out of range stops a run."""
    index = g.cast(reshape(g, is_wrong, ()), INT64)
    g.add("Gather", [g.constant([0], INT64), index], [INT64], {})
    check = g.graph.nodes[-1]
    check.is_check = True
    check.name = check.name.removesuffix("Gather") + n.primitive.prim_name


@RULES.rule(text.assert_)
def _assert(g: OnnxBuilder, n: Application) -> Values:
    _fail_if(g, n, g.op("Not", g.cast(n.condition, BOOL)))
    return _done(g, n)


@RULES.rule(text.raise_)
def _raise(g: OnnxBuilder, n: Application) -> Values:
    """A runtime would find a constant index wrong as soon as it loads the model."""
    if g.condition is None:
        raise NoOnnxFormError("it raises whenever it is reached, not in a branch")
    _fail_if(g, n, g.op("Or", g.condition, g.op("Not", g.condition)))
    return _done(g, n)


@RULES.rule(statistics.check_numerics)
def _check_numerics(g: OnnxBuilder, n: Application) -> Value:
    x = widened(g, n.x)
    _fail_if(g, n, g.op("IsNaN", g.op("ReduceSum", g.op("Sub", x, x), keepdims=0)))
    return n.x


@RULES.rule(text.print_, text.joined_str)
def _text(g: OnnxBuilder, n: Application) -> Values:
    """Text reaches no tensor. It is only printed, or is the message of an error."""
    if n.definition is text.print_:
        _log.warning("ONNX cannot print, so the model leaves out %s", describe(n.op))
    return _done(g, n)


def _done(g: OnnxBuilder, n: Application) -> Values:
    """The result of an effect, which says nothing."""
    try:
        like = n.result
    except NoOnnxFormError:
        return ()
    return g.constant(np.zeros(like.sizes if like.is_static else ()), like.dtype)


def _draw(g: OnnxBuilder, n: Application, name: str, sizes: Sizes) -> Value:
    """The distribution is MindSpore's, and the generator is the runtime's own."""
    seeds = (n.options.get(key) for key in ("seed", "seed2", "seed0", "seed1"))
    seed = next((float(seed % (1 << 24)) for seed in seeds if seed), None)
    return g.op(name, filled(g, sizes, 0, FLOAT32), seed=seed)


@RULES.rule(random_tensors.standard_normal, random_tensors.uniform_real)
def _random(g: OnnxBuilder, n: Application) -> Value:
    is_normal = n.definition is random_tensors.standard_normal
    return _draw(
        g, n, "RandomNormalLike" if is_normal else "RandomUniformLike", n.shape
    )


_SPATIAL_AXES = {dropout.dropout: 0, dropout.dropout2d: 2, dropout.dropout3d: 3}


@RULES.rule(*_SPATIAL_AXES)
def _dropout(g: OnnxBuilder, n: Application) -> tuple[Value, Value]:
    x, whole = widened(g, n.x), _SPATIAL_AXES[n.definition]
    if n.keep_prob == 1:
        return n.x, filled(g, shape_vector(g, x), True, BOOL)
    sizes = [*sizes_of(g, x)[: x.rank - whole], *[1] * whole]
    kept = g.op("Less", _draw(g, n, "RandomUniformLike", sizes), n.keep_prob)
    scale = 1 / n.keep_prob if n.keep_prob else 0
    y = g.op("Mul", g.op("Mul", x, g.cast(kept, x.dtype)), scale)
    return y, g.op("Expand", kept, shape_vector(g, x)) if whole else kept

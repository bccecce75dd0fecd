"""Random primitives have the right distribution, the right type, and need a seed."""

import numpy as np
import pytest

from xdsl_anf.dialect import PrimitiveAttr
from xdsl_anf.evaluator import PrimitiveError, Ref, evaluate, from_value
from xdsl_anf.evaluator.primitives.application import application

SHAPE = (100, 10, 4, 5)
ONES = np.ones(SHAPE, np.float32)
STATE = np.int64([0]).reshape(()), np.int64([0]).reshape(())


def draw(name, *operands, seed=0, **attributes):
    random = None if seed is None else np.random.default_rng(seed)
    return application(PrimitiveAttr(name, attributes), random=random)(*operands)


@pytest.mark.parametrize(
    ("name", "operands", "mean", "deviation"),
    [
        ("StandardNormal", [SHAPE], 0, 1),
        ("StandardLaplace", [SHAPE], 0, 2**0.5),
        ("UniformReal", [SHAPE], 0.5, 12**-0.5),
        ("TruncatedNormal", [SHAPE], 0, 0.88),
        ("RandExt", [SHAPE, *STATE], 0.5, 12**-0.5),
        ("Randn", [SHAPE, *STATE], 0, 1),
        ("RandLikeExt", [ONES, *STATE], 0.5, 12**-0.5),
        ("RandnLike", [ONES, *STATE], 0, 1),
        ("UniformInt", [SHAPE, 2, 4], 2.5, 0.5),
        ("RandInt", [2, 4, SHAPE, *STATE], 2.5, 0.5),
        ("UniformExt", [ONES, 1.0, 3.0, *STATE], 2, 3**-0.5),
        ("Bernoulli", [ONES, 0.2], 0.2, 0.4),
        ("BernoulliExt", [ONES / 5, *STATE], 0.2, 0.4),
        ("RandomPoisson", [SHAPE, np.float32([1, 1])], 1, 1),
        ("RandomGamma", [SHAPE, np.float32([1, 1])], 1, 1),
        ("Multinomial", [np.float32([[4, 1], [8, 2]]), 10_000], 0.2, 0.4),
    ],
)
def test_distributions(name, operands, mean, deviation):
    drawn = draw(name, *operands)
    assert (drawn.mean(), drawn.std()) == pytest.approx((mean, deviation), abs=0.03)
    inferred = evaluate(name, [from_value(operand) for operand in operands])
    assert inferred.abstract.type == from_value(drawn).type
    assert np.array_equal(drawn, draw(name, *operands))
    assert not np.array_equal(drawn, draw(name, *operands, seed=1))
    with pytest.raises(PrimitiveError, match="no seed"):
        draw(name, *operands, seed=None)


def test_permutations():
    for drawn in (draw("RandpermV2", 50), draw("RandomShuffle", np.arange(50))):
        assert sorted(drawn) == list(range(50)) != list(drawn)


def test_dropout_scales_what_it_keeps_and_its_gradient_follows_the_mask():
    y, mask = draw("Dropout", ONES, keep_prob=0.25)
    assert set(y.flat) == {0, 4}
    assert mask.mean() == pytest.approx(0.25, abs=0.01)
    assert np.array_equal(draw("DropoutGrad", ONES, mask, keep_prob=0.25), y)
    y, bits = draw("DropoutExt", ONES, 0.75, *STATE)
    assert y.mean() == pytest.approx(1, abs=0.04)
    assert np.array_equal(draw("DropoutGradExt", ONES, bits, 0.75), y)


def test_dropout2d_drops_whole_channels():
    y, _ = draw("Dropout2D", ONES, keep_prob=0.5)
    assert set(y.sum((2, 3)).flat) == {0, 40}


def test_writers():
    x, offset = Ref(ONES), Ref(STATE[1])
    assert draw("InplaceNormal", x, 5.0, 1.0, *STATE) is x
    assert x.value.mean() == pytest.approx(5, abs=0.03)
    draw("InplaceUniform", x, -2.0, -1.0, *STATE)
    assert x.value.mean() == pytest.approx(-1.5, abs=0.03)
    given = draw("Generator", 0, (Ref(STATE[0]), offset, np.asarray(12)))
    assert (given[1], offset.value) == (0, 12)

"""Connectionist temporal classification: its loss, in two forms, and decoding.

Scores have the shape (time, batch, class). An alignment gives each time step a label
or the blank. Its states are the labels with a blank before, between and after them.
"""

from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from ..abstract import Abstract, AbstractTensor, AbstractTuple
from ..errors import PrimitiveError
from ..values import INT64, Array
from .common.numbers import log_softmax, rounded_once
from .common.shapes import known_shape, like, ranked
from .definition import primitive
from .options import Ints


@dataclass(frozen=True)
class _Alignments:
    """All the alignments of one sequence."""

    logs: Array
    """The log probability of each class at each time."""
    labels: Array
    blank: int
    merges: bool = True
    """Whether a label that is repeated from step to step counts once."""

    @property
    def states(self) -> Array:
        states = np.full(2 * len(self.labels) + 1, self.blank)
        states[1::2] = self.labels
        return states

    def forward(self) -> Array:
        """The log probability of reaching each state at each time."""
        states = self.states
        may_stay = (states == self.blank) | self.merges
        may_skip = (states != self.blank) & (
            (states != np.roll(states, 2)) | (not self.merges)
        )
        alpha = np.full((len(self.logs), len(states)), -np.inf)
        reached = np.where(np.arange(len(states)) < 2, 0, -np.inf)
        for time, logs in enumerate(self.logs):
            alpha[time] = reached + logs[states]
            shifted = np.pad(alpha[time], (2, 0), constant_values=-np.inf)
            stay = np.where(may_stay, shifted[2:], -np.inf)
            skip = np.where(may_skip, shifted[:-2], -np.inf)
            reached = np.logaddexp.reduce([stay, shifted[1:-1], skip])
        return alpha

    def loss(self, alpha: Array) -> float:
        """An alignment ends on the last label, or on the blank after it."""
        if not len(alpha):
            return np.inf if len(self.labels) else 0
        return -np.logaddexp.reduce(alpha[-1, -2:])

    def gradient(self) -> Array:
        """Of the loss in the scores before a softmax."""
        backwards = replace(self, logs=self.logs[::-1], labels=self.labels[::-1])
        alpha, beta = self.forward(), backwards.forward()[::-1, ::-1]
        visits = np.exp(alpha + beta - self.logs[:, self.states] + self.loss(alpha))
        classes = np.eye(int(self.logs.shape[1]))[self.states]
        return np.exp(self.logs) - visits @ classes


def _padded_alignments(
    logs: Array, targets: Array, times: Ints, lengths: Ints, blank: int
) -> list[_Alignments]:
    if max(times) > len(logs) or max(lengths) > targets.shape[1]:
        raise PrimitiveError("a length is greater than its tensor's size")
    rows = zip(logs.swapaxes(0, 1), targets, times, lengths, strict=True)
    return [_Alignments(x[:time], y[:length], blank) for x, y, time, length in rows]


def _v2_rule(logs: Abstract, targets: Abstract, *_: Abstract) -> Abstract:
    logs = ranked(logs, 3, "the scores")
    times, batch, _classes = known_shape(logs)
    labels = known_shape(ranked(targets, 2, "the targets"))[1]
    shapes = (batch,), (batch, times, max(2 * labels + 1, -1))
    return AbstractTuple(tuple(AbstractTensor(logs.dtype, shape) for shape in shapes))


_UNREDUCED = {"reduction": "none"}


@primitive(
    "CTCLossV2", infer=_v2_rule, fixed=_UNREDUCED, prim_func=False, white_listed=True
)
@rounded_once
def ctc_loss_v2(
    logs: Array,
    targets: Array,
    times: Ints,
    lengths: Ints,
    /,
    *,
    blank: int = 0,
    zero_infinity: bool = False,
) -> tuple[Array, Array]:
    """Each sequence's loss, and its table of forward log probabilities."""
    losses = np.zeros(len(targets))
    alphas = np.full((len(targets), len(logs), 2 * targets.shape[1] + 1), -np.inf)
    for row, each in enumerate(
        _padded_alignments(logs, targets, times, lengths, blank)
    ):
        alpha = each.forward()
        losses[row] = each.loss(alpha)
        alphas[row, : len(alpha), : alpha.shape[1]] = alpha
    return np.where(np.isinf(losses) & zero_infinity, 0, losses), alphas


@primitive(
    "CTCLossV2Grad", infer=like(1), fixed=_UNREDUCED, prim_func=False, white_listed=True
)
@rounded_once
def ctc_loss_v2_grad(
    dy: Array,
    logs: Array,
    targets: Array,
    times: Ints,
    lengths: Ints,
    losses: Array,
    alphas: Array,
    /,
    *,
    blank: int = 0,
    zero_infinity: bool = False,
) -> Array:
    dx = np.zeros_like(logs)
    for row, each in enumerate(
        _padded_alignments(logs, targets, times, lengths, blank)
    ):
        if not (zero_infinity and np.isinf(each.loss(each.forward()))):
            dx[: times[row], row] = dy[row] * each.gradient()
    return dx


def _loss_rule(scores: Abstract, *_: Abstract) -> Abstract:
    scores = ranked(scores, 3, "the scores")
    return AbstractTuple(
        (AbstractTensor(scores.dtype, known_shape(scores)[1:2]), scores)
    )


@primitive("CTCLoss", infer=_loss_rule, prim_func=False, white_listed=True)
@rounded_once
def ctc_loss(
    scores: Array,
    places: Array,
    labels: Array,
    times: Ints,
    /,
    *,
    preprocess_collapse_repeated: bool = False,
    ctc_merge_repeated: bool = True,
    ignore_longer_outputs_than_inputs: bool = False,
) -> tuple[Array, Array]:
    """The losses and their gradient. The labels are sparse, and the blank is last."""
    logs, blank = log_softmax(scores, -1), scores.shape[-1] - 1
    losses, dx = np.zeros(len(times)), np.zeros_like(scores)
    for row, time in enumerate(times):
        own = labels[places[:, 0] == row]
        if preprocess_collapse_repeated:
            own = np.array([label for label, _ in groupby(own)], own.dtype)
        if len(own) <= time:
            each = _Alignments(logs[:time, row], own, blank, ctc_merge_repeated)
            losses[row], dx[:time, row] = each.loss(each.forward()), each.gradient()
        elif not ignore_longer_outputs_than_inputs:
            raise PrimitiveError(f"{len(own)} labels do not fit in {time} steps")
    return losses, dx


def _decoder_rule(scores: Abstract, times: Abstract) -> Abstract:
    scores = ranked(scores, 3, "the scores")
    sparse = (AbstractTensor(INT64, shape) for shape in ((-1, 2), (-1,), (2,)))
    totals = AbstractTensor(scores.dtype, (known_shape(scores)[1], 1))
    return AbstractTuple((*sparse, totals))


@primitive("CTCGreedyDecoder", infer=_decoder_rule, prim_func=False, white_listed=True)
def ctc_greedy_decoder(
    scores: Array, times: Ints, /, *, merge_repeated: bool = True
) -> tuple[Array, Array, Array, Array]:
    """The labels as a sparse matrix, and minus the sum of each row's best scores."""
    best = scores.argmax(-1).T
    counted = np.arange(len(scores)) < np.array(times)[:, None]
    kept = counted & (best != scores.shape[-1] - 1)
    if merge_repeated:
        kept[:, 1:] &= best[:, 1:] != best[:, :-1]
    places = np.stack([kept.nonzero()[0], kept.cumsum(1)[kept] - 1], 1)
    shape = np.array([len(best), kept.sum(1).max(initial=0)], INT64)
    totals = -scores.max(-1).T.sum(1, keepdims=True, where=counted)
    return places.astype(INT64), best[kept].astype(INT64), shape, totals

"""The sliding windows of `convolution`, `reduce_window` and `select_and_scatter`."""

from __future__ import annotations

from typing import NamedTuple

from ..syntax import Axes, IntegerList, integers
from .constraints import require_count, require_positive


class Windows(NamedTuple):
    """Each field has an entry for each axis along which the window slides."""

    sizes: Axes
    strides: Axes
    low: Axes
    """The padding before the first element. A negative one crops."""
    high: Axes
    base_dilations: Axes
    """How far the elements of the input are spread, before it is padded."""
    dilations: Axes

    @staticmethod
    def of(
        sizes: Axes,
        strides: IntegerList | None,
        padding: IntegerList | None,
        base_dilations: IntegerList | None = None,
        dilations: IntegerList | None = None,
    ) -> Windows:
        """From an op's properties, with the defaults for those that it lacks."""
        ones = (1,) * len(sizes)
        pairs = integers(padding, (0, 0) * len(sizes))
        return Windows(
            sizes,
            integers(strides) or ones,
            pairs[0::2],
            pairs[1::2],
            integers(base_dilations) or ones,
            integers(dilations) or ones,
        )

    def verify(self, rank: int) -> None:
        require_count(rank, window=self.sizes, padding=self.high)
        steps = {
            "strides": self.strides,
            "base_dilations": self.base_dilations,
            "window_dilations": self.dilations,
        }
        require_count(rank, **steps)
        require_positive(**steps)

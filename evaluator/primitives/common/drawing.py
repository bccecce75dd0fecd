"""The random numbers of a run. They come from its seed, and are not MindSpore's."""

from typing import TypeAlias

import numpy as np

from ...errors import PrimitiveError

Random: TypeAlias = "np.random.Generator | None"
"""What a kernel gets as `random`. It is None in a pass, and in a run with no seed."""


def source(random: Random) -> "np.random.Generator":
    if random is None:
        raise PrimitiveError("it draws random numbers, and the run has no seed")
    return random

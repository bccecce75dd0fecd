"""Names for new graphs."""

from collections.abc import Iterable

from xdsl.dialects.builtin import ModuleOp

from ..dialect import graphs_of
from ..dialect.text import decode


class GraphNames:
    """Gives out names that no other graph has: `loop`, then `loop_1`, `loop_2`."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._last_suffix = dict.fromkeys(taken, 0)

    @staticmethod
    def of(module: ModuleOp) -> "GraphNames":
        return GraphNames(map(decode, graphs_of(module)))

    def fresh(self, stem: str) -> str:
        name = stem
        while name in self._last_suffix:
            self._last_suffix[stem] += 1
            name = f"{stem}_{self._last_suffix[stem]}"
        self._last_suffix[name] = 0
        return name

"""Solves mutually recursive equations on demand, without Python's own stack."""

from collections import defaultdict
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


@dataclass
class _Frame(Generic[Key, Value]):
    key: Key
    steps: Generator[Key, Value, Value]
    asked: Key | None = None


class Fixpoint(Generic[Key, Value]):
    """`evaluate(key)` yields each key whose value it needs, and returns its own.

    A key in a cycle starts at `bottom`, and the cycle is settled before whoever asked
    for it goes on. `join` must reach its limit in finitely many steps.
    """

    def __init__(
        self,
        evaluate: Callable[[Key], Generator[Key, Value, Value]],
        bottom: Callable[[Key], Value],
        join: Callable[[Value, Value], Value],
    ) -> None:
        self.values: dict[Key, Value] = {}
        self._evaluate, self._bottom, self._join = evaluate, bottom, join
        self._readers: dict[Key, dict[Key, None]] = defaultdict(dict)
        self._stack: list[_Frame[Key, Value]] = []
        self._outdated: dict[Key, bool] = {}
        """The keys on the stack, and whether each has read a value that then grew."""

    def solve(self, key: Key) -> Value:
        self._ask(key)
        while self._stack:
            frame = self._stack[-1]
            try:
                if frame.asked is None:
                    frame.asked = next(frame.steps)
                else:
                    self._readers[frame.asked][frame.key] = None
                    frame.asked = frame.steps.send(self.values[frame.asked])
                self._ask(frame.asked)
            except StopIteration as stop:
                self._finish(self._stack.pop().key, stop.value)
        return self.values[key]

    def _ask(self, key: Key) -> None:
        if key not in self.values:
            self.values[key] = self._bottom(key)
            self._schedule(key)

    def _schedule(self, key: Key) -> None:
        if key in self._outdated:
            self._outdated[key] = True
        else:
            self._outdated[key] = False
            self._stack.append(_Frame(key, self._evaluate(key)))

    def _finish(self, key: Key, value: Value) -> None:
        if self._outdated.pop(key):
            self._schedule(key)
        if (grown := self._join(self.values[key], value)) != self.values[key]:
            self.values[key] = grown
            for reader in self._readers.pop(key, ()):
                self._schedule(reader)

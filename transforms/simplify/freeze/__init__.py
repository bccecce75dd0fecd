"""The stages of `anf-freeze`, which turn a model with state into a function."""

from .functionalize import functionalize
from .state import drop_idle_state
from .weights import freeze_weights

__all__ = ["drop_idle_state", "freeze_weights", "functionalize"]

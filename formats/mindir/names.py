"""MindSpore's way of naming values: `graph:parameter` and `graph:node:number`.

A constant belongs to no graph, and its name has no prefix.
"""

from ...dialect import Provenance
from .kept import NAME


def split_name(name: str, graph: str | None, *, numbered: bool = False) -> Provenance:
    """The debug name in `name` and, for a node, its number."""
    label, number = name.removeprefix(_prefix(graph)), None
    start, colon, end = label.rpartition(":")
    if numbered and colon and end.isascii() and end.isdigit() and len(end) < 19:
        label, number = start, int(end)
    is_regular = join_name(label, graph, number) == name
    return Provenance(label, number, extras=() if is_regular else ((NAME, name),))


def join_name(label: str, graph: str | None, number: int | None = None) -> str:
    return _prefix(graph) + label + ("" if number is None else f":{number}")


def weight_key(name: str) -> str:
    """What MindSpore calls the weight that a file names `name`."""
    return name.split(":", 1)[-1]


def _prefix(graph: str | None) -> str:
    return "" if graph is None else graph.replace(":", "_") + ":"
